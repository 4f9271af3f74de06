"""Long histories, costly patterns, and what the log keeps."""

import json
import random
import subprocess

import pytest

from support.guard import MACHINE, outcomes, say, watch
from support.mail import query, store
from support.project import ONRECORD

ORDER = """Order { roles A, B parameters out order key, out item key, out address, out done private size
    A -> B: open[out order, out address]
    A -> B: add[in order, out item, out size]
    B -> A: pack[in order, in item, in address, in size, out done] }"""
NOTES = """name = "Notes"
roles = ["A", "B"]
initial = "open"
final = ["shut"]
[[transitions]]
from = "open"
to = "open"
message = "NOTE"
sender = "A"
[[transitions]]
from = "open"
to = "shut"
message = "SHUT"
sender = "A"
[payloads.NOTE]
text = { type = "string", pattern = 'PATTERN' }
"""
TOKEN = "ghp_" + "".join(random.Random(1).choices("abcdefghijklmnopqrstuvwxyzABCDEFGHIJ0123456789", k=36))


def test_a_long_history_is_judged_as_a_short_one_is(project):
    project.write("order.bspl", ORDER)
    last = [
        say("A", "add", order=1, item="x", size=1),
        say("A", "add", order=1, item="x", size=1),
        say("A", "add", order=1, item="x", size=2),
        say("B", "pack", order=1, item="y", address="a", size=1, done=True),
        say("B", "pack", order=1, item="x", address="b", size=1, done=True),
        say("B", "pack", order=1, item="x", address="a", size=1, done=True),
        say("B", "pack", order=1, item="x", address="a", size=1, done=False),
        say("A", "open", order=1, address="b"),
    ]
    results = []
    for items in (0, 100):
        others = [say("A", "add", order=1, item=number, size=number) for number in range(items)]
        judged = watch(
            project, "order.bspl", say("A", "open", order=1, address="a"), *others, *last, words=["--memory"]
        )
        passed = [(each["enabled"], each["complete"]) for each in judged[-8:] if each["outcome"] != "blocked"]
        results.append(([each["outcome"] for each in judged[-8:]], passed))
    assert results[0] == results[1]
    assert results[0][0] == ["accepted", "repeat", "blocked", "blocked", "blocked", "accepted", "blocked", "blocked"]


@pytest.mark.parametrize("others", [0, 50])
def test_a_parameter_that_is_a_key_of_one_message_alone_keeps_one_value(project, others):
    text = """P { roles A, B parameters out id key, out item, out done private n key
        A -> B: offer[out id, out item]
        A -> B: note[in id, out n]
        B -> A: take[in id, in item key, out done] }"""
    notes = [say("A", "note", id=1, n=number) for number in range(others)]
    moves = [say("A", "offer", id=1, item=1), *notes, say("A", "take", "receive", id=1, item=2, done=True)]
    assert outcomes(watch(project, project.write("p.bspl", text), *moves))[-1] == "conflict item"


@pytest.mark.parametrize(
    ("pattern", "text", "outcome"),
    [
        (r"^(\w{1,100}\s?){1,500}$", "a" * 60_000, "blocked"),
        (r"^(\w{1,100}\s?){1,500}$", "a few words", "accepted"),
        (r"^[\w ]+$", "a " * 30_000, "accepted"),
        ("^.{1,5000}$", "a" * 5000, "accepted"),
    ],
    ids=["costly", "short", "long", "counted"],
)
def test_the_work_of_a_pattern_is_bounded(project, pattern, text, outcome):
    project.write("notes.toml", NOTES.replace("PATTERN", pattern))
    [judged] = watch(project, "notes.toml", say("A", "NOTE", text=text))
    assert judged["outcome"] == outcome
    assert outcome == "accepted" or "too long to be checked" in judged["correction"]


def test_a_pattern_holds_for_mail_too(office):
    office.write("notes.toml", NOTES.replace("PATTERN", "^[a-z]+$"))
    office.run(
        "guard", "bind", "notes", "notes.toml", "--role", "A=human:owner", "--role", "B=agent:scout", "--unchecked"
    )
    for text, exit in (("fine", 0), ("NOT", 1)):
        data = f'{{"message": "NOTE", "payload": {{"text": "{text}"}}}}'
        office.run("mail", "send", "channel:notes", "A note.", "--data", data, exit=exit)


def test_the_log_keeps_no_credential_and_still_compares_them(project):
    project.write("order.bspl", ORDER)
    watch(project, "order.bspl", say("A", "open", order=1, address=TOKEN), say("A", "add", order=1, item=1, size=1))
    packs = [say("B", "pack", order=1, item=1, address=to, size=1, done=True) for to in (TOKEN[:-1] + "Z", TOKEN)]
    assert outcomes(watch(project, "order.bspl", *packs)) == ["wrong-value address", "accepted"]
    watch(project, "order.bspl", say(TOKEN, TOKEN, size={TOKEN: 1}) | {"id": TOKEN})
    stored = b"".join(path.read_bytes() for path in project.path.glob(".git/onrecord/mail.sqlite3*") if path.is_file())
    assert b"Order" in stored and TOKEN[:20].encode() not in stored


def test_an_enactment_that_an_earlier_release_keyed_by_a_credential_goes_on(project):
    project.write("order.bspl", ORDER)
    watch(project, "order.bspl", say("A", "open", order="plain", address="a"))
    query(store(project), "UPDATE guard_enactments SET id = replace(id, 'plain', ?)", TOKEN)
    rewrite = "UPDATE guard_log SET enactment = replace(enactment, 'plain', ?1), entry = replace(entry, 'plain', ?1)"
    query(store(project), rewrite, TOKEN)
    moves = [say("A", "open", order=TOKEN, address="a"), say("A", "add", order=TOKEN, item=1, size=1)]
    assert outcomes(watch(project, "order.bspl", *moves)) == ["repeat", "accepted"]


def test_pruning_keeps_what_a_rule_still_needs(project):
    offer, accept = say("Seller", "OFFER", price=90), say("Buyer", "ACCEPT")
    watch(project, MACHINE, accept, offer, accept)
    watch(project, MACHINE, offer | {"enactment": "2"})
    watch(project, MACHINE, say("Buyer", "UNHEARD"))
    assert project.json("mail", "prune", "--older-than", "1", "--guard")["guard_entries"] == 0
    assert "guard_entries" not in project.json("mail", "prune", "--older-than", "0")
    assert project.json("mail", "prune", "--older-than", "0", "--guard")["guard_entries"] == 3
    assert [entry["number"] for entry in project.json("guard", "log")["entries"]] == [4, 5]
    assert outcomes(watch(project, MACHINE, accept | {"enactment": "2"})) == ["accepted"]


def test_a_long_deal_whose_messages_come_singly_is_complete_only_while_every_item_is_packed(project):
    protocol = project.write("order.bspl", ORDER)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([ONRECORD, "guard", "watch", protocol], cwd=project.path, env=project.env, **pipes) as guard:

        def send(role, message, **payload):
            print(json.dumps(say(role, message, order=1, **payload)), file=guard.stdin, flush=True)
            assert json.loads(guard.stdout.readline())["outcome"] == "accepted"

        def is_complete():
            return query(store(project), "SELECT complete FROM guard_enactments") == [(1,)]

        send("A", "open", address="a")
        for item in range(40):
            send("A", "add", item=item, size=1)
            if item != 30:
                send("B", "pack", item=item, address="a", size=1, done=True)
            assert is_complete() == (item < 30)
        send("B", "pack", item=30, address="a", size=1, done=True)
        assert is_complete()
