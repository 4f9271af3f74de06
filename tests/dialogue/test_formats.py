"""What any release stored must open, whole, in every later one. Never regenerate a fixture: add a folder."""

import json
import shutil
import sqlite3
from contextlib import closing

import jsonschema
import pytest

from support.guard import outcomes, say, watch
from support.mesh import PLAN
from support.project import ROOT, verdict, wait_for
from support.server import Caller, Server, state

FIXTURES = ROOT / "tests/fixtures"


def holds(now, then):
    """Whether `now` says all that `then` did. It may say more."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


def restore(project, fixture):
    project.git("clone", "-b", "main", fixture / "repository.bundle", project.base / "stored")
    project.path = project.base / "stored"


def conform(document, schema):
    jsonschema.validate(document, json.loads((ROOT / f"schemas/{schema}.json").read_text()))


@pytest.mark.parametrize(
    "fixture", sorted(path.parent for path in FIXTURES.glob("*/shown.json")), ids=lambda path: path.name
)
def test_stored_ledgers_validate_and_show_what_they_did(project, fixture):
    restore(project, fixture)
    for dialogue, shown in json.loads((fixture / "shown.json").read_text()).items():
        assert project.json("validate", dialogue)["ok"]
        now = project.json("show", dialogue)
        withdrawn = {finding["title"] for finding in now["summary"]["findings"] if finding["status"] == "withdrawn"}
        assert {report["title"] for report in shown["summary"].pop("withdrawn_findings", [])} <= withdrawn
        # It is advice, and no part of the record.
        shown.pop("next_command", None)
        assert holds(now, shown), dialogue


def test_a_stored_journal_gives_up_its_kept_turn(project):
    restore(project, FIXTURES / "format-1")
    notes = project.path / ".git/onrecord/names/unfinished"
    notes.mkdir(parents=True)
    shutil.copy(FIXTURES / "format-1/journal.json", notes)
    assert project.json("run", "unfinished", "--launch")["committed"] == ["R01", "R02"]
    assert [launch["seat"] for launch in project.launches()] == ["claude-2"]
    assert [attempt["code"] for attempt in project.json("show", "unfinished")["failed_attempts"]] == ["runtime-failed"]


@pytest.mark.parametrize("extension", [{"format": 2, "features": []}, {"format": 1, "features": ["time-travel"]}])
def test_a_newer_format_asks_for_an_upgrade(project, extension):
    project.review("claude")
    project.git("checkout", "onrecord/design~1")
    project.write(
        "definition.json", json.loads((project.path / "definition.json").read_text()) | {"onrecord": extension}
    )
    project.git("commit", "--all", "--amend", "--no-edit")
    [error] = project.json("validate", ".", exit=1)["errors"]
    assert (error["code"], error["hint"]) == ("unknown-format", "Upgrade onrecord.")


def test_what_is_stored_and_printed_fits_the_schemas(project):
    project.script(claude={"text": verdict("changes", "major:No cap")}, claude_2=[{}, {"outage": "down"}])
    conform(project.review(exit=3)["error"], "refusal")
    conform(project.json("absent", "design", "--reason", "down"), "dialogue.absent.answer")
    conform(project.json("decide", "design", "REJECT"), "dialogue.decide.answer")
    for command in ("status", "show", "validate"):
        conform(project.json(command, "design"), f"dialogue.{command}.answer")
    for words in (["--dry-run"], []):
        conform(project.review("claude", *words), "app.review.answer")
    files = {
        "definition": "definition",
        "state": "state",
        "absence": "evidence/R04-claude-2",
        "evidence": "evidence/R01-claude",
    }
    for schema, file in files.items():
        conform(document := json.loads(project.git("show", f"onrecord/design:{file}.json")), schema)
    conform(document["proof"]["onrecord"], "evidence-proof")


def test_a_stored_record_file_and_its_signature_still_verify(project):
    fixture = FIXTURES / "format-1"
    report = project.json("validate", fixture / "record.json", "--allowed-signers", fixture / "allowed_signers")
    assert (report["decision"], report["decision_signature"]["principals"]) == ("APPROVE", "owner@example.com")
    shown = json.loads((fixture / "shown.json").read_text())["signed"]
    assert holds(project.json("show", fixture / "record.json"), {key: shown[key] for key in ("turns", "decision")})
    conform(json.loads(project.run("export", fixture / "record.json", "--record", "-").stdout), "record")


def test_a_stored_mailbox_opens_whole_and_its_work_carries_on(project):
    fixture, store = FIXTURES / "format-1", ("--store", project.base / "mail.sqlite3")
    shutil.copy(fixture / "mail.sqlite3", project.base)
    for command, shown in json.loads((fixture / "mail.json").read_text()).items():
        assert holds(project.json("mail", *command.split(), *store), shown), command
    assert project.json(
        "mail", "send", "human:ana", "Other.", "--idempotency-key", "once", "--as", "agent:scout", *store
    )["replayed"]
    [gate] = (entry["message"] for entry in project.json("mail", "gates", *store)["entries"] if entry["gate"])
    assert project.json("mail", "answer", gate["id"], "approve", *store)["woken"][0]["replies"][0]["to"] == [
        "agent:scout"
    ]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_stored_teams_mail_and_guard_open_whole_and_carry_on(project, request, kind):
    fixture = FIXTURES / "format-2"
    stored = json.loads((fixture / "store.json").read_text())
    if kind == "postgres":
        postgres = request.getfixturevalue("postgres")
        postgres.query((fixture / "postgres.sql").read_text())
        project.env["ONRECORD_STORE"] = f"{postgres.url()}?schema=format_2"
    else:
        project.env["ONRECORD_STORE"] = shutil.copy(fixture / "mail.sqlite3", project.base)
    for command, shown in stored["shown"].items():
        assert holds(project.json(*command.split()), shown), command
    assert outcomes(watch(project, "--system=Negotiation", say("Buyer", "ACCEPT"))) == ["accepted"]
    assert project.json("guard", "enact", "--name", "sale")["outcome"] == "complete"
    # Its peer's port is no longer ours to call.
    project.run("peer", "remove", "self")
    project.run("mail", "answer", stored["shown"]["mail gates"]["entries"][0]["message"]["id"], "approve")
    with Server(project) as server:
        scout, client = (Caller(server, "orc_" + stored["digits"][name]) for name in ("scout", "client"))
        assert scout.call("POST /api/messages", {"idempotencyKey": "once"})["message"]["body"] == "Kept once."
        task = client.say(messageId="once")
        assert (task["id"], state(task)) == (stored["task"], "SUBMITTED")
        wait_for(lambda: "no longer an active peer" in project.run("mail", "inbox", "--json").stdout)


def test_a_stored_mesh_keeps_its_log_its_grant_and_its_approval(mesh, project):
    fixture = FIXTURES / "format-2"
    mesh.grant("worker", "--ceiling", "read-only")
    [log] = project.home.rglob("log.sqlite3")
    shutil.copy(fixture / "mesh.sqlite3", log)
    shutil.copy(fixture / "mams_channels.json", mesh.path)
    assert holds(mesh.log(), json.loads((fixture / "mesh.json").read_text())["entries"])
    assert project.json("inbox")["escalations"][0]["question"] == "Drop the table?"
    mesh.ask("execute-this-plan", "worker", PLAN, sandbox_mode="full-access")
    assert "danger-full-access" in mesh.argv("worker")


def test_a_stored_proof_and_a_passkeys_signature_still_verify(project):
    fixture = FIXTURES / "format-4"
    report = project.json("validate", fixture / "record.json", "--allowed-signers", fixture / "allowed_signers")
    assert (report["decision_signature"]["principals"], report["warnings"]) == ("owner", [])
    assert report["summary"]["findings"][0]["proof"]["result"] == "reproduced"


@pytest.mark.parametrize(("format", "kind"), [(2, "sqlite"), (4, "sqlite"), (4, "postgres")])
def test_a_stored_mailbox_keeps_its_threads_and_passkeys(project, request, format, kind):
    fixture = FIXTURES / f"format-{format}"
    store = project.env["ONRECORD_STORE"] = shutil.copy(fixture / "mail.sqlite3", project.base)
    with closing(sqlite3.connect(store)) as database:
        threads = database.execute("SELECT thread, count(*) FROM mail_messages GROUP BY 1 ORDER BY max(number) DESC")
        threads = threads.fetchall()
    if kind == "postgres":
        project.run("mail", "copy", url := request.getfixturevalue("postgres").new_store())
        project.env["ONRECORD_STORE"] = url
    # Its peer's port is no longer ours to call.
    project.run("peer", "remove", "self", exit=None)
    with Server(project, "--no-turns") as server:
        owner = Caller(server, project.json("token", "create", "human:owner")["secret"])
        listed = [
            (each["first"]["message"]["id"], each["messages"]) for each in owner.call("GET /api/threads")["threads"]
        ]
        # The server tells a sender that the peer has gone, which adds to that thread.
        assert dict(listed).keys() >= dict(threads).keys() and len(set(threads) - set(listed)) <= (format == 2)
        assert max(count for _, count in threads) > 1
        lines = [passkey["line"].split()[1:] for passkey in owner.call("GET /api/passkeys")["passkeys"]]
    assert lines == ([(fixture / "allowed_signers").read_text().split()[1:]] if format == 4 else [])


@pytest.mark.parametrize(
    "fixture", sorted(path.parent for path in FIXTURES.glob("*/merges.json")), ids=lambda path: path.name
)
def test_a_stored_approval_verifies_if_it_was_earned(project, fixture):
    """`merges.json` gives, for each branch, the obstacles that stop it."""
    restore(project, fixture)
    for branch, expected in json.loads((fixture / "merges.json").read_text()).items():
        verified = project.json("verify", "--diff", "main", "--branch", f"origin/{branch}", exit=1 if expected else 0)
        stopping = [each["kind"] for each in verified["assessment"]["obstacles"] if each["effect"] != "notes"]
        assert sorted(set(stopping)) == expected, branch
