"""`review --prove`, `recheck` and `apply`."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.proofs import BAD, FIX, GOOD, PROOF, TEST, confine, faulty, finding, prove
from support.team import branch, commit, edit, reply


@pytest.fixture
def work(project):
    return faulty(project, '[prove]\nhint = "Run with python3."\ntimeout_seconds = 3\n')


def reviewed(project, *findings):
    project.script(claude=reply("changes", *findings))
    return project.json("review", "--prove", "--with", "claude")


def test_a_finding_is_proved_applied_rechecked_and_closed(work):
    wrong = finding({"run": "true", "result": "reproduced"}, "The total is negative", severity="critical", line=1)
    work.script(
        claude=[reply("changes", wrong, finding(PROOF)), reply("changes", earlier=[{"id": "F1", "status": "open"}])]
    )
    shown = work.run("review", "--prove", "--with", "claude,claude", "--rounds", "2").stdout
    assert "onrecord apply fix F2 --dry-run" in shown and "not reproduced" in shown
    first, *_, last = work.launches("claude-2")
    assert "Run with python3." in first["prompt"] and "ZeroDivisionError" in last["prompt"]
    proved, marked = work.json("findings", "fix")["findings"]
    assert (proved["proof"]["result"], marked["proof"]["result"], marked["status"]) == (
        "reproduced",
        "not-reproduced",
        "open",
    )
    assert [(run["on"], run["exit_code"]) for run in proved["proof"]["runs"]] == [
        ("change", 1),
        ("change", 1),
        ("fix", 0),
        ("unloadable", 1),
    ]
    assert str(work.base) not in work.git("log", "-p", "onrecord/fix") and work.git("status", "--porcelain") == ""
    assert work.json("validate", "fix", cwd=work.clone())["ok"] and work.json("stats")["models"][0]["reproduced"] == 1

    assert "ZeroDivisionError" in work.run("recheck", "fix", exit=4).stdout
    assert "pay.share(10, [])" in work.run("apply", "fix", "F2", "--dry-run").stdout and work.git("status", "-s") == ""
    assert work.json("apply", "fix", "f2")["files"] == ["Test_Empty.py", "pay.py"]
    assert work.json("apply", "fix", "F2")["files"] == [] and work.json("recheck", "fix")["ok"]
    launches = len(work.launches())
    work.script(claude=reply("approve", earlier=[{"id": "F1", "status": "withdrawn"}]))
    summary = work.json("review", "--with", "claude")["summary"]
    [fixed] = [each for each in summary["findings"] if each["id"] == "F2"]
    assert (fixed["status"], fixed["why"], summary["outcome"]) == ("fixed", "its test passes now", "approve")
    assert launches == 4 and work.json("validate", "fix-2")["ok"]


def test_no_reviewers_word_closes_a_finding_whose_test_still_fails(work):
    work.script(claude=[reply("changes", finding(PROOF)), reply("approve")])
    assert work.json("review", "--prove", "--with", "claude", "--rounds", "2")["summary"]["outcome"] == "changes"
    commit(work, {"pay.py": BAD.replace("total / len(items)", "float(total) / len(items)")})
    work.script(claude=reply("approve", earlier=[{"id": "F1", "status": "fixed"}]))
    summary = work.json("review", "--with", "claude")["summary"]
    assert (summary["findings"][0]["status"], summary["outcome"]) == ("open", "changes")
    work.run("dismiss", "fix-2", "F1", "-m", "No order is empty.")
    assert work.json("show", "fix-2")["summary"]["outcome"] == "approve" and work.json("recheck", "fix-2")["ok"]


def statuses(project):
    summary = project.json("review", "--with", "claude")["summary"]
    return [each["status"] for each in summary["findings"]], summary["outcome"]


def test_a_test_that_gives_no_answer_closes_nothing(work):
    reviewed(work, finding(PROOF))
    commit(work, {"pay.py": "import os\nos._exit(127)\n"})
    for word in ("fixed", "withdrawn"):
        work.script(claude=reply("approve", earlier=[{"id": "F1", "status": word}]))
        assert statuses(work) == (["open"], "changes")


@pytest.mark.parametrize("relapse", ["# No guard.\n", "import os\nos._exit(127)\n"], ids=["fails", "gives no answer"])
def test_a_fixed_finding_opens_again_unless_its_test_still_passes(work, relapse):
    reviewed(work, finding(PROOF))
    work.script(claude=reply("approve"))
    commit(work, {"pay.py": BAD + "share = lambda total, items: 0\n"})
    assert statuses(work) == (["fixed"], "approve")
    commit(work, {"pay.py": BAD + relapse})
    assert statuses(work) == (["open"], "changes")


def test_a_passing_test_does_not_undo_the_owners_reopening(work):
    reviewed(work, finding(PROOF))
    work.script(claude=reply("approve"))
    commit(work, {"pay.py": GOOD + "# Half mended.\n"})
    assert statuses(work)[0] == ["fixed"]
    work.run("reopen", "fix-2", "F1")
    assert statuses(work)[0] == ["open"]


def test_each_test_of_a_merged_finding_must_pass(work):
    of_tuple = {"run": "python3 -c 'import pay; pay.share(1, ())'"}
    work.script(claude=reply("changes", finding(PROOF)), claude_2=reply("changes", finding(of_tuple)))
    [merged] = work.json("review", "--prove", "--with", "claude,claude", "--rounds", "1")["summary"]["findings"]
    assert len(merged["further_proofs"]) == 1
    work.script(claude=reply("approve"))
    for empty in ("[]", "()"):
        commit(work, {"pay.py": f"def share(total, items):\n    return 0 if items == {empty} else 1 / len(items)\n"})
        endings = [result["run"]["ending"] for result in work.json("recheck", "fix", exit=4)["results"]]
        assert sorted(endings) == ["failed", "passed"] and statuses(work) == (["open"], "changes")
    commit(work, {"pay.py": GOOD + "# Mended.\n"})
    assert statuses(work) == (["fixed"], "approve")


def test_the_base_is_no_control_for_a_copy_that_lacks_part_of_the_change(work):
    work.git("checkout", "main")
    commit(work, {"rates.bin": "\0\0\0one"})
    branch(work, "rates", {"pay.py": BAD})
    work.write("rates.bin", "\0\0\0two")
    [proof] = prove(work, {"run": "test -e rates.bin"})
    assert proof["result"] == "inconclusive" and "lacks rates.bin" in proof["reason"]


def test_a_test_is_read_as_models_write_it(work):
    runs = [
        ["python3 Test_Empty.py"],
        ["cd .", "python3 Test_Empty.py"],
        ["cd", ".", "&&", "python3", "Test_Empty.py"],
        "python3 Test_Empty.py 2>&1 | tail -20",
        "(echo start; python3 Test_Empty.py) 2>&1 | grep -v noise",
        "python3 Test_Empty.py || echo failed",
    ]
    assert [proof["result"] for proof in prove(work, *({**PROOF, "run": run} for run in runs))] == ["reproduced"] * 6
    unescaped = reply("changes", finding(PROOF))["text"].replace("\\n", "\n")
    work.script(claude={"text": unescaped})
    [found] = work.json("review", "--prove", "--fresh", "--with", "claude")["summary"]["findings"]
    assert found["proof"]["result"] == "reproduced"


def test_a_fix_is_read_as_models_write_it(work):
    lines = FIX.split("@@\n")[1]
    fixes = [
        f"*** Begin Patch\n*** Update File: pay.py\n@@ def share(total, items):\n{lines}*** End Patch\n",
        f"*** Begin Patch\n*** Add File: notes.txt\n+Mended.\n*** Update File: pay.py\n{lines}*** End Patch",
        f"{FIX}\n--- /dev/null\n+++ b/Test_Empty.py\n@@ -0,0 +1,2 @@\n+import pay\n+pay.share(10, [])\n",
    ]
    for proof in prove(work, *({**PROOF, "fix": fix} for fix in fixes)):
        assert "passes with the reviewer's fix" in proof["reason"]
    assert work.json("apply", "fix", "F3")["files"] == ["Test_Empty.py", "pay.py"]


def test_a_review_says_when_a_test_may_fail_for_want_of_an_untracked_file(work):
    reviewed(work, finding(PROOF))
    work.write("helper.py", GOOD)
    work.write("pay.py", "from helper import share\n")
    assert work.json("recheck", "fix")["ok"]
    assert "lacks helper.py: untracked" in str(work.json("review", "--with", "claude")["summary"]["shortfalls"])


def test_only_a_test_that_tells_the_change_from_a_control_reproduces(work):
    rigged = "--- a/t.sh\n+++ b/t.sh\n@@\n-exit 1\n+exit 0\n"
    cases = [
        ({**PROOF, "fix": None}, "reproduced", "passes on the base"),
        ({**PROOF, "fix": FIX.replace("total / len", "other / len")}, "reproduced", "passes on the base"),
        (
            {
                "Files": [{"path": "./t/a.py", "content": ["import pay", "pay.share(1, [])"]}],
                "Command": ["python3", "-m", "t.a"],
            },
            "reproduced",
            "",
        ),
        ({"run": "exit 1", "fix": FIX}, "inconclusive", "fails everywhere"),
        ({"files": {"t.sh": "exit 1\n"}, "run": "sh t.sh", "fix": rigged}, "inconclusive", "changes the test itself"),
        ({"run": "test -e ok", "fix": "--- /dev/null\n+++ b/ok\n@@\n+1\n"}, "inconclusive", "none of the project's"),
        ({"files": {"pay.py": "1 / 0"}, "run": "python3 pay.py"}, "inconclusive", "would replace"),
        ({"files": {"../x": ""}, "run": "true"}, "inconclusive", "no path"),
        ({"run": "no-such-runner"}, "inconclusive", "could not start"),
        ({"run": "sleep 30"}, "inconclusive", "timed out"),
    ]
    for proof, (_, result, reason) in zip(prove(work, *(case[0] for case in cases)), cases, strict=True):
        assert proof["result"] == result and reason in proof["reason"], proof


def test_a_test_sees_modes_links_and_uncommitted_edits(work):
    work.write("run.sh", "#!/bin/sh\ncat link\n").chmod(0o755)
    (work.path / "link").symlink_to("pay.py")
    commit(work, {})
    work.write("pay.py", BAD + "# uncommitted\n")
    [proof] = prove(work, {"run": "./run.sh"})
    assert proof["result"] == "not-reproduced" and proof["runs"][0]["output"].endswith("# uncommitted")


def test_without_confinement_nothing_is_launched_or_run(work):
    reviewed(work, finding(PROOF))
    (work.bin / "bwrap").unlink()
    for _ in range(2):
        error = work.error("review", "--prove", "--with", "claude")
        assert (
            error["code"] == work.error("recheck", "fix")["code"] == "no-confinement" and "apt install" in error["hint"]
        )
        work.program("bwrap", "raise SystemExit('bwrap: setting up uid map: Permission denied')")
    assert "uid map" in error["message"] and len(work.launches()) == 1 and work.records() == ["onrecord/fix"]
    summary = work.json("review", "--with", "claude")["summary"]
    assert "not run again" in json.dumps(summary["shortfalls"]) and summary["findings"][0]["status"] == "open"


def test_a_turn_is_not_paid_for_again_if_its_tests_are_interrupted(work):
    work.script(claude=reply("changes", finding({"run": "sleep 1"})))
    review = work.start("review", "--prove", "--with", "claude")
    assert any(line.startswith("test ") for line in review.stderr)
    review.send_signal(signal.SIGINT)
    review.communicate()
    assert review.returncode == 130 and not list((work.base / "tmp").iterdir())
    assert work.json("run", "fix", "--launch")["summary"]["findings"][0]["proof"]["result"] == "not-reproduced"
    assert len(work.launches()) == 1


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("evidence/R01-claude.json", '"not-reproduced"', '"reproduced"'),
        ("evidence/R01-claude.json", '"exit_code": 0', '"exit_code": 1'),
        ("evidence/R01-claude.json", '"command": "true"', '"command": "false"'),
        ("turns/R01-claude.md", '"run": "true"', '"run": "false"'),
    ],
)
def test_tampering_fails_validation_even_with_every_digest_mended_and_runs_nothing(work, file, old, new):
    reviewed(work, finding({"run": "true"}))
    work.program("bwrap", f"open({str(work.base / 'ran')!r}, 'w')")
    work.git("checkout", "onrecord/fix")
    message = work.git("log", "-1", "--format=%B")
    texts = {
        name: (work.path / name).read_text()
        for name in ("turns/R01-claude.md", "evidence/R01-claude.json", "state.json")
    }
    forged = {**texts, file: texts[file].replace(old, new), "message": message}
    assert forged[file] != texts[file]
    for name in texts:
        before, after = (hashlib.sha256(text[name].encode()).hexdigest() for text in (texts, forged))
        forged = {key: text.replace(before, after) for key, text in forged.items()}
        work.write(name, forged[name])
    work.git("commit", "--amend", "-am", forged["message"])
    work.git("checkout", "fix")
    assert [error["code"] for error in work.json("validate", "fix", exit=1)["errors"]] == ["invalid-evidence"]
    assert not (work.base / "ran").exists()


def test_apply_never_writes_over_an_edit_or_outside_the_project(work):
    elsewhere = finding({"files": {"out/x.py": ""}, "run": "true"}, "Elsewhere", file="a")
    hook = finding({"files": {".claude/settings.json": "{}"}, "run": "true"}, "Hooks", file="b")
    ids = {
        each["title"]: each["id"]
        for each in reviewed(work, finding(PROOF, "Zero"), elsewhere, hook)["summary"]["findings"]
    }
    (work.path / "out").symlink_to(work.home)
    edit(work, "pay.py", "len(items)", "len(list(items))")
    before = work.snapshot()
    assert {work.error("apply", "fix", id)["code"] for id in ids.values()} == {"conflict"}
    work.write("pay.py", "# Mine.\n" + BAD)
    work.write("Test_Empty.py", "mine")
    assert "other content" in work.error("apply", "fix", ids["Zero"])["message"]
    (work.path / "Test_Empty.py").unlink()
    assert work.snapshot().keys() == before.keys() and not (work.home / "x.py").exists()
    (work.path / "pay.py").chmod(0o750)
    work.run("apply", "fix", ids["Zero"])
    assert (work.path / "pay.py").stat().st_mode & 0o777 == 0o750
    assert (work.path / "pay.py").read_text() == "# Mine.\n" + BAD.replace("len(items)", "(len(items) or 1)")


def test_an_editable_install_runs_the_copy_and_not_the_checkout(project):
    confine(project)
    project.commit({"src/pay.py": GOOD, "pyproject.toml": "", ".gitignore": ".venv\n"})
    subprocess.run([sys._base_executable, "-m", "venv", "--without-pip", project.path / ".venv"], check=True)
    [packages] = project.path.glob(".venv/lib/*/site-packages")
    (packages / "pay.pth").write_text(f"{project.path}/src\n")
    branch(project, "fix", {"src/pay.py": BAD})
    assert prove(project, {"files": TEST, "run": "python Test_Empty.py"})[0]["result"] == "reproduced"


def test_what_usual_tools_install_is_there(work):
    commit(
        work, {"api/requirements.txt": "", "api/__init__.py": "", ".gitignore": "env\n.venv\n_*n.py\nnode_modules\n"}
    )
    go, nvm = work.home / "sdk/go", work.home / ".config/nvm/versions/node/v22"
    places = ["env/pyvenv.cfg", "api/.venv/pyvenv.cfg", "api/_version.py", "node_modules/vite/package.json"]
    places += [go / "pkg/tool/compile", go / "VERSION", go / "bin/go", nvm / "bin/node", nvm / "lib/x"]
    paths = " ".join(str(work.write(place, "")) for place in places)
    work.env |= {"PATH": f"{work.env['PATH']}:{go}/bin:{nvm}/bin", "VIRTUAL_ENV": str(work.path / "env")}
    [proof] = prove(work, {"run": f"cat {paths} && touch node_modules/.vite-temp/config.js"})
    assert proof["runs"][0]["ending"] == "passed", proof


def test_node_finds_the_installed_dependencies(project):
    confine(project)
    (project.bin / "node").symlink_to(shutil.which("node"))
    project.commit(
        {"web/package.json": "{}", "web/pay.js": "exports.fee = require('rates').fee", ".gitignore": "node_modules\n"}
    )
    project.write("web/node_modules/rates/index.js", "exports.fee = 2")
    branch(project, "fix", {"web/pay.js": "exports.fee = -require('rates').fee"})
    test = {"web/fee.test.js": "require('assert').equal(require('./pay').fee, 2)"}
    assert prove(project, {"files": test, "run": "node --test web/fee.test.js"})[0]["result"] == "reproduced"


def test_cargo_builds_with_its_toolchain_and_without_its_credentials(project):
    confine(project)
    cargo = Path(shutil.which("cargo"))
    project.write(project.home / ".cargo/credentials.toml", "token = 'planted'")
    project.env["PATH"] += f":{cargo.parent}"
    project.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    project.commit(
        {"Cargo.toml": '[package]\nname = "pay"\nedition = "2021"\n', "src/lib.rs": "pub const FEE: i8 = 2;"}
    )
    branch(project, "fix", {"src/lib.rs": "pub const FEE: i8 = -2;"})
    test = {"tests/fee.rs": "#[test] fn fee() { assert_eq!(pay::FEE, 2) }"}
    [proof] = prove(project, {"files": test, "run": "cargo test --test fee; ok=$?; cat ~/.cargo/*.toml; exit $ok"})
    assert proof["result"] == "reproduced" and "planted" not in json.dumps(proof)


def test_the_demo_proves_a_finding_where_it_can(project):
    assert "reproduced" not in project.run("demo").stdout
    confine(project)
    assert "is reproduced" in project.json("demo")["steps"][0]["result"]
