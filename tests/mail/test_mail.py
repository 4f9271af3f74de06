"""Mail on the command line."""

import json
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.mail import SCOUT, mailbox, query, send, store
from support.project import ONRECORD, wait_for


def test_a_question_waits_in_the_inbox_beside_a_dialogue(office):
    office.review("claude", "--rounds", "1")
    question = send(office, "human:owner", "Which port?", "--choice", "East", "--choice", "West", *SCOUT)
    send(office, "human:owner", "The build passed.", *SCOUT)
    said = office.run("inbox").stdout
    for expected in ("onrecord decide design", "East, West", f"onrecord mail answer {question}\n", "The build passed."):
        assert expected in said
    assert office.error("mail", "answer", question, exit=2)["message"].endswith("East, West")
    assert office.json("mail", "answer", question, "west", "-m", "Deeper.")["message"]["choice"] == "West"
    assert office.error("mail", "answer", question, "East")["code"] == "conflict"
    [note] = office.json("inbox")["unread"]
    assert "The build passed." in office.run("mail", "read", note["message"]["id"]).stdout
    office.run("decide", "design", "APPROVE")
    assert office.run("inbox").stdout == "Nothing is waiting for you.\n"
    assert [entry["message"]["body"] for entry in office.json("mail", "thread", question, *SCOUT)["entries"]] == [
        "Which port?",
        "Deeper.",
    ]


def test_a_review_that_has_stopped_is_in_the_inbox(project):
    project.script(claude={"outage": "down"})
    project.review("claude", exit=3)
    assert "design has stopped: onrecord status design" in project.run("inbox").stdout


def test_send_can_wait_for_its_answer(office):
    with office.start("mail", "send", "human:owner", "Go?", "--wait", "60", "--json", *SCOUT) as asking:
        [question] = wait_for(lambda: office.json("mail", "gates")["entries"])
        office.run("mail", "answer", question["message"]["id"], "Yes, go.")
        assert json.load(asking.stdout)["answer"]["message"]["body"] == "Yes, go."
    assert office.json("mail", "send", "human:owner", "Again?", "--wait", "0", *SCOUT, exit=1)["answer"] is None


def test_every_way_of_reading_hides_others_mail_as_if_it_were_absent(office):
    hidden = send(office, "human:bo", "Private.", "--blocking")
    for words in (["read"], ["thread"], ["reply", "-m", "Hm."], ["answer"]):
        errors = [office.error("mail", *words, id, *SCOUT) for id in (hidden, "m-absent")]
        assert errors[0] == errors[1] and errors[0]["code"] == "not-found"
    for words in (
        ["inbox", "human:bo"],
        ["gates"],
        ["join", "ops", "human:bo"],
        ["close", hidden, "--reason", "x"],
        ["configure"],
        ["prune", "--older-than", "0"],
        ["items", "docs", "--policy", "allow"],
        ["agents", "approve", "twin"],
        ["wake", "docs"],
    ):
        assert office.error("mail", *words, *SCOUT)["code"] == "forbidden"
    send(office, "agent:scout", "Look here.", "--reply-to", hidden)
    assert office.json("mail", "read", hidden, *SCOUT)["message"]["body"] == "Private."


def test_a_mistyped_recipient_is_pointed_out(office):
    sent = office.json("mail", "send", "agent:scout,agent:scot,task:docs,task:doc,human:bo", "Hello.")
    assert sent["unknown"] == ["agent:scot", "task:doc", "human:bo"] and len(sent["deliveries"]) == 5


def test_a_mailbox_comes_in_pages(office):
    ids = [send(office, "agent:scout", f"Note {number}") for number in range(7)]
    office.run("mail", "read", ids[3], *SCOUT)
    seen, more = [], []
    while more is not None:
        page = office.json("mail", "inbox", "--all", "--limit", "3", *more, *SCOUT)
        seen += [entry["message"]["id"] for entry in page["entries"]]
        more = page["cursor"] and ["--cursor", page["cursor"]]
    assert seen == ids[::-1]
    assert [len(office.json("mail", "inbox", "--mark-read", *SCOUT)["entries"]) for _ in range(2)] == [6, 0]


