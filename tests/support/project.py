"""A user's repository, with a home and an environment of its own and scripted agent CLIs."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("ONRECORD_BIN", ROOT / "target/release"))
ONRECORD = str(BIN / "onrecord")
# For `git submodule`, which is a shell script, and for a filter.
GIT_NEEDS = ("basename", "sed", "uname", "tr")
# Two commits with one message and one second pass for a commit and its rebased self, so each gets a second of its own.
SECONDS = itertools.count(int(time.time()) - 86_400)
DESIGN = "# Retries\n\nA failed upload is retried until it succeeds.\n"


def need(is_there, what):
    """Skips a test that lacks something, unless CI=true."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is missing")


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "state=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def verdict(value="approve", *findings):
    """A whole reply. Each finding is SEVERITY:TITLE."""
    listed = [dict(zip(("severity", "title"), finding.split(":"), strict=True)) for finding in findings]
    return f"My view.\n\n```json\n{json.dumps({'verdict': value, 'findings': listed})}\n```\n"


def command_actor(name, *worker, **settings):
    """A seat on the command transport, with the built-in scripted worker unless one is given."""
    argv = list(worker) or [ONRECORD, "fake", "worker", "--turn-output", "{turn_file}"]
    verifier = [ONRECORD, "fake", "verifier", "--provider", "scripted", "--model", f"model-{name}"]
    return {
        "actor_id": name,
        "role": "reviewer",
        "transport": "command",
        "expected_provider": "scripted",
        "expected_model": f"model-{name}",
        "settings": {"argv": argv, "identity_verifier_argv": verifier, **settings},
    }


def madp_definition(*actors, turns=2, **more):
    """A definition in MADP's fields alone, in which the actors take turns."""
    actors = [*actors, *(command_actor(name) for name in "ab"[len(actors) :])]
    schedule = [
        {"round_id": f"R{n + 1:02}", "actor_id": actors[n % 2]["actor_id"], "purpose": "Talk.", "artifact_kind": "note"}
        for n in range(turns)
    ]
    fixed = {"protocol_id": "talk", "version": 1, "owner": "owner", "final_round_id": schedule[-1]["round_id"]}
    return {**fixed, "actors": actors, "schedule": schedule, **more}


class Project:
    def __init__(self, base, *init_options):
        self.base = base.resolve()
        self.path, self.home, self.bin, self.stage = (self.base / name for name in ("project", "home", "bin", "stage"))
        for folder in (self.path, self.home, self.bin, self.stage, self.base / "tmp"):
            folder.mkdir(parents=True)
        # No agent CLI of this machine is on the path: it holds only what is linked here.
        for tool in ("git", "sh", "sleep", "cat", "touch", "ssh-keygen", "dirname", "mktemp", "env", "ps", *GIT_NEEDS):
            if found := shutil.which(tool):
                (self.bin / tool).symlink_to(found)
        self.env = {
            "PATH": str(self.bin),
            "HOME": str(self.home),
            "TMPDIR": str(self.base / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "STAGE": str(self.stage),
            # The scripted CLIs note what they saw in the stage, which a confined seat cannot reach.
            "ONRECORD_CONFINE": "off",
        }
        self.program("claude", (Path(__file__).parent / "scripted_claude.py").read_text())
        self.script()
        (self.home / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.com\n")
        self.git("init", "-b", "main", *init_options)
        self.commit({"docs/design.md": DESIGN, "src/upload.py": "RETRIES = None\n"})

    def program(self, name, python):
        path = self.bin / name
        path.unlink(missing_ok=True)
        path.write_text(f"#!{sys.executable} -IS\n{python}")
        path.chmod(0o755)
        return str(path)

    def script(self, **seats):
        """What the scripted Claude Code does in each seat: one step, or one for each launch."""
        steps = {seat.replace("_", "-"): step if isinstance(step, list) else [step] for seat, step in seats.items()}
        (self.stage / "script.json").write_text(json.dumps(steps))

    def launches(self, seat="*"):
        """What the scripted Claude Code saw, in the order that it was started."""
        return [json.loads(path.read_text()) for path in sorted(self.stage.glob(f"*.{seat}.launch"))]

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content, indent=1) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def commit(self, files):
        for name, content in files.items():
            self.write(name, content)
        self.git("add", "-f", "--", *files)
        self.git("commit", "-m", "Work")

    def execute(self, *argv, exit=0, cwd=None, env=None, timeout=120, input=""):
        argv, env = [str(word) for word in argv], {**self.env, **(env or {})}
        done = subprocess.run(
            argv,
            cwd=cwd or self.path,
            env=env,
            input=input,
            capture_output=True,
            errors="replace",
            timeout=timeout,
        )
        assert exit is None or done.returncode == exit, f"{argv} exited {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def git(self, *words, env=None, **options):
        env = {"GIT_AUTHOR_DATE": f"{next(SECONDS)} +0000", **(env or {})}
        return self.execute("git", *words, env=env, **options).stdout.strip()

    def run(self, *words, **options):
        return self.execute(ONRECORD, *words, **options)

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def error(self, *words, exit=1, **options):
        return self.json(*words, exit=exit, **options)["error"]

    def madp(self, *words, **options):
        return json.loads(self.execute(BIN / "madp", *words, **options).stdout)

    def madp_error(self, *words, **options):
        done = self.execute(BIN / "madp", *words, exit=1, **options)
        assert done.stdout == ""
        return done.stderr

    def start(self, *words):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [ONRECORD, *words], cwd=self.path, env=self.env, text=True, start_new_session=True, **pipes
        )

    def review(self, seats="claude:model-a,claude:model-b", *words, **options):
        return self.json("review", "docs/design.md", "--with", seats, *words, **options)

    def init(self, definition, place="--name", name="d"):
        return self.json("init", "--definition", self.write("../definition.json", definition), place, name)

    def madp_init(self, definition, folder="d"):
        return self.madp("init", "--definition", self.write("../definition.json", definition), "--dialogue", folder)

    def clone(self, *options):
        path = self.base / "clone"
        self.git("clone", *options, self.path.as_uri(), path)
        return path

    def records(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads/onrecord").split()

    def snapshot(self):
        """Every byte of the user's: working files, the index, HEAD, its branches and any merge."""
        ours = ("objects", "onrecord", "logs")
        files = (path for path in self.path.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if not (".git" in path.parts and set(ours) & set(path.parts))}
