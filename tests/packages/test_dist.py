"""The packages as wholes, and the hosts together."""

import json
import os
import re
import tarfile
import zipfile
from pathlib import Path

import pytest

from support.conformance import assert_public_vectors_pass
from support.project import ROOT, madp_definition, verdict

VECTORS = sorted(path.name for path in ROOT.glob("vectors/*.json"))


def members(path):
    if path.suffix in (".html", ".sh", ""):
        return {path.name: path.read_bytes()}
    if path.suffix == ".whl":
        with zipfile.ZipFile(path) as wheel:
            return {name: wheel.read(name) for name in wheel.namelist()}
    with tarfile.open(path) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}


@pytest.mark.parametrize("package", ["archive", "npm", "wheel"])
def test_each_package_installs_both_commands(installed, project, package):
    onrecord, madp = (installed.commands[package] / name for name in ("onrecord", "madp"))
    version = json.loads((ROOT / "hosts/node/package.json").read_text())["version"]
    assert project.execute(onrecord, "--version").stdout == f"onrecord {version} (WebAssembly component)\n"
    assert json.loads(project.execute(onrecord, "demo", "--json").stdout)["ok"]
    assert json.loads(project.execute(madp, "canary", "--adapter", "hermes-cli", "--dialogue", "../c").stdout)["ok"]
    project.execute(onrecord, "status", "missing", exit=1)
    project.execute(madp, "status", exit=2)


def test_no_package_holds_a_path_of_this_machine(installed):
    ours = [f"{path}/".encode() for path in (ROOT, Path.home(), os.environ.get("CARGO_HOME", ROOT))]
    packages = sorted((ROOT / "dist").iterdir())
    assert len(packages) == 7
    for package in packages:
        assert [name for name, content in members(package).items() if any(path in content for path in ours)] == []


def test_the_packages_carry_the_schemas_and_vectors(installed):
    for package in (installed.site / "onrecord", installed.base / "node_modules/onrecord", installed.component):
        for path in [*ROOT.glob("schemas/*"), *ROOT.glob("vectors/**/*.*")]:
            assert (package / path.relative_to(ROOT)).read_bytes() == path.read_bytes()


def test_the_component_imports_and_exports_exactly_what_the_wit_names(installed, project):
    def read(wit):
        named = re.findall(r"^ +(import|export) (?:onrecord:core/)?([\w:/-]+)\S*;", wit, re.MULTILINE)
        # `types` has no functions, and is imported only because the others use it.
        return {(way, name) for way, name in named if name != "types"}

    built = project.execute(ROOT / "node_modules/.bin/jco", "wit", installed.component / "onrecord.wasm").stdout
    assert read(built) == read((ROOT / "wit/world.wit").read_text()) > {("import", "process"), ("export", "mail")}
    wasi = ["wasi:clocks/monotonic-clock@0.2.6", "wasi:clocks/wall-clock@0.2.6", "wasi:random/random@0.2.6"]
    assert sorted(re.findall(r"import (wasi:\S+);", built)) == wasi


def test_the_bare_component_replays_every_vector_under_jco(installed, project):
    jco, glue = ROOT / "node_modules/.bin/jco", project.base / "glue"
    project.execute(jco, "transpile", installed.component / "onrecord.wasm", "--instantiation", "sync", "-o", glue)
    (glue / "package.json").write_text('{"type": "module"}')
    replayed = project.execute("node", installed.base / "jco.mjs", glue, installed.component / "vectors")
    assert replayed.stdout.split() == VECTORS


def test_one_dialogue_passes_through_every_host(installed, project, onrecord):
    def node(call):
        code = f'require("onrecord").{call}.then((answer) => console.log(JSON.stringify(answer)))'
        return json.loads(
            project.execute("node", "-e", code, env={"NODE_PATH": str(installed.base / "node_modules")}).stdout
        )

    onrecord.init(project.write("../d.json", madp_definition(turns=3)), name="d")
    assert onrecord.run("d", launch=True)["committed"] == ["R01"]
    assert node('run("d", { launch: true, all: true })')["committed"] == ["R02", "R03"]
    project.execute(installed.commands["archive"] / "onrecord", "decide", "d", "APPROVE")
    report = project.json("validate", "d")
    assert (report["ok"], report["decision"]) == (True, "APPROVE")
    assert onrecord.validate("d") == report == node('validate("d")')


@pytest.mark.parametrize("example", ["review.py", "review.mjs"])
def test_the_examples_run(installed, project, example):
    command = [installed.python if example.endswith(".py") else "node", installed.base / example]
    project.script(claude={"text": verdict("changes", "major:No cap")})
    printed = project.execute(*command, "docs/design.md", "claude").stdout.lower()
    assert printed.startswith("planned\ncreated\n") and printed.endswith("major: no cap\nvalid: true\n")
    assert "No cap" in (project.path / "design.html").read_text()
    assert project.execute(*command, "missing.md", "claude", exit=1).stderr.startswith("file-not-found: ")


def test_the_installed_types_take_the_examples_and_catch_mistakes(installed, project):
    types = ["--typeRoots", ROOT / "node_modules/@types", "--types", "node"]
    tsc = [ROOT / "node_modules/.bin/tsc", "--noEmit", "--strict", "--allowJs", "--module", "nodenext", *types]
    mypy = [ROOT / ".tools/python/bin/mypy", "--strict", "--python-executable", installed.python]
    for checker, example, right, wrong in (
        (tsc, "review.mjs", "finding.title", "finding.titel"),
        (mypy, "review.py", "'title'", "'titel'"),
    ):
        project.execute(*checker, example, cwd=installed.base)
        (installed.base / f"wrong_{example}").write_text((installed.base / example).read_text().replace(right, wrong))
        assert "titel" in project.execute(*checker, f"wrong_{example}", cwd=installed.base, exit=None).stdout


@pytest.mark.parametrize("language", ["python", "node"])
@pytest.mark.upstream
def test_the_public_dmp_vectors_pass_through_each_library(installed, project, language):
    adapter = (
        f"{installed.python} -I {installed.base}/adapter.py"
        if language == "python"
        else f"node {installed.base}/adapter.mjs"
    )
    runner = (
        [installed.commands["npm"] / "dmp-conformance"]
        if language == "node"
        else [installed.commands["wheel"] / "onrecord", "conformance", "run"]
    )
    assert_public_vectors_pass(project, runner, adapter)
