"""The HTTP API, on both stores."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import jsonschema
import openapi_spec_validator
import pytest
from websockets.sync.client import connect

from support.guard import HAGGLE
from support.mail import query, store
from support.project import wait_for
from support.server import Caller, Server, Team, saying

CALLERS = ("no token", "revoked", "outsider", "agent", "decider", "client")
OPEN, MEMBER, PARTY, DECIDER = (
    "200 200 200 200 200 200",
    "401 401 200 200 200 401",
    "401 401 404 200 200 401",
    "401 401 403 403 200 401",
)
A2A, REFUSED = "401 401 401 401 401 200", "401 401 401 401 401 400"
PUSH = "/a2a/v1/tasks/{id}/pushNotificationConfigs"
# Each route, its body, and the status for each of CALLERS in turn. The agent has asked the decider a question.
TABLE = {
    "POST /api/messages": ({"to": ["human:bo"], "body": "Hi."}, "401 401 201 201 201 401"),
    "GET /api/messages/{id}": (None, PARTY),
    "POST /api/messages/{id}/reply": ({"body": "Yes."}, "401 401 404 201 409 401"),
    "POST /api/messages/{id}/close": ({"reason": "late"}, DECIDER),
    "GET /api/messages/{id}/answer": (None, PARTY),
    "GET /api/threads": (None, MEMBER),
    "GET /api/threads/{id}": (None, PARTY),
    "GET /api/mailbox": (None, MEMBER),
    "POST /api/deliveries/{id}/read": (None, "401 401 404 404 200 401"),
    "GET /api/channels": (None, MEMBER),
    "POST /api/channels/{name}/members": ({"member": "agent:scout"}, "401 401 403 200 200 401"),
    "DELETE /api/channels/{name}/members": ({"member": "agent:scout"}, "401 401 403 200 200 401"),
    "GET /api/agents/roster": (None, MEMBER),
    "POST /api/agents/register": ({"name": "far"}, "201 401 409 409 201 401"),
    "POST /api/agents/{address}/approve": (None, DECIDER),
    "POST /api/agents/{address}/revoke": (None, DECIDER),
    "POST /api/agents/{address}/mute": (None, DECIDER),
    "POST /api/agents/{address}/unmute": (None, DECIDER),
    "GET /api/decisions/open": (None, DECIDER),
    "GET /api/pending": (None, DECIDER),
    "GET /api/me": (None, MEMBER),
    "GET /api/events": (None, MEMBER),
    "GET /ws": (None, "401 401 426 426 426 401"),
    "GET /api/items": (None, DECIDER),
    "POST /api/items/{id}": ({"status": "ready"}, DECIDER),
    "GET /api/peers": (None, DECIDER),
    "POST /api/peers": ({"alias": "p", "url": "no url"}, "401 401 403 403 400 401"),
    "DELETE /api/peers/{alias}": (None, "401 401 403 403 404 401"),
    "GET /api/guard/systems": (None, MEMBER),
    "GET /api/guard/turns": (None, MEMBER),
    "GET /api/unread": (None, MEMBER),
    "GET /api/dialogues/{name}/forecast": (None, DECIDER),
    "GET /api/guard/log": (None, DECIDER),
    "GET /api/dialogues": (None, DECIDER),
    "GET /api/dialogues/{name}/report": (None, DECIDER),
    "GET /api/dialogues/{name}/status": (None, DECIDER),
    "POST /api/dialogues/{name}/dismiss": ({"commit": "old", "ids": ["F1"]}, "401 401 403 403 409 401"),
    "POST /api/dialogues/{name}/reopen": ({"commit": "old", "ids": ["F1"]}, "401 401 403 403 409 401"),
    "POST /api/dialogues/{name}/challenge": ({"commit": "old", "value": "APPROVE"}, "401 401 403 403 409 401"),
    "POST /api/dialogues/{name}/decide": ({"commit": "old", "value": "APPROVE"}, "401 401 403 403 409 401"),
    "GET /api/passkeys": (None, DECIDER),
    "POST /api/passkeys": ({"id": "AA", "point": "AA", "host": "localhost"}, "401 401 403 403 400 401"),
    "GET /api/questions": (None, MEMBER),
    "GET /api/search": (None, MEMBER),
    "GET /health": (None, OPEN),
    "GET /.well-known/agent-card.json": (None, OPEN),
    "POST /a2a/v1/message:send": (saying(), A2A),
    "POST /a2a/v1/message:stream": (saying(), A2A),
    "GET /a2a/v1/tasks": (None, A2A),
    "GET /a2a/v1/tasks/{id}": (None, A2A),
    "POST /a2a/v1/tasks/{id}:cancel": (None, A2A),
    "GET /a2a/v1/tasks/{id}:subscribe": (None, A2A),
    "POST /a2a/v1/tasks/{id}:subscribe": (None, A2A),
    f"GET {PUSH}": (None, REFUSED),
    f"POST {PUSH}": (None, REFUSED),
    f"GET {PUSH}/{{config}}": (None, REFUSED),
    f"DELETE {PUSH}/{{config}}": (None, REFUSED),
    "GET /a2a/v1/extendedAgentCard": (None, REFUSED),
}


def test_every_route_for_every_caller(any_team):
    team, project = any_team, any_team.project
    project.review("claude")
    project.run("mail", "agents", "approve", "team/spare")
    revoked = team.caller("human:bo")
    project.run("token", "revoke", revoked.call("GET /api/me")["id"])
    callers = [team.anyone, revoked, team.caller("agent:outsider"), team.scout, team.owner, team.client]
    document = team.anyone.call("GET /openapi.json")
    openapi_spec_validator.validate(document)
    assert {f"{method.upper()} {path}" for path, each in document["paths"].items() for method in each} == set(TABLE)

    for route, (body, expected) in TABLE.items():
        method, path = route.split()
        sent = team.scout.call("POST /api/messages", {"to": ["human:owner"], "kind": "question", "body": "Secret?"})
        ids = {"deliveries": sent["deliveries"][0]["id"], "items": "docs", "tasks": team.client.say()["id"]}
        id = next((id for kind, id in ids.items() if kind in path), sent["message"]["id"])
        filled = path.format(id=id, name="design", address="agent:team/spare", alias="p", config="c")
        statuses = []
        for name, caller in zip(CALLERS, callers, strict=True):
            with caller.stream(method, filled, json=body) as response:
                statuses.append(str(response.status_code))
                if response.headers["content-type"] != "application/json":
                    continue
                assert name in ("agent", "decider") or b"Secret?" not in response.read(), (route, name)
                responses = document["paths"][path][method.lower()]["responses"]
                described = responses[statuses[-1] if response.is_success else "default"]
                schema = described["content"]["application/json"]["schema"]
                jsonschema.validate(json.loads(response.read()), schema | {"components": document["components"]})
                assert (response.status_code == 401) == ("www-authenticate" in response.headers)
        assert " ".join(statuses) == expected, route


def test_what_is_hidden_looks_absent(any_team):
    team, outsider = any_team, any_team.caller("human:bo", "--tier", "request")
    hidden = team.scout.mail("human:owner", kind="question")
    for line in (
        "GET /api/messages/{}",
        "GET /api/messages/{}/answer",
        "GET /api/threads/{}",
        "POST /api/messages/{}/reply",
    ):
        one, other = (outsider.call(line.format(id), {"body": "x"}, 404) for id in (hidden, "m-absent"))
        assert one == other
    assert outsider.call("GET /api/threads")["threads"] == []
    assert outsider.call("GET /api/mailbox?address=human:owner", status=403)["field"] == "address"
    assert team.owner.call("GET /api/dialogues/..%2Fproject/report", status=404)["field"] == "name"


def test_a_send_is_stored_once_and_its_answer_is_awaited(any_team):
    team, body = any_team, {"to": ["human:owner"], "kind": "question", "body": "Ship?", "from": "human:owner"}
    first, again = (
        team.scout.call("POST /api/messages", body, status, headers={"Idempotency-Key": "k"}) for status in (201, 200)
    )
    assert first["message"] == again["message"] and first["message"]["from"] == "agent:scout"
    id = first["message"]["id"]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(team.scout.call, f"GET /api/messages/{id}/answer?wait=1")
        assert team.owner.call(f"GET /api/messages/{id}/answer") == {"answer": None}
        team.project.run("mail", "reply", id, "Yes.")
        assert waiting.result()["answer"]["message"]["body"] == "Yes."
    others = [team.scout.mail("human:bo") for _ in range(2)]
    page = team.scout.call("GET /api/threads?limit=2")
    assert [thread["first"]["message"]["id"] for thread in page["threads"]] == others[::-1]
    [oldest] = team.scout.call(f"GET /api/threads?cursor={page['cursor']}")["threads"]
    assert (oldest["messages"], oldest["last"]["message"]["body"]) == (2, "Yes.")


def test_any_text_is_kept_as_it_was_sent(any_team):
    for text in ("'); DROP TABLE mail_store; --", "\\' ?1 ?2 $1 \\", "a\0b\x010\x01", "🌊 é\u202e"):
        sends = [any_team.scout.mail("human:owner", text, idempotencyKey=text, data={text: text}) for _ in range(2)]
        message = any_team.owner.call(f"GET /api/messages/{sends[0]}")["message"]
        assert (message["body"], message["data"], message["id"]) == (text, {text: text}, sends[1])
    assert any_team.owner.call("GET /api/messages/%00%27", status=404)["code"] == "not-found"


def test_an_agent_registers_and_works_only_while_it_is_approved(any_team):
    team = any_team
    registered = team.anyone.call("POST /api/agents/register", {"name": "scout", "client": "curl"})
    far = Caller(team, registered["token"])
    assert (registered["agent"]["address"], registered["agent"]["owner"]) == ("agent:remote/scout", "")
    assert "waiting for a person" in far.call("GET /api/mailbox", status=403)["error"]
    [gate] = team.owner.gates()
    assert team.scout.call(f"POST /api/messages/{gate['id']}/reply", {"choice": "approve"}, 404)
    team.owner.answer(gate["id"], "approve")
    with far.events() as events:
        far.mail("human:owner")
        assert [next(events)["type"], next(events)["type"]] == ["hello", "message.new"]
        team.owner.call("POST /api/agents/remote%2Fscout/revoke")
        assert list(events) == []
    team.owner.call("POST /api/agents/remote%2Fscout/approve")
    far.call("POST /api/messages", {"to": ["human:owner"], "body": "Still?"}, 401)
    team.anyone.call("POST /api/agents/register", {"name": "scout"}, 409)
    statuses = [team.anyone.post("/api/agents/register", json={"name": f"n{n}"}).status_code for n in range(21)]
    assert statuses == [201] * 20 + [429]
    assert team.project.error("mail", "agents", "approve", "n1")["hint"].endswith("approve agent:remote/n1")


def test_events_reach_only_those_who_take_part_and_resume_from_a_cursor(any_team):
    team, outsider = any_team, any_team.caller("agent:outsider")
    address = team.url.replace("http", "ws") + "/ws"
    with connect(address, subprotocols=["bearer", team.scout.token], proxy=None) as socket, outsider.events() as theirs:
        start = json.loads(socket.recv(30))["cursor"]
        question = team.owner.mail("agent:scout", kind="question")
        assert json.loads(socket.recv(30))["message"]["id"] == question
        team.scout.answer(question, body="Yes.")
        changed, answer = (json.loads(socket.recv(30)) for _ in range(2))
        assert (changed["delivery"]["state"], answer["message"]["kind"]) == ("answered", "answer")
        last = team.owner.mail("agent:outsider")
        assert [next(theirs)["type"], next(theirs)["message"]["id"]] == ["hello", last]
    backlog = [team.owner.mail("agent:scout") for _ in range(250)]
    with team.scout.events(f"GET /api/events?after={start}") as events:
        seen = [next(events) for _ in range(254)]
    assert [event["message"]["id"] for event in seen if event["type"] == "message.new"][2:] == backlog
    with team.scout.stream("GET", "/api/events", headers={"last-event-id": seen[-2]["cursor"]}) as resumed:
        ids = (line[4:] for line in resumed.iter_lines() if line.startswith("id:"))
        assert [next(ids), next(ids)] == [seen[-2]["cursor"], seen[-1]["cursor"]]
    team.scout.call("GET /api/events?after=yesterday", status=400)


def test_a_bound_channel_is_guarded_over_http(any_team):
    team = any_team
    team.project.run("guard", "bind", "market", HAGGLE, "--role", "Seller=human:owner", "--role", "Buyer=agent:scout")
    with team.owner.events() as events:
        refused = team.scout.call("POST /api/messages", {"to": ["channel:market"], "body": "Just talk."}, 409)
        assert (refused["code"], [next(events)["type"] for _ in range(2)]) == (
            "out-of-protocol",
            ["hello", "guard.logged"],
        )
    assert team.owner.call("GET /api/guard/log")["entries"][-1]["kind"] == "blocked"
    assert [system["name"] for system in team.scout.call("GET /api/guard/systems")["systems"]] == ["market"]
    assert team.caller("agent:outsider").call("GET /api/guard/systems")["systems"] == []


def test_an_approved_wake_runs_on_the_server(any_team):
    question = any_team.scout.mail("task:docs", kind="question", wake="request")
    any_team.owner.answer(any_team.owner.gates()[0]["id"], "approve")
    answer = any_team.scout.call(f"GET /api/messages/{question}/answer?wait=1")["answer"]["message"]
    assert (answer["data"]["model"], len(any_team.project.launches())) == ("model-a", 1)


def test_other_hosts_and_origins_are_refused(office):
    with Team(office, "--public-url", "https://Mail.example.com:443/") as team:
        for headers, status in [
            ({"host": "mail.example.com", "origin": "https://mail.example.com"}, 200),
            ({"host": "localhost:1", "origin": "http://localhost:1"}, 200),
            ({"host": "[::1]:1"}, 200),
            ({"host": "localhost.example.com"}, 403),
            ({"host": "mail.example.com.example.net"}, 403),
            ({"origin": "https://example.com"}, 403),
            ({"origin": "http://127.0.0.1:1"}, 403),
            ({"origin": "null"}, 403),
        ]:
            for path in ("/", "/api/mailbox", "/.well-known/agent-card.json"):
                assert team.owner.get(path, headers=headers).status_code == status, (path, headers)
        card = team.anyone.call("GET /.well-known/agent-card.json")
        assert card["supportedInterfaces"][0]["url"] == "https://mail.example.com/a2a/v1"


def test_bad_requests_get_their_cause(team):
    for content, status, cause in [
        (b"{", 400, "not JSON"),
        (b'{"reply_to": "m-1"}', 400, "no field"),
        (b"[]", 400, "JSON object"),
        (b"\xff", 400, "UTF-8"),
        (b"[" * 100_000, 400, "not JSON"),
        (b'{"to": "human:bo"}', 400, "to must be a list"),
        (b" " * (2**20 + 1), 413, "1 MiB"),
    ]:
        response = team.scout.post("/api/messages", content=content)
        assert (response.status_code, cause in response.json()["error"]) == (status, True), cause
    assert team.anyone.post("/api/messages", content=b"{").status_code == 401
    assert Caller(team, "wrong").post("/api/messages", content=b"{").status_code == 401
    assert (team.scout.put("/api/messages").status_code, team.scout.get("/api/none").status_code) == (405, 404)
    assert team.scout.call("GET /api/mailbox?limit=-1", status=400)["field"] == "limit"
    refused = team.scout.call("GET /api/mailbox?address=scout", status=400)
    assert refused["field"] == "address" and refused["error"].startswith("address ")
    assert team.owner.call("POST /api/agents/typo/approve", status=404)["field"] == "agent"


def test_each_token_has_its_own_allowance_and_made_up_ones_share_one(office):
    with Team(office, "--rate", "1") as team:
        team.owner.call("GET /api/me")
        guesses = (Caller(team, f"guess-{n}").get("/api/me") for n in range(1000))
        assert next(guess for guess in guesses if guess.status_code != 401).headers["retry-after"] == "1"
        team.owner.call("GET /api/me")
        assert 429 in (team.owner.get("/api/me").status_code for _ in range(1000))


def test_a_token_can_hold_only_so_many_streams(team):
    with ExitStack() as held:
        for _ in range(64):
            held.enter_context(team.scout.events())
        team.scout.call("GET /api/events", status=429, headers={"authorization": f"BEARER  {team.scout.token}"})
        team.scout.mail("human:owner")


def test_no_token_or_body_is_logged_or_stored_in_the_clear(team):
    team.scout.mail("human:owner", "The walrus.")
    team.scout.get(f"/api/messages/walrus?token={team.scout.token}")
    team.scout.post(f"/{team.scout.token}", content="walrus")
    log = team.log.read_text()
    assert "agent:scout POST /api/messages 201" in log and "walrus" not in log and "orc_" not in log
    assert team.scout.token[4:] not in str(query(store(team.project), "SELECT * FROM mail_tokens"))
    assert "orc_" not in team.project.run("token", "list", "--json").stdout


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_shutdown_answers_those_who_wait_and_keeps_a_turn_due(office, stop):
    office.script(docs={"sleep": 100})
    with Team(office) as team, team.owner.events() as events:
        question = team.owner.mail("task:docs", kind="question", wake="request")
        with socket.create_connection(("127.0.0.1", team.owner.base_url.port)) as waiting:
            head = f"GET /api/messages/{question}/answer?wait=1 HTTP/1.1\r\nhost: localhost\r\n"
            waiting.sendall(f"{head}authorization: Bearer {team.owner.token}\r\n\r\n".encode())
            wait_for(office.launches)
            team.process.send_signal(stop)
            assert waiting.makefile("rb").read().endswith(b'{"answer":null}')
        assert (len(list(events)), team.process.wait(30)) == (2, 0)
    office.script()
    with Server(office) as server:
        assert Caller(server, team.owner.token).call(f"GET /api/messages/{question}/answer?wait=1")["answer"]


def test_a_start_applies_what_a_dead_process_left(office):
    gate = office.json("mail", "agents", "register", "late")["gate"]
    office.run("mail", "answer", gate, "approve")
    key = office.json("mail", "read", gate)["message"]["data"]["key"]
    query(store(office), "UPDATE mail_agents SET status = 'pending', registration = ? WHERE address LIKE '%late'", key)
    query(store(office), "UPDATE mail_questions SET effect = 'due'")
    with Server(office):
        assert {agent["status"] for agent in office.json("mail", "agents")["agents"]} == {"approved"}


def test_only_a_person_makes_tokens_and_only_for_what_an_address_may_be(office):
    assert office.error("token", "create", "human:bo", "--as", "agent:scout")["code"] == "forbidden"
    assert office.error("serve", env={"ONRECORD_TURN": "R01-a"})["code"] == "inside-turn"
    for address, *words in (
        ["agent:scout", "--tier", "decide"],
        ["agent:a2a.x", "--tier", "request"],
        ["task:docs"],
        ["agent:onrecord"],
        ["human:bo", "--recipients", "al"],
    ):
        assert office.error("token", "create", address, *words)["code"] == "invalid", address
    office.run("mail", "agents", "revoke", "scout")
    assert "revoked" in office.error("token", "create", "agent:scout")["message"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in office.error("serve", "--listen", f"127.0.0.1:{taken.getsockname()[1]}")["message"]


def test_a_denied_agents_token_stays_dead_when_its_name_is_approved(team):
    registered = team.anyone.call("POST /api/agents/register", {"name": "deploy"})
    team.owner.answer(registered["agent"]["gate"], "deny")
    team.owner.call("POST /api/agents/agent:remote/deploy/approve")
    Caller(team, registered["token"]).call("GET /api/mailbox", status=401)


@pytest.mark.parametrize("fields", [{"kind": "message"}, {"to": ["human:bo"]}, {"method": 1}, {"authorization": 1}])
def test_a_reply_with_a_field_that_it_cannot_have_stores_nothing(team, fields):
    question = team.scout.mail("human:owner", "Deploy?", kind="question")
    refusal = team.owner.call(f"POST /api/messages/{question}/reply", {"body": "Let me check.", **fields}, 400)
    assert [refusal["field"]] == list(fields) and team.owner.call(f"GET /api/messages/{question}")["open"]
