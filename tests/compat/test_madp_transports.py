"""Every refusal of hermes-cli and fable-session. Each case spoils one thing in a scripted runtime's records."""

import json
import sqlite3
import subprocess
import threading

import pytest

from support.project import ONRECORD, madp_definition

HERMES = f"""
import os, sqlite3, subprocess, sys
subprocess.run([{ONRECORD!r}, "fake", "hermes", *sys.argv[1:]], check=True)
if "-q" in sys.argv:
    sqlite3.connect(os.environ["HERMES_HOME"] + "/state.db").executescript(os.environ["SPOIL"])
    sys.exit(int(os.environ.get("EXIT", 0)))
"""

FABLE = f"""
import json, os, subprocess, sys
from pathlib import Path
stage = next((word.strip("-") for word in ("--launch", "--dry-run", "watch", "audit") if word in sys.argv), "")
out, status = subprocess.check_output([{ONRECORD!r}, "fake", "fable-session", *sys.argv[1:]], text=True), 0
if stage == "launch":
    manifest = Path(out.split()[2])
    fields = json.loads(manifest.read_text())
    stream = Path(fields["expected_transcript_path"])
    def say(text, **more):
        message = {{"content": [{{"type": "text", "text": text}}]}}
        event = json.dumps({{"type": "assistant", "message": message, **more}}, ensure_ascii=False)
        stream.write_text(stream.read_text() + event)
    def drop(key):
        manifest.write_text(json.dumps({{**fields, key: None}}))
audit = json.loads(out) if stage == "audit" else None
if stage == os.environ["AT"]:
    exec(os.environ["SPOIL"])
print(json.dumps(audit) if audit else out)
sys.exit(status)
"""

TMUX = """
import os, sys
from pathlib import Path
stage = Path(os.environ["STAGE"])
print(*sys.argv[1:], file=(stage / "tmux").open("a"))
sys.exit(sys.argv[1] == "has-session" and not (stage / "alive").exists())
"""

LAUNCH = ["run", "d", "--actor", "x", "--launch"]


def seat(transport, provider, model, **settings):
    identity = {"expected_provider": provider, "expected_model": model}
    return {"actor_id": "x", "role": "reviewer", "transport": transport, **identity, "settings": settings}


def hermes(project, spoil="", env=None, **more):
    project.program("hermes", HERMES)
    settings = {"hermes_home": str(project.home / "hermes"), "env": {"SPOIL": spoil, **(env or {})}}
    project.madp_init(madp_definition({**seat("hermes-cli", "nousresearch", "hermes-4-405b", **settings), **more}))


def fable(project, at="", spoil="", /, **more):
    project.program("fable-session", FABLE)
    project.program("tmux", TMUX)
    project.env |= {"AT": at, "SPOIL": spoil}
    settings = {"project": "p", "registry": "r.toml", "state_dir": str(project.home / "fable"), "tmux_prefix": "lane-"}
    project.madp_init(madp_definition(seat("fable-session", "anthropic", "claude-fable-5", **settings | more)))


def assert_nothing_happened(project):
    status = project.madp("status", "d")
    assert (status["status"], status["turn_index"]) == ("OPEN", 0)
    assert project.git("log", "-1", "--format=%s") == "madp(talk): init dialogue"
    assert project.madp("validate", "d", "--require-git")["ok"]


