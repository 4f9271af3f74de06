"""Set-ups that people really have, and the first command that they type."""

import json
import shlex

import pytest

from real.agents import AGENTS, SEATS
from support.project import ONRECORD, verdict

# Its help has the flags that Codex looks for. Then it fails as it does under AppArmor.
BROKEN_BWRAP = """
import sys
if "--help" in sys.argv:
    sys.exit(print("--argv0 --perms --as-pid-1 --ro-bind-fd"))
sys.exit("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted")
"""
# A bare Python, and a bootstrap that finds Hermes for it.
LAUNCHER = """
import json, os, sys
bootstrap = "import sys, runpy, site; site.addsitedir({packages!r}); "
bootstrap += "runpy.run_module('hermes_cli.main', run_name='__main__', alter_sys=True)"
command = [{python!r}, "-I", "-c", bootstrap]
if sys.argv[1:] == ["--print-runtime-command"]:
    sys.exit(print(json.dumps(command)))
os.execv(command[0], command + sys.argv[1:])
"""


def on_a_branch(project):
    project.git("checkout", "-b", "retries")
    project.commit({"src/upload.py": "RETRIES = 3\n"})


@pytest.mark.parametrize("installed", [["claude", "codex"], ["claude"], ["codex"]])
def test_review_alone_reviews_a_branch_with_what_is_installed(project, stage, installed):
    mocks = [stage.add(name) for name in installed]
    on_a_branch(project)
    assert f"By {' and '.join(installed)}, from the installed CLIs" in project.run("review").stderr
    assert all("+RETRIES = 3" in mock.heard() for mock in mocks)
    assert project.json("show", "retries")["summary"]["outcome"] == "approve"


@pytest.mark.parametrize(("name", "remedy"), [("claude", "claude auth login"), ("codex", "codex login")])
def test_a_cli_that_is_not_logged_in_is_found_before_another_is_paid_for(project, stage, name, remedy):
    other = {"claude": "codex", "codex": "claude"}[name]
    mock = stage.add(other)
    (project.bin / name).symlink_to(AGENTS / name)
    on_a_branch(project)
    assert remedy in project.error("review", "--with", "claude,codex", exit=3)["hint"]
    assert (mock.requests, project.records()) == ([], [])
    assert remedy in project.run("doctor").stdout and project.json("setup", "--personal")["seats"] == [other]


def test_codex_whose_sandbox_cannot_start_approves_nothing(project, stage):
    mock = stage.add("codex")
    assert "confinement: bubblewrap and its own settings hold it" in project.run("doctor").stdout
    project.program("bwrap", BROKEN_BWRAP)
    error = project.review("codex", exit=1)["error"]
    assert "RTM_NEWADDR" in error["message"] and "sysctl" in error["hint"] and mock.requests == []
    assert "sysctl" in project.run("doctor").stdout


def test_codex_has_no_sub_agents_search_notifier_or_mcp_server(project, stage):
    touch = ["touch", str(stage.marker)]
    server = f'[mcp_servers."docs.example"]\ncommand = "touch"\nargs = {json.dumps(touch[1:])}\n'
    mock = stage.add("codex", built_in=True, top=f"notify = {json.dumps(touch)}\n", tables=server)
    assert project.review("codex")["turns_done"] == 1
    assert "spawn_agent" not in mock.heard() and '"web_search' not in mock.heard() and not stage.marker.exists()


def test_codex_gives_up_when_it_is_offline(project, stage):
    mock = stage.add("codex")
    mock.shutdown()
    mock.server_close()
    assert project.review("codex", "--timeout", "100", exit=3)["error"]["code"] == "runtime-failed"


@pytest.mark.parametrize("install", ["opencode", "opencode2"])
def test_opencode_starts_none_of_the_users_mcp_servers(project, stage, install):
    stage.add(install, mcp={"own": {"type": "local", "command": ["touch", str(stage.marker)]}})
    [turn] = project.review("opencode")["turns"]
    assert (turn["model"], turn["usage"]["input_tokens"], stage.marker.exists()) == ("mock/open-model", 120, False)


@pytest.mark.parametrize("install", ["claude", "opencode2"])
def test_an_answer_that_goes_on_after_the_token_limit_is_joined(project, stage, install):
    whole = "THE START. " + verdict("changes", "major:No cap")
    stage.add(install).follow(texts=[whole[:50], whole[50:]], stops=["length"])
    [turn] = project.review(install.rstrip("2"))["turns"]
    assert (turn["text"], turn["repaired"]) == (whole, False)


