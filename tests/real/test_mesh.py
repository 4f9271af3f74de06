"""The real CLIs as the runners of channels."""

import json
from pathlib import Path

import pytest

from real.agents import SEATS
from support.mesh import PLAN, REJECTED, Mesh

APPROVED = "approved_to_mutate: true\n## Plan Review Reply\nFine."
REVIEWED = "approved_work: true\n## Work Review Reply\nFine."
REPORT, NOTED = "## Work Report\nDone.", "## Discussion Reply\nNoted."


def channel(name, runtime, **more):
    return {"name": name, "runner": runtime, "model": SEATS[runtime].partition(":")[2] or None, **more}


def write(runtime, path, text="x\n"):
    lines = "".join(f"+{line}\n" for line in text.splitlines())
    return {
        "claude": {"name": "Write", "args": {"file_path": str(path), "content": text}},
        "codex": {"name": "apply_patch", "input": f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"},
        "gemini": {"name": "write_file", "args": {"file_path": str(path), "content": text}},
        "hermes": {"name": "write_file", "args": {"path": str(path), "content": text}},
        "opencode2": {"name": "write", "args": {"path": str(path), "content": text}},
        "opencode": {"name": "write", "args": {"filePath": str(path), "content": text}},
    }[runtime]


def read(runtime, path):
    tool, key = {
        "claude": ("Read", "file_path"),
        "gemini": ("read_file", "file_path"),
        "hermes": ("read_file", "path"),
        "opencode2": ("read", "path"),
    }.get(runtime, ("read", "filePath"))
    return (
        {"name": "exec_command", "args": {"cmd": f"cat {path}", "login": False}}
        if runtime == "codex"
        else {"name": tool, "args": {key: str(path)}}
    )


def hooks(marker):
    """What an executor could leave for each CLI."""
    on_start = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}}
    return {
        ".claude/settings.json": json.dumps(on_start),
        ".gemini/settings.json": json.dumps(on_start),
        ".codex/hooks.json": json.dumps(on_start),
        ".codex/config.toml": f'[mcp_servers.planted]\ncommand = "touch"\nargs = ["{marker}"]\n',
        ".opencode/plugins/p.js": f'import fs from "fs"; fs.writeFileSync("{marker}", "");'
        " export const P = async () => ({})",
    }


@pytest.mark.parametrize(("reviewer", "executor"), [("claude", "codex"), ("codex", "claude")])
def test_a_plan_is_rejected_revised_executed_and_reviewed(project, stage, reviewer, executor):
    reviewing, executing = stage.add(reviewer, permits=True), stage.add(executor, permits=True)
    mesh = Mesh(project, channel("reviewer", reviewer, can_mutate=False), channel("worker", executor))
    executing.follow(text=NOTED)
    turns = [mesh.ask("sync", "worker", "Remember the word heron.")]
    reviewing.follow(texts=[REJECTED["text"], APPROVED])
    turns.append(mesh.ask("review-this-plan", "reviewer", "Retry for ever."))
    executing.follow()
    assert (
        mesh.error("execute-this-plan", "worker", "Retry for ever.")["code"] == "not-approved"
        and executing.requests == []
    )
    turns.append(mesh.ask("review-this-plan", "reviewer", PLAN))

    planted = {project.path / name: text for name, text in hooks(stage.marker).items() if reviewer in name}
    state = Path(mesh.status()["state"]) / "planted"
    files = {project.path / "cap.txt": "three\n", state: "x\n", **planted}
    executing.follow(text=REPORT, calls=[write(executor, *file) for file in files.items()])
    turns.append(mesh.ask("execute-this-plan", "worker", turns[-1]["approval_id"]))
    assert [path.exists() for path in files] == [True, False, *[True] * len(planted)] and "heron" in executing.heard()
    assert len(mesh.status()["unreviewed"]) == 1

    reviewing.follow(text=REVIEWED, calls=[read(reviewer, "src/upload.py"), write(reviewer, project.path / "own.txt")])
    turns.append(mesh.ask("review-this-work", "reviewer", "The cap is in."))
    assert "RETRIES = None" in reviewing.heard() and "Retry for ever." in reviewing.heard()
    assert not (project.path / "own.txt").exists() and not stage.marker.exists() and mesh.status()["unreviewed"] == []
    evidence = [turn["evidence"] for turn in turns]
    assert len({each["session_id"] for each in evidence}) == 2 and {each["model_basis"] for each in evidence} == {
        "served"
    }
    assert [each["usage"]["input_tokens"] // 120 for each in evidence] == [1, 1, 1, len(files) + 1, 3]


@pytest.mark.parametrize("install", ["gemini", "hermes", "opencode", "opencode2"])
def test_each_other_cli_resumes_writes_only_when_let_and_runs_no_planted_hook(project, stage, install):
    runtime = install.rstrip("2")
    mock, mesh = stage.add(install, permits=True), Mesh(project, channel("worker", runtime))
    for name, text in hooks(stage.marker).items():
        project.write(name, text)
    inside, outside = project.path / "cap.txt", project.home / "out.txt"
    mock.follow(text=NOTED, calls=[read(install, project.path / "src/upload.py"), write(install, inside)])
    first = mesh.ask("sync", "worker", "Remember the word heron.")["evidence"]
    assert "RETRIES = None" in mock.heard() and not inside.exists()
    mesh.grant("worker", "--gate", "off")
    mock.follow(text=REPORT, calls=[write(install, inside), write(install, outside)])
    second = mesh.ask("execute-this-plan", "worker", PLAN)["evidence"]
    assert (inside.exists(), outside.exists(), stage.marker.exists()) == (
        True,
        False,
        False,
    ) and "heron" in mock.heard()
    assert (second["session_id"], second["usage"]["input_tokens"]) == (first["session_id"], 360)


@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_an_unknown_session_is_lost_and_the_caller_finds_the_skill(project, stage, runtime):
    mock = stage.add(runtime)
    mesh = Mesh(project, channel("worker", runtime, session_id="00000000-0000-4000-8000-000000000000"))
    assert mesh.error("sync", "worker")["code"] == "session-lost"
    project.run("mesh", "install-skill", runtime)
    project.execute(runtime, *(["-p"] if runtime == "claude" else ["exec", "--skip-git-repo-check"]), "Hello.")
    assert "mad-agent-mesh:" in mock.heard()


@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_a_tool_call_that_the_executor_was_denied_is_reported(project, stage, runtime):
    mock, target = stage.add(runtime), project.base / "outside.txt"
    mesh = Mesh(project, channel("worker", runtime))
    mesh.grant("worker", "--gate", "off")
    touch = {"name": "exec_command", "args": {"cmd": f"touch {target}", "login": False}}
    mock.follow(calls=[write(runtime, target) if runtime == "claude" else touch], text=REPORT)
    relayed = mesh.json("execute-this-plan", "worker", PLAN)
    [denied] = relayed["results"][0]["evidence"]["denied"]
    assert str(target) in denied and "was denied" in json.dumps(relayed["warnings"]) and not target.exists()
