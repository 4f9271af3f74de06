"""The wheel, as a program uses it."""

import json
import pickle
import signal
import subprocess
import threading
import time
import typing
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import pytest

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


def test_turns_run_side_by_side_without_the_gil(project, review):
    project.script(claude={"until": "go"})
    with ThreadPoolExecutor(4) as pool:
        reviews = [pool.submit(review, name=f"d{number}") for number in range(4)]
        wait_for(lambda: len(project.launches()) == 4)
        (project.stage / "go").touch()
    assert [each.result()["status"] for each in reviews] == ["READY_FOR_OWNER"] * 4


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
    assert [event["event"] for event in events] == ["created", "turn-started", "turn-accepted", "committed"]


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
