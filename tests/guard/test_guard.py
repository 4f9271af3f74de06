"""Enforcement: over JSON lines, and on a mail channel."""

import json
import subprocess

import pytest

from support.guard import EXAMPLES, HAGGLE, MACHINE, PROTOCOLS, outcomes, say, watch
from support.mail import SCOUT, McpClient, mailbox
from support.project import ONRECORD

OFFER = say("Seller", "offer", deal="d", ask=90)
ACCEPT = say("Buyer", "accept", deal="d", ask=90, reply="yes", outcome="sold")
REJECT = say("Buyer", "reject", deal="d", ask=90, reply="no", outcome="none")


def changed(move, **payload):
    return move | {"payload": move["payload"] | payload}


@pytest.mark.parametrize(
    ("move", "outcome"),
    [
        (ACCEPT, "accepted"),
        (changed(ACCEPT, ask=90.0), "accepted"),
        (OFFER, "repeat"),
        (changed(ACCEPT, ask=1), "wrong-value ask"),
        (changed(ACCEPT, deal="other"), "not-known deal"),
        (changed(ACCEPT, reply=None), "missing-parameter reply"),
        (changed(ACCEPT, tip=5), "extra-parameter tip"),
        (changed(OFFER, ask=80), "key-in-use deal"),
        (changed(OFFER, deal=[1]), "invalid-value deal"),
        (ACCEPT | {"role": "Seller"}, "wrong-role"),
        (ACCEPT | {"role": "Thief"}, "unknown-role"),
        (ACCEPT | {"message": "acept"}, "unknown-message"),
        (ACCEPT | {"action": "receive"}, "wrong-role"),
        (changed(OFFER, ask=1) | {"role": "Buyer", "action": "receive"}, "conflict ask"),
        (changed(ACCEPT, reply="x" * 70_000), "malformed"),
        ('{"role": "Buyer", "role": "Seller"}', "malformed"),
        ("accept", "malformed"),
        ("[]", "malformed"),
        (changed(OFFER, deal="e", ask=2 * 10**19), "invalid-value ask"),
    ],
)
def test_each_refusal_has_its_reason_and_ends_nothing(project, move, outcome):
    judged = watch(project, HAGGLE, OFFER, move, REJECT)
    assert outcomes(judged) == ["accepted", outcome, "already-bound reply" if outcome == "accepted" else "accepted"]
    assert judged[-1]["complete"]


def test_a_correction_says_why_and_what_may_be_sent(project):
    early, _, wrong = watch(project, HAGGLE, REJECT, OFFER, changed(REJECT, ask=1))
    assert "It comes with offer" in early["correction"] and "you may send nothing now" in early["correction"]
    assert '- counter: repeat {"ask":90,"deal":"d"}; fill in reply and bid' in wrong["correction"]
    assert [form["message"] for form in wrong["enabled"]] == ["accept", "reject", "counter", "offer"]


def test_a_batch_goes_whole_or_not_at_all(project):
    judged = watch(project, HAGGLE, [OFFER, ACCEPT, REJECT], [OFFER, REJECT])
    assert outcomes(judged) == ["batch", "batch", "already-bound reply", "accepted", "accepted"]


def test_a_role_acts_only_on_what_has_reached_it(project):
    arrival = OFFER | {"role": "Buyer", "action": "receive"}
    judged = watch(project, HAGGLE, OFFER | {"action": "send"}, ACCEPT, arrival, arrival, ACCEPT)
    assert outcomes(judged) == ["accepted", "not-known deal", "accepted", "repeat", "accepted"]
    late = [changed(move, deal="late") for move in (ACCEPT | {"role": "Seller", "action": "receive"}, arrival)]
    early = [changed(move, deal="early") for move in (arrival, ACCEPT | {"action": "send"}, OFFER)]
    assert outcomes(watch(project, HAGGLE, *late, *early)) == ["accepted"] * 5


def test_the_second_of_two_clashing_bindings_is_blocked(project):
    unsafe = project.write("p.bspl", HAGGLE.read_text().replace("leave[in deal, in bid,", "leave[in deal, in ask,"))
    leave = say("Seller", "leave", "send", deal="d", ask=90, outcome="withdrawn")
    *_, blocked = judged = watch(project, unsafe, OFFER, leave, ACCEPT)
    assert outcomes(judged)[1:] == ["accepted", "conflict outcome"] and "withdrawn" not in blocked["correction"]


