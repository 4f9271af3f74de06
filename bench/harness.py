"""What the benchmarks of reviews share: a home of their own, and a reviewer that answers at once."""

import json
import os
import statistics
import subprocess
import time
from pathlib import Path

RUNS = 11
APPROVAL = {"verdict": "approve", "findings": []}


class Harness:
    def __init__(self, onrecord: Path, folder: Path) -> None:
        self.onrecord, self.home, self.folder = onrecord, folder, folder
        for name in ("bin", "tmp"):
            (folder / name).mkdir()
        self.reply(APPROVAL)
        (folder / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.com\n[gc]\nauto = 0\n")
        self.env = {"PATH": f"{folder}/bin:{os.environ['PATH']}", "HOME": str(folder), "TMPDIR": f"{folder}/tmp"}

    def reply(self, block: object) -> None:
        """The only agent CLI that is ever asked for is this script, which comes first on the path."""
        result = {"type": "result", "is_error": False, "result": f"```json\n{json.dumps(block)}\n```"}
        script = self.home / "bin/claude"
        rest = json.dumps(result)[1:].replace("'", "'\\''")
        session = "$(od -An -N8 -tx8 /dev/urandom | tr -d ' ')"
        script.write_text(f'#!/bin/sh\nprintf \'{{"session_id": "%s", %s\\n\' "{session}" \'{rest}\'\n')
        script.chmod(0o755)

    def repository(self, name: str) -> None:
        self.folder = self.home / name
        self.folder.mkdir()
        self.run("git", "init", "-b", "main")

    def run(self, *command: str | Path, stdin: bytes = b"") -> bytes:
        done = subprocess.run(command, input=stdin, cwd=self.folder, env=self.env, capture_output=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr.decode()}")
        return done.stdout

    def milliseconds(self, *command: str | Path, stdin: bytes = b"", runs: int = RUNS) -> float:
        times = []
        for _ in range(runs):
            started = time.perf_counter()
            self.run(*command, stdin=stdin)
            times.append((time.perf_counter() - started) * 1000)
        return statistics.median(times)
