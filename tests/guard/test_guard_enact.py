"""`guard enact`, with scripted agents."""

import json
import os
import signal

import pytest

from support.guard import EXAMPLES, HAGGLE, MACHINE, PROTOCOLS, messages, pick
from support.mail import SCOUT
from support.project import wait_for

BOOKSHOP, HAMPER, FERRY = (PROTOCOLS / f"{name}.bspl" for name in ("bookshop", "hamper", "ferry"))
WAIT = pick(None)
BUYING = [pick("ask", title="Emma"), pick("buy", answer="yes", street="Mill Lane")]
SOLD = ["Reader ask", "Shop price", "Reader buy", "Shop post", "Courier hand-over"]
PACKING = [pick("commission", greeting="Hi"), pick("bake", kind="pie")]
COUNTERPARTS = {
    "Shop": [pick("price", cost=12), pick("post", parcel="p")] * 2,
    "Courier": pick(1, ending="delivered"),
    "Scribe": pick(1, card="c"),
    "Baker": pick(1, tin="t"),
    "Porter": pick(1, stowed=True),
}


def enact(project, *words, **options):
    return project.json("guard", "enact", *words, "--goal", "Do well.", "--with", "claude:m", **options)


def choosing(*roles):
    return {"text": json.dumps({"roles": roles})}


def test_a_rejection_before_any_offer_is_blocked_and_corrected(project):
    project.script(Seller=[pick("REJECT"), pick("OFFER", price=90)], Buyer=pick("ACCEPT"))
    report = enact(project, MACHINE, "--enactments", "1", "--instruct", "Seller=Go no lower than 80.")
    assert (messages(report), report["calls"]) == (["out-of-turn", "Seller OFFER", "Buyer ACCEPT"], 3)
    first, second, buyer = (launch["prompt"] for launch in project.launches())
    assert "REJECT cannot be sent in the state START" in second.removeprefix(first)
    assert "no lower" in first and "no lower" not in buyer and '{"price":90}' in buyer
    replies = [entry for entry in project.json("guard", "log")["entries"] if entry["kind"] == "reply"]
    assert [entry["evidence"]["served_model"] for entry in replies] == ["m"] * 3


@pytest.mark.parametrize(("role", "steps", "sent"), [("Bookshop/Reader", BUYING, 5), ("Hamper/Grocer", PACKING, 5)])
def test_one_agent_plays_any_role_with_no_code(project, role, steps, sent):
    project.script(agent=[choosing(role), *steps, WAIT], **COUNTERPARTS)
    report = enact(project, BOOKSHOP, HAMPER, "--agent", "claude:m")
    assert [(system["protocol"], system["complete"]) for system in report["systems"]] == [(role.split("/")[0], 1)]
    assert len(report["messages"]) == sent


def test_one_agent_plays_two_protocols_at_once_and_mixes_nothing(project):
    steps = [choosing("Bookshop/Reader", "Hamper/Grocer"), PACKING[0], BUYING[0], PACKING[1], BUYING[1], WAIT]
    project.script(agent=steps, **COUNTERPARTS)
    report = enact(project, BOOKSHOP, HAMPER, "--agent", "claude:m")
    order = [entry["system"].split("/")[1] for entry in report["messages"]]
    assert order.count("hamper") == order.count("bookshop") == 5 and order not in (sorted(order), sorted(order)[::-1])
    assert [system["complete"] for system in report["systems"]] == [1, 1]
    assert "Emma" not in project.launches("Baker")[0]["prompt"] + project.launches("Courier")[0]["prompt"]


@pytest.mark.parametrize(("goal", "path"), [("I am in a hurry.", "hydrofoil seat"), ("Spend little.", "barge bunk")])
def test_the_goal_chooses_the_path(project, goal, path):
    hurry, thrift = pick("hydrofoil", route="Isle", fast=True), pick("barge", route="Isle", slow=True)
    project.script(
        Traveller={"python": f"step |= {hurry!r} if 'hurry' in prompt else {thrift!r}"}, Harbour=pick(1, ticket=7)
    )
    report = project.json("guard", "enact", FERRY, "--goal", goal, "--with", "claude", "--enactments", "1")
    assert " ".join(entry["message"] for entry in report["messages"]) == path


