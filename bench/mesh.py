"""Measures what one call of the mesh adds to its runner. docs/benchmarks.md has the method."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_MS = 50
REPLY = "approved_to_mutate: true\n## Discussion Reply\nA.\n## Plan Review Reply\nB.\n## Work Report\nC."


def main() -> None:
    onrecord = Path(sys.argv[1]).resolve() / "onrecord"
    with tempfile.TemporaryDirectory(dir=onrecord.parent) as folder:
        root, runner = Path(folder) / "workspace", Path(folder) / "runner"
        result = json.dumps({"type": "result", "is_error": False, "session_id": "ID", "result": REPLY})
        runner.write_text("#!/bin/sh\nprintf '%s\\n' '" + result.replace("ID", "'$ONRECORD_TURN'") + "'\n")
        runner.chmod(0o755)
        root.mkdir()
        env = {"PATH": os.defpath, "HOME": folder, "CLAUDE_BIN": str(runner)}

        def run(*command: str | Path, **stdin: object) -> float:
            started = time.perf_counter()
            subprocess.run(command, input=json.dumps(stdin).encode(), env=env, stdout=subprocess.DEVNULL, check=True)
            return (time.perf_counter() - started) * 1000

        mesh = (onrecord, "mesh", "--cwd", root, "--mams-channel")
        run(*mesh, "a", "configure", mams_channels=[{"name": name, "runner": "claude-code"} for name in "ab"])
        calls = [("a", "sync", "sync_message"), ("a", "review-this-plan", "plan_for_review")]
        calls.append(("b", "execute-this-plan", "approved_plan"))
        rounds = [
            [run(runner), *(run(*mesh, name, command, **{key: f"Plan {number}."}) for name, command, key in calls)]
            for number in range(101)
        ]
    floor, *times = map(statistics.median, zip(*rounds, strict=True))
    print("| Command | Overhead | Beside | Target |\n|---|--:|---|---|")
    for (_, command, _), taken in zip(calls, times, strict=True):
        print(f"| `{command}` | {taken - floor:.0f} ms | the runner alone: {floor:.1f} ms | {TARGET_MS} ms |")
    if max(times) - floor > TARGET_MS:
        sys.exit("a target is missed")


main()
