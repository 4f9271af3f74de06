"""The wheel, as a program uses it."""

import json
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
import typing
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import pytest

from support.guard import EXAMPLES, HAGGLE, say
from support.mesh import PLAN, Mesh
from support.project import is_alive, madp_definition, wait_for


@pytest.fixture
def review(onrecord):
    return lambda **options: onrecord.review([Path("docs/design.md")], **{"with_": ["claude"], "rounds": 1, **options})


def run_here(process):
    return subprocess.run(process.argv, cwd=process.cwd, env=process.env, input=process.input, capture_output=True)


def test_every_vector_gives_its_output(onrecord):
    texts = [path.read_text("utf-8") for path in (files(onrecord) / "vectors").glob("*.json")]
    assert len(texts) > 80
    for text in texts:
        try:
            outcome = {"answer": onrecord.replay(text), "refusal": None}
        except onrecord.Error as error:
            outcome = {"answer": None, "refusal": error.args[0]}
        assert outcome.items() <= json.loads(text).items()


def test_paths_are_taken_wherever_a_file_is_named(onrecord, project):
    onrecord.madp.init(project.write("../d.json", madp_definition()), Path("d"))
    onrecord.run(project.path / "d", launch=True, all=True, cwd=project.home)
    onrecord.decide(Path("d"), file=project.write("../decision.md", "Decision: reject"))
    assert onrecord.validate(Path("d")) == project.json("validate", "d")
    assert onrecord.madp.status("d") == project.madp("status", "d")
    assert typing.get_type_hints(onrecord.validate)["return"] is onrecord.types.Validation


def test_each_kind_of_refusal_has_its_exception(onrecord, project, review):
    project.script(claude={"outage": "overloaded"})
    for expected, code, call in (
        (onrecord.Refused, "dialogue-not-found", lambda: onrecord.status("missing")),
        (onrecord.UsageError, "bad-request", lambda: review(with_=["clod"])),
        (onrecord.RuntimeFailed, "runtime-failed", review),
    ):
        with pytest.raises(expected) as caught:
            call()
        error = pickle.loads(pickle.dumps(caught.value))
        assert isinstance(error, onrecord.Error) and error.code == code and error.hint and str(error) == error.message
    with pytest.raises(TypeError, match="takes no object"):
        onrecord.status(object())


@pytest.mark.parametrize(("earlier_calls", "turns"), [(0, 4), (100, 12)], ids=["a few", "more than the instance pool"])
def test_turns_run_side_by_side_without_the_gil(onrecord, project, review, earlier_calls, turns):
    for _ in range(earlier_calls):
        onrecord.guard.log(store=":memory:warm")
    project.script(claude={"until": "go"})
    with ThreadPoolExecutor(turns) as pool:
        reviews = [pool.submit(review, name=f"d{number}") for number in range(turns)]
        try:
            wait_for(lambda: len(project.launches()) == turns)
        finally:
            (project.stage / "go").touch()
    assert [each.result()["status"] for each in reviews] == ["READY_FOR_OWNER"] * turns


def test_an_event_cancels_from_another_thread(onrecord, project, review):
    project.script(claude={"sleep": 600})
    cancel = threading.Event()
    threading.Thread(target=lambda: wait_for(project.launches) and cancel.set()).start()
    for _ in range(2):
        with pytest.raises(onrecord.Cancelled):
            review(cancel=cancel)
    assert project.records() == ["onrecord/design"] and not is_alive(project.launches()[0]["pids"][0])


