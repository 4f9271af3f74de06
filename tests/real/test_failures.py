"""The table of failures, live. With --recapture, it rewrites the records that test_captured.py replays."""

import json
import re
import sqlite3

from real.agents import AGENTS
from support.failure_table import CAPTURED, CELLS, PLANS, check

TEE = """
import os, subprocess, sys, threading
from pathlib import Path
stage = Path(os.environ["STAGE"])
cli = subprocess.Popen([PROGRAM, *sys.argv[1:]], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
def copy(name):
    with (stage / name).open("wb", buffering=0) as kept:
        for line in getattr(cli, name):
            kept.write(line)
            getattr(sys, name).buffer.write(line)
            getattr(sys, name).flush()
threads = [threading.Thread(target=copy, args=[name]) for name in ("stdout", "stderr")]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
(stage / "exit").write_text(str(cli.wait()))
sys.exit(cli.wait())
"""


def capture(project, name):
    def lines(stream):
        text = (project.stage / stream).read_text().replace(str(project.base), "{base}")
        text = re.sub(r"(?m)^\s+at .*\n", "", text).replace(str(AGENTS.parent), "{agents}")
        return text.splitlines()

    exit = project.stage / "exit"
    record = {
        "exit": int(exit.read_text()) if exit.exists() else None,
        "stdout": lines("stdout"),
        "stderr": lines("stderr"),
    }
    if name == "hermes":
        rows = "SELECT id, session_id, role, finish_reason, iif(role = 'user', '', content), active FROM messages"
        record["messages"] = sqlite3.connect(project.home / ".hermes/state.db").execute(rows).fetchall()
    return record


@CELLS
def test_each_cell_of_the_table(project, stage, name, scenario, pytestconfig):
    stage.add(name, retries=False).follow(**PLANS[scenario])
    # The program that copies the CLI's output writes it where a confined seat could not.
    project.env["ONRECORD_CONFINE"] = "off"
    program = AGENTS.parent / "hermes/bin/python" if name == "hermes" else AGENTS / name
    check(project, name, scenario, project.program("tee", TEE.replace("PROGRAM", repr(str(program)))))
    if pytestconfig.getoption("--recapture"):
        project.write(CAPTURED / name / f"{scenario}.json", json.dumps(capture(project, name), indent=1) + "\n")
