"""A turn counts only on the runtime's own records."""

import pytest

from support.project import verdict

ONE = "claude:m-5"


def models(turn):
    return turn["requested_model"], turn["served_model"], turn["model_basis"]


def test_a_weaker_model_is_refused_and_only_a_frozen_substitute_continues(project):
    project.script(claude={"served": "m-mini"})
    error = project.review(ONE, "--substitute", "claude=claude:m-4", exit=1)["error"]
    assert (error["code"], error["expected"], error["observed"]) == ("model-mismatch", "m-5", "m-mini")
    assert "m-5" in error["message"] and "m-mini" in error["message"]
    assert project.json("show", "design")["turns"] == []

    run = ["run", "design", "--launch", "--actor"]
    assert project.error(*run, "codex")["code"] == "wrong-actor"
    assert project.error(*run, "claude-substitute")["code"] == "wrong-reason"
    assert project.error(*run, "claude-substitute", "--substitution-reason", "cheaper")["code"] == "wrong-reason"
    project.run(*run, "claude-substitute", "--substitution-reason", "wrong_model")
    shown = project.json("show", "design")
    assert [(turn["actor_id"], turn["served_model"]) for turn in shown["turns"]] == [("claude-substitute", "m-4")]
    assert [attempt["code"] for attempt in shown["failed_attempts"]] == ["model-mismatch"]
    assert [shortfall["kind"] for shortfall in shown["summary"]["shortfalls"]] == ["substitute", "unconfined"]


def test_a_model_that_takes_over_half_way_is_refused(project):
    project.script(claude={"events": [{"type": "assistant", "message": {"model": "m-mini"}}]})
    assert project.review(ONE, exit=1)["error"]["observed"] == "m-mini"


def test_a_stream_with_no_model_falls_back_to_the_session_file(project):
    project.script(claude={"served": None, "transcript": "m-5-20260101"})
    assert models(project.review(ONE)["turns"][0]) == ("m-5", "m-5-20260101", "served")
    assert '"model_source": "transcript"' in project.git("show", "onrecord/design:evidence/R01-claude.json")
    project.script(claude={"served": None, "transcript": "m-mini"})
    assert project.review(ONE, exit=1)["error"]["code"] == "model-mismatch"


def test_the_requested_name_is_never_promoted_to_served(project):
    project.script(claude={"served": None})
    review = project.review(ONE)
    assert models(review["turns"][0]) == ("m-5", None, "requested")
    assert review["summary"]["shortfalls"][1]["kind"] == "weak-evidence"
    assert project.json("validate", "design", "--require-served", exit=1)["errors"][0]["code"] == "weak-evidence"
    assert project.review(ONE, "--require-served", exit=1)["error"]["code"] == "weak-evidence"


def test_a_side_model_is_no_mismatch_and_is_paid_for(project):
    side = {"type": "assistant", "message": {"model": "side-1"}, "parent_tool_use_id": "toolu_1"}
    usage = {"a-side-1": {"inputTokens": 7}, "m-5": {"inputTokens": 100}}
    project.script(claude={"events": [side], "usage": usage})
    [turn] = project.review(ONE)["turns"]
    assert (turn["served_model"], turn["usage"]["input_tokens"]) == ("m-5", 107)


@pytest.mark.parametrize(("served", "exit"), [("Model Five", 0), ("m-5-20260115", 0), ("m-50", 1), ("m-5-mini", 1)])
def test_only_snapshots_and_declared_aliases_match(project, served, exit):
    project.script(claude={"served": served})
    project.review(ONE, "--model-alias", "claude=Model Five", exit=exit)
    assert len(project.json("show", "design")["turns"]) == 1 - exit


def test_an_api_failure_that_exits_0_is_no_review(project):
    project.script(claude={"outage": verdict("approve")})
    assert project.review(ONE, exit=3)["error"]["code"] == "runtime-failed"
    assert project.json("status", "design")["turns_done"] == 0


