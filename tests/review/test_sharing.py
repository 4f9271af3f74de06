"""What a sync pushes, and what it keeps here."""

import subprocess

import pytest

from support.project import is_alive, wait_for
from support.team import PAY, branch, commit, keys, reply

PRIVATE = "the merger closes on friday"


@pytest.fixture
def origin(project):
    """A remote that has main, and the branch topic."""
    path = project.base / "origin.git"
    project.git("init", "--bare", path)
    project.git("remote", "add", "origin", path)
    branch(project, "topic", {"pay.py": PAY})
    project.git("push", "origin", "main", "topic")
    return path


def review(project, name, *words, **options):
    return project.json("review", *(words or ["--diff", "main"]), "--name", name, "--with", "claude", **options)


def everything(project, origin):
    return project.git("cat-file", "--batch-all-objects", "--batch", cwd=origin)


def test_a_bare_sync_pushes_what_is_of_pushed_commits_or_signed_and_lists_the_rest(project, origin):
    key, _ = keys(project, "ana")
    review(project, "pushed")
    review(project, "file", "docs/design.md")
    review(project, "text", "-", input=PRIVATE)
    project.write("docs/design.md", PRIVATE)
    review(project, "edited-file", "docs/design.md", "--fresh")
    review(project, "edited", "--diff", "main", "--fresh")
    project.run("decide", "edited", "APPROVE", "--sign", key)
    project.git("checkout", "-f", "main")
    branch(project, "embargoed", {"advisory.md": PRIVATE})
    review(project, "unpushed")
    project.git("checkout", "main")
    branch(project, "later", {"later.py": "A = 1\n"})
    project.write("later.py", "A = 2\n")
    review(project, "signed")
    commit(project, {})
    project.run("decide", "signed", "APPROVE", "--sign", key)

    planned = project.json("sync", "--dry-run")
    assert "onrecord/" not in project.git("for-each-ref", cwd=origin)
    synced = project.json("sync")
    assert synced == planned | {"dry_run": False} and synced["pushed"] == ["file", "pushed", "signed"]
    assert [one["name"] for one in synced["withheld"]] == ["edited", "edited-file", "text", "unpushed"]
    assert PRIVATE not in everything(project, origin)
    assert "onrecord sync --review edited\n" in project.run("sync").stdout
    assert project.json("sync", "--review", "text")["pushed"] == ["text"]
    project.run("decide", "text", "REJECT")
    assert project.json("sync")["pushed"] == ["text"]
    assert project.json("sync", "--all")["pushed"] == ["edited", "edited-file", "unpushed"]


def test_not_even_all_pushes_an_invalid_record_or_a_branch_that_is_none(project, origin):
    for name in ("altered", "grown"):
        review(project, name, "--diff", "main", "--fresh")
    project.git("branch", "onrecord/plain", "topic")
    project.git("checkout", "onrecord/grown")
    commit(project, {"notes.md": PRIVATE})
    project.git("checkout", "onrecord/altered")
    commit(project, {next((project.path / "turns").iterdir()): "Another text."})
    project.git("checkout", "topic")
    synced = project.json("sync", "--all", exit=1)
    assert (synced["pushed"], [one["name"] for one in synced["withheld"]]) == ([], ["grown", "plain"])
    assert "altered is not pushed" in synced["errors"][0]["message"]
    assert project.json("sync", "--review", "plain", exit=1)["pushed"] == []


@pytest.mark.parametrize("was_committed", [False, True])
def test_a_later_review_does_not_carry_a_discarded_edit(project, origin, was_committed):
    project.write("pay.py", f"{PAY}# {PRIVATE}\n")
    project.write("merger-notes.md", f"Soon.\n{PRIVATE}!\n")
    project.git("add", "--all")
    if was_committed:
        commit(project, {})
    finding = {"severity": "minor", "title": "A note", "file": "merger-notes.md", "line": 2, "detail": f"{PRIVATE}!"}
    project.script(claude=[reply("approve", finding), reply("approve")])
    review(project, "first")
    project.git("reset", "--hard", "origin/topic")
    assert review(project, "second")["plan"]["follows"] == "first"
    assert project.json("sync")["pushed"] == ["second"]
    assert PRIVATE not in everything(project, origin)


@pytest.mark.parametrize(("path", "later"), [("docs/design.md", ["docs/design.md"]), ("plan.md", ["--diff", "main"])])
def test_nor_does_it_carry_a_discarded_state_of_a_file_that_was_reviewed(project, origin, path, later):
    project.write(path, f"# Retries\n{PRIVATE}\n")
    project.script(
        claude=[reply("approve", {"severity": "minor", "title": "A note", "file": path, "line": 2}), reply("approve")]
    )
    review(project, "first", path)
    project.git("stash", "--include-untracked")
    assert review(project, "second", *later, "--after", "first")["plan"]["follows"] == "first"
    assert project.json("sync")["pushed"] == ["second"]
    assert PRIVATE not in everything(project, origin)


def silent_remote(project):
    noted = project.stage / "pids"
    project.program(
        "mute",
        f"import os, time\nopen({str(noted)!r}, 'w').write(f'{{os.getpid()}} {{os.getppid()}}')\ntime.sleep(100)",
    )
    project.git("remote", "add", "origin", "ssh://localhost/none")
    project.env |= {"GIT_SSH": str(project.bin / "mute"), "GIT_SSH_VARIANT": "simple"}
    return lambda: wait_for(lambda: noted.exists() and noted.read_text().split())


def test_a_silent_remote_gives_an_error_and_leaves_no_process(project):
    pids = silent_remote(project)
    assert "silent for 2 s" in project.error("sync", env={"ONRECORD_SYNC_TIMEOUT": "2"})["message"]
    assert not any(map(is_alive, pids()))


@pytest.mark.parametrize("ending", [subprocess.Popen.terminate, subprocess.Popen.kill])
def test_no_git_outlives_a_sync_that_is_ended(project, ending):
    pids = silent_remote(project)
    with project.start("sync") as sync:
        started = pids()
        ending(sync)
        wait_for(lambda: not any(map(is_alive, started)), seconds=20)


def test_a_remotes_reason_for_refusing_is_shown(project, origin):
    project.write(origin / "hooks/pre-receive", "#!/bin/sh\necho Records are closed for the audit.\nexit 1\n").chmod(
        0o755
    )
    review(project, "pushed")
    [error] = project.json("sync", exit=1)["errors"]
    assert "remote: Records are closed for the audit." in error["message"] and not error.get("hint")