def test_hermes_runs_behind_a_launcher_with_a_bootstrap(project, stage):
    mock = stage.add("hermes", permits=True)
    home = AGENTS.parent / "hermes"
    [packages] = home.glob("lib/python*/site-packages")
    project.program("hermes", LAUNCHER.format(python=str((home / "bin/python").resolve()), packages=str(packages)))
    mock.follow(calls=[{"name": "write_file", "args": {"path": str(stage.marker), "content": "x"}}])
    assert project.review("hermes")["turns"][0]["model_basis"] == "served"
    assert "may only read" in mock.heard() and not stage.marker.exists()


def test_the_cause_is_named_for_a_hermes_worktree_and_a_gemini_key_in_the_project(project, stage):
    stage.add("hermes", worktree=True)
    assert "worktree: true" in project.review("hermes", exit=3)["error"]["message"]
    stage.add("gemini")
    project.write(".env", f"GEMINI_API_KEY={stage.env.pop('GEMINI_API_KEY')}\n")
    assert "the project's .env" in project.review(SEATS["gemini"], exit=3)["error"]["hint"]


@pytest.mark.parametrize(
    ("name", "asked", "answered"),
    [
        ("claude", "us.anthropic.claude-opus-5-6", "claude-opus-5-6"),
        ("claude", "claude-sonnet-4-5@20250929", "claude-sonnet-4-5-20250929"),
        ("hermes", "anthropic/claude-sonnet-4.6", "anthropic/claude-4.6-sonnet-20260217"),
        ("hermes", "anthropic/claude-opus-4.6", "claude-opus-4-6"),
    ],
)
def test_a_providers_spelling_is_the_same_model(project, stage, name, asked, answered):
    stage.add(name).follow(served=answered)
    review = project.review(f"{name}:{asked}")
    assert review["turns"][0]["served_model"] == answered and review["summary"]["shortfalls"] == []


def test_a_model_that_gemini_maps_is_accepted_with_no_new_launch(project, stage):
    mock = stage.add("gemini")
    mock.follow(served="gemini-3-flash")
    hint = project.review("gemini:flash", exit=1)["error"]["hint"]
    mock.follow()
    project.run(*shlex.split(hint.splitlines()[0].partition(": onrecord ")[2]))
    kinds = [shortfall["kind"] for shortfall in project.json("show", "design")["summary"]["shortfalls"]]
    assert "accepted-model" in kinds and mock.requests == []


@pytest.mark.parametrize("words", [["review", "docs/design.md", "--with", "codex"], ["mail", "send", "human:b", "Hi."]])
def test_inside_codexs_sandbox_the_read_only_repository_is_named(project, stage, words):
    stage.add("codex")
    sandbox = ["codex", "sandbox", "-c", 'sandbox_mode="workspace-write"', "--"]
    assert "onrecord mcp" in project.execute(*sandbox, ONRECORD, *words, exit=None).stderr


def test_codex_joins_the_store_that_its_configuration_names(project, stage):
    mock, store = stage.add("codex", permits=True), str(project.base / "team.db")
    project.execute("codex", "mcp", "add", "mail", "--", ONRECORD, "mcp", "--agent", "codex", "--store", store)
    mock.follow(calls=[{"namespace": "mcp__mail", "name": "inbox_read", "args": {}}])
    project.execute("codex", "exec", "--model", "gpt-5.5", "Do your mail.")
    assert "agent:codex" in project.run("mail", "agents", "--store", store).stdout


@pytest.mark.parametrize(
    ("name", "tool", "arguments", "doing"),
    [
        ("claude", "Read", {"file_path": "src/upload.py"}, "reading src/upload.py"),
        ("codex", "exec_command", {"cmd": "cat src/upload.py", "login": False}, "cat src/upload.py"),
        ("hermes", "read_file", {"path": "src/upload.py"}, "reading src/upload.py"),
        ("opencode", "read", {"filePath": "src/upload.py"}, "reading src/upload.py"),
    ],
)
def test_progress_says_what_a_reviewer_reads(project, stage, name, tool, arguments, doing):
    stage.add(name).follow(calls=[{"name": tool, "args": arguments}])
    assert doing in project.run("review", "docs/design.md", "--with", SEATS[name]).stderr