def test_an_outage_is_tried_once_and_is_not_a_request_for_changes(project):
    project.script(claude={"outage": "You have hit your usage limit"})
    error = project.review(ONE, "--fail-on", "changes", exit=3)["error"]
    assert "usage limit" in error["message"] and "onrecord run design --launch --all" in error["hint"]
    assert len(project.launches()) == 1
    project.script(claude={"text": verdict("changes")})
    project.review(ONE, "--fail-on", "changes", exit=4)


def test_a_removed_flag_is_named_and_never_dropped(project):
    project.script(claude={"rejects": "--safe-mode"})
    error = project.review(ONE, exit=3)["error"]
    assert error["code"] == "runtime-incompatible"
    assert all(part in error["message"] for part in ("claude", "9.9.9", "--safe-mode"))
    assert len(project.launches()) == 1


def test_a_session_backs_only_one_turn(project):
    project.script(claude={"session": "the-same"})
    assert project.review(ONE, "--rounds", "2", exit=1)["error"]["code"] == "session-reused"
    assert project.json("status", "design")["turns_done"] == 1


def test_an_inherited_key_is_named_but_never_shown_and_can_be_dropped(project):
    project.env["ANTHROPIC_API_KEY"] = key = "dummy-value-of-the-parent"
    review = project.review("claude:m-1,claude:m-2", "--rounds", "1", "--drop-env", "claude-2=ANTHROPIC_API_KEY")
    assert [turn["credential_variables"] for turn in review["turns"]] == [["ANTHROPIC_API_KEY"], []]
    assert project.launches("claude")[0]["env"]["ANTHROPIC_API_KEY"] == key
    assert "ANTHROPIC_API_KEY" not in project.launches("claude-2")[0]["env"]
    for output in (project.run("doctor").stdout, project.git("log", "-p", "onrecord/design")):
        assert (
            "ANTHROPIC_API_KEY" in output and key not in output and str(project.base) not in output.split("/bin/")[-1]
        )
    assert len(project.launches()) == 2


def test_a_secret_in_a_reply_reaches_no_git_object(project):
    token = "ghp_" + "a1B2" * 9
    escaped = token.replace("_", "\\u005f")
    project.script(claude={"text": f'It printed {{"token": "{escaped}"}}.\n' + verdict()})
    done = project.run("review", "docs/design.md", "--with", ONE, exit=1)
    assert "GitHub token" in done.stderr and "a1B2" not in done.stderr + done.stdout
    assert "a1B2" not in project.execute("sh", "-c", "git cat-file --batch-all-objects --batch | cat -v").stdout

    fingerprint = done.stderr.split("--allow-secret ")[1].split()[0]
    project.run("run", "design", "--launch", "--allow-secret", fingerprint)
    assert (len(project.launches()), project.json("status", "design")["turns_done"]) == (1, 1)


def test_a_secret_in_the_subject_stops_the_review_before_it_starts(project):
    project.write("docs/design.md", "Use AKIA" + "Q" * 16)
    assert project.review(ONE, exit=1)["error"]["code"] == "secret-found"
    assert (project.records(), project.launches()) == ([], [])


def test_commit_ids_and_country_names_raise_no_alarm(project):
    project.script(claude={"text": f"SLOVAKIA, as of {project.git('rev-parse', 'HEAD')}.\n" + verdict()})
    assert project.review(ONE)["turns_done"] == 1


def test_an_agents_control_characters_never_reach_the_terminal(project):
    project.script(claude={"text": "\x1b[2J\x9b1m\u202e\n" + verdict("changes", "major:\x1b]0;title\x07")})
    outputs = [project.run("review", "docs/design.md", "--with", ONE), project.run("show", "design")]
    outputs.append(project.run("show", "design", "--json"))
    assert not any(set("\x1b\x9b\x07\u202e") & set(done.stdout + done.stderr) for done in outputs)