def test_a_value_under_one_key_is_known_under_each_narrower_one_only(project):
    moves = [
        say("Grocer", "commission", hamper=1, greeting="Hi"),
        say("Scribe", "written", hamper=1, greeting="Hi", card="c"),
    ]
    for treat in "ab":
        moves += [say("Grocer", "bake", hamper=1, treat=treat, kind="pie")]
        moves += [say("Baker", "baked", hamper=1, treat=treat, kind="pie", tin=f"tin-{treat}")]
    stowing = [
        say("Porter", "stow", hamper=1, treat=treat, tin=f"tin-{tin}", card="c", stowed=1)
        for treat, tin in ("ab", "aa", "bb")
    ]
    judged = watch(project, PROTOCOLS / "hamper.bspl", *moves, *stowing[:2])
    assert outcomes(judged)[-3:] == ["accepted", "wrong-value tin", "accepted"]
    assert project.json("guard", "status")["systems"][0]["incomplete"] == 1
    watch(project, PROTOCOLS / "hamper.bspl", stowing[2])
    assert project.json("guard", "status")["systems"][0]["complete"] == 1


def test_a_machine_keeps_order_schemas_and_bounds(project):
    moves = [say("Buyer", "REJECT"), say("Seller", "OFFER", price=0), say("Buyer", "OFFER", price=9)]
    for price in range(1, 5):
        moves += [say("Seller", "OFFER", price=price), say("Buyer", "COUNTER_OFFER", price=price)]
    moves += [say("Seller", "OFFER", price=1), say("Buyer", "ACCEPT"), say("Buyer", "REJECT")]
    expected = ["out-of-turn", "invalid-value price", "wrong-role", *["accepted"] * 7, "too-often"]
    assert outcomes(watch(project, MACHINE, *moves)) == [*expected, "repeat", "accepted", "finished"]
    assert (
        'give the message an "enactment"' in watch(project, MACHINE, say("Seller", "OFFER", price=50))[0]["correction"]
    )
    assert outcomes(watch(project, MACHINE, moves[3] | {"enactment": 2})) == ["accepted"]


def test_in_a_machine_the_same_words_may_be_said_again_unless_an_id_marks_a_repeat(project):
    offer, counter = say("Seller", "OFFER", price=90), say("Buyer", "COUNTER_OFFER", price=80)
    assert outcomes(watch(project, MACHINE, offer, offer, counter, offer)) == [
        "accepted",
        "repeat",
        "accepted",
        "accepted",
    ]
    marked = [move | {"enactment": "2", "id": move["role"]} for move in (offer, counter, offer)]
    assert outcomes(watch(project, MACHINE, *marked))[-1] == "repeat"


def test_a_pattern_takes_no_time_to_fail(project):
    text = MACHINE.read_text() + "REJECT = { why = { pattern = '^(\\w+\\s?)+$' } }"
    moves = say("Seller", "OFFER", price=1), say("Buyer", "REJECT", why="much too dear " * 50 + "!")
    assert outcomes(watch(project, project.write("m.toml", text), *moves))[1] == "invalid-value why"


def test_a_supplied_value_holds_for_every_enactment(project):
    text = "protocol\nP { roles A, B parameters out id key, in budget, out cost\n"
    protocol = project.write(
        "p.bspl", text + "A -> B: ask[out id, in budget]\nB -> A: tell[in id, in budget, out cost] }"
    )
    asks = [say("A", "ask", id=number, budget=5) for number in (1, 2)]
    judged = watch(project, protocol, asks[0], say("", "", "supply", budget=5), *asks, say("", "", "supply", budget=6))
    assert outcomes(judged) == ["not-known budget", "accepted", "accepted", "accepted", "conflict budget"]
    assert (
        '"supply"' in judged[0]["correction"]
        and watch(project, protocol, say("B", "tell", id=1, budget=5, cost=4))[0]["complete"]
    )
    [system] = project.json("guard", "status")["systems"]
    assert (system["complete"], system["incomplete"], [form["known"] for form in system["opening"]]) == (
        1,
        1,
        [{"budget": 5}],
    )


def test_completion_follows_private_keys(project):
    lines = "A -> B: place[out order]\nB -> C: ship[in order, out parcel]\nC -> A: confirm[in parcel, out receipt]"
    protocol = project.write(
        "p.bspl", f"P {{ roles A, B, C parameters out order key, out receipt\nprivate parcel key\n{lines} }}"
    )
    moves = say("A", "place", order=1), say("B", "ship", order=1, parcel=2), say("C", "confirm", parcel=2, receipt=3)
    assert [each["complete"] for each in watch(project, protocol, *moves)] == [False, False, True]


def test_a_correction_shows_nothing_of_another_enactment_and_a_key_keeps_its_type(project):
    first = [changed(move, deal=1) for move in (OFFER, ACCEPT, REJECT)]
    *_, late, retyped = watch(project, HAGGLE, OFFER, *first, changed(OFFER, deal="1"))
    assert '"deal":"d"' not in late["correction"] and outcomes([retyped]) == ["invalid-value deal"]
    assert project.error("guard", "log", "Hagle")["hint"] == "Did you mean Haggle?"


