"""Measures dialogues beside a floor and, if one is given, beside MADP. docs/benchmarks.md has the method."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

FLOOR = """git log --full-history -m --raw --no-abbrev --format=%H -- d |
    awk '/^:/ { print $4; next } NF { print $1 }' | git cat-file --batch | sha256sum"""
VERIFIER = """echo '{{"provider": "p", "model": "m", "session_id": "{round_id}", "outcome": "success"}}'"""
ANSWER = 'echo "An answer." > "$1"'
CLAUDE_EVENTS = [
    {"type": "assistant", "message": {"model": "m"}},
    {"type": "result", "is_error": False, "session_id": "s", "result": "An answer."},
]

Command = Sequence[str | Path]


def run(command: Command, cwd: Path, stdin: str = "") -> None:
    subprocess.run(command, cwd=cwd, input=stdin.encode(), stdout=subprocess.DEVNULL, check=True)


def medians(
    commands: Sequence[Command], cwd: Path, runs: int, before: Callable[[], None] = lambda: None
) -> list[float]:
    """Milliseconds for each command. They take turns, so that drift in the machine hits all alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        for command, taken in zip(commands, times, strict=True):
            before()
            started = time.perf_counter()
            run(command, cwd)
            taken.append((time.perf_counter() - started) * 1000)
    return [statistics.median(taken) for taken in times]


def definition(worker: str, seats: int, turns: int, **each_turn: str) -> dict[str, object]:
    settings = {"argv": ["sh", "-c", worker, "sh", "{turn_file}"], "identity_verifier_argv": ["sh", "-c", VERIFIER]}
    actor = {"role": "r", "transport": "command", "expected_provider": "p", "expected_model": "m", "settings": settings}
    turn = {"purpose": "Talk.", "artifact_kind": "note", **each_turn}
    return {
        "protocol_id": "bench",
        "version": 1,
        "owner": "owner",
        "actors": [{"actor_id": f"a{n}", **actor} for n in range(seats)],
        "schedule": [{"round_id": f"R{n}", "actor_id": f"a{n % seats}", **turn} for n in range(turns)],
        "final_round_id": f"R{turns - 1}",
    }


def other_commits(count: int) -> str:
    commit = "commit refs/heads/main\ncommitter B <b@example.invalid> {0} +0000\ndata 1\nx\n"
    commit += "M 644 inline src/{1}\ndata 8\n{2:07}\n\n"
    return "".join(commit.format(1_600_000_000 + n, n % 50, n) for n in range(count))


