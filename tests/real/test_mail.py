"""The real CLIs as clients of `onrecord mcp`, and as the runtimes of work items."""

import json

import pytest

from support.mail import mailbox
from support.project import ONRECORD


def test_claude_and_codex_exchange_mail_and_a_gate_waits_for_a_person(project, stage):
    claude, codex = stage.add("claude"), stage.add("codex", permits=True)
    servers = {"mcpServers": {"mail": {"command": ONRECORD, "args": ["mcp", "--agent", "claude"]}}}
    with (project.home / ".codex/config.toml").open("a") as config:
        config.write(f'[mcp_servers.mail]\ncommand = "{ONRECORD}"\nargs = ["mcp", "--agent", "codex"]\n')

    def run_claude(*calls):
        claude.follow(calls=[{"name": f"mcp__mail__{tool}", "args": arguments} for tool, arguments in calls])
        options = ["--mcp-config", json.dumps(servers), "--strict-mcp-config", "--allowedTools", "mcp__mail"]
        project.execute("claude", "-p", "Do your mail.", *options)
        return claude.heard()

    def run_codex(*calls):
        codex.follow(calls=[{"namespace": "mcp__mail", "name": tool, "args": arguments} for tool, arguments in calls])
        project.execute("codex", "exec", "--model", "gpt-5.5", "Do your mail.")
        return codex.heard()

    def open_gates():
        return [entry["message"]["id"] for entry in project.json("mail", "gates")["entries"]]

    question = ("msg_send", {"to": ["agent:codex"], "body": "Which port?", "choices": ["east", "west"]})
    assert "waiting for a person" in run_claude(question) and "waiting for a person" in run_codex(("inbox_read", {}))
    first, second = open_gates()
    project.run("mail", "answer", first, "approve")
    heard = run_claude(("msg_reply", {"messageId": second, "choice": "approve"}), question)
    assert "not yours to read" in heard and open_gates() == [second]
    assert "Which port?" not in run_codex(("inbox_read", {}))

    project.run("mail", "answer", second, "approve")
    [asked] = project.json("mail", "inbox", "agent:codex")["entries"]
    answer = ("msg_reply", {"messageId": asked["message"]["id"], "choice": "west", "body": "It is deeper."})
    assert "Which port?" in run_codex(("inbox_read", {}), answer)
    assert "It is deeper." in run_claude(("inbox_read", {}))
    assert mailbox(project, "agent:codex") == [("Which port?", "answered")]


@pytest.mark.parametrize("runtime", ["claude", "codex", "gemini", "hermes", "opencode"])
def test_each_runtime_answers_the_mail_that_wakes_it(project, stage, runtime):
    mock = stage.add(runtime)
    mock.follow(text="Not yet.")
    project.run("mail", "items", "docs", "--runtime", runtime)
    [woken] = project.json("mail", "send", "task:docs", "Is the design ready?", "--blocking", "--wake")["woken"]
    assert [(reply["kind"], reply["body"]) for reply in woken["replies"]] == [("answer", "Not yet.")], woken
    assert "Is the design ready?" in mock.heard()
