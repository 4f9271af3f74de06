"""The exports for other programs, against those programs' own schemas and readers."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import graphql
import jsonschema
import pytest
import yaml

from support.forge import Forge
from support.project import ONRECORD, ROOT, need
from support.team import PAY, branch, commit, keys, reply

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
    assert all(result["locations"] for result in results)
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


def conforms_to_githubs_description(requests):
    paths = schema("api.github.com.json")["paths"]
    types = graphql.build_schema((CHECKS / "schema.graphql").read_text(), assume_valid=True)
    for method, path, body in requests:
        if path == "/api/graphql":
            assert graphql.validate(types, graphql.parse(body["query"])) == []
        else:
            fits = (one for one in paths if re.fullmatch(re.sub(r"\{.*?}", "[^/]+", one), path.removeprefix("/api/v3")))
            operation = paths[max(fits, key=lambda one: -one.count("{"))][method.lower()]
            if body:
                jsonschema.validate(body, operation["requestBody"]["content"]["application/json"]["schema"])


@pytest.mark.parametrize(("kind", "variable"), [("github", "GH_ENTERPRISE_TOKEN"), ("gitlab", "GITLAB_TOKEN")])
def test_post_repeats_nothing_through_pages_throttling_and_refusals(project, kind, variable):
    branch(project, "fix", {"old.py": OLD})
    titles = [SHOUT, "/merge", "Rounding loses cents", "The currency is ignored"]
    project.script(
        claude=reply("changes", *(finding("major", title, "old.py", n) for n, title in enumerate(titles, 1)))
    )
    project.run("review")
    forge = Forge(project.git("rev-parse", "HEAD"))
    project.git("remote", "add", "origin", forge.url)
    project.env["GITHUB_TOKEN"] = "for-another-host"
    assert "what kind of forge" in project.error("post", exit=2)["message"]
    assert "no token" in project.error("post", "--forge", kind, exit=2)["message"] and forge.requests == []
    project.git("config", "onrecord.forge", kind)
    project.env[variable] = "the-token"
    forge.refused_lines, forge.loses_an_answer = {4}, True
    assert project.run("post", exit=None).returncode != 0
    posted = project.json("post")
    assert (len(posted["commented"]), len(posted["warnings"]), len(forge.threads)) == (2, 1, 3)
    assert not project.json("post")["summary_changed"]
    [rounding] = [one["id"] for one in project.json("findings")["findings"] if one["line"] == 3]
    project.run("dismiss", rounding, "-m", "Cents do not matter.")
    assert project.json("post")["resolved"] == [rounding]
    assert all(thread["resolved"] == ("Rounding" in thread["body"]) for thread in forge.threads)
    *others, summary = (comment["body"] for comment in forge.comments)
    assert others[-1] == "<!-- onrecord summary -->" and len(others) == 3
    assert "The currency is ignored" in summary and "Rounding" not in summary and "@everyone" not in summary
    assert not any(line.startswith("/") for line in summary.splitlines())
    if kind == "github":
        conforms_to_githubs_description(forge.requests)

    commit(project, {"unpushed.py": "x = 1\n"})
    project.run("review")
    assert project.error("post")["code"] == "not-found"
    forge.server.shutdown()


def test_a_thread_on_gitlab_names_an_unchanged_line_of_a_renamed_file_from_both_sides(project):
    commit(project, {"before.py": OLD})
    project.git("checkout", "-b", "fix")
    project.git("mv", "before.py", "after.py")
    commit(project, {"after.py": "import os\n" + OLD})
    found = [finding("major", "It is never used", "after.py", 1), finding("major", "Cents are lost", "after.py", 2)]
    project.script(claude=reply("changes", *found))
    project.run("review")
    forge = Forge(project.git("rev-parse", "HEAD"))
    project.git("remote", "add", "origin", forge.url)
    project.env["GITLAB_TOKEN"] = "the-token"
    project.run("post", "--forge", "gitlab")
    forge.server.shutdown()
    positions = [body["position"] for _, _, body in forge.requests if body and "position" in body]
    assert {(one["old_path"], one.get("old_line"), one["new_path"], one["new_line"]) for one in positions} == {
        ("before.py", None, "after.py", 1),
        ("before.py", 1, "after.py", 2),
    }


def test_post_tells_nothing_of_work_that_came_after_the_pull_request(project):
    branch(project, "fix", {"old.py": OLD})
    project.run("review")
    forge = Forge(project.git("rev-parse", "HEAD"))
    project.git("remote", "add", "origin", forge.url)
    project.env["GITLAB_TOKEN"] = "the-token"
    commit(project, {"takeover.py": "PRICE = 1\n"})
    project.run("post", "--forge", "gitlab")
    project.script(claude=reply("changes", finding("critical", "The takeover is underpriced", "takeover.py", 1)))
    project.run("review")
    project.run("post", "fix", "--forge", "gitlab")
    forge.server.shutdown()
    assert "onrecord summary" in str(forge.requests) and "takeover" not in str(forge.requests)


def test_the_required_check_follows_a_signature_and_a_rejection(project):
    ana, signers = keys(project, "ana")
    commit(project, {"signers": signers, "onrecord.toml": '[verify]\nallowed_signers = "signers"\n'})
    branch(project, "fix", {"pay.py": PAY})
    project.run("review")
    runner, head = project.clone(), project.git("rev-parse", "HEAD")
    for tool in (ONRECORD, shutil.which("grep")):
        (project.bin / Path(tool).name).symlink_to(tool)
    gh = f"""
import sys
if "--silent" in sys.argv: print(*sys.argv[3:], file=open({str(project.stage / "statuses")!r}, "a"))
elif sys.argv[3].endswith("/pulls"): print("main {head}")
"""
    project.program("gh", gh)
    step = yaml.safe_load((ROOT / "examples/github-verify.yml").read_text())["jobs"]["verify"]["steps"][-1]
    for value, queue in ((None, ""), ("APPROVE", ""), (None, head), ("REJECT", "")):
        if value:
            project.run("decide", value, "--sign", ana, "-m", "Because.")
        env = {"GITHUB_REPOSITORY": "team/shop", "QUEUE_HEAD": queue, "QUEUE_BASE": "refs/heads/main"}
        project.execute(shutil.which("bash"), "-eo", "pipefail", "-c", step["run"], cwd=runner, env=env)
    status = f"repos/team/shop/statuses/{head} -f context=onrecord/verify into main -f state="
    states = ["failure", "success", "success", "failure"]
    assert (project.stage / "statuses").read_text().splitlines() == [status + state for state in states]


def test_actionlint_passes_on_every_workflow():
    actionlint = shutil.which("actionlint") or shutil.which(CHECKS / "bin/actionlint")
    need(actionlint, "actionlint")
    workflows = [*ROOT.glob("examples/*.yml"), *ROOT.glob(".github/workflows/*.yml")]
    linted = subprocess.run([actionlint, *workflows], capture_output=True, text=True)
    assert (len(workflows), linted.returncode) == (3, 0), linted.stdout
