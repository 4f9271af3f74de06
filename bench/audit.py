"""Measures `audit` and `find` over a long history. docs/benchmarks.md has the method."""

import sys
import tempfile
from pathlib import Path

from harness import Harness


class Bench(Harness):
    def history(self, count: int) -> None:
        """Each commit changes a file of its own, and has a signed review."""
        self.repository("project")
        self.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.home / "key")
        (self.folder / "signers").write_text("owner@example.com " + (self.home / "key.pub").read_text())
        (self.folder / "onrecord.toml").write_text('[verify]\nallowed_signers = "signers"\n')
        self.env["ONRECORD_CONFINE"] = "off"
        for number in range(count + 1):
            (self.folder / f"file{number}.py").write_text(f"value_{number} = {number}\n" * 20)
            self.run("git", "add", "--all")
            self.run("git", "commit", "-m", f"Change {number}", "--date", f"{1_700_000_000 + number} +0000")
            if number:
                name = f"change{number}"
                self.run(self.onrecord, "review", "--diff", "HEAD~1", "--with", "claude", "--name", name, "--fresh")
                self.run(self.onrecord, "decide", name, "APPROVE", "--sign", self.home / "key", "--json")
                # Each review would otherwise look through all those before it.
                self.run("git", "update-ref", f"refs/parked/{name}", f"onrecord/{name}")
                self.run("git", "update-ref", "-d", f"refs/heads/onrecord/{name}")
        self.run("git", "fetch", "--quiet", ".", "refs/parked/*:refs/heads/onrecord/*")
        parked = self.run("git", "for-each-ref", "--format=delete %(refname)", "refs/parked")
        self.run("git", "update-ref", "--stdin", stdin=parked)
        self.run("git", "gc", "--quiet")


def main() -> None:
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    is_missed = False
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(sys.argv[1]).resolve() / "onrecord", Path(folder))
        bench.history(count)
        whole, tenth = f"HEAD~{count}..HEAD", f"HEAD~{count // 10}..HEAD"
        floor = bench.milliseconds("git", "log", "-p", whole)
        print(f"| Over {count} commits and records | Time | Times `git log -p` | Times a tenth of them |")
        print("|---|--:|--:|--:|")
        for word in ("audit", "find"):
            taken, short = (bench.milliseconds(bench.onrecord, word, span, runs=1) for span in (whole, tenth))
            print(f"| `{word}` | {taken / 1000:.1f} s | {taken / floor:.0f} | {taken / short:.1f} |")
            is_missed |= taken > 10 * floor or taken > 12 * short
    if is_missed:
        sys.exit("a target is missed")


main()
