"""Measures each host's import and one small call. docs/benchmarks.md has the method. usage: hosts.py DIST"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PYTHON = """
from time import perf_counter as now
started = now()
import onrecord
onrecord.new_definition()
loading = now() - started
def median(action):
    times = []
    for _ in range(2001):
        started = now(); action(); times.append(now() - started)
    return sorted(times)[1000] * 1e6
print(loading * 1e3, median(onrecord.new_definition))
"""
NODE = """
const started = performance.now();
const { newDefinition } = require("onrecord");
const median = async (action, times = []) => {
  while (times.length < 2001) { const at = performance.now(); await action(); times.push(performance.now() - at); }
  return times.sort((a, b) => a - b)[1000] * 1e3;
};
newDefinition().then(async () => {
  console.log(performance.now() - started, await median(newDefinition), await median(() => fs.promises.access(".")));
});
"""


def figures(command: list[str], cwd: Path, runs: int = 11) -> list[float]:
    """The median of each number that the command prints."""
    printed = [subprocess.check_output(command, cwd=cwd, text=True).split() for _ in range(runs)]
    return [statistics.median(map(float, column)) for column in zip(*printed, strict=True)]


def main() -> None:
    dist = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for command in (
            [sys.executable, "-m", "venv", "venv"],
            ["venv/bin/pip", "install", "--quiet", "--disable-pip-version-check", *map(str, dist.glob("*.whl"))],
            ["npm", "install", "--silent", "--prefix", ".", *map(str, dist.glob("*.tgz"))],
        ):
            subprocess.run(command, cwd=work, check=True)
        cargo = "cargo bench --quiet --locked -p onrecord -p onrecord-cli --bench call"
        rust = figures(cargo.split(), dist.parent)
        python, node = figures(["venv/bin/python", "-c", PYTHON], work), figures(["node", "-e", NODE], work)
    print("| Host | Import and first call | One small call | Beside |\n|---|--:|--:|---|")
    print(f"| Rust | {rust[0]:.1f} ms | {rust[1]:.0f} µs | the floor for the others |")
    print(f"| Python | {python[0]:.1f} ms | {python[1]:.0f} µs | |")
    print(f"| Node | {node[0]:.1f} ms | {node[1]:.0f} µs | `fs.promises.access`: {node[2]:.0f} µs |")


main()
