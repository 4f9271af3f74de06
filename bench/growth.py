"""Measures costs at a usual size and at ten times it. docs/benchmarks.md has the method."""

import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Harness

# What is measured, the figures, their ratio or their worst, and its target.
Row = tuple[str, str, float, float]
CHAT = """name = "Chat"
roles = ["A"]
initial = "ON"
final = ["BYE"]
transitions = [{ from = "ON", to = "ON", message = "SAY", max = 100000 }, { from = "ON", to = "BYE" }]
"""
ORDER = """Order { roles A, B parameters out order key, out item key, out packed
A -> B: open[out order]
A -> B: add[in order, out item]
B -> A: pack[in order, in item, out packed] }"""


def ratio(measure: str, ours: float, beside: float, target: float) -> Row:
    return measure, f"{ours:,.1f} and {beside:,.1f} ms", ours / beside, target


def say(number: int) -> dict[str, object]:
    return {"role": "A", "message": "SAY", "payload": {"n": number}, "id": str(number)}


def order(number: int) -> dict[str, object]:
    item = {"order": 1, "item": (number + 1) // 2}
    if number == 0:
        return {"role": "A", "message": "open", "payload": {"order": 1}}
    if number % 2:
        return {"role": "A", "message": "add", "payload": item}
    return {"role": "B", "message": "pack", "payload": item | {"packed": True}}


class Growth(Harness):
    def commit(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).write_text(text)
        self.run("git", "add", "--all")
        self.run("git", "commit", "-m", "Work")

    def differ(self) -> Iterator[Row]:
        for lines in (8000, 80_000):
            self.repository(f"differ-{lines}")
            self.commit({"de.po": "".join(f'key_{n} = "Wort {n}"\n' for n in range(lines))})
            self.commit({"de.po": "".join(f'key_{n} = "{"Wort" if n % 4 else "Satz"} {n}"\n' for n in range(lines))})
            ours = self.milliseconds(
                self.onrecord, "review", "--diff", "HEAD~1", "--with", "claude", "--dry-run", runs=5
            )
            floor = self.milliseconds("git", "diff", "HEAD~1", runs=5)
            yield ratio(
                f"`review --dry-run`, every fourth of {lines:,} lines changed, against `git diff`", ours, floor, 10
            )

    def singly(self) -> Iterator[Row]:
        self.repository("guard")
        protocols: list[tuple[str, str, Callable[[int], object]]] = [
            ("chat.toml", CHAT, say),
            ("order.bspl", ORDER, order),
        ]
        for name, text, move in protocols:
            (self.folder / name).write_text(text)
            command: list[str | Path] = [self.onrecord, "guard", "watch", name, "--memory"]
            pipe, times = subprocess.PIPE, []
            with subprocess.Popen(command, cwd=self.folder, env=self.env, stdin=pipe, stdout=pipe, bufsize=0) as guard:
                assert guard.stdin and guard.stdout
                answers = open(guard.stdout.fileno(), "rb", closefd=False)  # noqa: SIM115
                for number in range(10_050):
                    started = time.perf_counter()
                    guard.stdin.write(json.dumps(move(number)).encode() + b"\n")
                    assert json.loads(answers.readline())["outcome"] == "accepted"
                    times.append((time.perf_counter() - started) * 1000)
            late, early = (statistics.mean(sorted(times[at - 50 : at + 50])[5:-5]) for at in (10_000, 100))
            figures = f"{late * 1000:,.0f} and {early * 1000:,.0f} µs"
            yield f"A message that comes singly under {name}: the 10,000th against the 100th", figures, late / early, 2

    def alike(self) -> Iterator[Row]:
        self.repository("alike")
        place = {"physicalLocation": {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": 1}}}
        times = []
        for count in (5000, 500):
            results = [{"ruleId": "E1", "message": {"text": "This line is too long"}, "locations": [place]}] * count
            log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]}
            (self.folder / "lint.sarif").write_text(json.dumps(log))
            times.append(self.milliseconds(self.onrecord, "findings", "--json", "--merge", "lint.sarif", runs=3))
        yield ratio("Like results on one line: 5,000 against 500", times[0], times[1], 12)

    def interrupted(self) -> Iterator[Row]:
        """The change is far from read when the signal comes."""
        self.repository("interrupted")
        for word in ("Wort", "Satz"):
            text = "".join(f'key_{n} = "{"Wort" if n % 4 else word} {n}"\n' for n in range(250_000))
            self.commit({f"{number}.po": text for number in range(2)})
        command: list[str | Path] = [self.onrecord, "review", "--diff", "HEAD~1", "--with", "claude"]
        quiet, times = subprocess.DEVNULL, []
        for after in (0.1, 0.3, 0.6):
            review = subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=quiet, stderr=quiet)
            time.sleep(after)
            started = time.perf_counter()
            review.send_signal(signal.SIGINT)
            assert review.wait() in (130, -signal.SIGINT)
            times.append(time.perf_counter() - started)
        yield "Ctrl-C while a change of 500,000 lines is read", "the slowest of three, in seconds", max(times), 1

    def stats(self) -> Iterator[Row]:
        times = []
        for count in (1000, 100):
            self.repository(f"stats-{count}")
            self.commit({"plan.md": "Retry for ever.\n"})
            self.reply({"verdict": "changes", "findings": [{"severity": "major", "title": "There is no cap"}]})
            self.run(self.onrecord, "review", "plan.md", "--with", "claude:a,claude:b", "--rounds", "1")
            # A record is told from another by its definition and the second in which it began.
            record = self.run("git", "fast-export", "onrecord/plan")
            began = json.loads(self.run("git", "show", "onrecord/plan:state.json"))["created_at"].encode()
            copies = []
            for number in range(1, count):
                copy = record.replace(b"heads/onrecord/plan", b"heads/onrecord/r%d" % number)
                copies.append(copy.replace(b'"created_at": "' + began[:4], b'"created_at": "%d' % (3000 + number)))
            self.run("git", "fast-import", "--quiet", stdin=b"".join(copies))
            self.run("git", "gc", "--quiet")
            assert json.loads(self.run(self.onrecord, "stats", "--json"))["reviews"] == count
            times.append(self.milliseconds(self.onrecord, "stats", runs=5))
        yield ratio("`stats`: 1,000 records against 100", times[0], times[1], 12)
        yield "`stats` at 1,000 records", "seconds", times[0] / 1000, 1

    def mining(self) -> Iterator[Row]:
        """One commit in five is a fix with a test. Every test passes, so each fix is tried and none is a case."""
        self.repository("mining")
        files = {f"part_{n}.py": [f"value_{line} = {line}\n" for line in range(300)] for n in range(40)}
        stream = []
        for number in range(600):
            name = f"part_{number * 7 % 41 % 40}.py"
            files[name][number * 13 % 50] = f"edited = {number}\n"
            changed = {each: "".join(files[each]) for each in (files if number == 0 else [name])}
            changed |= {"onrecord.toml": '[prove]\ntest = "true"\n'}
            changed |= {} if number % 5 else {f"tests/test_{number}.py": "assert True\n"}
            message = "Work" if number % 5 else "Fix a bug"
            stream.append(f"commit refs/heads/main\ncommitter O <o@example.com> {number} +0000\n")
            stream.append(f"data {len(message)}\n{message}\n")
            stream += [f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in changed.items()]
        self.run("git", "fast-import", "--quiet", stdin="".join(stream).encode())
        self.run("git", "reset", "--quiet", "--hard")
        command: list[str | Path] = [self.onrecord, "trial", "--dry-run", "--with", "claude"]
        for _ in range(2):
            started = time.perf_counter()
            done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, check=False)
            assert b"running its tests" in done.stderr
        yield (
            "Mining 600 commits for a trial, once its tests' runs are kept",
            "seconds",
            time.perf_counter() - started,
            10,
        )


def main() -> None:
    parts = sys.argv[2:] or ["differ", "singly", "alike", "interrupted", "stats", "mining"]
    has_missed = False
    with tempfile.TemporaryDirectory() as folder:
        growth = Growth(Path(sys.argv[1]).resolve() / "onrecord", Path(folder))
        print("| Measure | Figures | Result | At most |\n|---|---|--:|--:|")
        for part in parts:
            for measure, figures, result, target in getattr(growth, part)():
                print(f"| {measure} | {figures} | {result:.3g} | {target} |", flush=True)
                has_missed |= result > target
    if has_missed:
        sys.exit("a target is missed")


main()
