"""A workspace, which is no repository, and the commands that are relayed in it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from support.project import ONRECORD

CONFIG = ".mad-agent-mesh/mams_channels.json"
PLAN = "Cap the retries at three."
REJECTED = {"text": "approved_to_mutate: false\n## Plan Review Reply\nNo."}
QUESTION = "## User Escalation Request\n\nblocking: true\nquestion: Drop the table?\nreason: It is final."
ASKING = {"text": f"## Discussion Reply\nI wonder.\n\n{QUESTION}"}
KEYS = {
    "sync": "sync_message",
    "review-this-plan": "plan_for_review",
    "review-this-work": "work_for_review",
    "execute-this-plan": "approved_plan",
    "execute-this-plan-part": "approved_plan_part",
    "dangerous-new-session": "user_permission",
}


def blocks(text):
    """The outermost blocks, by name."""
    return dict(re.findall(r"^<<<(\w+)\.BEGIN>>>\n(.*?)\n<<<\1\.END>>>$", text, re.MULTILINE | re.DOTALL))


def request(command, channel, text="Hello.", **more):
    return {"command": command, "mams_channel": channel, "input": {KEYS[command]: text, **more}}


class Mesh:
    def __init__(self, project, *channels):
        self.project = project
        shutil.rmtree(project.path / ".git")
        self.path = project.write(CONFIG, {"mams_channels": channels})

    @classmethod
    def scripted(cls, project):
        for name in ("claude", "codex"):
            project.program(name, (Path(__file__).parent / "scripted_runner.py").read_text())
        return cls(project, {"name": "reviewer", "runner": "claude-code", "can_mutate": False}, {"name": "worker"})

    def relay(self, command, stdin, *words, **options):
        return self.project.run("mesh", command, *words, input=json.dumps(stdin), **options)

    def json(self, command, channel, text="Hello.", *words, exit=0, env=None, **more):
        stdin = {KEYS[command]: text, **more}
        return json.loads(
            self.relay(command, stdin, "--mams-channel", channel, "--json", *words, exit=exit, env=env).stdout
        )

    def ask(self, *words, **more):
        return self.json(*words, **more)["results"][0]

    def error(self, *words, **more):
        return self.json(*words, exit=1, **more)["error"]

    def start(self, command, channel, text="Hello.", *words):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        argv = [ONRECORD, "mesh", command, "--mams-channel", channel, *words]
        process = subprocess.Popen(argv, cwd=self.project.path, env=self.project.env, **pipes)
        process.stdin.write(json.dumps({KEYS[command]: text}))
        process.stdin.close()
        process.stdin = None
        return process

    def approve(self, plan=PLAN):
        return self.ask("review-this-plan", "reviewer", plan)["approval_id"]

    def configure(self, name, **patch):
        return self.relay("configure", {"mams_channels": [{"name": name, **patch}]})

    def grant(self, channel, *words):
        return self.project.run("mesh", "grant", "--mams-channel", channel, *words)

    def config(self):
        return json.loads(self.path.read_text())

    def channel(self, name):
        return next(channel for channel in self.config()["mams_channels"] if channel["name"] == name)

    def edit(self, name, **changes):
        config = self.config()
        next(channel for channel in config["mams_channels"] if channel["name"] == name).update(changes)
        self.path.write_text(json.dumps(config))

    def status(self):
        return self.project.json("mesh", "status")

    def log(self, *kinds):
        return [entry for entry in self.project.json("mesh", "log")["entries"] if not kinds or entry["kind"] in kinds]

    def prompts(self, channel):
        return [blocks(launch["prompt"]) for launch in self.project.launches(channel)]

    def argv(self, channel):
        return " ".join(self.project.launches(channel)[-1]["argv"])
