"""A change with a real fault, and reviewers' tests of it."""

import shutil
import sys

from support.project import need
from support.team import branch, reply

GOOD = "def share(total, items):\n    return total / max(len(items), 1)\n"
BAD = "def share(total, items):\n    return total / len(items)\n"
FIX = "--- a/pay.py\n+++ b/pay.py\n@@ -2 +2 @@\n-    return total / len(items)\n+    return total / (len(items) or 1)\n"
TEST = {"Test_Empty.py": "import pay\npay.share(10, [])\n"}
PROOF = {"files": TEST, "run": "python3 Test_Empty.py", "fix": FIX}


def confine(project):
    bubblewrap = shutil.which("bwrap")
    need(bubblewrap, "bubblewrap")
    (project.bin / "bwrap").symlink_to(bubblewrap)


def faulty(project, settings=""):
    confine(project)
    (project.bin / "python3").symlink_to(sys._base_executable)
    project.commit({"pay.py": GOOD, ".gitignore": ".env\n.venv\nnode_modules\ntarget\n", "onrecord.toml": settings})
    branch(project, "fix", {"pay.py": BAD})
    return project


def finding(proof, title="A refund of zero items divides by zero", **more):
    return {"severity": "major", "title": title, "file": "pay.py", "line": 2, "proof": proof, **more}


def prove(project, *proofs):
    """Has each proof offered for a finding of its own. Gives what came of them, in that order."""
    findings = (finding(proof, f"Fault {n}", file=f"file{n}") for n, proof in enumerate(proofs))
    project.script(claude=reply("changes", *findings))
    review = project.json("review", "--prove", "--fresh", "--with", "claude")
    assert review["failed_attempts"] == []
    return [report["proof"] for report in review["turns"][0]["findings"]]
