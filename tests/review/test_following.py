"""Which review follows which, and where a finding's code has gone."""

import json

import pytest

from support.team import PAY, branch, edit, reply

ZERO = {"severity": "critical", "title": "Divides by zero", "file": "pay.py", "quote": "return total / len(items)"}


@pytest.fixture
def reviewed(project):
    """On the branch `fix`, after a review that found ZERO. Later reviews say nothing."""
    branch(project, "fix", {"pay.py": PAY}, "Share a refund")
    project.script(claude=[reply("changes", ZERO), {}])
    project.run("review", "--with", "claude")
    return project


def again(project, *words):
    review = project.json("review", "--with", "claude", *words)
    return review["plan"]["follows"], [
        (f["id"], f["status"], f["file"], f["line"]) for f in review["summary"]["findings"]
    ]


def test_a_finding_survives_an_amend_a_rebase_and_another_name(reviewed):
    project = reviewed
    project.write("pay.py", "import math\n" + PAY)
    project.git("commit", "--all", "--amend", "-m", "In other words")
    assert again(project, "--name", "run-7") == ("fix", [("F1", "open", "pay.py", 4)])
    project.git("checkout", "main")
    project.commit({"other.py": "x\n"})
    project.git("rebase", "main", "fix")
    project.git("checkout", "--detach")
    project.git("mv", "pay.py", "refund.py")
    assert again(project) == ("run-7", [("F1", "open", "refund.py", 4)])
    edit(project, "refund.py", "len(items)", "max(len(items), 1)")
    project.script(claude=reply("approve", earlier={"F1": "fixed"}))
    assert "1 fixed, 0 still open, 0 new" in project.run("review", "--with", "claude", "--fail-on", "changes").stdout


def test_a_clone_that_never_had_the_reviewed_commit_follows_it(reviewed):
    project = reviewed
    project.write("pay.py", "import math\n" + PAY)
    project.git("commit", "--all", "--amend", "--no-edit")
    project.path = project.clone()
    assert again(project, "--diff", "origin/main") == ("fix", [("F1", "open", "pay.py", 4)])


def test_a_finding_survives_a_new_commit_that_renames_every_variable(reviewed):
    reviewed.git("reset", "--soft", "main")
    reviewed.write("pay.py", PAY.replace("order", "purchase").replace("total", "whole"))
    reviewed.git("commit", "--all", "--date", "2001-02-03T04:05:06Z", "-m", "Begin again")
    assert again(reviewed) == ("fix", [("F1", "open", "pay.py", 3)])


@pytest.mark.parametrize("landing", [[], ["merge fix"], ["merge --squash fix", "commit -m Squash"]])
def test_a_branch_name_that_is_used_again_starts_afresh(reviewed, landing):
    project = reviewed
    for command in ["checkout main", *landing, "branch -D fix"]:
        project.git(*command.split())
    branch(project, "fix", {"pay.py": (PAY if landing else "") + "RATE = 0.2\n"}, "Add a rate")
    assert again(project) == (None, [])


def test_the_next_commit_alone_is_another_change(reviewed):
    reviewed.git("checkout", "--detach")
    reviewed.commit({"pay.py": PAY + "RATE = 0.2\n"})
    assert again(reviewed, "--diff", "HEAD~1") == (None, [])


def test_an_edit_that_a_narrowed_review_leaves_out_closes_nothing(reviewed):
    reviewed.commit({"pay.py": PAY.replace("len(items)", "count"), "tax.py": "RATE = 0.2\n"})
    assert again(reviewed, "--diff", "main", "tax.py")[1][0][:2] == ("F1", "open")


def test_a_committed_credential_is_masked_in_a_findings_lines(project):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3oR6"
    project.commit({"conf.py": f'TOKEN = "{token}"\n'})
    branch(project, "fix", {"pay.py": PAY})
    project.script(claude=[reply("changes", {**ZERO, "file": "conf.py", "quote": "TOKEN ="}), {}])
    assert "1 | TOKEN = " in project.run("review", "--with", "claude").stdout
    project.commit({"pay.py": PAY + "RATE = 0.2\n"})
    assert again(project)[1] == [("F1", "open", "conf.py", 1)]
    assert token not in project.git("log", "-p", "onrecord/fix", "onrecord/fix-2")


@pytest.mark.parametrize(
    ("content", "cause"),
    [("Not JSON", "expected value"), ({"results": []}, '"runs"'), ({"version": "1.0.0", "runs": []}, "version 1.0.0")],
)
def test_a_file_that_is_not_sarif_is_refused_by_name(project, content, cause):
    project.write("bot.sarif", content)
    message = project.error("findings", "--merge", "bot.sarif")["message"]
    assert "bot.sarif" in message and cause in message


def test_sarif_files_are_merged_with_no_repository(project):
    def log(name, *results, **more):
        run = {"tool": {"driver": {"name": name, **more}}, "results": results}
        return json.dumps({"version": "2.1.0", "runs": [run]})

    rules = [{"id": "Z", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "{0} by zero"}}}]
    templated = {"ruleId": "Z", "message": {"id": "m", "arguments": ["Division"]}}
    passed = {"kind": "pass", "message": {"text": "Fine"}}
    project.write("../a.sarif", log("lint", templated, passed, rules=rules).encode("utf-16"))
    project.write("../b.sarif", log("lint", {"message": {"text": "It divides by zero"}, "properties": {"id": "b1"}}))
    merged = project.json("findings", "--merge", "a.sarif", "b.sarif", cwd=project.base)
    [found] = merged["findings"]
    assert (found["severity"], found["sources"], found["seats"]) == ("major", ["lint/1", "b1"], ["lint", "lint-2"])
    assert "left out of a.sarif: 1 result" in merged["warnings"][0]


def test_a_stacked_branch_keeps_its_findings_when_the_one_under_it_is_reviewed(project):
    branch(project, "under", {"tax.py": "RATE = 0.2\n"}, "Add a rate")
    branch(project, "over", {"pay.py": PAY}, "Share a refund")
    project.script(claude=[reply("changes", ZERO), {}])
    project.run("review")
    assert again(project, "--branch", "under") == (None, [])
    assert again(project) == ("over", [("F1", "open", "pay.py", 3)])


def test_a_rebase_alone_fixes_nothing_and_a_short_line_follows_its_file(project):
    branch(project, "fix", {"run.py": "eval(x)\n"})
    says_fixed = reply("approve", earlier=[{"id": "F1", "status": "fixed"}])
    project.script(claude=[reply("changes", {**ZERO, "file": "run.py", "quote": "eval(x)"}), says_fixed, {}])
    project.run("review")
    project.git("checkout", "main")
    project.commit({"other.py": "x\n"})
    project.git("rebase", "main", "fix")
    assert again(project)[1] == [("F1", "open", "run.py", 1)]
    project.git("mv", "run.py", "go.py")
    assert again(project)[1] == [("F1", "open", "go.py", 1)]
