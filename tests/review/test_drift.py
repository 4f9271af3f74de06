"""Whether the work still is what was reviewed."""

import pytest

from support.changes import AFTER, branch, review


@pytest.fixture
def reviewed(project):
    branch(project, {".gitattributes": "*.txt text eol=crlf\n", "gone.py": "x = 1\n"})
    (project.path / "live").symlink_to("safe")
    project.git("add", "live")
    project.git("rm", "gone.py")
    project.commit({"src/pay.py": AFTER})
    project.write("notes.txt", "one\r\ntwo\r\n")
    project.git("add", "notes.txt")
    review(project)
    return project


def retarget(project):
    (project.path / "live").unlink()
    (project.path / "live").symlink_to("open")


def bring_back(project):
    project.git("checkout", "main", "--", "gone.py")


@pytest.mark.parametrize(
    ("move", "path"),
    [
        (retarget, "live"),
        (bring_back, "gone.py"),
        (lambda project: (project.path / "src/pay.py").chmod(0o755), "src/pay.py"),
        (lambda project: project.git("checkout", "main", "--", "src/pay.py"), "src/pay.py"),
        (lambda project: (project.path / "notes.txt").unlink(), "notes.txt"),
    ],
)
def test_what_git_would_call_a_change_is_one(reviewed, move, path):
    move(reviewed)
    [error] = reviewed.json("validate", "topic", "--subject", exit=1)["errors"]
    assert error["message"].startswith(path)
    assert f"no reviewer saw {path} as it is now" in reviewed.run("decide", "topic", "APPROVE").stdout


def test_committing_the_reviewed_edits_and_other_line_endings_are_no_change(reviewed):
    reviewed.git("commit", "-m", "Notes")
    reviewed.write("notes.txt", "one\ntwo\n")
    assert reviewed.json("decide", "topic", "APPROVE")["warnings"] == []
    assert reviewed.json("validate", "topic", "--subject")["warnings"] == []


def test_later_work_outside_the_review_is_named(reviewed):
    reviewed.commit({"settings.py": "DEBUG = True\n"})
    assert reviewed.json("validate", "topic", "--subject")["outside_subject"] == ["settings.py"]
    reviewed.git("checkout", "main")
    [warning] = reviewed.json("decide", "topic", "APPROVE")["warnings"]
    assert "no reviewer saw settings.py as it is now" in warning
