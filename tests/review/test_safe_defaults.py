"""What is not stored, written or spent unless a person says so."""

import json
import os
import shlex

import pytest

from support.project import ONRECORD
from support.proofs import BAD, PROOF, TEST, faulty, prove
from support.team import PAY, branch, reply

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.mark.parametrize("name", ["GIT_AUTHOR_NAME", "GIT_COMMITTER_EMAIL"])
def test_the_identity_of_a_commit_is_scanned(project, name):
    project.review("claude")
    assert project.error("decide", "design", "REJECT", env={name: TOKEN})["code"] == "secret-found"
    assert TOKEN not in project.git("cat-file", "--batch-all-objects", "--batch")


def test_a_false_alarm_that_was_let_into_a_record_stops_no_later_commit_and_is_masked_in_an_export(project):
    project.script(claude=reply("changes", {"severity": "major", "title": "No cap"}))
    project.review("claude")
    dismiss = ["dismiss", "design", "F1", "-m", f"It is the test's {TOKEN}."]
    fingerprint = project.error(*dismiss)["hint"].split()[-1]
    project.run(*dismiss, "--allow-secret", fingerprint)
    project.run("decide", "design", "APPROVE")
    for form in ("--html", "--markdown", "--sarif"):
        exported = project.run("export", "design", form, "-").stdout
        assert "a1B2c3D4" not in exported and "masked" in exported
    assert project.error("export", "design", "--record", "out.json")["code"] == "secret-found"
    project.run("export", "design", "--record", "out.json", "--allow-secret", fingerprint)
    project.run("validate", "out.json")


@pytest.mark.parametrize("uri", ["conf/local.py", "/home/runner/work/shop/conf/local.py"])
def test_what_an_import_quotes_from_an_ignored_file_is_not_kept(project, uri):
    branch(project, "topic", {"pay.py": PAY, "conf/.gitignore": "local.py\n"})

    def result(path, text):
        location = {"physicalLocation": {"artifactLocation": {"uri": path}, "region": {"startLine": 1}}}
        return {"ruleId": "B105", "level": "note", "message": {"text": text}, "locations": [location]}

    results = [result(uri, "Possible password: 'opensesame'"), result("pay.py", "Possible password: 'refund'")]
    log = project.write("../log.sarif", {"runs": [{"tool": {"driver": {"name": "Bandit"}}, "results": results}]})
    assert len(project.json("review", "--with", "claude", "--import", log)["summary"]["findings"]) == 2
    stored = project.git("log", "-p", "onrecord/topic")
    assert "opensesame" not in stored and "'refund'" in stored


def test_an_export_replaces_only_an_export_unless_it_is_forced(project):
    project.review("claude")
    for form in ("--markdown", "--html", "--sarif", "--github", "--record", "--markdown"):
        project.run("export", "design", form, "out")
    annotated = project.write("out", (project.path / "out").read_text() + "\nMy own notes.\n")
    for path in (annotated, project.path / "docs/design.md"):
        before = path.read_text()
        assert "--force" in project.error("export", "design", "--html", path)["hint"] and path.read_text() == before
    project.run("export", "design", "--html", "out", "--force")
    assert annotated.read_text().startswith("<!DOCTYPE")


def test_apply_writes_what_could_run_by_itself_or_is_ignored_only_by_name(project):
    faulty(project, '[verify]\nallowed_signers = "keys/team"\n')
    project.git("config", "core.hooksPath", "tools/hooks")
    (project.path / ".envrc").symlink_to("scripts/env.sh")
    project.commit({"tools/hooks/pre-push": "sh ./scripts/check.sh\n"})
    project.git("add", ".envrc")
    project.git("commit", "-m", "Link the settings")
    paths = ["tools/hooks/pre-commit", ".github/workflows/ci.yml", "keys/team", "sub/onrecord.toml", "target/x"]
    paths += ["scripts/env.sh", "scripts/check.sh", "mise.local.toml"]
    prove(project, *({**PROOF, "files": TEST | {path: "planted\n"}} for path in paths))
    for number, path in enumerate(paths, 1):
        assert f"--allow {path}" in project.error("apply", "fix", f"F{number}")["hint"]
        assert project.git("status", "--short", "--ignored") == ""
    assert paths[0] in project.json("apply", "fix", "F1", "--allow", paths[0])["files"]


def test_apply_on_a_full_disk_writes_nothing(project):
    faulty(project)
    (project.path / "pay.py").chmod(0o755)
    project.git("commit", "-am", "Make it a program")
    prove(project, {**PROOF, "files": TEST | {"z/large.txt": "A line.\n" * 4000}})
    full = project.execute("sh", "-c", f"ulimit -f 16; exec {shlex.quote(ONRECORD)} apply fix F1", exit=1)
    assert "Nothing was written" in full.stderr and project.git("status", "--short", "--ignored") == ""
    assert (project.path / "pay.py").read_text() == BAD and not (project.path / ".git/onrecord/apply").exists()
    project.run("apply", "fix", "F1")
    assert (project.path / "pay.py").read_text() != BAD and os.access(project.path / "pay.py", os.X_OK)


def test_a_review_has_a_budget_that_is_said_first_and_can_be_raised(project):
    dear = {**reply("changes"), "tokens": 25_000_000, "cost": 250.0}
    project.script(claude=[dear, reply("changes")], claude_2=[dear, reply("changes")])
    stopped = project.run("review", "docs/design.md", "--with", "claude:a,claude:b", "--rounds", "2", exit=1)
    assert "Up to 40,000,000 tokens, $50" in stopped.stderr and len(project.launches()) == 2
    command = next(line for line in stopped.stderr.splitlines() if "To go on: " in line).partition("onrecord ")[2]
    assert json.loads(project.run(*shlex.split(command), "--json").stdout)["committed"] == ["R03", "R04"]
