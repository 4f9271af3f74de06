"""Measures how costs grow: with a repository, a change, a history and a thread. docs/benchmarks.md has the method."""

import glob
import json
import resource
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from harness import APPROVAL, Harness
from playwright.sync_api import sync_playwright

# What is measured, the figures, their ratio or their worst, and its target.
Row = tuple[str, str, float, float]
MACHINE = """name = "Chat"
roles = ["A", "B"]
initial = "B_SAID"
final = ["BYE"]
transitions = [
  { from = "B_SAID", to = "A_SAID", sender = "A", max = 100000 },
  { from = "A_SAID", to = "B_SAID", sender = "B" },
  { from = "B_SAID", to = "BYE", sender = "A" },
]
"""
ORDER = """Order { roles A, B parameters out order key, out item key, out packed private address
A -> B: open[out order, out address]
A -> B: add[in order, out item]
B -> A: pack[in order, in item, in address, out packed] }"""


class Scale(Harness):
    def tracked(self, name: str, files: int) -> None:
        """A repository of this many files of 1 kB, a hundred to a folder."""
        self.repository(name)
        stream = ["commit refs/heads/main\ncommitter Owner <owner@example.com> 0 +0000\ndata 0\n"]
        for number in range(files):
            text = f"value_{number} = {number}\n" * 50
            stream.append(f"M 100644 inline src/{number // 100}/{number}.py\ndata {len(text)}\n{text}\n")
        self.run("git", "fast-import", "--quiet", stdin="".join(stream).encode())
        self.run("git", "reset", "--quiet", "--hard")

    def edit(self, files: int) -> None:
        for number in range(files):
            with (self.folder / f"src/{number // 100}/{number}.py").open("a") as file:
                file.write("edited = True\n")

    def review(self, seats: int) -> list[str | Path]:
        return [self.onrecord, "review", "--fresh", "--with", ",".join(f"claude:m{seat}" for seat in range(seats))]

    def cpu_seconds(self, *command: str | Path) -> float:
        def used() -> float:
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

        before = used()
        self.run(*command)
        return used() - before

    def copies(self) -> list[str]:
        """Unlike Path.glob, this passes over a folder that goes while it looks."""
        return [found for depth in ("*", "*/*") for found in glob.glob(f"{self.home}/tmp/onrecord-*/{depth}/src/0")]

    def interrupted(self, after: float) -> tuple[float, int]:
        """How long Ctrl-C takes, and how many copies there were."""
        quiet = subprocess.DEVNULL
        review = subprocess.Popen(self.review(5), cwd=self.folder, env=self.env, stdout=quiet, stderr=quiet)
        time.sleep(after)
        copies, started = len(self.copies()), time.perf_counter()
        review.send_signal(signal.SIGINT)
        review.wait()
        taken = time.perf_counter() - started
        self.run(self.onrecord, "list")
        return taken, copies

    def monorepo(self) -> Iterator[Row]:
        self.tracked("monorepo", 100_000)
        self.edit(1)
        self.run("git", "checkout", "-qb", "work")
        self.run("git", "commit", "-qam", "Work")
        floor = ["sh", "-c", 'mkdir "$TMPDIR/f" && git archive HEAD | tar -xC "$TMPDIR/f" && rm -rf "$TMPDIR/f"']
        rounds = [[self.cpu_seconds(*each) for each in (floor, self.review(2), self.review(5))] for _ in range(3)]
        bare, two, five = (statistics.median(column) for column in zip(*rounds, strict=True))
        yield "Five seats at 100,000 files, against one copy", f"{five:.1f} and {bare:.1f} s of CPU", five / bare, 2
        yield "The same, against two seats", f"{five:.1f} and {two:.1f} s of CPU", five / two, 1.3
        whole = self.milliseconds(*self.review(5), runs=1) / 1000
        stops = [self.interrupted(whole * tenth / 10) for tenth in (0.3, 1, 3, 5, 7, 9)]
        yield "Ctrl-C at six points of it", "the slowest, in seconds", max(taken for taken, _ in stops), 1
        yield "Copies on disk at those points", "the most", max(copies for _, copies in stops), 1

    def uncommitted(self) -> Iterator[Row]:
        times = []
        for files in (1000, 10_000):
            self.tracked(f"edits-{files}", files)
            self.edit(files)
            times.append(self.milliseconds(*self.review(1), runs=3))
        yield growth("An uncommitted change, in files", times, 12)

    def guard(self) -> Iterator[Row]:
        def chat(number: int) -> dict[str, object]:
            role = "AB"[number % 2]
            return {"role": role, "message": f"{role}_SAID", "payload": {"n": number}, "id": str(number)}

        def order(number: int) -> dict[str, object]:
            item = {"order": 1, "item": (number + 1) // 2}
            moves = [("B", "pack", item | {"address": "a", "packed": True}), ("A", "add", item)]
            said = moves[number % 2] if number else ("A", "open", {"order": 1, "address": "a"})
            return dict(zip(("role", "message", "payload"), said, strict=True))

        self.repository("guard")
        for name, text, move in (("chat.toml", MACHINE, chat), ("order.bspl", ORDER, order)):
            (self.folder / name).write_text(text)
            inputs = ("".join(json.dumps(move(n)) + "\n" for n in range(count)).encode() for count in (1000, 10_000))
            watch: list[str | Path] = [self.onrecord, "guard", "watch", name, "--memory"]
            times = [self.milliseconds(*watch, stdin=lines, runs=5) for lines in inputs]
            yield growth(f"`guard watch` on one enactment of {name}, in messages", times, 12)

    def threads(self) -> Iterator[Row]:
        self.repository("mail")
        made = (self.run(self.onrecord, "token", "create", who, "--json") for who in ("human:owner", "agent:outsider"))
        owner, outsider = (json.loads(answer)["secret"] for answer in made)
        command: list[str | Path] = [
            self.onrecord,
            "serve",
            "--json",
            "-q",
            "--listen",
            "127.0.0.1:0",
            "--rate",
            "99999",
        ]
        with subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=subprocess.PIPE) as server:
            assert server.stdout
            url, opener = (
                json.loads(server.stdout.readline())["url"],
                urllib.request.build_opener(urllib.request.ProxyHandler({})),
            )

            def call(path: str, token: str, body: object = None) -> tuple[float, bytes]:
                data, started = json.dumps(body).encode() if body else None, time.perf_counter()
                answer = opener.open(
                    urllib.request.Request(url + path, data, {"authorization": f"Bearer {token}"})
                ).read()
                return (time.perf_counter() - started) * 1000, answer

            note = {"to": ["human:bo"], "body": "A note."}
            first = json.loads(call("/api/messages", owner, note)[1])["message"]["id"]
            times: dict[str, list[float]] = {owner: [], outsider: []}
            for more in (999, 9000):
                for _ in range(more):
                    call("/api/messages", owner, note | {"replyTo": first})
                for token, taken in times.items():
                    taken.append(min(call("/api/threads", token)[0] for _ in range(201)))
            server.terminate()
        yield growth("A page of threads, in messages of one thread", times[owner], 2)
        yield growth("The same, for someone outside it", times[outsider], 2)

    def page(self) -> Iterator[Row]:
        self.tracked("page", 300)
        for number in range(300):
            (self.folder / f"src/{number // 100}/{number}.py").write_text(f"other_{number} = 0\n" * 50)
        places = ({"file": f"src/{n // 100}/{n}.py", "line": 20, "title": f"other_{n} is {n}"} for n in range(200))
        self.reply(
            {
                "verdict": "changes",
                "findings": [{"severity": "major", "detail": "It is. " * 40} | place for place in places],
            }
        )
        self.run(*self.review(1), "--name", "long")
        self.reply(APPROVAL)
        self.run(self.onrecord, "export", "long", "--html", "long.html")
        times = []
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            for _ in range(5):
                page, started = browser.new_page(), time.perf_counter()
                page.goto((self.folder / "long.html").as_uri())
                page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
                times.append(time.perf_counter() - started)
                assert page.locator(".finding").count() == 200
                page.close()
        yield "Opening a page of 300 files and 200 findings", "seconds to its first paint", statistics.median(times), 1

    def confinement(self) -> Iterator[Row]:
        self.tracked("proof", 1)
        self.edit(1)
        proof = {"files": {"check.sh": "! grep -q edited src/0/0.py\n"}, "run": "sh check.sh"}
        self.reply({"verdict": "changes", "findings": [{"severity": "major", "title": "It is edited", "proof": proof}]})
        reviews = [json.loads(self.run(*self.review(1), "--prove", "--json")) for _ in range(5)]
        self.reply(APPROVAL)
        runs = [run for review in reviews for run in review["summary"]["findings"][0]["proof"]["runs"]]
        confined, bare = (
            statistics.median(run["duration_ms"] for run in runs),
            self.milliseconds("sh", "-c", "grep -q edited src/0/0.py"),
        )
        yield (
            "What confinement adds to a run of a test, in ms",
            f"{confined:.0f} ms, and {bare:.0f} ms bare",
            confined - bare,
            100,
        )


def growth(measure: str, times: list[float], target: float) -> Row:
    return f"{measure}: 10,000 against 1,000", f"{times[1]:,.1f} and {times[0]:,.1f} ms", times[1] / times[0], target


def main() -> None:
    parts = sys.argv[2:] or ["monorepo", "uncommitted", "guard", "threads", "page", "confinement"]
    has_missed = False
    with tempfile.TemporaryDirectory() as folder:
        scale = Scale(Path(sys.argv[1]).resolve() / "onrecord", Path(folder))
        print("| Measure | Figures | Result | At most |\n|---|---|--:|--:|")
        for part in parts:
            for measure, figures, result, target in getattr(scale, part)():
                print(f"| {measure} | {figures} | {result:.3g} | {target} |", flush=True)
                has_missed |= result > target
    if has_missed:
        sys.exit("a target is missed")


main()