def test_an_outside_event_starts_more_work_during_a_run(project):
    news = {"python": f"step |= {pick('ask', title='Ulysses')!r} if 'Ulysses, under 20' in prompt else {WAIT!r}"}
    project.script(
        Reader=[*BUYING, news, BUYING[1], WAIT], **COUNTERPARTS | {"Courier": COUNTERPARTS["Courier"] | {"until": "go"}}
    )
    running = project.start("guard", "enact", str(BOOKSHOP), "--goal", "Buy Emma.", "--with", "claude", "--json")
    wait_for(lambda: project.launches("Courier"))
    assert project.error("guard", "enact", "--name", "bookshop")["code"] == "busy"
    project.run("guard", "notify", "bookshop", "Also buy Ulysses, under 20.", "--role", "reader")
    (project.stage / "go").touch()
    assert messages(json.loads(running.communicate()[0])) == SOLD * 2
    assert "under 20" not in project.launches("Shop")[-1]["prompt"]


def test_corrections_are_bounded_and_a_run_can_be_carried_on(project):
    bad = [{"text": "I offer 90."}, pick(7), pick("offer", ask=90, tip=1)]
    project.script(
        Seller=[*bad, pick("offer", "Floor is 80.", ask=90), pick("take", outcome="sold")],
        Buyer=pick("counter", reply="no", bid=85),
    )
    report = enact(project, HAGGLE, "--enactments", "1", exit=1)
    assert (report["outcome"], messages(report)) == ("blocked", ["malformed", "malformed", "extra-parameter"])
    assert messages(project.json("guard", "enact", "--name", "haggle"))[3:] == [
        "Seller offer",
        "Buyer counter",
        "Seller take",
    ]
    assert (
        "Floor is 80." in project.launches("Seller")[-1]["prompt"]
        and "Floor" not in project.launches("Buyer")[0]["prompt"]
    )


@pytest.mark.parametrize(
    "limit", [("--max-calls", "2", "9"), ("--max-tokens", "200", "999"), ("--max-cost-usd", "1", "9")]
)
def test_a_budget_spans_restarts(project, limit):
    project.script(
        **{
            seat: [step | {"cost": 0.5} for step in steps]
            for seat, steps in {"Reader": BUYING, "Shop": COUNTERPARTS["Shop"]}.items()
        },
        Courier=COUNTERPARTS["Courier"],
    )
    assert limit[0] in enact(project, BOOKSHOP, "--enactments", "1", *limit[:2], exit=1)["hint"]
    assert project.json("guard", "enact", "--name", "bookshop", exit=1)["calls"] == len(project.launches()) == 2
    assert messages(project.json("guard", "enact", "--name", "bookshop", *limit[::2])) == SOLD


def test_a_reply_from_the_wrong_model_sends_nothing(project):
    project.script(Seller=pick("offer", ask=90) | {"served": "cheaper"})
    assert enact(project, HAGGLE, "--role", "Seller=claude:m-1", exit=1)["error"]["code"] == "model-mismatch"
    assert [entry["kind"] for entry in project.json("guard", "log", "haggle")["entries"]] == [
        "plan",
        "launch",
        "failure",
    ]


def test_a_killed_run_carries_on_and_repeats_no_finished_call(project):
    project.script(Reader=[BUYING[0], {"sleep": 60}, BUYING[1]], **COUNTERPARTS)
    running = project.start("guard", "enact", str(BOOKSHOP), "--goal", "Buy.", "--with", "claude", "--enactments", "1")
    wait_for(lambda: len(project.launches()) == 3)
    os.kill(running.pid, signal.SIGKILL)
    running.communicate()
    report = project.json("guard", "enact", "--name", "bookshop")
    assert (messages(report), report["calls"]) == (SOLD, 6)


