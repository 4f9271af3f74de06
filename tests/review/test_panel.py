"""Blind groups, absences, dissent and budgets."""

import json
import re

from support.project import ONRECORD, verdict, wait_for
from support.team import reply

PAIR = "claude:m-1,claude:m-2"
TRIO = PAIR + ",claude:m-3"
RESUME = ["run", "design", "--launch", "--all"]


def kinds(summary):
    """But for the one that every scripted seat has."""
    return [shortfall["kind"] for shortfall in summary["shortfalls"] if shortfall["kind"] != "unconfined"]


def test_one_model_in_two_seats_is_a_shortfall_or_a_refusal(project):
    project.script(claude_2={"served": "m-1-20260101"})
    seats = ["claude:m-1,claude:other-name", "--model-alias", "claude-2=m-1", "--rounds", "1"]
    summary = project.review(*seats)["summary"]
    assert (kinds(summary), summary["distinct_models"], summary["consensus"]) == (["same-model"], False, False)
    assert project.review(*seats, "--require-distinct-models", exit=1)["error"]["code"] == "same-model"


def test_a_blind_group_runs_at_once(project):
    project.script(claude={"until": "*.claude-3.launch"}, claude_3={"until": "*.claude.launch"})
    review = project.review(TRIO, "--rounds", "1", "--timeout", "30")
    assert [turn["actor_id"] for turn in review["turns"]] == ["claude", "claude-2", "claude-3"]
    assert len(project.git("reflog", "onrecord/design").splitlines()) == 2


def test_a_blind_answer_is_hidden_until_its_group_closes_and_outlasts_anothers_failure(project):
    project.script(claude={"text": "MARKER\n" + verdict()}, claude_2=[{"outage": "down"}, {"snoop": True}, {}])
    project.review(PAIR, exit=3)
    assert [turn["kept"] for turn in project.json("status", "design")["next"]] == [True, False]
    assert "MARKER" not in project.run("show", "design", "--json").stdout + project.git("log", "-p", "--all")
    project.run(*RESUME)
    assert ["MARKER" in json.dumps(launch) for launch in project.launches("claude-2")] == [False, False, True]
    assert len(project.launches("claude")) == 2


def test_each_reviewer_gets_the_others_in_its_own_order_from_the_recorded_seed(project):
    project.review(TRIO)
    orders = []
    for number, seat in enumerate(["claude", "claude-2", "claude-3"], 1):
        prompt = project.launches(seat)[1]["prompt"]
        order = re.findall(r"^<<<\w+ prior turn (R\d+)", prompt, re.MULTILINE)
        evidence = json.loads(project.git("show", f"onrecord/design:evidence/R0{number + 3}-{seat}.json"))
        assert order == evidence["proof"]["onrecord"]["shown"]
        assert re.findall(r"prior turn (R\d+).*do not rate it", prompt) == [f"R0{number}"]
        orders.append([turn for turn in order if turn != f"R0{number}"])
    assert sorted(order[0] for order in orders) == ["R01", "R02", "R03"]
    assert json.loads(project.git("show", "onrecord/design:definition.json"))["seed"]


def test_two_of_four_timing_out_is_no_consensus(project):
    project.script(claude_3={"sleep": 60}, claude_4={"sleep": 60})
    error = project.review(TRIO + ",claude:m-4", "--rounds", "1", "--timeout", "3", exit=3)["error"]
    assert error["code"] == "runtime-timeout" and "onrecord absent design --actor claude-3" in error["hint"]
    assert project.error("decide", "design", "APPROVE")["code"] == "wrong-phase"
    assert project.error("absent", "design", "--actor", "claude", "--reason", "unwelcome")["code"] == "wrong-actor"
    project.run("absent", "design", "--reason", "timed out")
    summary = project.json("validate", "design")["summary"]
    assert (kinds(summary), summary["outcome"], summary["consensus"]) == (["absent"] * 2, "inconclusive", False)
    report = project.run("validate", "design").stdout
    assert report.index("claude-3 was absent") < report.index("approve") and "no consensus" in report


def test_dropping_the_dissenter_keeps_the_dissent(project):
    project.script(claude_2=[{"text": verdict("changes", "major:Loses data")}, {"outage": "down"}])
    project.review(PAIR, exit=3)
    summary = project.json("absent", "design", "--actor", "claude-2", "--reason", "unavailable")["summary"]
    assert (kinds(summary), summary["outcome"], summary["consensus"]) == (["absent"], "changes", False)
    assert [finding["title"] for finding in summary["open_findings"]] == ["Loses data"]


def test_an_absence_needs_the_definitions_leave(project):
    project.init({"actors": [{"transport": "claude"}], "schedule": [{"actor_id": "claude"}]})
    assert project.error("absent", "d", "--reason", "slow")["code"] == "absence-forbidden"


def test_no_majority_hides_a_critical_finding(project):
    project.script(
        claude={"text": verdict("approve", "minor:Typo")},
        claude_3={"text": verdict("changes", "critical:Drops the table")},
    )
    report = project.run("review", "docs/design.md", "--with", TRIO, "--fail-on", "changes", exit=4).stdout
    assert report.index("Drops the table") < min(report.index("approve"), report.index("Typo"))
    project.run("decide", "design", "APPROVE")
    state = json.loads(project.git("show", "onrecord/design:state.json"))
    assert state["owner_decision"]["open_findings"][0]["title"] == "Drops the table"


