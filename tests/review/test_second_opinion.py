"""Reviews that an agent asks for, over MCP and through the plan hook."""

import json
import os
import signal

import jsonschema

from support.mail import McpClient
from support.project import wait_for
from support.team import branch, reply

FAULT = {"severity": "major", "title": "Retries are unbounded"}


def client(project, *words):
    return McpClient(project, None, *words, client="codex-mcp-client")


def reviewed(agent, **arguments):
    started = agent.call("review_start", **arguments)
    return started if "error" in started else agent.call("review_result", name=started["name"])


def test_an_agent_gets_findings_answers_them_and_cannot_rule(project):
    project.script(claude=reply("changes", FAULT))
    with client(project) as agent:
        agent.ask("tools/list", {})
        tools = {tool["name"]: tool["inputSchema"] for tool in agent.receive()["tools"]}
        assert list(tools) == [
            "review_start",
            "review_result",
            "review_findings",
            "review_test",
            "review_recheck",
            "review_answer",
        ]
        for schema in tools.values():
            jsonschema.Draft202012Validator.check_schema(schema)
        result = reviewed(agent, files='["docs/design.md"]', question="Is it sound?")
        assert (result["state"], result["outcome"], result["findings"][0]["id"]) == ("finished", "changes", "F1")
        agent.call("review_answer", name="design", id="f1", answer="The caller caps them.")
        [finding] = agent.call("review_findings", name="design")["findings"]
        assert (finding["status"], finding["answer"]) == ("open", "The caller caps them.")
        reviewed(agent, files=["docs/design.md"])
        assert "The caller caps them." in project.launches()[-1]["prompt"]
        for forged in ("with", "limits", "rounds", "fresh"):
            assert agent.call("review_start", text="A plan", **{forged: 1})["error"]["code"] == "bad-request"
    assert project.json("findings", "design-2")["findings"][0]["answers"][0]["by"] == "codex"
    assert project.json("validate", "design", cwd=project.clone())["ok"]


def test_the_caller_is_no_reviewer_unless_the_user_seats_it(project):
    with McpClient(project, None, client="claude-code") as agent:
        assert "besides claude" in agent.call("review_start", text="A plan")["error"]["message"]
    with McpClient(project, None, "--with", "claude:model-b", client="claude-code") as agent:
        assert reviewed(agent, text="A plan")["outcome"] == "approve"


def test_an_agent_cannot_widen_the_seats_or_the_budget_or_read_past_its_sandbox(project):
    project.commit(
        {
            "onrecord.toml": '[review]\nwith = ["claude:model-a"]\n[limits]\nmax_tokens = 500\n',
            ".gitignore": "*.local\n",
        }
    )
    branch(project, "work", {"onrecord.toml": '[review]\nwith = "claude,claude,claude"\n[limits]\nmax_tokens = 9000\n'})
    project.write("src/upload.py", "RETRIES = 3\n")
    with client(project) as agent:
        for arguments in ({"diff": "HEAD"}, {"text": "A plan"}):
            record = project.json("show", reviewed(agent, **arguments)["name"])
            assert (len(record["turns"]), record["limits"]) == (1, {"max_tokens": 500, "max_cost_usd": 50})
        for path in (project.write("db.local", "private"), project.write("../outside.md", "private")):
            assert agent.call("review_start", files=[str(path)])["error"]["code"] == "forbidden"


def test_an_agent_cannot_have_a_file_read_by_editing_the_ignore_rules(project):
    project.commit({".gitignore": "*.local\n"})
    project.write(".git/info/exclude", "mine\n")
    project.write(".gitignore", "!mine\n")
    for path in ("notes/db.local", "mine", ".env"):
        project.write(path, "private")
    project.write("plan.md", "A plan")
    with client(project) as agent:
        for path in ("notes/db.local", "notes", "mine", ".env"):
            assert agent.call("review_start", files=[path])["error"]["code"] == "forbidden"
        assert reviewed(agent, files=["plan.md"])["outcome"] == "approve"


def test_an_approval_is_not_given_for_what_it_did_not_see(project):
    project.script(claude=[reply("approve"), reply("changes", FAULT), reply("approve")])
    with client(project) as agent:
        reviewed(agent, text="A plan", name="plan")
        assert reviewed(agent, text="A bolder plan", name="plan")["name"] == "plan-2"
        old = agent.call("review_result", name="plan")
        assert old["outcome"] is None and "plan-2" in old["warnings"][0]
        third = reviewed(agent, text="A third plan", name="plan-2")
        assert (third["name"], third["findings"][0]["id"]) == ("plan-3", "F1")

        project.write("src/upload.py", "RETRIES = 3\n")
        project.write("src/new.py", "")
        for arguments in ({"diff": True, "text": "I fixed it."}, {"diff": "true", "files": ["src"]}, {"diff": 1}):
            assert agent.call("review_start", **arguments)["error"]["code"] == "bad-request"
        assert "src/new.py" in reviewed(agent, diff="HEAD", name="cap")["warnings"][0]
        project.write("src/upload.py", "RETRIES = 4\n")
        assert "moved on" in agent.call("review_result", name="cap")["warnings"][0]