def test_a_role_can_be_left_to_an_agent_on_mail(office):
    office.script(Seller=pick("offer", ask=90))
    assert enact(office, HAGGLE, "--role", "Buyer=agent:scout", "--enactments", "1", exit=1)["outcome"] == "waiting"
    [entry] = office.json("mail", "inbox", *SCOUT)["entries"]
    running = office.start("guard", "enact", "--name", "haggle", "--wait", "60", "--json")
    payload = entry["message"]["data"]["payload"] | {"reply": "yes", "outcome": "sold"}
    office.run(
        "mail",
        "send",
        "channel:haggle",
        "Yes.",
        "--data",
        json.dumps({"message": "accept", "payload": payload}),
        *SCOUT,
    )
    assert messages(json.loads(running.communicate()[0])) == ["Seller offer", "Buyer accept"]


def test_agents_that_all_wait_are_reported_as_stalled(project):
    project.script(Seller=[pick("offer", ask=90), WAIT], Buyer=WAIT)
    report = enact(project, HAGGLE, exit=1)
    assert (report["outcome"], report["calls"]) == ("stalled", 3) and "guard notify haggle" in report["hint"]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ([EXAMPLES / "broken.toml", "--with", "claude"], "unsound-protocol"),
        ([HAGGLE, "--role", "Seller=claude"], "bad-request"),
        ([HAGGLE, "--with", "claude", "--role", "Byer=claude"], "bad-request"),
        ([HAGGLE, "--with", "claude", "--supply", '{"deal": 1}'], "bad-request"),
        ([HAGGLE, "--with", "claude", "--role", "Buyer=codex"], "program-not-found"),
    ],
)
def test_a_run_that_cannot_work_launches_and_stores_nothing(project, words, code):
    assert project.error("guard", "enact", *words, "--goal", "Deal.", exit=None)["code"] == code
    assert project.launches() == project.json("guard", "log")["entries"] == []


JOB = "Job { roles A, B parameters in id key, in task, out result\nA -> B: done[in id, in task, out result] }"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ('{"tsak": "Sweep."}', "They take id and task."),
        ('{"id": 1}', "task has no value"),
        ('{"id": 1, "task": "Sweep.", "result": "ok"}', "result does not belong"),
        ('{"id": [1], "task": "Sweep."}', "id is a key"),
        ('{"id": 1, "task": 1e30}', "too large"),
        ('{"id": 1, "task": "ghp_' + "a1B2c3D4e5F6" * 3 + '"}', "holds a credential"),
    ],
)
def test_bad_inputs_leave_the_runs_name_free(project, values, cause):
    words = ["guard", "enact", project.write("p.bspl", JOB), "--goal", "Work.", "--with", "claude", "--name", "job"]
    error = project.error(*words, "--supply", values, exit=None)
    assert error["field"] == "supply" and cause in f"{error['message']} {error['hint']}"
    assert project.launches() == project.json("guard", "log")["entries"] == []
    project.script(A=pick(1, result="ok"))
    assert project.json(*words, "--supply", '{"id": 1, "task": "Sweep."}')["outcome"] == "complete"


def test_a_run_asks_for_its_inputs_and_a_spent_budget_does_not_undo_its_completion(project):
    project.script(A=pick(1, result="ok"))
    assert "--supply" in enact(project, project.write("p.bspl", JOB), "--max-calls", "1", exit=1)["hint"]
    report = project.json("guard", "enact", "--name", "job", "--supply", '{"id": 1, "task": "Sweep."}')
    assert (report["outcome"], report["messages"][-1]["payload"]["task"]) == ("complete", "Sweep.")


