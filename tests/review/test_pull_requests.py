"""The exports for other programs, against those programs' own schemas and readers."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from support.project import ROOT, need
from support.team import PAY, branch, commit, reply

CHECKS = ROOT / ".tools/github"
OLD = "".join(f"step_{number}()\n" for number in range(1, 41))
SHOUT = "Ask @everyone about #1, <img src=x> and [this](https://example.com)"


def finding(severity, title, file=None, line=None):
    return {"severity": severity, "title": title, "file": file, "line": line, "detail": f"```\n{title}"}


def schema(name):
    need((CHECKS / name).exists(), "the output of scripts/install-github-checks")
    return json.loads((CHECKS / name).read_text())


@pytest.fixture
def reviewed(project):
    commit(project, {"old code.py": OLD})
    branch(project, "fix", {"pay.py": PAY, "old code.py": OLD.replace("step_5()", "leap()")})
    findings = [
        finding("critical", SHOUT, "pay.py", 3),
        finding("major", "The leap skips a check", "old code.py", 5),
        finding("major", "A later step needs it", "old code.py", 30),
        finding("major", "Nowhere", "gone.py", 1),
        finding("minor", "A vague name", "pay.py", 1),
    ]
    project.script(claude=[reply("changes", *findings), reply("changes", finding("major", "Rate", "pay.py", 4))])
    project.run("review")
    project.run("dismiss", "fix", "F5", "-m", "It is our word.")
    return project


def exported(project, form, name="fix"):
    return json.loads(project.run("export", name, form, "-").stdout)


def test_sarif_fits_its_schema_and_a_reader_shows_each_finding_at_its_line(reviewed):
    log = exported(reviewed, "--sarif")
    jsonschema.validate(log, schema("sarif-2.1.0.schema.json"))
    results = log["runs"][0]["results"]
    assert [result.get("suppressions", [{}])[0].get("status") for result in results] == [None] * 4 + ["accepted"]
    path = reviewed.write("../review.sarif", log)
    reviewed.execute(Path(sys.executable).with_name("sarif"), "csv", path, "--output", path.with_suffix(".csv"))
    rows = csv.DictReader(path.with_suffix(".csv").read_text().splitlines(keepends=True))
    places = {(row["Location"], row["Line"]) for row in rows}
    assert places >= {("pay.py", "3"), ("old%20code.py", "5"), ("old%20code.py", "30"), ("pay.py", "1")}

    commit(reviewed, {"pay.py": "\n" + PAY})
    reviewed.run("review")
    later = exported(reviewed, "--sarif", "fix-2")["runs"][0]["results"]
    assert (later[0]["fingerprints"], len(later)) == (results[0]["fingerprints"], 6)
    assert len(reviewed.json("findings", "--merge", path)["findings"]) == 4


def test_the_github_body_fits_its_schema_and_comments_once_and_only_inside_the_diff(reviewed):
    operation = schema("api.github.com.json")["paths"]["/repos/{owner}/{repo}/pulls/{pull_number}/reviews"]["post"]
    request = exported(reviewed, "--github")
    jsonschema.validate(request, operation["requestBody"]["content"]["application/json"]["schema"])
    assert (request["event"], request["commit_id"]) == ("COMMENT", reviewed.git("rev-parse", "HEAD"))
    assert [(comment["path"], comment["line"]) for comment in request["comments"]] == [
        ("pay.py", 3),
        ("old code.py", 5),
    ]
    assert "A later step needs it" in request["body"] and "Nowhere" in request["body"]
    for text in (request["body"], request["comments"][0]["body"].split("````text")[0]):
        assert not [live for live in ("@everyone", "#1", "<img", "https://") if live in text]

    commit(reviewed, {"pay.py": PAY + "RATE = 2\n"})
    reviewed.run("review")
    assert [comment["line"] for comment in exported(reviewed, "--github", "fix-2")["comments"]] == [4]


def test_a_flood_of_findings_stays_within_githubs_limits(project):
    branch(project, "fix", {"old.py": OLD})
    flood = [{**finding("major", f"Fault_{n} " * 60, "old.py", n % 40 + 1), "detail": "é<" * 1500} for n in range(300)]
    project.script(claude=reply("changes", *flood))
    project.run("review")
    request = exported(project, "--github")
    assert len(request["comments"]) == 30 and "more" in request["body"]
    assert max(len(part["body"].encode()) for part in [request, *request["comments"]]) <= 65_536


def test_actionlint_passes_on_every_workflow():
    actionlint = shutil.which("actionlint") or shutil.which(CHECKS / "bin/actionlint")
    need(actionlint, "actionlint")
    workflows = [*ROOT.glob("examples/*.yml"), *ROOT.glob(".github/workflows/*.yml")]
    linted = subprocess.run([actionlint, *workflows], capture_output=True, text=True)
    assert (len(workflows), linted.returncode) == (3, 0), linted.stdout