def test_ctrl_c_stops_the_workers_and_raises(installed, project):
    project.script(claude={"sleep": 600})
    code = """import onrecord
try: onrecord.review(["docs/design.md"], with_=["claude"])
except KeyboardInterrupt: print(onrecord.status("design")["activity"])"""
    pipes = {"stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([installed.python, "-c", code], cwd=project.path, env=project.env, **pipes) as process:
        [launch] = wait_for(project.launches)
        process.send_signal(signal.SIGINT)
        assert process.stdout.read() == "idle\n"
    assert not is_alive(launch["pids"][0])


def test_a_listener_that_raises_stops_the_call(project, review):
    with pytest.raises(ZeroDivisionError):
        review(on_event=lambda event: 1 / 0)
    assert project.launches() == []
    events = []
    review(on_event=events.append)
    assert [event["event"] for event in events] == ["planned", "created", "turn-started", "turn-accepted", "committed"]


def test_a_trap_is_an_ordinary_error(onrecord, review, trap):
    with pytest.raises(onrecord.Error, match="the core failed"):
        onrecord.replay(trap.read_text())
    assert review()["status"] == "READY_FOR_OWNER"


def test_the_callers_own_processes_are_on_the_record(onrecord, project, review):
    [turn] = review(run_process=run_here)["turns"]
    evidence = json.loads(project.git("show", "onrecord/design:evidence/R01-claude.json"))
    assert turn["delegated"] and evidence["proof"]["onrecord"]["delegated"] and onrecord.validate("design")["ok"]


def test_a_process_callback_that_raises_is_a_runtime_failure(onrecord, review):
    with pytest.raises(onrecord.RuntimeFailed, match="division by zero") as caught:
        review(run_process=lambda process: 1 / 0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_process_callback_is_told_of_its_deadline(onrecord, review):
    def slow(process):
        while process.input and not process.should_stop():
            time.sleep(0.01)
        return subprocess.CompletedProcess(process.argv, 1)

    with pytest.raises(onrecord.RuntimeFailed, match="timed out"):
        review(run_process=slow, timeout_seconds=1)


def test_hooks_decide_wake_and_deliver(onrecord):
    mail, pushed = onrecord.mail, []
    hooks = {
        "decide": lambda call: "ask",
        "owner": lambda call: "human:ana",
        "wake": lambda call: mail.start_session("s1", item=call["target"], hooks=hooks),
        "push": lambda call: pushed.append((call["session"], call["message"]["from"])),
    }
    mail.set_agent("scout", status="approved")
    [gate] = mail.send(["task:docs"], "Look.", principal="agent:scout", wake="request", hooks=hooks)["gates"]
    with pytest.raises(onrecord.Refused, match="only a person"):
        mail.reply(gate, choice="approve", principal="human:ana", cannot_decide=True)
    # With no hooks, as from the CLI: the effect waits for the program that has them.
    mail.reply(gate, choice="approve", principal="human:ana")
    assert (pushed, mail.recover(hooks=hooks)["replayed"]) == ([("run:s1", "agent:scout")], 1)


def test_recovery_does_not_take_a_living_calls_work(onrecord):
    mail, seen = onrecord.mail, []
    hooks = {"push": lambda call: seen.append(mail.recover(hooks=hooks)["retried"])}
    mail.start_session("s1")
    assert mail.send(["run:s1"], "Hello.", hooks=hooks)["deliveries"][0]["state"] == "pushed"
    assert seen == [0]


def test_external_recipients_are_admitted_by_hooks_and_never_get_a_gate(onrecord):
    hooks = {"external": lambda call: "client" if call["address"] == "agent:far" else None}
    hooks["admit_external"] = lambda call: call["message"]["body"]
    assert [
        len(onrecord.mail.send(["agent:far"], ruling, hooks=hooks)["deliveries"]) for ruling in ("deliver", "skip")
    ] == [1, 0]
    gate = {"principal": "system", "kind": "question", "data": {"type": "overseer-action"}}
    for body, options, field in (("refuse", {}, "to[0]"), ("deliver", gate, "data")):
        with pytest.raises(onrecord.Refused) as caught:
            onrecord.mail.send(["agent:far"], body, hooks=hooks, **options)
        assert (caught.value.code, caught.value.field) == ("forbidden", field)


def test_hooks_may_fail_recurse_or_be_interrupted(onrecord):
    def interrupt(call):
        raise KeyboardInterrupt

    mail = onrecord.mail
    mail.start_session("s1")
    assert mail.send(["run:s1"], "Hello.", hooks={"push": lambda call: 1 / 0})["deliveries"][0]["state"] == "held"
    with pytest.raises(KeyboardInterrupt):
        mail.send(["human:bo"], "Stored all the same.", hooks={"published": interrupt})
    hooks = {"published": lambda call: mail.send(["human:bo"], "Again.", hooks=hooks)}
    hooks["published"](None)
    assert len(mail.inbox(principal="human:bo")["entries"]) == 10


def test_a_store_that_is_replaced_is_opened_afresh(onrecord, project):
    for _ in range(2):
        onrecord.mail.send(["human:bo"], "Hello.", store=project.base / "box/mail.db")
        assert len(onrecord.mail.inbox(principal="human:bo", store=project.base / "box/mail.db")["entries"]) == 1
        shutil.rmtree(project.base / "box")


def test_a_dead_programs_mail_and_wakes_wait_for_its_next_start(installed, onrecord, project):
    code = """import os
from onrecord import mail
mail.start_session("s1", item="live")
mail.send(["task:idle"], "Wake up.", wake="request", hooks={"decide": lambda call: os._exit(0)})"""
    project.execute(installed.python, "-c", code)
    project.run("mail", "send", "task:live", "For the session.")
    seen = []
    hooks = dict.fromkeys(["push", "wake"], lambda call: seen.append(call["message"]["body"])) | {
        "decide": lambda call: "allow"
    }
    onrecord.mail.start_session("s2", item="live", hooks=hooks)
    onrecord.mail.recover(hooks=hooks)
    assert seen == ["For the session.", "Wake up."]


def test_threads_share_a_store_in_memory_and_write_no_file(onrecord, project):
    def offer(ask):
        return onrecord.guard.submit([say("Seller", "offer", deal=1, ask=ask)], file=HAGGLE, store=":memory:t")["ok"]

    before = sorted(project.base.rglob("*"))
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(offer, range(40))) == [False] * 39 + [True]
    assert onrecord.guard.log(store=":memory:other")["entries"] == [] and sorted(project.base.rglob("*")) == before


def test_a_langgraph_graph_is_guarded(installed, project):
    printed = project.execute(sys.executable, EXAMPLES / "graph.py", "g.db", env={"PYTHONPATH": str(installed.site)})
    lines = printed.stdout.splitlines()
    assert (lines[0], *lines[-2:]) == ("blocked Buyer REJECT out-of-turn", "accepted Buyer ACCEPT {}", "agreed at 90.0")
    assert project.json("guard", "status", "--store", "g.db")["systems"][0]["complete"] == 1


def test_twenty_graphs_on_one_store_are_each_blocked_once(installed, project):
    def graph(_):
        done = project.execute(sys.executable, EXAMPLES / "graph.py", "g.db", env={"PYTHONPATH": str(installed.site)})
        return done.stdout.count("blocked")

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(graph, range(20))) == [1] * 20
    assert project.json("guard", "status", "--store", "g.db")["systems"][0]["complete"] == 20


