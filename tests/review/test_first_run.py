"""`onrecord review` with no arguments, and `onrecord setup`."""

import os
import re
import shlex
import shutil

import pytest
import tomllib

from support.project import ROOT
from support.proofs import confine


def planned(project, **options):
    return project.json("review", "--dry-run", **options)["plan"]


def changed(project, **options):
    change = planned(project, **options)["change"]
    return change["base_name"], [file["path"] for file in change["files"]]


def seated(project):
    plan = planned(project)
    return plan["seats_from"], [seat["model"] for seat in plan["seats"]]


def test_a_branch_and_its_edits_are_reviewed_and_the_choice_comes_first(project):
    project.git("checkout", "-b", "topic")
    project.commit({"a.py": "a\n"})
    project.write("src/upload.py", "RETRIES = 3\n")
    project.write("notes.txt", "Mine.\n")
    assert changed(project) == ("main", ["a.py", "src/upload.py"])
    before, _ = project.run("review").stderr.split("is working")
    assert all(part in before for part in ("topic", "main", "By claude, from the installed CLIs", "notes.txt"))


def test_on_the_default_branch_it_is_what_is_uncommitted_or_unpushed(project):
    assert "nothing to review" in project.error("review")["message"] and project.launches() == []
    clone = project.clone()
    project.write("src/upload.py", "RETRIES = 3\n")
    assert changed(project) == ("HEAD", ["src/upload.py"])
    project.write(clone / "new.py", "new\n")
    assert "new.py" in project.error("review", cwd=clone)["hint"]
    project.git("add", "new.py", cwd=clone)
    project.git("commit", "-m", "Unpushed", cwd=clone)
    assert changed(project, cwd=clone) == ("origin/main", ["new.py"])


def test_the_default_branch_is_the_remotes_even_when_the_local_one_is_behind(project):
    project.git("branch", "-m", "stable")
    clone = project.clone()
    project.commit({"theirs.py": "merged\n"})
    project.git("fetch", cwd=clone)
    project.git("checkout", "-b", "topic", "origin/stable", cwd=clone)
    project.write(clone / "src/upload.py", "RETRIES = 3\n")
    assert changed(project, cwd=clone) == ("origin/stable", ["src/upload.py"])


def test_seats_come_from_the_base_else_the_person_else_what_is_installed(project):
    project.write("src/upload.py", "RETRIES = 3\n")
    assert seated(project) == ("installed", [None])
    project.write(project.home / ".config/onrecord/config.toml", '[review]\nwith = "claude:mine"\n')
    assert seated(project) == ("personal", ["mine"])
    project.write("onrecord.toml", '[review]\nwith = "claude:ours"\n')
    assert seated(project) == ("project", ["ours"])
    # Once it is part of the change, it cannot choose that change's reviewers.
    project.git("add", "onrecord.toml")
    assert seated(project) == ("personal", ["mine"]) and "onrecord.toml counts as" in planned(project)["warnings"][0]
    project.git("commit", "-m", "Seat ours")
    project.write("onrecord.toml", '[review]\nwith = "claude:lenient"\n')
    assert seated(project) == ("project", ["ours"])


def test_with_no_cli_it_says_so_and_writes_nothing(project):
    (project.bin / "claude").unlink()
    project.write("src/upload.py", "RETRIES = 3\n")
    assert "no agent CLI" in project.error("review", exit=2)["message"]
    assert not project.json("setup", exit=1)["written"] and not (project.path / "onrecord.toml").exists()


@pytest.mark.parametrize("flags", [[], ["--personal"]])
def test_setup_writes_a_file_whose_every_comment_can_be_switched_on(project, flags):
    path = project.path / project.json("setup", *flags)["path"]
    assert tomllib.loads(path.read_text()) == {"review": {"with": ["claude"], "stop_early": True}}
    text = re.sub(r"(?m)^# (\[|\w+ = )", r"\1", path.read_text())
    path.write_text(text)
    confine(project)
    (project.bin / "pytest").symlink_to(shutil.which("true"))

    assert not project.json("setup", *flags)["written"] and path.read_text() == text
    project.write("src/upload.py", "RETRIES = 3\n")
    assert project.json("review")["plan"]["limits"]["max_tokens"] == 2_000_000


def test_a_name_in_doubt_is_accepted_on_the_record_with_no_new_launch(project):
    project.script(claude={"served": "claude-opus-4-6"})
    hint = project.review("claude:team-profile-a", "--rounds", "2", exit=1)["error"]["hint"]
    assert project.json("status", "design")["turns_done"] == 0
    project.run(*shlex.split(hint.splitlines()[0].partition(": onrecord ")[2]))
    shown = project.json("show", "design", cwd=project.clone())
    assert (shown["turns_done"], len(project.launches())) == (2, 2)
    assert [shortfall["kind"] for shortfall in shown["summary"]["shortfalls"]] == ["accepted-model", "unconfined"]


def test_another_version_cannot_be_accepted_afterwards(project):
    project.script(claude={"served": "claude-opus-4-1"})
    assert "--model-alias" not in project.review("claude:claude-opus-4", exit=1)["error"]["hint"]
    accepting = ["run", "design", "--launch", "--model-alias", "claude=claude-opus-4-1"]
    assert project.error(*accepting)["code"] == "model-mismatch"


def test_help_leads_with_review_and_the_reference_is_the_parsers(project):
    def pages(*words):
        text = project.run(*words, "--help", env={"COLUMNS": "100"}).stdout
        # The options of every command are listed once, on the first page.
        own = re.sub(r"(?m)^ +(-\w, )?--(json|quiet|help) .*\n", "", text) if words else text
        own = re.sub(r"\nOptions:\n(?! )", "", own)
        yield f"## {' '.join(['onrecord', *words])}\n\n```text\n{re.sub(r'(?m) +$', '', own).strip()}\n```\n"
        for command in re.findall(r"(?m)^  ([a-z][a-z0-9-]*) ", text):
            if command not in ("help", "madp"):
                yield from pages(*words, command)

    first, *others = pages()
    assert re.search(r"(?m)^  ([a-z]+) ", first)[1] == "review"
    reference = "\n".join(["# Command reference\n\n`make reference` writes this page from `--help`.\n", first, *others])
    if os.environ.get("GENERATE"):
        (ROOT / "docs/reference.md").write_text(reference)
    assert (ROOT / "docs/reference.md").read_text() == reference, "run: make reference"
