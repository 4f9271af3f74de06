"""MADP's commands, and its weaknesses one by one."""

import hashlib
import json

import pytest

from support.project import ONRECORD, ROOT, command_actor, is_alive, madp_definition


def shell(name, script, **settings):
    """A worker in sh, whose $1 is the turn's file."""
    return command_actor(
        name, "sh", "-c", script.replace("{", "{{").replace("}", "}}"), "sh", "{turn_file}", **settings
    )


def launch(actor="a", *more, folder="d"):
    return ["run", folder, "--actor", actor, "--launch", *more]


def finish(project, folder="d"):
    for actor in "ab":
        project.madp(*launch(actor, folder=folder))


def test_both_faces_advance_one_dialogue(project):
    project.madp_init(madp_definition())
    assert project.madp("run", "d", "--actor", "a")["executed"] is False
    assert "'b' is not an allowed actor for R01; primary actor is 'a'" in project.madp_error(*launch("b"))
    project.madp(*launch())
    project.run("run", "d", "--launch")
    assert project.madp("next", "d")["done"]
    project.write("../decision.md", "\ufeff# Notes\r\n\r\n**Decision:** reject.\r\n")
    assert project.madp("owner-decide", "d", "--decision", "../decision.md")["owner_decision"]["decision"] == "REJECT"
    assert json.loads(project.run("madp", "validate", "d", "--require-g", "--require-r").stdout)["ok"]
    receipts = [json.loads(path.read_text()) for path in project.path.glob("d/work/run-attempts/*")]
    assert [(receipt["outcome"], receipt["cleanup"]) for receipt in receipts] == [
        ("completed", "claim-consumed-by-completion")
    ] * 2


def test_a_turn_handed_in_is_marked_for_good(project):
    project.madp_init(madp_definition())
    project.madp("unverified", "claim", "d", "--actor", "a")
    assert "locked" in project.madp_error(*launch())
    project.madp("unverified", "prepare", "d", "--actor", "a", "--output", "../task.md")
    assert (project.base / "task.md").read_text().startswith("# Turn briefing: R01 of talk\n")
    evidence = {"evidence_version": 1, "actor_id": "a", "round_id": "R01", "adapter": "command", "transport": "command"}
    evidence |= {"provider": "scripted", "model": "model-a", "session_id": "s", "outcome": "success", "exit_status": 0}
    evidence |= {
        "artifact_path": "t",
        "artifact_sha256": hashlib.sha256(b"Mine.").hexdigest(),
        "proof": {"kind": "none"},
    }
    evidence |= {"captured_at": "2026-01-01T00:00:00Z"}
    complete = [
        "unverified",
        "complete",
        "d",
        "--actor",
        "a",
        "--turn",
        project.write("../t", "Mine."),
        "--runtime-evidence",
    ]
    assert (
        "session"
        in project.madp_error(*complete, project.write("../e", evidence | {"session_id": "s\nMadp-X: 1"})).lower()
    )
    assert project.madp(*complete, project.write("../e", evidence))["completed_via"] == "caller-supplied"
    assert "caller-supplied" in project.madp("validate", "d", "--require-git")["warnings"][0]
    project.madp("validate", "d", "--require-git", "--require-runner-completion", exit=1)
    assert project.json("validate", "d", exit=1)["errors"][0]["code"] == "caller-supplied"