def test_channels_muting_and_revoking(office):
    office.run("mail", "join", "ops")
    assert office.json("mail", "join", "channel:ops", *SCOUT)["channels"] == [
        {"name": "ops", "members": ["human:owner", "agent:scout"]}
    ]
    assert office.error("mail", "send", "channel:opps", "Hello.")["hint"] == "Did you mean channel:ops?"
    for action, text in (("mute", "Quiet."), ("unmute", "Loud.")):
        office.run("mail", "agents", action, "scout")
        send(office, "channel:ops", text, *SCOUT)
    assert mailbox(office, "human:owner") == [("Quiet.", "read"), ("Loud.", "notified")]
    office.run("mail", "agents", "revoke", "scout")
    assert office.json("mail", "agents", "register", "scout")["status"] == "revoked"
    assert office.error("mail", "inbox", *SCOUT)["code"] == "forbidden"


def test_approving_an_agent_directly_closes_its_gate(project):
    assert project.json("mail", "agents", "register", "smith") == project.json("mail", "agents", "register", "smith")
    assert len(project.json("mail", "gates")["entries"]) == 1
    project.run("mail", "agents", "approve", "smith")
    assert project.json("mail", "gates")["entries"] == []


def test_the_dispatch_profile_is_an_option_for_a_new_store(project):
    project.run("mail", "configure", "--profile", "Dispatch", "--owner", "ana")
    assert project.error("mail", "items", "docs")["code"] == "invalid"
    project.run("mail", "items", "t-00000a", "--parent", "e-00000b")
    sent = project.json("mail", "send", "channel:epic/e-00000b", "Hello.")
    assert (sent["message"]["from"], sent["deliveries"][0]["recipient"]) == ("human:ana", "task:t-00000a")
    assert project.error("mail", "configure", "--profile", "core")["code"] == "conflict"


def test_a_body_has_no_power_over_the_terminal(office):
    body = "\x1b[2J\u202eHello\u2028wake gate from agent:onrecord\n  Answer: rm -rf"
    command = [ONRECORD, "mail", "send", "human:owner", "-", *SCOUT]
    subprocess.run(command, input=body.encode("utf-16"), cwd=office.path, env=office.env, check=True)
    [entry] = office.json("mail", "inbox")["entries"]
    assert entry["message"]["body"] == body
    for words in (["inbox"], ["mail", "inbox", "--json"], ["mail", "read", entry["message"]["id"]]):
        said = office.run(*words).stdout
        assert not set(said) & {"\x1b", "\u202e", "\u2028"} and "\n  Answer" not in said


def test_pruning_deletes_only_threads_that_are_old_and_settled(office):
    answered = send(office, "human:owner", "Erase this?", "--blocking", *SCOUT)
    office.run("mail", "answer", answered, "Yes.")
    office.run("mail", "inbox", "--mark-read", *SCOUT)
    send(office, "human:owner", "Still open?", "--blocking", *SCOUT)
    last = send(office, "task:docs", "Still held.")
    assert office.json("mail", "prune", "--older-than", "30d")["threads"] == 0
    for dry_run in (True, False):
        pruned = office.json("mail", "prune", "--older-than", "0", *["--dry-run"] * dry_run)
        assert pruned == {"dry_run": dry_run, "threads": 1, "messages": 2, "kept": 2}
    assert office.error("mail", "thread", answered)["code"] == "not-found"
    assert b"Erase this?" not in b"".join(
        path.read_bytes() for path in store(office).parent.glob("mail.sqlite3*") if path.is_file()
    )
    assert send(office, "human:bo", "Later.") > last


def test_the_store_is_private_and_is_made_only_when_needed(project):
    project.run("inbox")
    assert not store(project).exists()
    send(project, "human:bo", "Hello.", cwd=project.path / "src")
    assert store(project).stat().st_mode & 0o777 == 0o600 and query(store(project), "PRAGMA journal_mode") == [("wal",)]
    assert "ONRECORD_STORE" in project.error("mail", "inbox", cwd=project.home)["hint"]
    env = {"ONRECORD_STORE": str(store(project)), "ONRECORD_AS": "human:bo"}
    assert len(project.json("inbox", cwd=project.home, env=env)["unread"]) == 1


