"""Measures how the cost of proofs grows. docs/benchmarks.md has the method."""

import os
import sys
import tempfile
from pathlib import Path

from harness import Harness

FILES = 20_000
FUNCTIONS = 1500
FIX = "--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-{1}\n+{2}\n"


class Bench(Harness):
    def commit(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.run("git", "add", "--all")
        self.run("git", "commit", "-m", "Work")

    def review(self, proofs: list[dict[str, object]]) -> float:
        findings = [
            {"severity": "major", "title": f"Fault {number}", "file": f"file{number}", "proof": proof}
            for number, proof in enumerate(proofs)
        ]
        self.reply({"verdict": "changes", "findings": findings})
        command: list[str | Path] = [
            self.onrecord,
            "review",
            "--diff",
            "HEAD~1",
            "--with",
            "claude",
            "--fresh",
            "--prove",
        ]
        if self.run(*command).count(b"it fails twice") < len(proofs):
            sys.exit("a proof was not reproduced")
        return self.milliseconds(*command, runs=1)

    def many_files(self) -> tuple[float, float]:
        self.repository("large")
        self.commit({f"d{number // 100}/{number}.txt": f"{number}\n" * 200 for number in range(FILES)})
        self.commit({"pay.sh": "exit 1\n"})
        fix = FIX.format("pay.sh", "exit 1", "exit 0")
        proofs: list[dict[str, object]] = [
            {"files": {f"t{number}.sh": "sh pay.sh\n"}, "run": f"sh t{number}.sh", "fix": fix} for number in range(10)
        ]
        return self.review(proofs), self.review(proofs[:1])

    def compiled(self) -> tuple[float, float]:
        """A small crate, and a large one that it depends on, as a project does on its libraries."""
        self.repository("rust")
        for name, usual in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")):
            self.env[name] = os.environ.get(name, str(Path.home() / usual))
        package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
        body = "(a: u64) -> String { (0..a).map(|b| b.to_string()).collect() }\n"
        self.commit(
            {
                ".gitignore": "target\n",
                "Cargo.toml": package.format("pay") + '[dependencies]\nlarge = { path = "large" }\n',
                "large/Cargo.toml": package.format("large"),
                "large/src/lib.rs": "".join(f"pub fn f{number}{body}" for number in range(FUNCTIONS)),
            }
        )
        self.commit({"src/lib.rs": "pub const FEE: u8 = 1;\n"})
        test = {"tests/fee.rs": "#[test]\nfn fee() { assert_eq!(pay::FEE, 0); }\n"}
        fix = FIX.format("src/lib.rs", "pub const FEE: u8 = 1;", "pub const FEE: u8 = 0;")
        proved = self.review([{"files": test, "run": "cargo test --test fee", "fix": fix}])
        return proved, self.milliseconds("sh", "-c", "rm -rf target && cargo test --no-run", runs=1)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(sys.argv[1]).resolve() / "onrecord", Path(folder))
        rows = [
            (f"Ten proofs at {FILES:,} files, against one", *bench.many_files(), 2),
            ("A Rust proof's four runs, against one cold build", *bench.compiled(), 1.5),
        ]
    print("| Measure | Figures | Result | At most |\n|---|---|--:|--:|")
    for measure, ours, floor, most in rows:
        print(f"| {measure} | {ours / 1000:.1f} and {floor / 1000:.1f} s | {ours / floor:.2f} | {most} |")
    if any(ours > most * floor for _, ours, floor, most in rows):
        sys.exit("a target is missed")


main()