USAGE = "INSERT INTO session_model_usage SELECT id, {} FROM sessions"
MESSAGE = "INSERT INTO messages SELECT NULL, id, {} FROM sessions"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        ("UPDATE sessions SET source = 'other'", "0 sessions"),
        ("INSERT INTO sessions SELECT * FROM sessions", "2 sessions"),
        ("UPDATE sessions SET started_at = started_at - 60", "did not start"),
        ("UPDATE sessions SET started_at = NULL", "did not start"),
        ("UPDATE sessions SET ended_at = started_at + 60", "ended_at"),
        ("UPDATE sessions SET ended_at = started_at - 1", "ended_at"),
        ("UPDATE sessions SET end_reason = 'completed'", "no ended_at"),
        ("UPDATE sessions SET ended_at = started_at, end_reason = 'error'", "end_reason"),
        (USAGE.format("model, 'fallback', 1, ''"), "provider: fallback, nousresearch"),
        (USAGE.format("'small', billing_provider, 1, ''"), "model: hermes-4-405b, small"),
        ("UPDATE sessions SET model = ''; UPDATE session_model_usage SET model = NULL", "no model"),
        (
            "UPDATE sessions SET billing_provider = ''; UPDATE session_model_usage SET billing_provider = ''",
            "no provider",
        ),
        ("UPDATE sessions SET model = 'small'; UPDATE session_model_usage SET model = 'small'", "but small answered"),
        ("UPDATE sessions SET billing_provider = 'q'; UPDATE session_model_usage SET billing_provider = 'q'", "but q"),
        ("UPDATE session_model_usage SET api_call_count = 0", "no API call"),
        ("UPDATE session_model_usage SET task = 'title'", "no API call"),
        (MESSAGE.format("'user', 'old', started_at - 60, 0"), "not written while"),
        (MESSAGE.format("'user', 'and?', started_at, 1"), "last active message"),
        ("UPDATE messages SET content = ' ' WHERE role = 'assistant'", "last active message"),
        ("UPDATE messages SET active = 0", "last active message"),
        ("DROP TABLE messages", "no such table"),
    ],
)
def test_hermes_records_that_do_not_back_the_turn_are_refused(project, spoil, cause):
    hermes(project, spoil)
    assert cause in project.madp_error(*LAUNCH)
    assert_nothing_happened(project)


@pytest.mark.parametrize(
    "harmless",
    [
        "UPDATE sessions SET ended_at = started_at, end_reason = 'cli_close'",
        USAGE.format("'small', 'other', 1, 'title'"),
        USAGE.format("'small', 'other', 1, 'title'") + "; ALTER TABLE session_model_usage RENAME task TO TASK",
        "ALTER TABLE session_model_usage DROP task",
        MESSAGE.format("'assistant', 'withdrawn', started_at, 0"),
    ],
)
def test_honest_hermes_records_are_accepted(project, harmless):
    hermes(project, harmless, required_capabilities=["cli-version", "one-shot-source-tagging"])
    project.madp(*LAUNCH)
    assert (project.path / "d/turns/R01-x.md").read_text() == "A scripted turn by x for R01.\n"


def test_a_hermes_that_fails_or_leaves_no_database_or_lacks_a_flag_is_refused(project):
    hermes(project, env={"EXIT": "7"}, required_capabilities=["one-shot-source-tagging"])
    assert "status 7" in project.madp_error(*LAUNCH)
    (project.home / "hermes/state.db").unlink()
    project.program("hermes", "print('-q --source --pass-session-id')")
    assert "cannot read" in project.madp_error(*LAUNCH)
    project.program("hermes", "print('-q --source-file --pass-session-id')")
    assert "one-shot-source-tagging" in project.madp_error(*LAUNCH)
    assert_nothing_happened(project)


@pytest.mark.parametrize(("locked_for", "timeout"), [(3, 60), (60, 2)])
def test_a_locked_database_is_waited_for_until_the_deadline(project, locked_for, timeout):
    hermes(project)
    # It ends only once the test holds the lock.
    pause = "Path(os.environ['STAGE'], 'gate').read_text()"
    project.program("hermes", "from pathlib import Path" + HERMES.replace("sys.exit(", f"{pause}; sys.exit("))
    subprocess.run(["mkfifo", project.stage / "gate"], check=True)
    runner = project.start(*LAUNCH, "--timeout", str(timeout), "--json")
    with (project.stage / "gate").open("w"):
        sibling = sqlite3.connect(project.home / "hermes/state.db", check_same_thread=False)
        sibling.execute("BEGIN EXCLUSIVE")
    release = threading.Timer(locked_for, sibling.close)
    release.start()
    answer = json.loads(runner.communicate()[0])
    release.cancel()
    if locked_for < timeout:
        assert answer["committed"] == ["R01"]
    else:
        assert (runner.returncode, answer["error"]["code"]) == (3, "runtime-busy") and "busy" in answer["error"][
            "message"
        ]
        assert_nothing_happened(project)


def test_hermes_homes_that_are_one_directory_are_refused(project):
    (project.home / "link").symlink_to(project.home)
    primary, spare = (seat("hermes-cli", "p", "m", hermes_home=str(project.home / name)) for name in ("h", "link/h"))
    definition = madp_definition(primary, {**spare, "actor_id": "y"}, turns=1)
    definition["schedule"][0] |= {"substitute_actor_ids": ["y"], "substitution_reasons": ["outage"]}
    assert "hermes_home" in project.madp_error(
        "init", "--definition", project.write("d.json", definition), "--dialogue", "d"
    )


