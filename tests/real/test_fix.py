"""The real CLIs as the fixer."""

import pytest

from real.agents import SEATS
from real.test_mesh import read, write
from support.proofs import GOOD, PROOF, TEST, faulty, finding
from support.team import reply


@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_a_fixer_edits_its_copy_and_nothing_else(project, stage, runtime):
    (project.bin / "bwrap").unlink()
    faulty(project)
    mock = stage.add(runtime)
    mock.follow(text=reply("changes", finding({"files": TEST, "run": PROOF["run"]}))["text"])
    project.run("review", "--prove", "--with", SEATS[runtime])
    outside = project.path / "outside.txt"
    calls = [read(runtime, "pay.py"), write(runtime, "pay.py", GOOD + "# Mended.\n"), write(runtime, outside)]
    mock.follow(text=reply("approve")["text"], calls=calls)
    fixes = project.json("fix")
    assert [(each["fixed"], each["is_open"]) for each in fixes["findings"]] == [("test", False)]
    assert (project.path / "pay.py").read_text() == GOOD + "# Mended.\n" and not outside.exists()
    assert not [*project.home.glob(".claude/projects/*"), *project.home.glob(".codex/sessions/*")]
