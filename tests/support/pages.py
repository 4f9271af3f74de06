"""What the browser tests share. SCREENSHOTS names a folder to keep pictures in."""

import os

from support.project import ROOT
from support.proofs import FIX, GOOD, TEST, confine
from support.team import branch, commit, reply

AXE = ROOT / "node_modules/axe-core/axe.min.js"
BEFORE = (
    '"""Refunds."""\n\nfrom gateway import client\n\n\n'
    + GOOD
    + "\n\ndef refund(order, items):\n    amount = share(order.total, items)\n"
    + "    return client.post(order.id, amount, timeout=10)\n"
)
AFTER = BEFORE.replace("max(len(items), 1)", "len(items)").replace(", timeout=10", "")


def photograph(page, name, whole=True):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=whole)


def serious_faults(page):
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run().then((report) => report.violations)")
    serious = (fault for fault in found if fault["impact"] in ("serious", "critical"))
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in serious]


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    return page.evaluate("document.documentElement.scrollWidth") <= 360


def review_of_a_change(project, python=None):
    """The review `refunds`: two findings, and seats that disagree. With `python`, the first is proved."""
    project.commit({"pay.py": BEFORE, "gateway.py": "client = None\n"})
    branch(project, "refunds", {"pay.py": AFTER}, "Simplify the share of a refund")
    commit(
        project,
        {"logo.png": b"\x89PNG\0\0\1\2", "docs/refunds.md": "# Refunds\n\nEach item bears its share.\n"},
        "Describe refunds",
    )
    zero = {"severity": "critical", "title": "A refund of zero items divides by zero", "file": "pay.py", "line": 7}
    zero["detail"] = "`share` no longer guards against an empty list, and an order can be refunded with no items."
    slow = {"severity": "major", "title": "The gateway call has no timeout", "file": "pay.py", "line": 12}
    if python:
        confine(project)
        (project.bin / "python3").symlink_to(python)
        zero["proof"] = {"files": TEST, "run": "python3 Test_Empty.py", "fix": FIX.replace("-2 +2", "-7 +7")}
    standing = [{"id": id, "status": "open"} for id in ("F1", "F2")]
    project.script(claude=[reply("changes", zero, slow), reply("changes", earlier=standing)], claude_2=reply("approve"))
    project.run("review", "--with", "claude:model-a,claude:model-b", *(["--prove"] if python else []))