class Bench:
    def __init__(self, programs: Path, peer: Path | None, base: Path) -> None:
        self.onrecord, self.madp, self.base = programs / "onrecord", base / "madp", base
        # As the archive has it.
        self.madp.symlink_to(self.onrecord)
        self.peers = [peer] if peer else []
        self.missed = False

    def dialogue(self, frozen: dict[str, object], others: int = 0) -> Path:
        repository = Path(tempfile.mkdtemp(dir=self.base))
        run(["git", "init", "-qb", "main"], repository)
        if others:
            run(["git", "fast-import", "--quiet"], repository, other_commits(others))
            run(["git", "reset", "-q", "--hard"], repository)
        (self.base / "definition.json").write_text(json.dumps(frozen))
        run([self.onrecord, "init", "--definition", self.base / "definition.json", "--dialogue", "d"], repository)
        return repository

    def row(self, what: str, ours: str, beside: str, target: str = "", holds: bool = True) -> None:
        self.missed |= not holds
        print(f"| {what} | {ours} | {beside} | {target}{'' if holds else ' **missed**'} |", flush=True)

    def versus(self, what: str, ours: float, theirs: Sequence[float], factor: int | None) -> None:
        for peer in theirs:
            target = f"{factor} times" if factor else ""
            self.row(
                what,
                f"{ours:.0f} ms",
                f"MADP {peer:.0f} ms, {peer / ours:.1f} times",
                target,
                peer >= ours * (factor or 0),
            )
        if not theirs and factor:
            self.row(what, f"{ours:.0f} ms", "no MADP was given")

    def git_processes(self, command: Command, cwd: Path) -> int:
        counter, log = self.base / "counting/git", self.base / "git.log"
        counter.parent.mkdir(exist_ok=True)
        counter.write_text(f'#!/bin/sh\necho >> "{log}"\nexec "{shutil.which("git")}" "$@"\n')
        counter.chmod(0o755)
        log.write_text("")
        run(["env", f"PATH={counter.parent}:{os.environ['PATH']}", *command], cwd)
        return len(log.read_text())

    def validation(self) -> None:
        words, counts = ["validate", "d", "--require-git"], []
        for others in (0, 20_000):
            for turns in (4, 40, 200):
                repository = self.dialogue(definition(ANSWER, 2, turns), others)
                run([self.onrecord, "run", "d", "--launch", "--all", "--quiet"], repository)
                ours, floor = medians([[self.madp, *words], ["sh", "-c", FLOOR]], repository, 11)
                what, most = f"`validate --require-git`, {turns} turns, {others:,} other commits", 3 * floor + 20
                self.row(what, f"{ours:.0f} ms", f"floor {floor:.0f} ms", f"{most:.0f} ms", ours <= most)
                counts.append(self.git_processes([self.madp, *words], repository))
                if not others:
                    theirs = medians([[peer, *words] for peer in self.peers], repository, 3)
                    self.versus("the same", ours, theirs, 50 if turns == 200 else None)
        self.row("Git processes in those six", ", ".join(map(str, counts)), "", "constant", len(set(counts)) == 1)

    def steps(self) -> None:
        repository, programs = self.dialogue(definition(ANSWER, 2, 4)), [self.madp, *self.peers]
        run(["git", "tag", "start"], repository)

        def rewind() -> None:
            run(["git", "reset", "-q", "--hard", "start"], repository)

        ours, *theirs = medians(
            [[madp, "run", "d", "--actor", "a0", "--launch"] for madp in programs], repository, 21, rewind
        )
        self.versus("`madp run --launch`, instant worker", ours, theirs, 2)
        ours, *theirs = medians([[madp, "status", "d"] for madp in programs], repository, 51)
        self.versus("`madp status`", ours, theirs, 10)

    def memory(self) -> None:
        flood, claude = (
            'yes \'{"type": "user", "text": "' + "x" * 1000 + "\"}' | head -c 500000000; echo",
            self.base / "claude",
        )
        claude.write_text("\n".join(["#!/bin/sh", flood, *(f"echo '{json.dumps(event)}'" for event in CLAUDE_EVENTS)]))
        claude.chmod(0o755)
        seat = {"transport": "claude-code", "settings": {"command_name": str(claude), "probe_version": False}}
        workers: dict[str, dict[str, object]] = {
            "raw": definition(f"head -c 500000000 /dev/zero; {ANSWER}", 2, 1),
            "JSON events": {"actors": [seat], "schedule": [{"actor_id": "claude"}]},
        }
        for kind, frozen in workers.items():
            command: Command = [self.onrecord, "run", "d", "--launch", "--quiet"]
            runner = subprocess.Popen(command, cwd=self.dialogue(frozen), stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(runner.pid, 0)
            peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            self.row(
                f"Peak memory, worker prints 500 MB, {kind}", f"{peak:.0f} MiB", "", "64 MiB", status == 0 and peak < 64
            )

    def blind_group(self) -> None:
        def group(seats: int) -> float:
            frozen = definition(f"sleep 2; {ANSWER}", seats, seats, blind_group="all")
            launch: Command = [self.onrecord, "run", "d", "--launch", "--quiet"]
            return statistics.median(medians([launch], self.dialogue(frozen), 1)[0] for _ in range(3))

        one, four = group(1), group(4)
        self.row(
            "Blind group, 4 seats that sleep 2 s",
            f"{four:.0f} ms",
            f"1 seat {one:.0f} ms",
            "within 10%",
            four <= one * 1.1,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that holds our onrecord and madp")
    parser.add_argument("--madp", type=Path, help="MADP's own command")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as base:
        Path(base, "gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n")
        os.environ.update(GIT_CONFIG_GLOBAL=f"{base}/gitconfig", GIT_CONFIG_NOSYSTEM="1")
        bench = Bench(arguments.programs.resolve(), arguments.madp and arguments.madp.absolute(), Path(base).resolve())
        print("| Measure | onrecord | Beside | Target |\n|---|--:|---|---|")
        for part in (bench.memory, bench.steps, bench.blind_group, bench.validation):
            part()
    sys.exit(bench.missed)


if __name__ == "__main__":
    main()
