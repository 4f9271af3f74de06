"""`trial`, on histories whose bugs are known."""

import json
import shutil

from support import planted
from support.planted import RIGHT, WRONG, commit, fix, module


def pairs(trial):
    return {case["fix"]: (case["kind"], case["introduced"]) for case in trial["cases"]}


def test_known_seats_are_scored_and_the_cheapest_whole_panel_is_named(project):
    bugs = planted.plant(project, 10)
    branches = project.git("for-each-ref")
    plan = project.json("trial", "--dry-run")
    assert pairs(plan) == {fixed: ("introduced", brought) for fixed, brought in bugs.items()}
    assert len(plan["quiet"]) == 5 and plan["expected_tokens"] > 0 and project.launches() == []

    seats = "--with", "claude:tester,claude:pointer,claude:flagger"
    trial = project.json("trial", *seats, timeout=300)
    counts = {seat["model"]: [seat[key] for key in ("caught", "by_test", "alone", "noise")] for seat in trial["seats"]}
    assert counts == {"tester": [7, 7, 4, 0], "pointer": [5, 0, 2, 0], "flagger": [0, 0, 0, 30]}
    assert trial["recommended"] == ["claude:tester", "claude:pointer"] and len(trial["panels"]) == 7
    assert project.git("for-each-ref") == branches and project.git("status", "--porcelain") == ""
    page = (project.path / ".git/onrecord/trial/trial.html").read_text()
    assert "<svg" in page and "It counts the wrong way" in page

    launches = project.launches()
    assert len(launches) == 45 and "LATER" not in json.dumps(launches)
    assert "cheapest panel" in project.run("trial", *seats).stdout and len(project.launches()) == 45


def test_a_test_and_not_blame_names_the_commit(project):
    planted.start(project, 3)
    reformatted = commit(project, "Tidy", {"step_1.py": module(1, WRONG)})
    commit(project, "Reformat", {"step_1.py": module(1, "    return (count - {})\n")})
    written = commit(project, "Add a step", {"step_9.py": module(9, WRONG)})
    regressed = commit(project, "Tidy", {"step_2.py": module(2, WRONG)})
    expected = {
        fix(project, 1): ("introduced", reformatted),
        fix(project, 9): ("introduced", written),
        fix(project, 2, "Count upwards again"): ("introduced", regressed),
    }
    feature = module(3, "    return (count or 0) + {}\n")
    commit(
        project, "Take None", {"step_3.py": feature, "tests/test_none.py": "import step_3\nassert step_3.step(None)\n"}
    )
    assert pairs(project.json("trial", "--dry-run")) == expected


def test_a_commit_that_only_moved_the_code_or_wrote_beside_it_did_not_bring_the_bug(project):
    planted.start(project, 1)
    commit(project, "Add steps", {"old.py": module(2, WRONG), "step_3.py": module(3, WRONG)})
    commit(project, "Split", {"old.py": "", "step_2.py": module(2, WRONG)})
    moved = fix(project, 2)
    beside = commit(project, "Add a note", {"step_3.py": "# A note.\n" + module(3, WRONG)})
    project.write("tests/test_3.py", "from step_3 import step\nassert step(0) == 3\n")
    mended = commit(project, "Fix a step", {"step_3.py": "# Another note.\n" + module(3, RIGHT)})
    commit(project, "Add a step", {"step_4.py": module(4, WRONG)})
    fix(project, 4, "Count upwards (#7)\n\n* Count upwards\n\n* Fix a typo")
    cases = pairs(project.json("trial", "--dry-run"))
    assert set(cases) == {moved, mended} and cases[moved][0] == "restored"
    assert cases[mended] != ("introduced", beside)


def test_a_fix_whose_old_commit_no_longer_runs_is_taken_out_of_today_and_nothing_shows_it(project):
    planted.start(project, 2)
    commit(project, "Tidy", {"step_1.py": module(1, WRONG), "run.py": "import long_gone\n"})
    commit(project, "Move on", {"run.py": planted.RUNNER})
    fixed = fix(project, 1)
    commit(project, "Reword", {"step_2.py": module(2, RIGHT, "Moves on.")})
    project.git("mv", "tests/test_1.py", "tests/test_first.py")
    commit(project, "Release", {"CHANGES.md": "The LATER step is mended.\n"})
    trial = project.json("trial", "--with", "claude:tester")
    assert pairs(trial)[fixed][0] == "restored" and trial["seats"][0]["by_test"] == 1
    [bug] = [launch for launch in project.launches() if "count - " in launch["prompt"]]
    assert "LATER" not in json.dumps(bug) and "Moves on." in bug["files"]["step_2.py"]
    assert "too few to tell" in trial["advice"] and trial["recommended"] == []


