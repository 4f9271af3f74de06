"""The real CLIs asking each other for reviews, after one `onrecord setup`."""

import json
import subprocess

import pytest

from support.project import verdict, wait_for

PLAN = "# Cap the retries\n\nSet RETRIES to 3.\n"
FINDING = verdict("changes", "major:Nothing waits between retries")
START = ("review_start", {"files": ["plan.md"]})
RESULT = ("review_result", {"name": "plan"})


def call(agent, tool, arguments):
    named = {
        "claude": {"name": f"mcp__onrecord__{tool}"},
        "codex": {"namespace": "mcp__onrecord", "name": tool},
        "gemini": {"name": f"mcp_onrecord_{tool}"},
        "opencode": {"name": f"onrecord_{tool}"},
    }
    return {**named[agent], "args": arguments}


def ask(project, mock, agent, *calls, **options):
    """One session of the agent. Gives all that its model was told."""
    words = {
        "claude": ["-p"],
        "codex": ["exec", "--model", "gpt-5.5"],
        "gemini": ["--model", "gemini-2.5-pro", "-p"],
        "opencode": ["run"],
    }
    mock.follow(calls=[call(agent, *each) for each in calls])
    project.execute(agent, *words[agent], "Get a second opinion.", timeout=240, **options)
    return mock.heard()


@pytest.mark.parametrize(
    ("caller", "reviewer"), [("claude", "codex"), ("codex", "claude"), ("gemini", "claude"), ("opencode", "claude")]
)
def test_one_agent_has_an_uncommitted_plan_reviewed_by_the_other(project, stage, caller, reviewer):
    asking, reviewing = stage.add(caller), stage.add(reviewer)
    reviewing.follow(text=FINDING)
    project.write("plan.md", PLAN)
    project.write(project.home / ".gemini/trustedFolders.json", {str(project.path): "TRUST_FOLDER"})
    project.run("setup", caller)
    heard = ask(project, asking, caller, START, RESULT)
    assert "Nothing waits between retries" in heard and "Set RETRIES to 3." in reviewing.heard()
    assert ("onrecord/SKILL.md" if caller == "codex" else "Get a second opinion on a plan") in heard
    [turn] = project.json("show", "plan")["turns"]
    assert (turn["actor_id"], turn["findings"][0]["title"]) == (reviewer, "Nothing waits between retries")
    assert project.json("validate", "plan", "--require-served")["ok"]


def test_claudes_settings_are_kept_and_put_back(project, stage):
    stage.add("claude")
    own = {"permissions": {"allow": ["Read"]}, "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": []}]}}
    settings = stage.configure(".claude/settings.json", own)
    project.run("setup", "claude", "--plan-hook")
    assert project.json("setup", "claude")["changes"] == [] and "plan-hook" in settings.read_text()
    project.run("setup", "claude", "--with", "codex", "--no-plan-hook")
    assert "--with codex" in project.execute("claude", "mcp", "get", "onrecord").stdout
    assert "plan-hook" not in settings.read_text()
    project.run("setup", "claude", "--remove")
    assert json.loads(settings.read_text()) == own and "onrecord" not in project.execute("claude", "mcp", "list").stdout


def test_a_review_outlasts_the_tool_limit_and_a_restart_of_its_client(project, stage):
    claude, codex = stage.add("claude"), stage.add("codex")
    codex.follow(text=FINDING, held=True)
    project.write("plan.md", PLAN)
    project.run("setup", "claude")
    heard = ask(project, claude, "claude", START, RESULT, RESULT, RESULT, env={"MCP_TOOL_TIMEOUT": "6000"})
    assert "Call review_result again" in heard and "timed out" not in heard and "Nothing waits" not in heard
    codex.release.set()
    assert "Nothing waits between retries" in ask(project, claude, "claude", RESULT)


def present(project, mock, *plans):
    """Has Claude Code present these plans in one session. Gives those that reached the user, and its output."""
    writes = ({"name": "Write", "args": {"file_path": "PLAN_FILE", "content": plan}} for plan in plans)
    mock.follow(calls=[step for write in writes for step in (write, {"name": "ExitPlanMode", "args": {}})])
    streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    argv = ["claude", "-p", "--permission-mode", "plan", "--permission-prompt-tool", "stdio", *streams]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    presented, printed = [], ""
    with subprocess.Popen(argv, cwd=project.path, env=project.env, **pipes) as session:
        print(
            json.dumps({"type": "user", "message": {"role": "user", "content": "Plan."}}),
            file=session.stdin,
            flush=True,
        )
        for line in session.stdout:
            event, printed = json.loads(line), printed + line
            if event["type"] == "control_request":
                presented.append(event["request"]["input"]["plan"])
                answer = {"behavior": "deny", "message": "Plan on."}
                response = {"subtype": "success", "request_id": event["request_id"], "response": answer}
                print(json.dumps({"type": "control_response", "response": response}), file=session.stdin, flush=True)
            elif event["type"] == "result":
                session.stdin.close()
    return presented, printed


def test_the_hook_sends_a_plan_back_until_it_is_insisted_on_or_the_cap_is_reached(project, stage):
    claude, codex = stage.add("claude"), stage.add("codex")
    codex.follow(text=FINDING)
    project.run("setup", "claude", "--plan-hook")
    presented, printed = present(project, claude, "Plan one", "Plan one", "Plan two", "Plan three", "Plan four")
    assert presented == ["Plan one", "Plan four"] and "Nothing waits between retries" in claude.heard()
    assert "which is the cap" in printed and len(project.records()) == 3


def test_an_outage_lets_the_plan_through_with_a_warning(project, stage):
    claude, codex = stage.add("claude"), stage.add("codex", retries=False)
    codex.follow(status=500)
    project.run("setup", "claude", "--plan-hook")
    presented, printed = present(project, claude, PLAN)
    assert presented == [PLAN] and "this plan was NOT reviewed" in printed
    assert wait_for(lambda: project.json("inbox")["pending"])[0]["kind"] == "stopped"
