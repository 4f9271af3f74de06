"""Sessions under concurrency, failure, kills and interrupts."""

import signal

import pytest

from support.mesh import PLAN, QUESTION
from support.project import is_alive, wait_for

NEW = "dangerous-new-session"
# It fails if another turn holds the same folder.
ALONE = {"python": "os.mkdir(stage / 'busy'); time.sleep(0.05); os.rmdir(stage / 'busy')"}


@pytest.mark.parametrize("names", [["worker"] * 8, [f"c{number}" for number in range(8)]])
def test_eight_calls_at_once_lose_no_update(mesh, project, names):
    project.script(worker=ALONE)
    calls = [mesh.start("sync", name) for name in names]
    assert [call.communicate()[1] for call in calls] == [""] * 8 and mesh.config()["invoker_reminder_turn_count"] == 8
    for name in names:
        assert (mesh.channel(name)["session_id"], mesh.channel(name)["stage_reminder_turn_count"]) == (
            f"{name}-s0",
            names.count(name),
        )


def test_two_executors_take_turns(mesh, project):
    project.script(worker=ALONE, second=ALONE)
    mesh.configure("second")
    calls = [mesh.start("execute-this-plan", name, mesh.approve()) for name in ("worker", "second")]
    assert [call.communicate()[1] for call in calls] == ["", ""]


def test_a_revocation_during_a_turn_stands(mesh, project):
    project.script(worker={"until": "go"})
    running = mesh.start("execute-this-plan", "worker", mesh.approve())
    wait_for(lambda: mesh.channel("worker").get("session_id"))
    mesh.configure("worker", can_mutate=False)
    (project.stage / "go").touch()
    assert running.communicate()[1] == "" and not mesh.channel("worker")["can_mutate"] and mesh.log("tampering") == []


@pytest.mark.parametrize("channel", ["worker", "reviewer"])
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, "interrupt"])
def test_a_stopped_turn_leaves_its_session_and_no_process(mesh, project, channel, ending):
    child = "import subprocess; child = subprocess.Popen(['sleep', '99'], start_new_session=True)"
    child += "; (stage / 'child').write_text(str(child.pid))"
    project.script(**{channel: [{"python": child, "sleep": 99}, {}]})
    running = mesh.start("sync", channel)
    wait_for(lambda: mesh.channel(channel).get("session_id") and (project.stage / "child").exists())
    if ending == "interrupt":
        assert "Command: sync" in mesh.relay("interrupt", {"reason": "Wrong branch."}, "--mams-channel", channel).stdout
        assert "Wrong branch." in running.communicate()[1] and running.returncode == 1
    else:
        running.send_signal(ending)
        running.communicate()
    assert mesh.ask("sync", channel)["evidence"]["session_id"] == f"{channel}-s0"
    assert not is_alive(project.launches()[0]["pids"][0]) and not is_alive((project.stage / "child").read_text())
    assert [entry["kind"] for entry in mesh.log("turn", "failure")] == ["failure", "turn"]
    assert "No active run" in project.run("mesh", "interrupt", "--mams-channel", channel).stdout


@pytest.mark.parametrize(
    ("flag", "cause"), [("--timeout-s", "timed out"), ("--idle-timeout-s", "idle"), ("--deadline-s", "deadline")]
)
def test_each_limit_stops_a_turn(mesh, project, flag, cause):
    project.script(worker={"sleep": 99})
    assert cause in mesh.error("sync", "worker", "Hi.", flag, "1")["message"] and mesh.channel("worker")["session_id"]


def test_full_pipes_hang_nothing(mesh, project):
    project.script(worker={"flood": 500_000})
    assert mesh.ask("sync", "worker", "x" * 2_000_000)["reply"]


@pytest.mark.parametrize("channel", ["worker", "reviewer"])
def test_a_resume_that_begins_another_session_stops_the_channel(mesh, project, channel):
    project.script(**{channel: [{}, {"session": "other", "sleep": 99}, {}]})
    mesh.ask("sync", channel)
    for _ in range(2):
        error = mesh.error("sync", channel)
        assert error["code"] == "session-lost" and NEW in error["hint"]
    assert mesh.channel(channel)["session_id"] == f"{channel}-s0" and len(project.launches()) <= 2
    project.script()
    mesh.json(NEW, channel, "Yes, start afresh.")
    assert mesh.ask("sync", channel)["evidence"]["session_id"] == mesh.channel(channel)["session_id"] != f"{channel}-s0"


def test_a_failed_turn_keeps_its_session_and_a_missing_one_is_not_replaced(mesh, project):
    project.script(worker=[{"fail": "quota"}, {"fail": "Thread x Not Found"}])
    assert (
        "quota" in mesh.error("sync", "worker")["message"] and mesh.channel("worker")["stage_reminder_turn_count"] == 0
    )
    assert NEW in mesh.error("sync", "worker")["hint"] and mesh.channel("worker")["session_id"] == "worker-s0"


def test_a_new_session_keeps_the_last_two_and_logs_its_permission(mesh, project):
    mesh.ask("sync", "worker")
    assert (
        "fresh session id: worker-s1"
        in mesh.json(NEW, "worker", "Go on.", mams_channel_description="New.", model="m")["text"]
    )
    assert "resume" not in mesh.argv("worker") and "Go on." in project.launches()[1]["prompt"]
    for target in ("t1", "t2", "t1"):
        mesh.json(NEW, "worker", "Switch.", target_session_id=target)
    channel = mesh.channel("worker")
    assert [channel[key] for key in ("session_id", "previous_session_ids", "last_stage_context", "model")] == [
        "t1",
        ["t2", "worker-s1"],
        None,
        "m",
    ]
    assert channel["prompt_profile"]["public"]["description"] == "New." and len(project.launches()) == 2
    assert mesh.log("session")[-1]["text"] == "Switch."
    assert mesh.error(NEW, "worker", target_session_id="--last")["field"] == "target_session_id"


@pytest.mark.parametrize("change", ["configure", "edit"])
def test_another_runner_gets_no_session_of_the_last_one(mesh, change):
    mesh.ask("review-this-plan", "worker", PLAN)
    getattr(mesh, change)("worker", runner="claude-code")
    mesh.ask("sync", "worker")
    assert "resume" not in mesh.argv("worker") and mesh.channel("worker")["previous_session_ids"] == ["worker-s0"]


def test_a_failed_replacement_keeps_the_old_session(mesh, project):
    project.script(worker=[{}, {"fail": "quota"}])
    mesh.ask("sync", "worker")
    mesh.error(NEW, "worker", "Go on.")
    assert mesh.channel("worker")["session_id"] == "worker-s0" and "Go on." in str(mesh.log("session"))


def test_a_question_in_a_reply_of_the_wrong_shape_is_kept(mesh, project):
    project.script(worker=[{"text": QUESTION}, {}])
    assert mesh.ask("sync", "worker")["escalation"]["question"] == "Drop the table?"