def test_a_confined_seat_cannot_reach_the_later_history(project):
    planted.plant(project, 1)
    del project.env["ONRECORD_CONFINE"]
    look = f"[p.read_text(errors='replace')[:99] for p in Path({str(project.path)!r}).rglob('*') if p.is_file()]"
    reply = {"type": "result", "is_error": False, "session_id": "ID", "result": "```json\nBLOCK\n```"}
    project.program(
        "claude",
        "import json, sys, uuid\nfrom pathlib import Path\nsys.stdin.read()\n"
        f"seen = {{'severity': 'minor', 'title': 'Saw %d files' % len({look})}}\n"
        f"reply = {reply!r} | {{'session_id': str(uuid.uuid4())}}\n"
        "reply['result'] = reply['result'].replace('BLOCK', json.dumps({'verdict': 'approve', 'findings': [seen]}))\n"
        "print(json.dumps(reply))\n",
    )
    [case] = project.json("trial", "--with", "claude")["cases"]
    assert case["said"][0]["findings"][0]["title"] == "Saw 0 files"


def test_a_test_that_only_reads_the_source_and_a_seat_with_no_verdict_catch_nothing(project):
    planted.plant(project, 1)
    (project.bin / "grep").symlink_to(shutil.which("grep"))
    reader, mute = project.json("trial", "--with", "claude:reader,claude:mute")["seats"]
    assert (reader["caught"], mute["caught"], mute["unanswered"]) == (0, 0, 2)


def test_it_keeps_to_the_budget_and_carries_on_after_an_outage(project):
    planted.plant(project, 2)
    seats = "--with", "claude:tester,claude:pointer"
    stopped = project.json("trial", *seats, "--max-cost-usd", "0.4", exit=1)
    assert [bool(case["said"]) for case in stopped["cases"]] == [True, False] and len(project.launches()) == 2
    (project.stage / "outage").touch()
    assert "repeat the command" in project.error("trial", *seats, exit=3)["hint"]
    assert project.json("list")["dialogues"] == [] and project.git("branch", "--list", "onrecord/*") == ""
    (project.stage / "outage").unlink()
    assert project.json("trial", *seats)["ok"] and len(project.launches("tester")) == 3


def test_a_case_that_a_seat_never_manages_is_passed_by_and_its_cost_counts(project):
    planted.plant(project, 2)
    seats = "--with", "claude:tester,claude:choker"
    project.error("trial", *seats, exit=3)
    trial = project.json("trial", *seats)
    assert [bool(case["said"]) for case in trial["cases"]] == [False, True]
    assert any("has failed again" in warning for warning in trial["warnings"])
    assert trial["spent"]["usage"]["cost_micro_usd"] >= 3 * 300_000
    assert "claude:tester was not fully confined, so it may have read the fixes" in trial["warnings"]


def test_a_credential_in_a_reply_or_a_subject_is_kept_nowhere_and_costs_no_other_seat_its_case(project):
    planted.start(project, 1)
    commit(project, "Tidy", {"step_1.py": module(1, WRONG)})
    fix(project, 1, f"Fix the step, for {planted.TOKEN}")
    trial = project.json("trial", "--with", "claude:tester,claude:blurter")
    assert [(seat["caught"], seat["unanswered"]) for seat in trial["seats"]] == [(1, 0), (0, 1)]
    assert planted.TOKEN not in json.dumps(trial) and project.git("for-each-ref", "refs/onrecord") == ""


def test_a_change_that_was_reverted_or_mended_widely_is_not_quiet(project):
    planted.start(project, 9)
    commit(project, "Tidy", {"step_1.py": module(1, WRONG)})
    project.git("revert", "--no-edit", commit(project, "Tidy", {"step_2.py": module(2, WRONG)}))
    commit(project, "Tidy", {"step_3.py": module(3, WRONG)})
    commit(project, "Fix the crash", {f"step_{n}.py": module(n, RIGHT) + "# Checked.\n" for n in range(3, 10)})
    fix(project, 1)
    assert project.json("trial", "--dry-run")["quiet"] == []


def test_what_stands_in_the_way_of_a_trial_is_named(project):
    assert "no test command" in project.error("trial", "--dry-run")["message"]
    planted.start(project, 1)
    assert "no usable case" in project.error("trial", "--dry-run")["message"]
    project.git("clone", "--depth", "1", f"file://{project.path}", "../shallow")
    assert "--unshallow" in project.error("trial", "--dry-run", cwd=project.base / "shallow")["hint"]


def test_a_seat_that_is_not_installed_is_refused_before_mining_but_lists_cases(project):
    planted.plant(project, 1)
    refused = project.run("trial", "--with", "codex", exit=1).stderr
    assert "codex is not installed" in refused and "running its tests" not in refused
    assert len(project.json("trial", "--with", "codex", "--dry-run")["cases"]) == 1


def test_a_command_that_always_fails_is_named_as_the_cause_of_no_case(project):
    planted.plant(project, 1)
    failing = "echo error: a package is missing; echo Try again.; exit 1"
    commit(project, "Move on", {"onrecord.toml": f'[prove]\ntest = "{failing}"\n'})
    assert "a package is missing" in project.error("trial", "--dry-run")["hint"]