@pytest.mark.parametrize(
    "reply",
    [
        "{}",
        'The {{deal}} is new.\n```json\n{}\n```\nThen I expect {{"bid": 80}}.',
        "I pick {0}, that is:\n```json\n{0}\n```",
    ],
)
def test_a_pick_is_found_among_prose_and_may_hold_a_fence(project, reply):
    code = "```rust\nfn main() { run(); }\n```"
    project.script(Seller={"text": reply.format(pick("offer", ask=code)["text"])}, Buyer=WAIT)
    [offer] = enact(project, HAGGLE, "--enactments", "1", exit=1)["messages"]
    assert offer["payload"]["ask"] == code


@pytest.mark.parametrize("aside", ['{"choice": null}', pick("offer", ask=1)["text"], '{"choice": NUMBER}'])
def test_two_picks_in_one_reply_are_corrected_and_neither_is_sent(project, aside):
    torn = f"```json\n{pick('offer', ask=70)['text']}\n```\nLater I may say {aside}"
    project.script(Seller=[{"text": torn}, pick("offer", ask=90)], Buyer=WAIT)
    report = enact(project, HAGGLE, "--enactments", "1", exit=1)
    assert messages(report) == ["malformed", "Seller offer"] and report["messages"][1]["payload"]["ask"] == 90
    assert "several objects" in project.launches("Seller")[1]["prompt"]


def test_an_agent_that_waited_is_asked_again_when_others_change_the_state(project):
    steps = [("S", "T", "GO", "B", "A"), ("T", "E", "QUIT", "A", "B"), ("T", "U", "ON", "B", "C")]
    steps.append(("U", "E", "DONE", "A", "B"))
    transitions = [dict(zip(("from", "to", "message", "sender", "recipients"), step, strict=True)) for step in steps]
    machine = {"name": "M", "roles": ["A", "B", "C"], "initial": "S", "final": "E", "transitions": transitions}
    project.script(A=[WAIT, pick("DONE")], B=[pick("GO"), pick("ON")])
    assert messages(enact(project, project.write("m.json", machine), "--enactments", "1")) == ["B GO", "B ON", "A DONE"]


def test_a_complete_run_waits_for_the_enactments_that_it_has_room_for(office):
    office.script(Buyer=pick("accept", reply="yes", outcome="sold"))
    words = ["--role", "Seller=agent:scout", "--role", "Buyer=claude", "--enactments", "2", "--wait", "60", "--json"]
    running = office.start("guard", "enact", str(HAGGLE), "--goal", "Buy.", *words)
    wait_for(lambda: office.json("mail", "channels")["channels"])
    for deal in (1, 2):
        data = json.dumps({"message": "offer", "payload": {"deal": deal, "ask": 9}})
        assert "warning" not in office.run("mail", "send", "channel:haggle", data, *SCOUT).stdout
        wait_for(lambda deal=deal: office.json("guard", "status")["systems"][0]["complete"] == deal)
    assert messages(json.loads(running.communicate()[0])) == ["Seller offer", "Buyer accept"] * 2


def test_with_no_common_key_each_opening_message_is_counted_alone(project):
    text = """Hire { roles A, B parameters out job key, out who key, out fit
        A -> B: post[out job]  B -> A: apply[out who]  A -> B: rate[in job, in who, out fit] }"""
    project.script(A=[pick("post"), pick("rate", fit=True)], B=pick("apply"))
    report = enact(project, project.write("p.bspl", text), "--enactments", "1")
    assert messages(report) == ["A post", "B apply", "A rate"]


def test_a_new_enactment_takes_no_name_that_an_outsider_has_used(office):
    steps = [{"from": "S", "to": "E", "message": "PING"}]
    machine = {"name": "M", "roles": ["A", "B"], "initial": "S", "final": "E", "transitions": steps}
    office.script(A=[WAIT, pick("PING")])
    enact(office, office.write("m.json", machine), "--role", "B=agent:scout", "--enactments", "2", exit=1)
    office.run("mail", "send", "channel:m", '{"message": "PING", "enactment": "2"}', *SCOUT)
    assert [entry["enactment"] for entry in office.json("guard", "enact", "--name", "m")["messages"]] == ["2", "3"]
