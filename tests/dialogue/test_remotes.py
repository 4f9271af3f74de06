"""Named dialogues that travel by plain push and fetch."""

import pytest

from support.project import Project

BRANCH = "onrecord/design"


@pytest.fixture
def clones(project, tmp_path):
    """Three machines. The first has begun a review, whose second round failed, and has pushed it."""
    remote = tmp_path / "remote.git"
    project.git("init", "--bare", "-b", "main", remote)
    project.git("remote", "add", "origin", remote)
    project.git("push", "origin", "main")
    others = [Project(tmp_path / name) for name in ("second", "third")]
    for other in others:
        other.git("clone", remote, other.base / "clone")
        other.path = other.base / "clone"
    project.script(claude=[{}, {"outage": "down"}])
    project.review(exit=3)
    project.script()
    project.git("push", "origin", BRANCH)
    return project, *others


def test_a_review_begun_in_one_clone_is_decided_in_a_second_and_validates_in_a_third(clones):
    first, second, third = clones
    second.git("fetch")
    assert second.json("run", "design", "--launch", "--all")["status"] == "READY_FOR_OWNER"
    second.run("decide", "design", "APPROVE")
    second.git("push", "origin", BRANCH)
    for clone in (third, first):
        clone.git("fetch")
        report = clone.json("validate", "design")
        assert (report["decision"], report["commit"]) == ("APPROVE", second.git("rev-parse", BRANCH))
        assert clone.json("list")["dialogues"][0]["decision"] == "APPROVE"
    assert first.error("decide", "design", "REJECT")["code"] == "wrong-phase"


def test_a_local_branch_that_is_behind_carries_on_from_the_remotes(clones):
    first, second, _ = clones
    second.git("fetch")
    second.run("run", "design", "--launch")
    second.git("push", "origin", BRANCH)
    first.git("fetch")
    assert first.json("status", "design")["commit"] == second.git("rev-parse", BRANCH)
    first.run("decide", "design", "APPROVE")
    first.git("push", "origin", BRANCH)


def test_one_that_has_diverged_is_reported_and_never_merged(clones):
    first, second, _ = clones
    second.git("fetch")
    for clone in (first, second):
        clone.run("run", "design", "--launch", "--all")
    second.git("push", "origin", BRANCH)
    first.git("fetch")
    before = first.git("for-each-ref")
    assert [error["code"] for error in first.json("validate", "design", exit=1)["errors"]] == ["diverged"]
    assert all("diverged" in first.run(*words).stdout for words in (["status", "design"], ["list"], ["inbox"]))
    error = first.error("decide", "design", "APPROVE")
    assert (error["code"], first.git("for-each-ref")) == ("diverged", before)

    first.git("worktree", "add", "--detach", merged := first.base / "merged", BRANCH)
    first.git("merge", "-s", "ours", "--no-edit", f"origin/{BRANCH}", cwd=merged)
    assert not first.json("validate", ".", cwd=merged, exit=1)["ok"]

    first.execute(*error["hint"].split(": ")[1].split())
    assert first.json("validate", "design-mine")["ok"]
    first.run("decide", "design", "APPROVE")
    first.git("push", "origin", BRANCH)


def test_a_fetched_record_that_was_tampered_with_is_not_continued(clones):
    first, second, _ = clones
    first.git("checkout", BRANCH)
    first.commit({"turns/R01-claude.md": "Other words.\n"})
    first.git("push", "origin", BRANCH)
    second.git("fetch")
    assert second.error("run", "design", "--launch")["code"] == "invalid-history"
    assert (second.launches(), second.records()) == ([], [])


def test_a_checked_out_branch_that_is_behind_says_how_to_catch_up(clones):
    first, second, _ = clones
    second.git("fetch")
    second.run("run", "design", "--launch", "--all")
    second.git("push", "origin", BRANCH)
    first.git("worktree", "add", first.base / "record", BRANCH)
    first.git("fetch")
    first.execute(*first.error("run", "design", "--launch")["hint"].split(": ")[1].split())
    first.run("decide", "design", "APPROVE")