def test_histories_outlast_the_process_and_belong_to_one_protocol(project):
    watch(project, HAGGLE, OFFER)
    assert outcomes(watch(project, HAGGLE, ACCEPT, words=["--memory"])) == ["not-known deal"]
    assert outcomes(watch(project, HAGGLE, ACCEPT, words=["--system", "other"])) == ["not-known deal"]
    assert outcomes(watch(project, project.write("p.bspl", "# Reworded.\n" + HAGGLE.read_text()), ACCEPT)) == [
        "accepted"
    ]
    edited = project.write("p.bspl", HAGGLE.read_text().replace("take", "grab"))
    assert project.error("guard", "watch", edited)["code"] == "protocol-changed"
    logged = [(entry["system"], entry["kind"]) for entry in project.json("guard", "log")["entries"]]
    assert logged == [("Haggle", "accepted"), ("other", "blocked"), ("Haggle", "accepted")]


def test_watch_reads_saved_files_and_works_outside_a_repository(project):
    text = f"{json.dumps(OFFER)}\r\n\r\n{json.dumps(ACCEPT)}"
    for content, count in (
        (text.encode("utf-8-sig"), 2),
        (text.encode("utf-16"), 2),
        (text.encode().replace(b"yes", b"\xff"), 1),
    ):
        done = subprocess.run(
            [ONRECORD, "guard", "watch", HAGGLE], cwd=project.home, env=project.env, input=content, capture_output=True
        )
        assert done.stdout.count(b'"accepted"') == count and b"nothing is kept" in done.stderr


def test_each_line_is_answered_at_once_and_a_follower_sees_it(project):
    def start(*words):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen([ONRECORD, "guard", *words], cwd=project.path, env=project.env, **pipes)

    with start("watch", HAGGLE) as watcher, start("log", "--follow", "--json") as follower:
        for move, outcome in ((ACCEPT, "blocked"), (OFFER, "accepted")):
            print(json.dumps(move), file=watcher.stdin, flush=True)
            assert (
                json.loads(watcher.stdout.readline())["outcome"]
                == json.loads(follower.stdout.readline())["kind"]
                == outcome
            )
    assert (watcher.returncode, follower.returncode) == (1, 0)


def test_of_eight_rival_answers_one_is_accepted(project):
    watch(project, HAGGLE, OFFER)
    options = {
        "cwd": project.path,
        "env": project.env,
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "text": True,
    }
    rivals = [subprocess.Popen([ONRECORD, "guard", "watch", HAGGLE], **options) for _ in range(8)]
    for number, rival in enumerate(rivals):
        print(json.dumps(changed(ACCEPT, reply=number)), file=rival.stdin, flush=True)
    assert sorted(json.loads(rival.communicate()[0])["outcome"] for rival in rivals) == ["accepted", *["blocked"] * 7]


def test_no_value_reaches_the_terminal_as_anything_but_text(project):
    watch(project, HAGGLE, changed(OFFER, deal="\x1b[2J\n 9 forged", ask="\x9b\u202e"), say("\x1b]0;", "\x07"))
    printed = project.run("guard", "log").stdout + project.run("guard", "status").stdout
    assert not set(printed) & set("\x1b\x9b\x07\u202e") and "\n 9 forged" not in printed


def bind(office, protocol=HAGGLE, *words, **options):
    roles = ["--role", "Seller=human:owner", "--role", "Buyer=agent:scout"]
    return office.json("guard", "bind", "market", protocol, *roles, *words, **options)


def mail(office, move, *words, **options):
    return office.json("mail", "send", "channel:market", move["message"], "--data", json.dumps(move), *words, **options)


def test_a_bound_channel_carries_only_what_the_protocol_allows(office):
    bind(office)
    error = mail(office, REJECT, *SCOUT, exit=1)["error"]
    assert (error["code"], error["observed"]) == ("out-of-protocol", "not-known")
    assert mail(office, OFFER, *SCOUT, exit=1)["error"]["observed"] == "wrong-role"
    assert mail(office, OFFER, "--as", "human:bo", exit=1)["error"]["observed"] == "unknown-role"
    assert office.error("mail", "send", "channel:market", "Just talk.")["observed"] == "malformed"
    assert office.error("guard", "watch", "--system", "market", input=json.dumps(OFFER))["code"] == "forbidden"
    first, again = mail(office, OFFER), mail(office, OFFER)
    assert again["replayed"] and again["message"]["id"] == first["message"]["id"]
    assert mailbox(office, "agent:scout") == [("offer", "held")] and mailbox(office, "human:owner") == []
    with McpClient(office, "scout") as scout:
        [system] = scout.call("guard_status")["systems"]
        assert [form["message"] for form in system["enactments"][0]["enabled"]] == ["accept", "reject", "counter"]
        scout.call(
            "msg_send", to=["channel:market"], body="Done.", data={"message": "accept", "payload": ACCEPT["payload"]}
        )
    assert office.json("guard", "status", "market")["systems"][0]["complete"] == 1
    assert office.json("guard", "log")["entries"][4]["mail"] == first["message"]["id"]


