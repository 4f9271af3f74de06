"""Measures the guard beside the Python package bspl. docs/benchmarks.md has the method."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BOOKSHOP = ROOT / "tests/protocols/bookshop.bspl"
OURS = ["cargo", "bench", "--quiet", "--locked", "-p", "onrecord", "-p", "onrecord-cli", "--bench", "guard", "--"]
# One sale, as the shop sees it.
SALE = [
    {"role": "Shop", "message": message, "action": action, "payload": {"order": "#", **payload}}
    for action, message, payload in (
        ("receive", "ask", {"title": "Emma"}),
        ("send", "price", {"title": "Emma", "cost": "12"}),
        ("receive", "buy", {"cost": "12", "answer": "yes", "street": "Mill Lane"}),
        ("send", "post", {"street": "Mill Lane", "parcel": "p"}),
    )
]


def figures(*command: str | Path) -> Any:
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


def ballot(voters: int) -> str:
    names = [f"V{number}" for number in range(voters)]
    lines = [f"roles Chair, {', '.join(names)}", "parameters out id key, out result"]
    lines += ["private " + ", ".join(f"ask{name}, vote{name}, yes{name}, no{name}" for name in names)]
    lines += [f"Chair -> {', '.join(names)}: open[out id]"]
    for name in names:
        lines += [f"Chair -> {name}: ask[in id, out ask{name}]"]
        lines += [f"{name} -> Chair: {v}[in id, in ask{name}, out vote{name}, out {v}{name}]" for v in ("yes", "no")]
    lines += [f"Chair -> V0: close[in id, {', '.join(f'in vote{name}' for name in names)}, out result]"]
    return "Ballot {\n" + "\n".join(lines) + "\n}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has bspl installed")
    parser.add_argument("protocols", type=Path, help="a folder of .bspl files")
    options = parser.parse_args()
    peer = [options.python, ROOT / "bench/guard_peer.py"]
    rows: list[tuple[str, str, str, str, bool]] = []

    ours = figures(*OURS, *sorted(options.protocols.resolve().glob("*.bspl")))
    times = {(file, name): time for file, protocols in ours.items() for name, time in protocols.items()}
    decided = [time for time in times.values() if time is not None]
    theirs = figures(*peer, "check", json.dumps(list(times)))
    for ((file, name), time), (peer_time, is_finished) in zip(times.items(), theirs, strict=True):
        if peer_time > 1 and time:
            beside = f"{'' if is_finished else 'over '}{peer_time:.1f} s, {peer_time / time:,.0f} times"
            label = f"{name} ({Path(file).stem.split('__')[-1]})"
            rows.append((label, f"{time * 1e3:.2f} ms", beside, "100 times", peer_time >= 100 * time))
    beside = f"{sum(is_finished for _, is_finished in theirs)} of {len(times)}"
    rows.append(("Protocols decided", f"{len(decided)} of {len(times)}", beside, "all", len(decided) == len(times)))

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "ballot.bspl").write_text(ballot(24))
        time = figures(*OURS, path)[str(path)]["Ballot"]
        [(peer_time, is_finished)] = figures(*peer, "check", json.dumps([[str(path), "Ballot"]]))
    beside = f"{'' if is_finished else 'over '}{peer_time:.1f} s"
    rows.append(("A chair and 24 voters", f"{time * 1e3:.1f} ms", beside, "1 s", time < 1))

    rates, peer_rate = (figures(*side, "rates", BOOKSHOP, json.dumps(SALE)) for side in (OURS, peer))
    new, old = rates["new"], rates["old"]
    beside = f"{peer_rate:,.0f}, {new / peer_rate:.1f} times"
    rows.append(("Messages a second, in memory", f"{new:,.0f}", beside, "5 times", new >= 5 * peer_rate))
    beside = f"{old / new:.2f} of the rate above"
    rows.append(("The same after 100,000 enactments", f"{old:,.0f}", beside, "within 10%", old >= 0.9 * new))
    rows.append(("Durable, one message a call", f"{rates['durable']:,.0f}", "", "", True))

    print("| Measure | onrecord | Beside | Target |\n|---|--:|---|---|")
    print(*(f"| {' | '.join(row[:4])} |" for row in rows), sep="\n")
    if not all(row[4] for row in rows):
        sys.exit("a target is missed")


main()
