"""Reviews of a text or of a file from elsewhere, among uncommitted edits."""

import json

from support.team import reply

PLAN = "# Cap the retries\n\nSet RETRIES to 3.\n"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_a_text_on_stdin_is_reviewed_in_the_working_tree_which_stays_off_the_record(project):
    project.write("src/upload.py", f"RETRIES = 'unfinished'\nKEY = '{TOKEN}'\n")
    project.write("notes.txt", "untracked")
    (project.path / "docs/design.md").unlink()
    project.script(
        claude=reply("changes", {"severity": "major", "title": "Wrong", "file": "cap-the-retries.md", "line": 3})
    )
    review = project.json("review", "-", "--with", "claude", input=PLAN)
    [launch] = project.launches()
    seen = launch["files"]
    assert (
        PLAN.strip() in launch["prompt"]
        and "unfinished" in seen["src/upload.py"]
        and TOKEN not in seen["src/upload.py"]
    )
    assert "notes.txt" not in seen and "docs/design.md" not in seen
    assert (review["dialogue"], review["summary"]["findings"][0]["code"]) == ("cap-the-retries", "Set RETRIES to 3.")
    assert "unfinished" not in project.git("log", "-p", "onrecord/cap-the-retries")
    assert project.json("validate", "cap-the-retries", cwd=project.clone())["ok"]

    assert project.json("review", "-", "--with", "claude", input=PLAN + "More.")["plan"]["follows"] == "cap-the-retries"
    assert project.json("review", "-", "--with", "claude", input="Other work")["plan"]["follows"] is None
    assert project.json("decide", "other-work", "APPROVE")["warnings"] == []


def test_another_plan_under_the_same_heading_takes_over_no_ruling(project):
    project.script(claude=reply("changes", {"severity": "major", "title": "No rollback step"}))
    project.run("review", "-", "--with", "claude", input="## Context\n\nMove the database.\n")
    project.run("dismiss", "context", "F1", "-m", "It has backups.")
    other = project.json("review", "-", "--with", "claude", input="## Context\n\nRewrite the login page.\n")
    assert (other["plan"]["follows"], other["summary"]["outcome"]) == (None, "changes")
    revised = project.json("review", "-", "--with", "claude", input="## Context\n\nMove the database at night.\n")
    assert revised["plan"]["follows"] == "context"


def test_a_file_from_elsewhere_is_recorded_by_its_name_alone(project):
    plan = project.write(project.home / "plans/plan.md", PLAN)
    project.write("plan.md", "The project's own.")
    review = project.json("review", plan, "docs/design.md", "--with", "claude")
    assert [file["path"] for file in review["subject"]] == ["docs/design.md", "outside-plan.md"]
    assert str(project.home) not in project.git("log", "-p", "onrecord/plan")
    assert project.json("validate", "plan", "--subject")["ok"]


def test_what_cannot_be_a_subject_is_refused_before_any_launch(project):
    secret = project.write(project.home / "secret.txt", "private")
    (project.path / "link").symlink_to(secret.parent)
    (project.base / "alias").symlink_to(project.path)
    for words, text, code in [
        (["-"], " \n", "invalid-subject"),
        (["-"], f"Use {TOKEN}.", "secret-found"),
        (["link/secret.txt"], "", "invalid-subject"),
        ([project.base / "alias/link/secret.txt"], "", "invalid-subject"),
        ([project.home], "", "invalid-subject"),
        ([project.home / "absent.md"], "", "file-not-found"),
    ]:
        assert project.error("review", *words, "--with", "claude", input=text)["code"] == code, words
    project.run("review", "-", "--diff", "main", input=PLAN, exit=2)
    assert not project.launches() and not project.records()


def test_an_edit_that_changes_before_a_review_is_carried_on_is_named_as_lacking(project):
    project.write("src/upload.py", "RETRIES = 1\n")
    project.script(claude=[{"outage": "overloaded"}, {}])
    project.run("review", "docs/design.md", "--with", "claude", exit=3)
    assert "overloaded" in json.dumps(project.json("status", "design")["stopped_by"])
    project.write("src/upload.py", "RETRIES = 2\n")
    assert project.json("run", "design", "--launch")["stopped_by"] is None
    launch = project.launches()[-1]
    assert "src/upload.py" not in launch["files"] and "changed since the review began" in launch["prompt"]