def test_the_summary_gives_first_and_final_verdicts_and_what_was_withdrawn(project):
    project.script(
        claude=[{"text": verdict("changes", "critical:Race")}, reply("approve", earlier={"F1": "withdrawn"})]
    )
    summary = project.review(PAIR)["summary"]
    assert [(seat["first_verdict"], seat["final_verdict"]) for seat in summary["reviewers"]][0] == (
        "changes",
        "approve",
    )
    assert [(finding["title"], finding["status"]) for finding in summary["findings"]] == [("Race", "withdrawn")]
    assert summary == project.json("validate", "design", cwd=project.clone())["summary"]


def test_a_review_that_never_converges_stops_at_its_cap_across_restarts(project):
    rounds = [{"text": verdict("changes", *(f"major:Issue {n}" for n in range(count)))} for count in range(1, 9)]
    project.script(claude=[rounds[0], {"outage": "down"}, *rounds[1:]])
    project.review("claude", "--rounds", "3", exit=3)
    for _ in range(2):
        report = project.json(*RESUME)
    assert (report["turns_done"], report["status"], report["decision"]) == (3, "READY_FOR_OWNER", None)
    assert (len(report["summary"]["open_findings"]), len(project.launches())) == (3, 4)


def test_failed_attempts_count_against_the_tokens_across_restarts(project):
    project.script(claude=[{"tokens": 600, "outage": "down"}, {"tokens": 600}])
    project.review("claude", "--rounds", "3", "--max-tokens", "1000", exit=3)
    for cwd in (project.path, project.path, None):
        error = project.error(*RESUME, cwd=cwd or project.clone())
        assert (error["code"], error["observed"]) == ("limit-reached", "1200 tokens")
    assert len(project.launches()) == 2
    assert project.json("absent", "design", "--remaining", "--reason", "limit")["status"] == "READY_FOR_OWNER"


def test_cost_is_capped_and_a_missing_one_is_unknown(project):
    project.script(claude={"cost": 0.75})
    assert project.review("claude", "--rounds", "5", "--max-cost-usd", "1", exit=1)["error"]["field"] == "max_cost_usd"
    assert [launch["argv"][-2:] for launch in project.launches()] == [
        ["--max-budget-usd", "1.000000"],
        ["--max-budget-usd", "0.250000"],
    ]
    project.script(claude={"cost": 0})
    assert "cost unknown" in project.run("review", "docs/design.md", "--with", "claude", "--name", "anew").stdout
    assert project.json("show", "anew")["summary"]["spent"]["usage"]["cost_micro_usd"] is None


def test_the_time_limit_stops_a_running_turn(project):
    project.script(claude={"sleep": 60})
    assert project.review("claude", "--max-seconds", "1", exit=1)["error"]["code"] == "limit-reached"
    assert project.error(*RESUME)["field"] == "max_seconds"


def test_killing_the_runner_wins_no_time_back(project):
    project.script(claude={"sleep": 60})
    runner = project.start("review", "docs/design.md", "--with", "claude", "--max-seconds", "50")
    journal = project.path / ".git/onrecord/names/design/journal.json"
    wait_for(lambda: project.launches() and json.loads(journal.read_text())["attempts"][0]["record"]["duration_ms"])
    runner.kill()
    runner.communicate()
    project.script()
    assert project.json(*RESUME)["summary"]["spent"]["duration_ms"] >= 2000


def test_a_turn_may_read_but_not_launch_or_decide(project):
    project.review("claude", "--name", "earlier")
    commands = ["show earlier", "validate earlier", "decide earlier APPROVE", "review docs/design.md --with claude"]
    python = f"""import subprocess
os.chdir({str(project.path)!r})
outputs = [subprocess.run([{ONRECORD!r}, *line.split(), "--json"], capture_output=True).stdout for line in {commands}]
(stage / "codes").write_text(" ".join(json.loads(output).get("error", {{}}).get("code", "ok") for output in outputs))"""
    project.script(claude={"python": python})
    project.review("claude")
    assert (project.stage / "codes").read_text() == "ok ok inside-turn inside-turn"


def test_a_malformed_or_overlong_reply_gets_one_repair_on_the_record(project):
    project.script(claude=[{"text": "NO VERDICT HERE"}, {}], claude_2=[{"text": "слово " * 50 + "\n" + verdict()}, {}])
    review = project.review(PAIR, "--rounds", "1", "--word-limit", "20")
    assert [turn["repaired"] for turn in review["turns"]] == [True, True]
    assert sorted(attempt["code"] for attempt in review["failed_attempts"]) == ["malformed-turn", "word-limit"]
    assert review["summary"]["spent"]["usage"]["input_tokens"] == 400
    assert "NO VERDICT HERE" in project.launches("claude")[1]["prompt"]


def test_there_is_no_second_repair(project):
    project.script(claude={"text": "No verdict."})
    assert project.review("claude", exit=1)["error"]["code"] == "malformed-turn"
    assert len(project.launches()) == 2
