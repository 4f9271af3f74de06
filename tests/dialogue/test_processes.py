"""Workers never outlive their turn, and a dead runner never wedges a dialogue."""

import fcntl
import json
import os
import pty
import random
import re
import signal
import struct
import subprocess
import sys
import termios
import time

import pytest

from support.project import ONRECORD, command_actor, is_alive, madp_definition, need, verdict, wait_for

REVIEW = ["review", "docs/design.md", "--with"]
RESUME = ["run", "design", "--launch", "--all"]


def survivors(project):
    return [pid for launch in project.launches() for pid in launch["pids"] if is_alive(pid)]


@pytest.mark.parametrize("ending", ["success", "timeout", signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_detached_grandchild_that_ignores_term_is_stopped(project, ending):
    need(sys.platform == "linux", "Linux's subreaper")
    project.script(claude=[{"detach": True, "sleep": 0 if ending == "success" else 60}, {}])
    runner = project.start(*REVIEW, "claude", "--timeout", "2" if ending == "timeout" else "60")
    assert len(wait_for(project.launches)[0]["pids"]) == 2
    if isinstance(ending, signal.Signals):
        os.killpg(runner.pid, ending)
    runner.communicate(timeout=30)
    assert runner.returncode == {"success": 0, "timeout": 3, signal.SIGKILL: -9}.get(ending, 130)
    if ending != signal.SIGKILL:
        assert survivors(project) == []
    assert project.json(*RESUME)["turns_done"] == 1
    assert survivors(project) == [] and list((project.base / "tmp").iterdir()) == []


def test_a_killed_run_shows_as_interrupted_and_no_process_id_is_trusted(project):
    project.script(claude=[{"sleep": 60}, {}])
    runner = project.start(*REVIEW, "claude")
    [launch] = wait_for(project.launches)
    assert project.json("status", "design")["activity"] == "running"
    assert project.error(*RESUME)["code"] == "busy"
    runner.kill()
    runner.communicate()
    wait_for(lambda: project.json("status", "design")["activity"] == "interrupted")
    assert "onrecord run design --launch --all" in project.run("status", "design").stdout
    # Recovery has no id to signal, so it cannot hit a process that has since been given one.
    notes = "".join(path.read_text() for path in (project.path / ".git/onrecord").rglob("*") if path.is_file())
    assert notes and not re.search(rf"\b({runner.pid}|{launch['pids'][0]})\b", notes)
    project.run(*RESUME)
    assert [attempt["code"] for attempt in project.json("show", "design")["failed_attempts"]] == ["interrupted"]


def counting_worker(project):
    script = f'[ "$1" = --version ] || {{ echo "$2" >> {project.stage}/starts; echo "Turn $2" > "$1"; }}'
    (project.bin / "worker").write_text(f"#!/bin/sh\n{script}\n")
    (project.bin / "worker").chmod(0o755)
    return [command_actor(name, "worker", "{turn_file}", "{round_id}") for name in "ab"]


def starts(project):
    path = project.stage / "starts"
    return path.read_text().split() if path.exists() else []


@pytest.mark.parametrize("place", ["--name", "--dialogue"])
def test_kill_9_at_random_moments_never_needs_a_repair(project, place):
    dice, turns = random.Random(7), 12
    definition = project.write("../definition.json", madp_definition(*counting_worker(project), turns=turns))
    project.write("staged.txt", "The user's own.")
    project.git("add", "staged.txt")
    kills = 0

    def until_done(words, is_done):
        """Each try may live a little longer than the last, so every stretch of the command is hit."""
        nonlocal kills
        patience = 0.004
        while not is_done():
            runner = project.start(*words)
            time.sleep(dice.uniform(0, patience))
            patience *= 1.25
            os.killpg(runner.pid, signal.SIGKILL) if runner.poll() is None else None
            stderr = runner.communicate()[1]
            assert runner.returncode in (0, -9), stderr
            kills += runner.returncode == -9

    def status():
        while (now := project.json("status", "d", exit=None)).get("activity") == "running":
            time.sleep(0.005)
        return now

    def has(count, phase):
        now = status()
        for turn in now.get("next", []):
            if turn["kept"]:
                paid.setdefault(turn["round_id"], starts(project).count(turn["round_id"]))
        return now.get("activity") == "idle" and now["turns_done"] >= count and phase in (None, now["status"])

    paid = {}
    until_done(["init", "--definition", str(definition), place, "d"], lambda: has(0, None))
    for turn in range(turns):
        until_done(["run", "d", "--launch", "--actor", "ab"[turn % 2]], lambda n=turn: has(n + 1, None))
    until_done(["decide", "d", "APPROVE"], lambda: has(turns, "OWNER_DECIDED"))
    assert kills > 40 and project.json("validate", "d")["ok"]
    assert paid == {round_id: starts(project).count(round_id) for round_id in paid}
    assert project.git("status", "--porcelain") == "A  staged.txt"
    project.git("commit", "-m", "The user's next commit")
    assert project.json("validate", "d")["ok"]


@pytest.mark.parametrize("place", ["--name", "--dialogue"])
def test_eight_writers_claim_one_turn_and_one_wins(project, place):
    project.init(madp_definition(*counting_worker(project)), place)
    runners = [project.start("run", "d", "--launch", "--actor", "a", "--json") for _ in range(8)]
    answers = [json.loads(runner.communicate()[0]) for runner in runners]
    codes = [answer["error"]["code"] for answer in answers if "error" in answer]
    assert len(codes) == 7 and set(codes) <= {"busy", "wrong-actor"}
    assert starts(project) == ["R01"] and project.json("validate", "d")["turns_done"] == 1


def test_eight_dialogues_at_once_respect_staged_work_and_anothers_index_lock(project):
    names = [f"{kind}{number}" for kind in ("name", "folder") for number in range(4)]
    for name in names:
        project.init(madp_definition(*counting_worker(project)), "--name" if "name" in name else "--dialogue", name)
    project.write("staged.txt", "The user's own.")
    project.git("add", "staged.txt")
    lock, index = project.write(".git/index.lock", "theirs"), (project.path / ".git/index").read_bytes()

    def launch(names):
        runners = [project.start("run", name, "--launch", "--json") for name in names]
        return [json.loads(runner.communicate()[0]).get("error", {}).get("code") for runner in runners]

    assert launch(names) == [None] * 4 + ["busy"] * 4
    assert lock.read_text() == "theirs" and (project.path / ".git/index").read_bytes() == index
    lock.unlink()
    assert launch(names[4:]) == [None] * 4 and len(starts(project)) == 8
    assert launch(names) == [None] * 8
    assert all(project.json("validate", name)["turns_done"] == 2 for name in names)
    assert project.git("status", "--porcelain") == "A  staged.txt"


def in_terminal(project, *words):
    """Starts onrecord with an 80-column terminal of its own."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    runner = subprocess.Popen(
        [ONRECORD, *words],
        cwd=project.path,
        env={**project.env, "TERM": "xterm"},
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        **dict.fromkeys(["stdin", "stdout", "stderr"], theirs),
    )
    os.close(theirs)
    return runner, ours


def read_screen(terminal, until=None):
    screen = b""
    try:
        while not (until and until.encode() in screen) and (chunk := os.read(terminal, 4096)):
            screen += chunk
    except OSError:
        pass
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "\0", screen.decode(errors="replace"))


def test_ctrl_c_stops_every_worker_keeps_finished_turns_and_says_how_to_resume(project):
    slow = [{"sleep": 60}, {"text": verdict("changes", "major:" + "A very long title " * 9)}]
    project.script(claude={"until": "*.claude-3.launch"}, claude_2=slow, claude_3=slow)
    runner, terminal = in_terminal(project, *REVIEW, "claude:m-1,claude:m-2,claude:m-3", "--rounds", "1")
    read_screen(terminal, until="claude: approve")
    wait_for(lambda: len(project.launches()) == 3)
    os.write(terminal, b"\x03")
    assert "onrecord run design --launch --all" in read_screen(terminal)
    assert runner.wait() == 130 and survivors(project) == []

    runner, terminal = in_terminal(project, *RESUME)
    summary = read_screen(terminal).split("design: 3 of 3")[1].replace("\0", "")
    assert runner.wait() == 0 and len(project.launches("claude")) == 1
    assert "A very long title" in summary and max(map(len, summary.splitlines())) <= 80


def test_a_log_gets_plain_lines(project):
    done = project.run(*REVIEW, "claude:m-1,claude:m-2")
    assert not set("\x1b\r") & set(done.stdout + done.stderr)
    assert len(re.findall(r"^R0\d claude(?:-2)?: approve", done.stderr, re.MULTILINE)) == 4
    assert max(map(len, (done.stdout + done.stderr).splitlines())) <= 80