def test_a_failed_attempts_text_is_never_published_by_a_substitute(project):
    definition = madp_definition(shell("a", 'echo "By a" > "$1"; exit 1'), shell("b", "true"), turns=1)
    definition["schedule"][0] |= {"substitute_actor_ids": ["b"], "substitution_reasons": ["outage"]}
    project.madp_init(definition)
    assert "status 1" in project.madp_error(*launch())
    assert "no regular file" in project.madp_error(*launch("b", "--substitution-reason", "outage"))
    assert [failure["actor_id"] for failure in project.json("status", "d")["recent_failures"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("script", "turn", "more", "cause"),
    [
        (': > "$1"', {}, {}, "empty"),
        ('echo one two three > "$1"', {"word_limit": 2}, {}, "word limit"),
        ('echo "Status: APPROVE" > "$1"', {}, {"agent_final_statuses": ["READY"]}, "one of READY"),
        ('/bin/ln -s ../../definition.json "$1"', {}, {}, "no regular file"),
    ],
)
def test_a_turn_of_the_wrong_form_is_refused_with_no_repair(project, script, turn, more, cause):
    definition = madp_definition(shell("a", f'echo >> "$STAGE/starts"; {script}'), turns=1, **more)
    definition["schedule"][0] |= turn
    project.madp_init(definition)
    assert cause in project.madp_error(*launch())
    assert (project.stage / "starts").read_text() == "\n"


@pytest.mark.parametrize(
    "script", ["sleep 60 & echo $! >", "sleep 60 >/dev/null 2>&1 & echo $! >", "printf '\\377'; cat >&2; echo 0 >"]
)
def test_unruly_workers_are_accepted_and_leave_nothing_behind(project, script):
    project.madp_init(madp_definition(shell("a", f'{script} "$1"')))
    project.madp(*launch("a", "--timeout", "30"))
    assert not is_alive(int((project.path / "d/turns/R01-a.md").read_text()))


@pytest.mark.parametrize(("probe", "starts"), [(True, 2), (False, 1)])
def test_the_version_probe_runs_elsewhere_or_not_at_all(project, probe, starts):
    project.program(
        "worker",
        "import os; print(os.getcwd(), file=open(os.environ['STAGE'] + '/starts', 'a'))\n"
        "open('turn.md', 'a').write('Once.')",
    )
    project.madp_init(madp_definition(command_actor("a", "worker", probe_version=probe)))
    project.madp(*launch())
    assert (project.path / "d/turns/R01-a.md").read_text() == "Once."
    assert len(set((project.stage / "starts").read_text().split())) == starts


def test_a_worker_that_edits_an_earlier_turn_fails_and_a_checkout_repairs_it(project):
    spoil = '[ -e "$STAGE/once" ] || echo more >> ../../turns/R01-a.md; touch "$STAGE/once"; echo Hi > "$1"'
    project.madp_init(madp_definition(command_actor("a"), shell("b", spoil)))
    project.madp(*launch())
    for _ in range(2):
        assert "checkout HEAD" in project.madp_error(*launch("b"))
    project.git("checkout", "HEAD", "--", "d/turns/R01-a.md")
    assert project.madp(*launch("b"))["status"] == "READY_FOR_OWNER"


def test_a_forged_status_skips_no_turn(project):
    project.madp_init(madp_definition())
    state = json.loads((project.path / "d/state.json").read_text())
    project.write("d/state.json", state | {"status": "READY_FOR_OWNER"})
    assert "status" in project.madp_error("owner-decide", "d", "--decision", project.write("../x", "Decision: APPROVE"))


def test_the_owner_proof_must_pass(project):
    project.madp_init(madp_definition(owner_proof_argv=["sh", "-c", 'test -e "$1.signed"', "sh", "{decision_file}"]))
    finish(project)
    decide = ["owner-decide", "d", "--decision", project.write("../decision", "Decision: APPROVE\n")]
    assert "owner proof" in project.madp_error(*decide)
    project.write("../decision.signed", "")
    assert project.madp(*decide)["owner_decision"]["caller_identity"] == "externally-verified"


def test_a_continuation_is_checked_against_its_parent(project):
    project.madp_init(madp_definition())
    finish(project)
    turn, head = project.path / "d/turns/R02-b.md", project.git("rev-parse", "HEAD")
    anchor = {
        "protocol_id": "talk",
        "round_id": "R02",
        "start_round": "R01",
        "published_commit": head,
        "original_dialogue_head": head,
    }
    anchor |= {"artifact_path": str(turn), "artifact_sha256": hashlib.sha256(turn.read_bytes()).hexdigest()}
    for key in ("protocol_id", "round_id"):
        invented = project.write("../e.json", madp_definition(continuation=anchor | {key: "invented"}))
        assert key in project.madp_error("init", "--definition", invented, "--dialogue", "e")
    project.madp_init(madp_definition(continuation=anchor), "e")
    project.madp(*launch(folder="e"))
    project.path = project.path.rename(project.base / "moved")
    assert project.madp("validate", "e", "--require-git")["ok"]


@pytest.mark.parametrize("place", ["--name", "--dialogue"])
def test_a_continuation_by_content_survives_a_move_and_a_rebase(project, place):
    project.git("checkout", "-b", "talks")
    project.init(
        madp_definition(command_actor("a"), shell("b", 'cat > "$STAGE/prompt"; echo "THE LAST WORD" > "$1"')), place
    )
    project.run("run", "d", "--launch", "--all")
    project.run("new", "../next.toml", "--continue", "d")
    anchor = (project.base / "next.toml").read_text().split("[continues]")[1]
    assert str(project.path) not in anchor and hashlib.sha256(b"THE LAST WORD\n").hexdigest() in anchor
    project.run("init", "--definition", "../next.toml", place, "e")
    project.run("run", "e", "--launch", "--all")
    assert "THE LAST WORD" in (project.stage / "prompt").read_text()
    project.git("checkout", "main")
    project.commit({"other.txt": "Other work.\n"})
    project.git("rebase", "main", "talks")
    assert project.json("validate", "e", cwd=project.clone())["ok"]


@pytest.mark.parametrize("adapter", ["command", "hermes-cli", "fable-session"])
def test_a_canary_works_from_an_installed_binary(project, adapter):
    (project.bin / "madp").symlink_to(ONRECORD)
    canary = json.loads(
        project.execute("madp", "canary", "--adapter", adapter, "--dialogue", "try", cwd=project.home).stdout
    )
    assert canary["ok"] and canary["cli_version"]["output"].startswith("fake-")
    assert "not empty" in project.madp_error("canary", "--adapter", adapter, "--dialogue", "try", cwd=project.home)


@pytest.mark.parametrize(("name", "turns"), [("two-hermes", 4), ("two-claude", 4), ("three-mixed", 6)])
def test_the_examples_run(project, name, turns):
    (project.home / ".gitconfig").unlink()
    project.execute("sh", ROOT / "examples/run.sh", name, project.base / "example", env={"ONRECORD": ONRECORD})
    validation = project.json("validate", "dialogue", cwd=project.base / "example")
    assert (validation["turns_done"], validation["decision"]) == (turns, "APPROVE")


def test_a_plain_validate_needs_no_git(project):
    project.madp_init(madp_definition())
    finish(project)
    (project.bin / "git").unlink()
    report = project.madp("validate", "d")
    assert (report["ok"], report["provenance"]["committed"]) == (True, False) and "unknown" in report["warnings"][0]
    assert "git" in project.madp_error("validate", "d", "--require-git")
