"""Input past a stated limit is refused by name, and a long computation does not hold up Ctrl-C."""

import signal
import subprocess

import pytest

from support.project import ONRECORD, wait_for
from support.team import reply


def test_a_reply_with_too_many_findings_is_refused_and_is_no_verdict(project):
    findings = ({"severity": "minor", "title": f"Fault {number}"} for number in range(1001))
    project.script(claude=reply("approve", *findings))
    error = project.review("claude", exit=1)["error"]
    assert "1001 findings, over the limit of 1000" in error["message"]
    assert len(project.launches()) == 1 and project.json("show", "design")["assessment"]["standing"] != "clear"


@pytest.mark.parametrize(
    ("words", "limit"),
    [
        (["review", "-", "--with", "claude"], 16),
        (["mail", "send", "human:bo", "-"], 1),
        (["mesh", "sync", "--mams-channel", "a"], 8),
    ],
)
def test_endless_stdin_is_refused(project, words, limit):
    with open("/dev/zero", "rb") as endless:
        done = subprocess.run(
            [ONRECORD, *words], cwd=project.path, env=project.env, stdin=endless, capture_output=True, text=True
        )
    assert done.returncode == 1 and f"over the limit of {limit} MiB" in done.stdout + done.stderr


def test_a_huge_file_is_no_key(project):
    project.review("claude")
    with (key := project.base / "key").open("wb") as file:
        file.truncate(200 << 20)
    assert "over the limit of 1 MiB" in project.error("decide", "design", "APPROVE", "--sign", key)["message"]


def test_the_first_ctrl_c_ends_a_computation(project):
    """A wait for Git is, like a computation, a time in which no call looks for a signal."""
    project.review("claude")
    git, busy = (project.bin / "git").resolve(), project.stage / "busy"
    (project.bin / "git").unlink()
    slow = project.write(project.bin / "git", f"#!/bin/sh\ntouch {busy}\nwhile [ -e {busy} ]; do sleep 0.1; done\n")
    slow.chmod(0o755)
    running = project.start("run", "design", "--launch")
    wait_for(busy.exists)
    running.send_signal(signal.SIGINT)
    status = running.wait(timeout=30)
    busy.unlink()
    slow.unlink()
    slow.symlink_to(git)
    assert status == 130
    project.run("decide", "design", "REJECT")
