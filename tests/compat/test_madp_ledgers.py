"""Ledgers that MADP wrote, honest and tampered with. They are outside data, in ../shared."""

import json
import re

import pytest

from support.project import ROOT

pytestmark = pytest.mark.upstream
LEDGERS = ROOT.parent / "shared/madp/ledgers"
INDEX = json.loads((LEDGERS / "expected.json").read_text())["ledgers"] if LEDGERS.exists() else []
LEVELS = {"plain": [], "require_git": ["--require-git"], "production": ["--require-git", "--require-runner-completion"]}


def cases(keep=lambda ledger: True):
    return pytest.mark.parametrize(
        "ledger", [pytest.param(one, id=one["name"]) for one in INDEX if keep(one)] or [None]
    )


def enter(project, ledger):
    assert ledger, "../shared/madp/ledgers is missing"
    project.git("clone", LEDGERS / ledger["bundle"], project.base / "ledger")
    project.path = project.base / "ledger"
    return ledger["dialogue"]


@cases()
def test_each_ledger_gives_its_expected_result_at_every_level(project, ledger):
    dialogue = enter(project, ledger)
    for level, flags in LEVELS.items():
        expected = ledger["expected"][level]
        report = project.madp("validate", dialogue, *flags, exit=int(not expected))
        assert (report["ok"], report["errors"] == []) == (expected, expected), level
        if flags and not expected:
            commit = re.match(r"commit ([0-9a-f]{40}): \w", report["errors"][0])[1]
            assert project.git("cat-file", "-t", commit) == "commit"
    strictest = project.json("validate", dialogue, exit=int(not ledger["expected"]["production"]))
    assert all(error["code"] and error["commit"] for error in strictest["errors"])


@cases(lambda ledger: "reference_stdout" in ledger)
def test_status_report_and_provenance_are_what_madp_prints(project, ledger):
    dialogue = enter(project, ledger)
    provenance = project.madp("validate", dialogue, "--require-git")["provenance"]
    ours = {
        "status": project.madp("status", dialogue),
        "report": project.madp("report", dialogue),
        "provenance": provenance,
    }
    for name, theirs in ledger["reference_stdout"].items():
        prose = {"note", "git_root", *(["next_legal_action"] if ledger["status"] == "OWNER_DECIDED" else [])}
        assert set(theirs) <= set(ours[name]) <= set(theirs) | prose
        assert all(ours[name][key] == theirs[key] for key in set(theirs) - prose), name


@cases(lambda ledger: ledger["name"] == "two-hermes")
def test_a_shallow_clone_is_told_to_fetch(project, ledger):
    dialogue = enter(project, ledger)
    clone = project.clone("--depth", "1")
    [error] = project.madp("validate", dialogue, "--require-git", cwd=clone, exit=1)["errors"]
    assert "shallow" in error and "git fetch --unshallow" in error
    project.git("fetch", "--unshallow", cwd=clone)
    assert project.madp("validate", dialogue, "--require-git", cwd=clone)["ok"]
