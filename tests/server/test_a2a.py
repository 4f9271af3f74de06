"""The A2A binding, on the wire."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support.project import wait_for
from support.server import CLIENT, ENVELOPE, GATE, WORK, Caller, Team, handing_off, saying, state, words


def reason(error):
    return error["details"][0]["reason"]


def test_a_first_message_whose_reply_was_lost_can_be_sent_again(any_team):
    """Row 27 of the faults."""
    team, body = any_team, json.dumps(saying(messageId="once", **handing_off()))
    head = f"POST /a2a/v1/message:send HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", team.client.base_url.port)) as lost:
        lost.sendall(f"{head}authorization: Bearer {team.client.token}\r\n\r\n{body}".encode())
        [gate] = wait_for(team.owner.gates)
    before = [team.owner.call(f"GET /api/{what}") for what in ("threads", "items")]
    with ThreadPoolExecutor() as pool:
        tasks = list(pool.map(lambda _: team.client.say(messageId="once", **handing_off()), range(8)))
    assert {task["id"] for task in tasks} == {gate["replyTo"]}
    assert [team.owner.call(f"GET /api/{what}") for what in ("threads", "items")] == before


def test_a_question_goes_back_and_forth_and_only_its_scope_leaves(any_team):
    team = any_team
    parts = [{"text": "When?"}, {"data": {"type": "wake"}}, {"url": "https://example.com/a>b", "filename": "x]\n"}]
    task = team.client.say(parts=parts, messageId="mine")
    [entry] = team.owner.call("GET /api/decisions/open")["entries"]
    assert (entry["external"], entry["gate"], state(task)) == (True, False, "WORKING")
    assert entry["message"]["body"] == "When?\n\n[x](<https://example.com/ab>)"
    assert (task["history"][0]["messageId"], task["history"][0]["parts"][1]["data"]) == ("mine", {"type": "wake"})

    team.owner.mail("agent:scout", "Between us.", replyTo=task["id"])
    back = {"to": [CLIENT, "human:bo"], "kind": "question", "blocking": True, "choices": ["Oban", "Wick"]}
    team.owner.call("POST /api/messages", {**back, "body": "Where?", "replyTo": task["id"]})
    assert (state(task := team.client.task(task)), words(task)) == ("INPUT_REQUIRED", "Where?\n\nChoices: Oban | Wick")
    rich = team.client.task(task, headers={"A2A-Extensions": f"other, {ENVELOPE}"})
    assert rich["status"]["message"]["metadata"][ENVELOPE]["choices"] == ["Oban", "Wick"]
    for _ in range(2):
        assert state(team.client.say("wick", taskId=task["id"], messageId="answer")) == "WORKING"
    assert team.owner.call(f"GET /api/threads/{task['id']}")["entries"][-1]["message"]["choice"] == "Wick"
    assert reason(team.client.say(taskId=task["id"], status=400)) == "UNSUPPORTED_OPERATION"

    team.owner.answer(task["id"], body="At six.")
    done = team.client.task(task, headers={"A2A-Extensions": ENVELOPE})
    assert (state(done), done["artifacts"][0]["parts"][0]["text"], len(done["history"])) == ("COMPLETED", "At six.", 4)
    assert not [word for word in ("Between us", "scout", "human:bo") if word in json.dumps([done, rich])]
    follow_up = team.client.say(contextId=task["contextId"])
    assert (follow_up["contextId"], len(follow_up["history"])) == (task["contextId"], 1)
    assert len(team.client.task(task, params={"historyLength": 1})["history"]) == 1


def test_a_handoff_waits_at_its_gate_of_which_nothing_leaves(any_team):
    team = any_team
    task = team.client.say("Three at most.", **handing_off(priority="urgent", labels=["bug"], writes=["src/**"]))
    [gate], item = team.owner.gates(), task["metadata"][WORK]["task"]
    assert (state(task), task["metadata"][WORK]["status"]) == ("AUTH_REQUIRED", "draft")
    [shown] = task["status"]["message"]["metadata"][GATE]["gates"]
    assert shown == {"id": gate["id"], "type": "task-proposal", "openedAt": gate["createdAt"], "waitingOn": "owner"}
    assert task["history"][0]["parts"][0]["text"].endswith("- a2a/bug\n\nPriority: medium")
    assert "\n> Three at most.\n" in gate["body"]
    to_item = {"metadata": {ENVELOPE: {"to": [f"task:{item}"], "kind": "notice"}}}
    assert reason(team.client.say(status=403, **to_item)) == "FORBIDDEN_ADDRESS"
    assert reason(team.client.say("approve", taskId=task["id"], status=400)) == "UNSUPPORTED_OPERATION"
    team.client.say(metadata={ENVELOPE: {"replyTo": gate["id"]}}, status=400)
    team.owner.call("POST /api/messages", {"to": [CLIENT], "body": "See the gate.", "replyTo": gate["id"]}, 403)

    with team.client.events(f"GET /a2a/v1/tasks/{task['id']}:subscribe") as events:
        seen = [next(events)["task"]]
        team.owner.answer(gate["id"], "approve", "A private reason.")
        seen.append(next(events)["statusUpdate"])
        assert team.client.say("Mind the tests.", **to_item)["parts"][0]["text"] == "Delivered."
        team.project.run("mail", "items", item, "--runtime", "claude:model-a")
        team.project.run("mail", "wake", item)
        seen.append(next(events)["statusUpdate"])
        team.owner.call(f"POST /api/items/{item}", {"status": "landed"})
        seen += [event["statusUpdate"] for event in events]
    assert list(dict.fromkeys(map(state, seen))) == ["AUTH_REQUIRED", "SUBMITTED", "WORKING", "COMPLETED"]
    done = team.client.task(task)
    assert len(done["history"]) >= 3
    assert not [
        word for word in ("private", "proposedBy", "proposes", "session_id") if word in json.dumps([done, seen])
    ]
    report = team.client.say(metadata={WORK: {"skill": "status"}})
    assert report["parts"][1]["data"]["tasks"][0]["work"]["status"] == "landed"


def approved_handoff(team):
    task = team.client.say(**handing_off())
    team.owner.answer(team.owner.gates()[0]["id"], "approve")
    return task, f"POST /api/items/{task['metadata'][WORK]['task']}"


def test_results_leave_as_artifacts_once_the_work_has_landed(any_team):
    team, rich = any_team, {"A2A-Extensions": WORK}
    task, staging = approved_handoff(team)
    pr = {"url": "https://example.com/pull/12", "number": 12}
    files = [{"path": "a.rs", "insertions": 9, "deletions": 2}, {"path": "b.rs", "insertions": 1, "deletions": 0}]
    results = {"pr": {**pr, "merged": True}, "files": files}
    results["checks"] = [{"command": "make test", "exit_code": 0, "duration_ms": 41, "summary": "2 passed"}]
    team.owner.call(staging, {"status": "ready", "results": results})
    assert "example.com" not in json.dumps(team.client.task(task, headers=rich))

    team.owner.call(staging, {"status": "landed"})
    run = {"command": "make test", "exitCode": 0, "durationMs": 41, "summary": "2 passed"}
    assert {
        each["artifactId"]: each["metadata"][WORK] for each in team.client.task(task, headers=rich)["artifacts"]
    } == {
        "pr": {"kind": "pr", **pr, "state": "merged"},
        "diffstat": {"kind": "diffstat", "files": 2, "insertions": 10, "deletions": 2, "perFile": files},
        "evidence": {"kind": "evidence", "items": [run]},
    }
    assert [(each["parts"][0]["text"], "metadata" in each) for each in team.client.task(task)["artifacts"]] == [
        ("Pull request 12, merged: https://example.com/pull/12", False),
        ("Files changed: 2, +10 -2\n\n- a.rs: +9 -2\n- b.rs: +1 -0", False),
        ("- make test: exit 0 after 41 ms. 2 passed", False),
    ]
    assert team.owner.call(staging, {"status": "landed", "results": {}})["results"] is None
    assert "artifacts" not in team.client.task(task)


@pytest.mark.parametrize(("count", "name", "listed"), [(201, "a", 200), (60, '"' * 2000, 7)], ids=["many", "long"])
def test_a_large_diffstat_is_cut_and_keeps_its_totals(team, count, name, listed):
    task, staging = approved_handoff(team)
    files = [{"path": name, "insertions": 1, "deletions": 2}] * count
    team.owner.call(staging, {"status": "landed", "results": {"files": files}})
    [artifact] = team.client.task(task, headers={"A2A-Extensions": WORK})["artifacts"]
    facts = artifact["metadata"][WORK]
    assert (facts["files"], facts["deletions"], len(facts["perFile"])) == (count, 2 * count, listed)
    assert artifact["metadata"]["truncated"] and len(json.dumps(artifact)) <= 64 * 1024


def test_results_that_should_not_leave_are_refused(team):
    task, staging = approved_handoff(team)
    run = {"exit_code": 0, "duration_ms": 1}
    for results, cause in [
        ({"branch": "fix"}, "branch"),
        ({"pr": {"url": "javascript:go()", "number": 1}}, "results.pr.url"),
        ({"pr": {"url": "https://ci:hunter2@example.com/pull/1", "number": 1}}, "credential"),
        ({"checks": [{**run, "command": "psql postgres://ci:hunter2@db.example"}]}, "credential"),
        ({"files": [{"path": "a\nb", "insertions": 0, "deletions": 0}]}, "results.files[0].path"),
        ({"checks": [{**run, "command": "TOKEN=ghp_" + "aB3dE6gH9" * 4 + " make"}]}, "results.checks[0].command"),
    ]:
        assert cause in team.owner.call(staging, {"status": "landed", "results": results}, 400)["error"]
    assert state(team.client.task(task)) == "SUBMITTED"


def test_each_way_to_end_a_task(any_team):
    team = any_team
    declined, canceled = (team.client.say(**handing_off()) for _ in range(2))
    team.owner.answer(team.owner.gates()[0]["id"], "decline", "A private reason.")
    assert (state(declined := team.client.task(declined)), words(declined)) == ("REJECTED", "Declined.")
    assert state(team.client.call(f"POST /a2a/v1/tasks/{canceled['id']}:cancel")) == "CANCELED"
    assert team.owner.gates() == []
    assert [item["status"] for item in team.owner.call("GET /api/items")["items"]] == ["ready", "dropped", "dropped"]
    assert (
        reason(team.client.call(f"POST /a2a/v1/tasks/{declined['id']}:cancel", status=409)["error"])
        == "TASK_NOT_CANCELABLE"
    )
    team.client.call(f"GET /a2a/v1/tasks/{declined['id']}:subscribe", status=400)
    closed = team.client.say()
    team.project.run("mail", "close", closed["id"], "--reason", "Not ours to say.")
    assert (state(closed := team.client.task(closed)), words(closed)) == ("REJECTED", "Declined: Not ours to say.")

    first = team.client.call("GET /a2a/v1/tasks?pageSize=1&status=TASK_STATE_REJECTED")
    second = team.client.call(f"GET /a2a/v1/tasks?status=TASK_STATE_REJECTED&pageToken={first['nextPageToken']}")
    assert [task["id"] for task in first["tasks"] + second["tasks"]] == [closed["id"], declined["id"]]
    assert (first["totalSize"], second["nextPageToken"]) == (2, "")

    team.owner.answer(team.client.say()["id"], body="At six.")
    item = team.client.say(**handing_off("Last"))["metadata"][WORK]["task"]
    team.owner.answer(team.owner.gates()[0]["id"], "approve")
    assert "Last" in team.project.run("mail", "items", item, "--status", "landed").stdout
    pruned = team.project.json("mail", "prune", "--older-than", "0")
    assert (pruned["threads"], pruned["kept"], team.client.call("GET /a2a/v1/tasks")["tasks"]) == (5, 0, [])


def test_a_client_reaches_only_its_own(team):
    theirs, rival = team.client.say(), team.caller("agent:a2a.rival", "--recipients", "ana")

    def answers(id):
        return [
            rival.call(f"GET /a2a/v1/tasks/{id}", status=404),
            rival.call(f"POST /a2a/v1/tasks/{id}:cancel", status=404),
            rival.say(taskId=id, status=404),
            rival.say(contextId=id, status=400),
            rival.say(metadata={ENVELOPE: {"replyTo": id}}, status=400),
            rival.say(metadata={ENVELOPE: {"refs": [{"type": "message", "id": id}]}}, status=400),
        ]

    assert (first := answers(theirs["id"])) == answers("m-absent")
    assert first[3]["details"][1]["fieldViolations"][0]["field"] == "message.contextId"
    assert rival.call("GET /a2a/v1/tasks")["tasks"] == []
    assert reason(rival.say(metadata={ENVELOPE: {"to": ["human:owner"]}}, status=403)) == "FORBIDDEN_ADDRESS"
    assert team.owner.call(f"GET /api/messages/{rival.say()['id']}")["message"]["to"] == ["human:ana"]
    assert "sees only replies" in team.project.error("mail", "send", CLIENT, "Out of the blue.")["message"]

    pending = Caller(team, team.anyone.call("POST /api/agents/register", {"name": "a2a.new"})["token"])
    assert pending.say(status=401) == team.anyone.say(status=401) == team.owner.say(status=401)
    team.owner.call("POST /api/agents/agent:remote/a2a.new/approve", {"recipients": ["human:bo"]})
    assert state(pending.say()) == "WORKING"


@pytest.mark.parametrize(
    ("fields", "status", "why"),
    [
        ({"parts": [{"raw": "AA=="}]}, 415, "CONTENT_TYPE_NOT_SUPPORTED"),
        ({"parts": []}, 400, "INVALID_PARAMS"),
        ({"parts": [{"text": " "}]}, 400, "INVALID_PARAMS"),
        ({"parts": [{"text": "x" * 70_000}]}, 400, "INVALID_PARAMS"),
        ({"parts": [{"text": "x" * 270_000}]}, 413, "INVALID_REQUEST"),
        ({"parts": [{"url": "https://example.com"}] * 21}, 400, "INVALID_PARAMS"),
        ({"messageId": None}, 400, "INVALID_PARAMS"),
        ({"role": "ROLE_AGENT"}, 400, "INVALID_PARAMS"),
        ({"metadata": {ENVELOPE: {"urgent": True}}}, 403, "URGENT_NOT_ALLOWED"),
        ({"metadata": {ENVELOPE: {"wake": "request"}}}, 403, "WAKE_NOT_ALLOWED"),
        ({"metadata": {ENVELOPE: {"kind": "x-closed"}}}, 403, "KIND_NOT_ALLOWED"),
        (handing_off(writes=["../x"]), 400, "INVALID_PARAMS"),
    ],
)
def test_a_bad_message_stores_nothing(team, fields, status, why):
    assert reason(team.client.say(status=status, **fields)) == why
    assert team.owner.call("GET /api/threads")["threads"] == []


def test_a_blocking_call_returns_at_the_bound_that_the_card_states(office):
    with Team(office, "--a2a-wait", "1") as team:
        card = team.anyone.call("GET /.well-known/agent-card.json")
        assert "at most 1 seconds" in card["skills"][0]["description"] and "human:" not in json.dumps(card)
        task = team.client.call("POST /a2a/v1/message:send", {"message": saying()["message"]})["task"]
        assert state(task) == "WORKING"
        refused = team.client.task(task, headers={"A2A-Version": "0.3"}, status=400)
        assert reason(refused["error"]) == "VERSION_NOT_SUPPORTED"


def test_one_onrecord_is_anothers_peer(team, tmp_path):
    with Team(type(team.project)(tmp_path / "far")) as far:
        add = ("peer", "add", "far", far.url, "--credential-from", "KEY")
        assert "https" in team.project.error(*add, env={"KEY": "x"})["message"]
        team.project.run(*add, "--allow-http", env={"KEY": far.client.token})
        question = team.scout.mail("a2a:far", "Which?", kind="question", choices=["this", "that"])
        [asked] = wait_for(lambda: far.owner.call("GET /api/decisions/open")["entries"])
        far.owner.answer(asked["message"]["id"], "that", "Plainly.")
        answer = team.scout.call(f"GET /api/messages/{question}/answer?wait=1")["answer"]
        assert (answer["external"], answer["message"]["choice"]) == (True, "that")
        assert far.client.token not in json.dumps(team.owner.call("GET /api/peers"))
        # Below the operator tier, the form of this URL refuses it before any lookup.
        refused = team.owner.call("POST /api/peers", {"alias": "x", "url": far.url.replace("http", "https")}, 403)
        assert "not an IP address" in refused["error"]
        operator = team.caller("human:op", "--tier", "operator")
        operator.call("POST /api/peers", {"alias": "x", "url": far.url, "allow_http": True}, 201)
    team.scout.mail("a2a:far", "Are you there?")
    wait_for(lambda: "a2a:far: cannot reach the peer" in team.log.read_text())


def test_a_peers_credential_can_stay_in_a_variable(office, tmp_path):
    with Team(type(office)(tmp_path / "far")) as far:
        office.run("peer", "add", "far", far.url, "--allow-http", "--credential-variable", "FAR_KEY")
        assert office.json("peer", "add", "far", far.url, "--allow-http")["credential_variable"] == "FAR_KEY"
        with Team(office) as team:
            team.scout.mail("a2a:far", "Which?", kind="question")
            wait_for(lambda: "FAR_KEY, which is to hold its credential" in team.log.read_text())
        office.env["FAR_KEY"] = far.client.token
        with Team(office) as team:
            team.scout.mail("a2a:far", "And now?", kind="question")
            wait_for(lambda: far.owner.call("GET /api/decisions/open")["entries"], 60)
        assert far.client.token.encode() not in (office.path / ".git/onrecord/mail.sqlite3").read_bytes()


def test_mail_that_a_client_could_never_see_or_answer_is_refused(team):
    context = team.client.say(metadata={ENVELOPE: {"kind": "notice"}})["contextId"]
    task = team.client.say(contextId=context)
    team.owner.call(f"POST /api/messages/{context}/reply", {"body": "Noted."}, 403)
    team.owner.answer(task["id"], body="At six.")
    late = {"to": [CLIENT], "body": "Why?", "kind": "question", "blocking": True, "replyTo": task["id"]}
    assert "has ended" in team.owner.call("POST /api/messages", late, 403)["error"]


@pytest.mark.parametrize("how", [("answer", "decline"), ("close", "--reason", "No.")])
def test_a_handoff_that_is_turned_down_directly_cannot_be_approved(team, how):
    task = team.client.say(**handing_off())
    team.project.run("mail", how[0], task["id"], *how[1:])
    assert (state(team.client.task(task)), team.owner.gates()) == ("REJECTED", [])
    assert team.owner.call("GET /api/items")["items"][1]["status"] == "dropped"


def test_a_handoff_its_gate_and_its_work_item_end_together(any_team):
    team = any_team
    for end in ("close", "drop"):
        task = team.client.say(**handing_off())
        [gate], item = team.owner.gates(), task["metadata"][WORK]["task"]
        team.owner.call(f"POST /api/items/{item}", {"status": "landed"}, 409)
        if end == "close":
            team.owner.call(f"POST /api/messages/{gate['id']}/close", {"reason": "A private reason."})
        else:
            team.owner.call(f"POST /api/items/{item}", {"status": "dropped"})
        assert (state(task := team.client.task(task)), words(task), team.owner.gates()) == ("REJECTED", "Declined.", [])
        assert not team.owner.call(f"GET /api/messages/{task['id']}")["open"]
        team.owner.call(f"POST /api/items/{item}", {"status": "ready"}, 409)


def test_a_task_is_not_pruned_until_its_work_has_ended(any_team):
    team = any_team
    task, staging = approved_handoff(team)
    team.project.run("mail", "answer", task["id"], "accept")
    team.project.run("mail", "prune", "--older-than", "0")
    assert state(team.client.task(task)) == "WORKING"
    team.owner.call(staging, {"status": "landed"})
    assert team.project.json("mail", "prune", "--older-than", "0")["threads"] == 1


def test_a_send_that_has_no_room_to_wait_gets_its_task_at_once(team):
    task = team.client.say()
    with ExitStack() as streams:
        for _ in range(64):
            streams.enter_context(team.client.events(f"GET /a2a/v1/tasks/{task['id']}:subscribe"))
        team.client.call(f"POST /a2a/v1/tasks/{task['id']}:subscribe", status=429)
        assert (
            state(team.client.call("POST /a2a/v1/message:send", {"message": saying()["message"]})["task"]) == "WORKING"
        )