def test_the_working_tree_can_lower_a_cap_and_not_raise_one(project):
    with client(project) as agent:
        project.write("onrecord.toml", "[agents]\nmax_in_a_row = 9\n")
        results = [reviewed(agent, text=f"Plan {number}", name="plan") for number in range(4)]
        assert ["error" in result for result in results] == [False, False, False, True]
        project.write("onrecord.toml", "[agents]\nmax_in_a_day = 3\n")
        assert reviewed(agent, text="Another")["error"]["field"] == "max_in_a_day"


def test_a_review_outlives_its_call_and_its_client(project):
    project.script(claude={**reply("changes", FAULT), "until": "go"})
    with client(project, "--wait", "1") as agent:
        name = agent.call("review_start", text="A plan")["name"]
        result = agent.call("review_result", name=name, wait=600)
        assert result["state"] == "running" and "outcome" not in result
        assert agent.call("review_start", text="A plan")["name"] == name
        agent.process.send_signal(signal.SIGKILL)
    (project.stage / "go").touch()
    with client(project) as agent:
        assert [review["name"] for review in agent.call("review_result")["reviews"]] == [name]
        assert agent.call("review_result", name=name)["outcome"] == "changes"
    assert len(project.launches()) == 1


def test_a_review_that_fails_or_dies_is_no_verdict(project):
    project.script(claude=[{"outage": "overloaded"}, {"sleep": 60}])
    with client(project) as agent:
        result = reviewed(agent, text="A plan")
        assert (result["state"], result["outcome"]) == ("stopped", None) and "overloaded" in result["next"]
        name = agent.call("review_start", text="Another")["name"]
        os.kill(wait_for(lambda: project.launches()[1:])[0]["pids"][0], signal.SIGKILL)
        assert agent.call("review_result", name=name)["state"] == "stopped"


def test_any_number_of_findings_comes_in_pages_that_a_client_takes_whole(project):
    many = [{"severity": "major", "title": f"Fault {n}", "file": f"f{n}.py", "detail": '語"' * 3000} for n in range(30)]
    project.script(claude=reply("changes", *many))
    with client(project) as agent:
        page, ids = reviewed(agent, text="A plan"), []
        while page["findings"]:
            assert len(agent.text.encode()) < 10_000
            ids += [finding["id"] for finding in page["findings"]]
            assert ("more" in page) == (len(ids) < 30)
            page = agent.call("review_findings", name="a-plan", offset=str(len(ids)))
    assert len(set(ids)) == 30


def test_the_caps_hold_until_a_person_has_had_a_say(project):
    project.write(project.home / ".config/onrecord/config.toml", "[agents]\nmax_in_a_day = 5\n")
    branch(project, "work", {"src/upload.py": "RETRIES = 3\n"})
    project.script(claude=reply("changes", FAULT))
    with client(project) as agent:
        for name in "abc":
            assert reviewed(agent, diff="main", name=name)["state"] == "finished"
        agent.call("review_answer", name="c", id="F1", answer="No.")
        assert reviewed(agent, name="d")["error"]["field"] == "max_in_a_row"
        project.run("dismiss", "c", "F1", "-m", "It is capped.")
        assert reviewed(agent, name="d")["outcome"] == "approve"
        reviewed(agent, text="One")
        assert reviewed(agent, text="Two")["error"]["field"] == "max_in_a_day"
    assert len(project.launches()) == 5 and project.json("review", "--with", "claude")["turns"]


def test_the_plan_hook_never_allows_and_never_fails(project):
    def hook(event, **options):
        return json.loads(project.run("plan-hook", "--with", "claude", input=event, **options).stdout)

    event = json.dumps({"session_id": "abc", "tool_input": {"plan": "A plan"}})
    assert list(hook(event)) == ["systemMessage"]
    for reply_of_hook in (hook("not JSON"), hook("{}"), hook(event, cwd=project.home)):
        assert list(reply_of_hook) == ["systemMessage"] and "NOT reviewed" in reply_of_hook["systemMessage"]


def test_the_plan_hook_reviews_each_plan_of_a_session_by_its_own_question(project):
    def hook(plan):
        event = json.dumps({"session_id": "abc", "tool_input": {"plan": plan}})
        return json.loads(project.run("plan-hook", "--with", "claude", input=event).stdout)

    for number in range(4):
        assert "NOT reviewed" not in hook(f"Task {number}")["systemMessage"]
    with client(project) as agent:
        project.run("decide", "plan-abc-4", "APPROVE")
        assert reviewed(agent, text="Drop it all", name="plan-abc", question="Is it English?")["outcome"] == "approve"
    project.script(claude=reply("changes", FAULT))
    assert hook("Drop it all")["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_an_agent_in_a_worktree_gets_a_review_of_that_worktree(project):
    worktree, stranger = project.base / "worktree", project.base / "stranger"
    project.git("worktree", "add", "-b", "feature", worktree)
    project.write(worktree / "src/upload.py", "RETRIES = 3\n")
    project.git("init", stranger)
    with client(project) as agent:
        agent.ask("tools/list", {})
        assert [tool["annotations"]["openWorldHint"] for tool in agent.receive()["tools"]] == [True] + [False] * 5
        result = reviewed(agent, diff="main", directory=str(worktree))
        assert (result["root"], result["subject"]) == (str(worktree), {"branch": "feature", "files": "src/upload.py"})
        assert "RETRIES = 3" in project.launches()[0]["prompt"] and not any("changed" in w for w in result["warnings"])
        assert reviewed(agent, text="A plan", directory=str(stranger))["error"]["code"] == "forbidden"