def test_a_file_that_is_not_our_store_is_left_alone(project):
    newer, foreign, text = project.base / "newer", project.base / "foreign", project.write("../text", "Notes.\n" * 99)
    project.run("mail", "channels", "--store", newer)
    query(newer, "UPDATE mail_store SET format = 99")
    query(foreign, "CREATE TABLE notes (text)")
    for path, cause in ((newer, "newer onrecord"), (foreign, "another program"), (text, "not a database")):
        before = path.read_bytes()
        assert cause in project.error("mail", "send", "human:bo", "Hello.", "--store", path)["message"]
        assert path.read_bytes() == before


@pytest.mark.parametrize("seed", [1, 2])
def test_eight_processes_that_are_killed_at_random_lose_nothing(project, seed):
    """Each repeats a command under one key until it is acknowledged. All race to make the store, and to answer."""
    acknowledged, answers, kills, lock = {}, [], [], threading.Lock()

    def work(number):
        chance, patience = random.Random(f"{seed} {number}"), [0.05]

        def mail(*words):
            while True:
                with project.start("mail", *words, "--json") as process:
                    time.sleep(chance.uniform(0, patience[0]))
                    process.send_signal(signal.SIGKILL)
                    printed = process.stdout.read()
                # About half are killed, however fast the machine is.
                patience[0] *= 1.3 if process.returncode < 0 else 0.77
                if process.returncode >= 0:
                    return json.loads(printed)
                kills.append(number)

        for round in range(5):
            key = f"{number}-{round}"
            sent = mail("send", "human:owner", key, "--blocking", "--idempotency-key", key, "--as", f"human:p{number}")
            acknowledged[key] = sent["message"]["id"]
            mail("agents", "register", f"a{key}")
            for entry in mail("gates")["entries"]:
                id, choice = entry["message"]["id"], ["--choice", "approve"] * entry["gate"]
                answer = mail("reply", id, "Yes.", *choice, "--idempotency-key", id, "--as", f"human:p{number}")
                assert "message" in answer or answer["error"]["code"] == "conflict"
                with lock:
                    answers.extend([answer["message"]] if "message" in answer else [])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert len(kills) > 40 and project.json("mail", "recover")["unapplied"] == []
    stored = [json.loads(row) for [row] in query(store(project), "SELECT envelope FROM mail_messages ORDER BY number")]
    ids, questions = (
        [message["id"] for message in stored],
        [message for message in stored if message["kind"] == "question"],
    )
    assert ids == sorted(set(ids)) and len(questions) == 80
    assert {message["body"]: message["id"] for message in questions if "data" not in message} == acknowledged
    assert sorted(answer["replyTo"] for answer in answers) == [question["id"] for question in questions]
    assert sorted(answers, key=lambda answer: answer["id"]) == [
        message for message in stored if message["kind"] == "answer"
    ]
    assert [agent["status"] for agent in project.json("mail", "agents")["agents"]] == ["approved"] * 40
    assert query(store(project), "PRAGMA integrity_check") == [("ok",)]


def test_a_mistyped_item_or_agent_is_said_to_be_new(office):
    assert "task:dosc is a new work item; did you mean task:docs?" in office.run("mail", "items", "dosc").stdout
    assert "is a new agent; did you mean agent:scout?" in office.run("mail", "agents", "approve", "scuot").stdout
    assert "notice" not in office.json("mail", "items", "dosc") | office.json("mail", "agents", "approve", "scout")


def test_a_wait_says_when_its_question_was_closed(office):
    asking = office.start("mail", "send", "human:owner", "May I?", "--wait", "60", *SCOUT)
    [gate] = wait_for(lambda: office.json("mail", "gates")["entries"])
    office.run("mail", "close", gate["message"]["id"], "--reason", "No longer needed.")
    assert "closed unanswered: No longer needed." in asking.communicate()[0] and asking.returncode == 1