@pytest.mark.parametrize(
    ("at", "spoil", "cause"),
    [
        ("launch", "status = 1", "launch exited"),
        ("launch", "out = 'started'", "no absolute run manifest"),
        ("launch", "out = 'run manifest: relative.json (pending)'", "no absolute run manifest"),
        ("launch", "drop('session_id')", "no session_id"),
        ("launch", "drop('expected_transcript_path')", "no expected_transcript_path"),
        ("watch", "Path(sys.argv[3]).write_text('[]')", "manifest is not a JSON object"),
        ("watch", "Path(sys.argv[3]).unlink()", "cannot read the manifest"),
        ("watch", "status = 1", "watch exited"),
        ("audit", "audit['verdict'], status = 'MIXED', 1", "MIXED"),
        ("audit", "audit['verdict'], status = 'UNKNOWN', 2", "UNKNOWN"),
        ("audit", "status = 2", "audit exited"),
        ("audit", "audit, out = None, 'oops'", "audit is not a JSON object"),
        ("audit", "audit['evidence_complete'] = False", "evidence_complete"),
        ("audit", "audit['result']['subtype'] = 'error'", "subtype"),
        ("audit", "audit['result']['is_error'] = True", "is_error"),
        ("audit", "audit['session_ids'].append('other')", "session_ids"),
        ("audit", "audit['final_response_model'] = None", "no final_response_model"),
        ("launch", "stream.unlink()", "cannot read the stream"),
        ("launch", "stream.rename(f'{stream}2'); stream.symlink_to(f'{stream}2')", "symlink"),
        ("launch", "stream.write_text('')", "no assistant text"),
        ("launch", "stream.write_text(stream.read_text() + '{')", "malformed line"),
        ("launch", "say('Hi', sessionId='other')", "another session"),
    ],
)
def test_a_fable_session_that_does_not_back_the_turn_is_refused_and_its_lane_closed(project, at, spoil, cause):
    fable(project, at, spoil)
    assert cause in project.madp_error(*LAUNCH)
    kill, check = (line.split() for line in (project.stage / "tmux").read_text().splitlines())
    assert (kill[:2], check) == (["kill-session", "-t"], ["has-session", *kill[1:]]) and kill[2].startswith(
        "=lane-R01-"
    )
    assert_nothing_happened(project)


@pytest.mark.parametrize(
    ("at", "spoil", "settings", "cause"),
    [
        ("dry-run", "status = 1", {}, "dry run exited"),
        ("", "", {"tmux_prefix": "a b"}, "tmux_prefix"),
        ("", "", {"project": ""}, "project"),
        ("audit", "audit['final_response_model'] = 'small'", {}, "but small answered"),
    ],
)
def test_a_fable_failure_with_no_live_lane_leaves_tmux_alone(project, at, spoil, settings, cause):
    fable(project, at, spoil, **settings)
    assert cause in project.madp_error(*LAUNCH) and not (project.stage / "tmux").exists()
    assert_nothing_happened(project)


def test_a_fable_turn_may_hold_a_line_separator(project):
    fable(project, "launch", "say('one\\u2028two')")
    project.madp(*LAUNCH)
    assert (project.path / "d/turns/R01-x.md").read_text() == "one\u2028two\n" and not (project.stage / "tmux").exists()


@pytest.mark.parametrize("cause", ["is still alive", "cannot be checked"])
def test_a_lane_not_proven_gone_blocks_the_dialogue_until_it_is(project, cause):
    fable(project, "watch", "status = 1")
    (project.stage / "alive").touch() if cause == "is still alive" else (project.bin / "tmux").unlink()
    for _ in range(2):
        assert cause in project.madp_error(*LAUNCH)
        assert project.madp("status", "d")["status"] == "BLOCKED" and (project.path / "d/.dialogue-lock").exists()
    assert len(list(project.home.glob("fable/runs/*"))) == 1
    (project.stage / "alive").unlink(missing_ok=True)
    project.program("tmux", TMUX)
    assert project.madp(*LAUNCH, env={"AT": ""})["turn_index"] == 1
