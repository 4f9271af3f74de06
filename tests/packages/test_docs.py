"""The programs in the docs run as they are written."""

import json
import re
import sys

import pytest

from support.guard import MACHINE
from support.project import ROOT


def samples(language):
    """Each page's blocks together, since a later one may go on from an earlier."""
    pages = {
        page.name: re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text()) for page in ROOT.glob("docs/*.md")
    }
    return [pytest.param("\n".join(blocks), id=name) for name, blocks in sorted(pages.items()) if blocks]


@pytest.mark.parametrize("code", samples("python"))
def test_a_python_sample_runs(installed, project, code):
    project.execute(installed.python, project.write("../sample.py", code))


@pytest.mark.parametrize("code", samples("js"))
def test_a_node_sample_runs(installed, project, code):
    (project.base / "node_modules").symlink_to(installed.base / "node_modules")
    project.execute("node", project.write("../sample.mjs", code))


def test_the_small_host_runs_the_bare_component(installed, project):
    host = [sys.executable, ROOT / "examples/host.py", installed.component / "onrecord.wasm"]
    assert project.execute(*host, MACHINE, timeout=600).stdout == "Negotiation safe: True live: True\n"


def test_the_table_of_imports_has_all_that_each_vector_uses():
    rows = re.findall(
        r"(?m)^\| (`.*`) \| (.*) \|$", (ROOT / "docs/component.md").read_text().split("## Which imports")[1]
    )
    needs = {name: re.findall(r"`(\w+)`", imports) for names, imports in rows for name in re.findall(r"`(.*?)`", names)}
    for path in ROOT.glob("vectors/*.json"):
        vector = json.loads(path.read_text())
        operation = vector["operation"]
        listed = needs.get(operation, needs.get(operation.split(".")[0] + ".*"))
        used = {effect["import"].split(".")[0] for effect in vector["effects"]}
        assert used <= {*listed, "env", "files", "events", "wall-clock", "monotonic-clock", "random"}, path.name
