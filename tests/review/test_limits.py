"""Input past a stated limit is refused by name, and a long computation does not hold up Ctrl-C."""

import signal
import subprocess

import pytest

from support.project import ONRECORD
from support.team import reply


@pytest.mark.parametrize("is_readable", [True, False])
def test_a_reply_with_too_many_findings_is_refused_and_is_no_verdict(project, is_readable):
    step = reply("approve", *({"severity": "minor", "title": f"Fault {number}"} for number in range(1001)))
    project.script(claude=step if is_readable else {"text": step["text"].replace('"approve"', '"perhaps"')})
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
    """Reading from a pipe that stays open is, like a computation, a time in which no call looks for a signal."""
    project.review("claude")
    project.execute("/usr/bin/mkfifo", pipe := project.base / "decision")
    deciding = project.start("decide", "design", "--file", str(pipe))
    with pipe.open("w"):
        deciding.send_signal(signal.SIGINT)
        assert deciding.wait(timeout=30) == 130
    project.run("decide", "design", "REJECT")
