"""The steps of action.yml, run as a runner would, with a bare repository for GitHub and a stand-in for `gh`."""

import json
import re
import shutil

import yaml

from support.project import ROOT
from support.team import PAY, branch, commit, reply

GH = """
import json, os, sys
if sys.argv[1] == "api":
    body = json.load(open(sys.argv[sys.argv.index("--input") + 1]))
    with open(os.path.join(os.environ["STAGE"], "posted"), "a") as log:
        print(json.dumps({"path": sys.argv[2], "token": os.environ["GH_TOKEN"], **body}), file=log)
"""
ZERO = {"severity": "critical", "title": "Divides by zero", "file": "pay.py", "line": 3}


def run_action(project, number):
    """In a fresh clone, as each run has. Gives the last step's exit status."""
    action, temporary = yaml.safe_load((ROOT / "action.yml").read_text()), project.base / f"run-{number}"
    project.git("clone", (project.base / "hub.git").as_uri(), temporary / "work")
    context = {f"inputs.{name}": given.get("default") for name, given in action["inputs"].items()}
    context |= {"inputs.from": str(ROOT / "dist"), "inputs.token": "the-token", "inputs.arguments": "--with=claude\n"}
    context |= {
        "github.event.pull_request.number": "7",
        "github.event.pull_request.head.sha": project.git("rev-parse", "fix"),
    }
    files = {name: project.write(temporary / name, "") for name in ("GITHUB_ENV", "GITHUB_PATH")}
    runner = {"RUNNER_TEMP": str(temporary), "GITHUB_BASE_REF": "main", "GITHUB_REPOSITORY": "team/shop"}
    runner |= {
        "GITHUB_RUN_ID": str(number),
        "GITHUB_RUN_ATTEMPT": "1",
        **{name: str(path) for name, path in files.items()},
    }
    for step in action["runs"]["steps"]:
        assert "${{" not in step["run"]
        env = {name: context[re.fullmatch(r"\$\{\{ (.*) }}", value)[1]] for name, value in step["env"].items()}
        env |= dict(line.split("=", 1) for line in files["GITHUB_ENV"].read_text().split())
        env["PATH"] = ":".join([*files["GITHUB_PATH"].read_text().split(), project.env["PATH"]])
        shell = [shutil.which("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        is_last = step is action["runs"]["steps"][-1]
        done = project.execute(*shell, cwd=temporary / "work", env=runner | env, exit=None if is_last else 0)
    return done.returncode


def test_the_action_reviews_posts_and_pushes_and_repeats_no_comment(installed, project):
    for tool in ("cp", "gzip", "mkdir", "mv", "rm", "sha256sum", "tar"):
        (project.bin / tool).symlink_to(shutil.which(tool))
    project.program("gh", GH)
    project.git("clone", "--bare", ".", project.base / "hub.git")
    fixed = reply("approve", earlier=[{"id": "F1", "status": "fixed"}])
    project.script(claude=[reply("changes", ZERO), reply("changes", ZERO), fixed])
    branch(project, "fix", {"pay.py": PAY})
    statuses = []
    for number, text in enumerate(["import os\n" + PAY, "import sys\n" + PAY, "import sys\n"]):
        commit(project, {"pay.py": text})
        project.git("push", "--force", project.base / "hub.git", "fix")
        statuses.append(run_action(project, number))
    posted = [json.loads(line) for line in (project.stage / "posted").read_text().splitlines()]
    assert statuses == [4, 4, 0] and [len(review["comments"]) for review in posted] == [1, 0, 0]
    assert {(review["path"], review["token"]) for review in posted} == {
        ("repos/team/shop/pulls/7/reviews", "the-token")
    }
    assert not any("the-token" in json.dumps(launch["env"]) for launch in project.launches())
    assert project.json("validate", "pr-7-2-1", cwd=project.base / "hub.git")["ok"]