def test_only_a_person_binds_and_only_a_sound_protocol(office):
    assert bind(office, exit=1, env={"ONRECORD_AS": "agent:scout"})["error"]["code"] == "forbidden"
    assert office.error("guard", "log", env={"ONRECORD_AS": "agent:scout"})["code"] == "forbidden"
    assert bind(office, EXAMPLES / "broken.toml", exit=1)["error"]["code"] == "unsound-protocol"
    assert bind(office, EXAMPLES / "broken.toml", "--unchecked")["name"] == "market"


def test_a_reply_to_guarded_mail_is_judged_and_starts_a_thread_of_its_own(office):
    bind(office)
    offer = mail(office, OFFER)["message"]["id"]

    def reply(**payload):
        data = json.dumps({"message": "accept", "payload": ACCEPT["payload"] | payload})
        return office.json("mail", "reply", offer, "Yes.", "--data", data, *SCOUT, exit=None)

    assert reply(ask=1)["error"]["observed"] == "wrong-value"
    sent = reply()["message"]
    assert (sent["to"], sent["thread"], sent["replyTo"]) == (["channel:market"], sent["id"], None)
    assert len(office.json("mail", "thread", offer)["entries"]) == 1
    assert office.json("guard", "status", "market")["systems"][0]["complete"] == 1
    assert office.error("mail", "send", "channel:market", json.dumps(OFFER), "--blocking")["field"] == "kind"


def test_no_reply_opens_guarded_mail_to_another_or_escapes_the_guard(office):
    bind(office)
    replying = ["Look.", "--reply-to", mail(office, OFFER)["message"]["id"], *SCOUT]
    for to in ("human:bo", "human:owner,human:bo"):
        assert "guarded mail" in office.error("mail", "send", to, *replying)["message"]
    assert office.error("mail", "send", "human:owner,human:owner", *replying)["code"] == "out-of-protocol"


def test_a_woken_turn_whose_reply_is_blocked_reaches_the_owner(office):
    office.run("mail", "items", "buyer", "--runtime", "claude")
    office.run("guard", "bind", "market", HAGGLE, "--role", "Seller=agent:scout", "--role", "Buyer=task:buyer")
    mail(office, OFFER, *SCOUT)
    [reply] = office.json("mail", "wake", "buyer")["replies"]
    assert (reply["to"], mailbox(office, "agent:scout")) == (["human:owner"], [])
    assert [entry["kind"] for entry in office.json("guard", "log")["entries"]].count("blocked") == 1


def test_binding_drops_no_member_unasked(office):
    office.run("mail", "join", "market", "human:bo")
    assert "mail leave market human:bo" in bind(office, exit=1)["error"]["hint"]
    office.run("mail", "leave", "market", "human:bo")
    bind(office)
    assert "--system" not in bind(office, MACHINE, exit=1)["error"]["hint"]


def test_a_repeat_is_told_what_it_may_send_instead(project):
    first, again = watch(project, HAGGLE, OFFER, OFFER)
    assert "correction" not in first and "sent already" in again["correction"] and "Wait for" in again["correction"]


def test_an_unbound_channel_takes_any_mail_and_can_be_bound_again(office):
    bind(office)
    assert office.error("mail", "send", "channel:market", "Hello.")["code"] == "out-of-protocol"
    assert office.error("guard", "unbind", "market", env={"ONRECORD_AS": "agent:scout"})["code"] == "forbidden"
    office.run("guard", "unbind", "market")
    assert not office.json("mail", "send", "channel:market", "Hello.").get("guarded")
    assert office.error("guard", "unbind", "market")["code"] == "conflict"
    bind(office)
    assert mail(office, OFFER)["guarded"]


def test_a_correction_keeps_to_the_enactment_that_was_named(project):
    offer = say("Seller", "OFFER", price=4321) | {"enactment": "alice"}
    _, blocked = watch(project, MACHINE, offer, say("Buyer", "REJECT") | {"enactment": "bob"})
    assert blocked["outcome"] == "blocked" and "alice" not in json.dumps(blocked)
    assert [form["message"] for form in blocked["enabled"]] == ["OFFER"]


def test_a_correction_shows_no_value_of_another_deal_to_one_who_names_a_deal_but_not_its_key(project):
    stray = say("Buyer", "accept", reply="yes", outcome="sold") | {"enactment": "bob"}
    _, blocked = watch(project, HAGGLE, changed(OFFER, deal="alice", ask=4321), stray)
    assert blocked["outcome"] == "blocked"
    assert "alice" not in json.dumps(blocked) and "4321" not in json.dumps(blocked)
