"""Measures merging many findings, and looking a change up among many records. docs/benchmarks.md has the method."""

import json
import random
import sys
import tempfile
from pathlib import Path

from harness import Harness

SEATS, FINDINGS, RECORDS = 5, 1000, 3000


class Bench(Harness):
    def merging(self) -> tuple[float, str]:
        """Each seat reports the same faults, in a random order and with a third of the words its own."""
        choose = random.Random(1)
        words = ["".join(choose.choices("abcdefghilmnoprstu", k=7)) for _ in range(4000)]
        often = [1 / rank for rank in range(1, len(words) + 1)]
        faults = [choose.choices(words, often, k=20) for _ in range(FINDINGS)]
        files = [self.folder / f"seat-{seat}.sarif" for seat in range(SEATS)]
        for file in files:
            texts = [" ".join(fault + choose.choices(words, often, k=10)) for fault in choose.sample(faults, FINDINGS)]
            run = {"tool": {"driver": {"name": file.stem}}, "results": [{"message": {"text": text}} for text in texts]}
            file.write_text(json.dumps({"version": "2.1.0", "runs": [run]}))
        command: list[str | Path] = [self.onrecord, "findings", "--json", "--merge", *files]
        return self.milliseconds(*command), f"they become {len(json.loads(self.run(*command))['findings'])} findings"

    def approve_one_among_many(self) -> None:
        """One signed review, and copies of it under other ids and digests, all of the same file."""
        self.run("git", "init", "-b", "main")
        self.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
        for branch, text in (("main", "one\n"), ("other", "one\ntwo\n"), ("fix", "one\nthree\n")):
            self.run("git", "checkout", "-q", "-B", branch, *([] if branch == "main" else ["main"]))
            (self.folder / "app.py").write_text(text)
            self.run("git", "add", "app.py")
            self.run("git", "commit", "-m", f"Work on {branch}")
            if branch != "main":
                self.run(self.onrecord, "review", "--with", "claude:a,claude:b", "--fresh")
                self.run(self.onrecord, "decide", branch, "APPROVE", "--sign", "key")
        record = self.run("git", "fast-export", "onrecord/other")
        copies = (record.replace(b"other", b"r%04d" % number) for number in range(RECORDS - 2))
        self.run("git", "fast-import", "--quiet", stdin=b"".join(copies))
        self.run("git", "gc", "--quiet")


def main() -> None:
    onrecord = Path(sys.argv[1]).resolve() / "onrecord"
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(onrecord, Path(folder))
        rows = [(f"`findings --merge`, {FINDINGS:,} from each of {SEATS} seats", *bench.merging(), 1000)]
        bench.approve_one_among_many()
        names = bench.run("git", "for-each-ref", "--format=%(objectname):definition.json", "refs/heads/onrecord")
        floor = f"Git reads their definitions in {bench.milliseconds('git', 'cat-file', '--batch', stdin=names):.0f} ms"
        for words in (["verify", "--diff", "main", "--allowed-signers", "key.pub"], ["find", "HEAD"]):
            rows.append((f"`{words[0]}`, among {RECORDS:,} records", bench.milliseconds(onrecord, *words), floor, 500))
        # An earlier build shows what the list's cache saves.
        for word in ("list", "inbox") if len(sys.argv) > 2 else ():
            before = bench.milliseconds(sys.argv[2], word, runs=5)
            taken, beside = bench.milliseconds(onrecord, word), f"the earlier build takes {before:.0f} ms"
            rows.append((f"`{word}`, among {RECORDS:,} records", taken, beside, round(before / 4)))
    print("| Measure | onrecord | Beside | Target |\n|---|--:|---|---|")
    for measure, taken, beside, target in rows:
        print(f"| {measure} | {taken:.0f} ms | {beside} | {target} ms |")
    if any(taken > target for _, taken, _, target in rows):
        sys.exit("a target is missed")


main()
