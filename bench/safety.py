"""Measures what confining a seat and scanning for credentials cost. docs/benchmarks.md has the method."""

import random
import string
import sys
import tempfile
from pathlib import Path

from harness import Harness

MIB = 1 << 20
# Each makes one of the scan's rules start again and again.
FILLERS = {
    "source code": "    total = sum(item.price for item in order.items)  # see: https://example.com/a\n",
    "prefixes of tokens": "sk-ghp_eyJ.",
    "addresses": "a://b:",
    "settings": "password=abcdefghijklmnopqrstuvwxyz ",
}


def added_to_a_seat(bench: Harness, means: str) -> tuple[float, float]:
    """A whole review by one seat, held and not held. That makes the hold twice: for its checks, and for its turn."""
    broken = bench.home / "bin/bwrap"
    if means == "landlock":
        broken.write_text("#!/bin/sh\nexit 1\n")
        broken.chmod(0o755)
    review: list[str | Path] = [bench.onrecord, "review", "design.md", "--with", "claude", "--fresh"]
    if f'"confinement": "{means}"'.encode() not in bench.run(*review, "--json"):
        sys.exit(f"{means} does not work here")
    held = bench.milliseconds(*review)
    free = bench.milliseconds("env", "ONRECORD_CONFINE=off", *review)
    broken.unlink(missing_ok=True)
    return held, free


def scan(bench: Harness, filler: str, size: int) -> float:
    (bench.folder / "large.txt").write_text(filler * (size // len(filler)))
    return bench.milliseconds(bench.onrecord, "review", "large.txt", "--with", "claude", "--dry-run", runs=1)


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Harness(Path(sys.argv[1]).resolve() / "onrecord", Path(folder))
        bench.repository("project")
        (bench.folder / "design.md").write_text("A design.\n")
        bench.run("git", "add", "design.md")
        bench.run("git", "commit", "-m", "Start")
        for means in ("bubblewrap", "landlock"):
            held, free = added_to_a_seat(bench, means)
            rows.append(
                (f"What {means} adds to a seat, in ms", f"{held:.0f} ms, and {free:.0f} ms bare", held - free, 100)
            )
        noise = "".join(random.Random(1).choices(string.ascii_lowercase + string.digits + " =:", k=4096))
        for name, filler in {**FILLERS, "random text": noise}.items():
            small, large = scan(bench, filler, MIB // 2), scan(bench, filler, 5 * MIB)
            rows.append(
                (f"A dry run on {name}: 5 MiB against 0.5", f"{large:.0f} and {small:.0f} ms", large / small, 12)
            )
    print("| Measure | Figures | Result | At most |\n|---|---|--:|--:|")
    for measure, figures, result, most in rows:
        print(f"| {measure} | {figures} | {result:.3g} | {most} |")
    if any(result > most for _, _, result, most in rows):
        sys.exit("a target is missed")


main()
