"""A proof's result means what it says."""

import sys

import pytest

from support.proofs import BAD, FIX, GOOD, PROOF, TEST, faulty, finding, prove
from support.team import commit, reply


def results(project, *proofs):
    return [proof["result"] for proof in prove(project, *proofs)]


def test_only_a_test_that_runs_the_changed_code_reproduces(project):
    reads = {"files": {"t.py": "assert 'max' in open('pay.py').read()\n"}, "run": "python3 t.py"}
    searches = {"run": "grep -q 'or 1' pay.py", "fix": FIX}
    echoes = {**PROOF, "run": 'python3 Test_Empty.py; echo "status: $?"'}
    full_disk = (
        "import pay\ntry: pay.share(1, [])\nexcept ZeroDivisionError: raise OSError('No space left on device')\n"
    )
    found = results(faulty(project), reads, searches, echoes, {"files": {"t.py": full_disk}, "run": "python3 t.py"})
    assert found == ["inconclusive", "inconclusive", "reproduced", "reproduced"]


def test_a_skipped_test_closes_nothing_and_recheck_names_what_it_did_not_run(project):
    test = (
        "import pay, unittest\n@unittest.skipUnless(hasattr(pay, 'share'), 'gone')\n"
        "class T(unittest.TestCase):\n    def test(self): pay.share(1, [])\n"
    )
    proof = {"files": {"check.py": test}, "run": "python3 -m unittest check"}
    faulty(project).script(claude=reply("changes", finding(proof), finding(None, "Nothing is logged", line=1)))
    project.run("review", "--prove", "--with", "claude")
    commit(project, {"pay.py": BAD.replace("share", "portion")})
    recheck = project.json("recheck", exit=1)
    assert (recheck["results"][0]["run"]["ending"], recheck["not_run"]) == ("skipped", ["F2"])


def test_a_failure_from_what_the_copy_lacks_names_the_remedy(project):
    faulty(project).write(".git/info/exclude", "*_pb2.py\n")
    commit(
        project, {"pay.py": "import money_pb2\n" + GOOD, "money_pb2.py": "", "rates.csv": "version https://git-lfs\n"}
    )
    of_pointer = {"files": {"t.py": "float(open('rates.csv').read())\n"}, "run": "python3 t.py"}
    ignored, pointer = prove(project, {"files": TEST, "run": PROOF["run"]}, of_pointer)
    assert ignored["result"] == "inconclusive" and "money_pb2.py, which Git ignores" in ignored["reason"]
    assert pointer["result"] == "inconclusive" and "LFS" in pointer["reason"]


@pytest.mark.parametrize("command", ["no-such-runner", "python3 -m no_such_runner"])
def test_no_seat_is_paid_for_if_the_tests_cannot_start(project, command):
    error = faulty(project, f'[prove]\ntest = "{command}"\n').error("review", "--prove", "--with", "claude")
    assert "cannot start" in error["message"] and project.launches() == []


def test_a_worktree_uses_the_main_checkouts_environment_on_its_own_copy(project):
    faulty(project).execute(sys._base_executable, "-m", "venv", "--without-pip", ".venv")
    [packages] = project.path.glob(".venv/lib/*/site-packages")
    (packages / "editable.pth").write_text(f"{project.path}\n")
    (packages / "installed.py").write_text("")
    project.git("checkout", "main")
    project.git("worktree", "add", project.base / "linked", "fix")
    project.path = project.base / "linked"
    proof = {
        "files": {"tests/t.py": "import installed, pay\npay.share(1, [])\n"},
        "run": "python3 tests/t.py",
        "fix": FIX,
    }
    assert results(project, proof) == ["reproduced"]


def test_a_finding_leads_with_the_claim_that_was_reproduced(project):
    graver = finding({"run": "true"}, "A refund of zero items divides by zero and loses the order", severity="critical")
    faulty(project).script(claude=reply("changes", graver), claude_2=reply("changes", finding(PROOF)))
    [merged] = project.json("review", "--prove", "--with", "claude:a,claude:b")["summary"]["findings"]
    assert (merged["title"], merged["severity"]) == (finding(PROOF)["title"], "critical")
    assert [(other["claim"], other["result"]) for other in merged["other_proofs"]] == [
        (graver["title"], "not-reproduced")
    ]