def test_a_protocol_may_be_a_dictionary_or_states_and_a_function(onrecord):
    allowed = {("OFFER", "ACCEPT"), ("OFFER", "COUNTER_OFFER")}
    form = {"states": ["OFFER", "COUNTER_OFFER", "ACCEPT", "REJECT"], "roles": ["Seller", "Buyer"]}
    form |= {"validateTransition": lambda one, other: (one, other) in allowed, "final": ["ACCEPT", "REJECT"]}
    [report] = onrecord.guard.check(form)["protocols"]
    assert {flaw["kind"] for flaw in report["flaws"]} == {"unreachable", "dead-end"}
    machine = onrecord.guard.machine(["OFFER", "ACCEPT"], lambda *pair: pair in allowed, roles=["Seller", "Buyer"])
    moves = [say("Buyer", "ACCEPT"), say("Seller", "OFFER"), say("Buyer", "ACCEPT")]
    judged = onrecord.guard.submit(moves, text=machine, independent=True, store=":memory:form")["judgements"]
    assert [each["outcome"] for each in judged] == ["blocked", "accepted", "accepted"]
    with pytest.raises(TypeError, match="True or False"):
        onrecord.guard.machine(["OFFER"], lambda *_: {"valid": False}, roles=["Seller"])


def test_a_plan_is_reviewed_and_executed_on_channels(onrecord, project):
    Mesh.scripted(project)
    with pytest.raises(onrecord.Refused, match="no approval"):
        onrecord.mesh.execute_this_plan(PLAN, mams_channel="worker")
    [review] = onrecord.mesh.review_this_plan(PLAN, mams_channel="reviewer")["results"]
    onrecord.mesh.execute_this_plan(review["approval_id"], mams_channel="worker", workspace=project.path)
    assert [work["summary"] for work in onrecord.mesh.status()["unreviewed"]] == [PLAN]


def test_a_program_serves_the_api_itself_on_postgres(postgres, onrecord):
    store = postgres.new_store()
    headers = ["Authorization: Bearer " + onrecord.mail.create_token("agent:scout", store=store)["secret"]]
    body = json.dumps({"to": ["human:owner"], "body": "Hello."})
    assert onrecord.server.handle("POST", "/api/messages", headers=headers, body=body, store=store)["status"] == 201
    assert onrecord.mail.inbox(store=store)["entries"][0]["message"]["from"] == "agent:scout"
