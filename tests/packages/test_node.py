"""Runs each function of node.mjs, in a project of its own, against the installed tarball."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.project import is_alive, wait_for

SCENARIOS = re.findall(r"^  async (\w+)\(", (Path(__file__).parent / "node.mjs").read_text(), re.MULTILINE)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(installed, project, trap, scenario):
    done = project.execute("node", installed.base / "node.mjs", scenario)
    assert (done.stdout, done.stderr) == ("passed\n", "")
    assert not any(is_alive(pid) for launch in project.launches() for pid in launch["pids"])


@pytest.mark.parametrize("package", ["npm", "wheel"])
def test_ctrl_c_stops_an_installed_command(installed, project, package):
    project.script(claude={"sleep": 60})
    command = [installed.commands[package] / "onrecord", "review", "docs/design.md", "--with", "claude"]
    with subprocess.Popen(command, cwd=project.path, env=project.env, stderr=subprocess.PIPE, text=True) as process:
        [launch] = wait_for(project.launches)
        process.send_signal(signal.SIGINT)
        assert "onrecord run design --launch --all" in process.stderr.read()
    assert process.returncode == 130 and not is_alive(launch["pids"][0])
