"""`onrecord mcp`, spoken to as a client would."""

import jsonschema

from support.mail import McpClient, mailbox, send
from support.project import wait_for

TOOLS = ["msg_send", "msg_reply", "inbox_read", "thread_read", "channel_join", "channel_leave", "channel_list"]
TOOLS += ["item_list", "guard_status"]


def test_a_new_agent_can_do_nothing_until_a_person_approves_it(project):
    with McpClient(project, "smith") as smith:
        smith.ask("tools/list", {})
        tools = smith.receive()["tools"]
        assert [tool["name"] for tool in tools] == TOOLS and "agent:smith" in smith.hello["instructions"]
        assert "human:owner" in tools[0]["description"]
        for tool in tools:
            jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        assert "approval" in smith.call("inbox_read")["error"]["message"]
        [gate] = project.json("mail", "gates")["entries"]
        project.run("mail", "answer", gate["message"]["id"], "approve")
        assert smith.call("channel_join", channel="ops")["changed"]
        assert smith.call("channel_list")["channels"] == [{"name": "ops", "members": ["agent:smith"]}]
        assert smith.call("channel_leave", channel="ops")["changed"]
        project.run("mail", "agents", "revoke", "smith")
        assert smith.call("channel_list")["error"]["code"] == "forbidden"


def test_two_agents_exchange_a_question_and_its_answer(office):
    office.run("mail", "agents", "approve", "smith")
    with McpClient(office, "scout") as scout, McpClient(office, "smith") as smith:
        scout.start("msg_send", to=["agent:smith"], body="Which?\u2028\u0085", choices=["a", "b"], blocking=True)
        [entry] = wait_for(lambda: smith.call("inbox_read")["entries"])
        assert "\\u2028\\u0085" in smith.text and entry["external"] is False
        assert smith.call("inbox_read")["entries"] == []
        smith.call("msg_reply", messageId=entry["message"]["id"], choice="b")
        assert scout.finish()["answer"]["message"]["choice"] == "b"
        assert len(scout.call("thread_read", threadId=entry["message"]["thread"])["entries"]) == 2


def test_it_can_never_decide_or_be_anyone_else(office):
    with McpClient(office, "scout") as scout:
        [gate] = scout.call("msg_send", to=["task:docs"], body="Look.", wake="request")["gates"]
        send(office, "agent:scout", "See this gate.", "--reply-to", gate)
        assert scout.call("msg_reply", messageId=gate, choice="approve")["error"]["code"] == "not-found"
        for forged in ("principal", "from", "store"):
            assert (
                scout.call("msg_send", to=["human:bo"], body="Hi.", **{forged: "human:owner"})["error"]["code"]
                == "bad-request"
            )
        assert scout.call("inbox_read", recipient="human:owner")["error"]["code"] == "bad-request"
    assert office.json("mail", "read", gate)["open"] and office.launches() == []
    for name in ("human:owner", "onrecord"):
        office.run("mcp", "--agent", name, exit=1)


def test_a_wait_is_bounded_and_holds_up_nothing(office):
    with McpClient(office, "scout", "--wait", "0") as scout:
        assert scout.call("msg_send", to=["human:owner"], body="Now?", blocking=True)["answer"] is None
    with McpClient(office, "scout") as scout:
        scout.start("msg_send", to=["human:owner"], body="Later?", blocking=True)
        assert scout.call("channel_list")["channels"] == []
    assert scout.process.returncode == 0 and len(office.json("mail", "gates")["entries"]) == 2


def test_an_allowed_wake_answers_a_blocking_send(office):
    office.run("mail", "items", "docs", "--policy", "allow")
    office.script(docs={"text": "Yes."})
    office.run("mail", "items", "other", "--runtime", "claude")
    send(office, "task:other", "Not now.", "--wake", "--defer")
    with McpClient(office, "scout") as scout:
        assert scout.call("msg_send", to=["task:docs"], body="Ready?", blocking=True, wake="request")["answer"]
    assert mailbox(office, "agent:scout") == [("Yes.", "held")]
    assert office.json("inbox")["waking"] == ["other"]


def test_a_list_or_a_flag_that_comes_as_a_string_is_read(office):
    with McpClient(office, "scout") as scout:
        for to in ('["human:owner"]', "human:owner"):
            sent = scout.call("msg_send", to=to, body='["text"]', urgent="false")["message"]
            assert (sent["to"], sent["body"]) == (["human:owner"], '["text"]')


def test_an_agent_lists_work_items_and_is_told_at_once_when_nobody_can_answer(office):
    with McpClient(office, "scout") as scout:
        assert [item["id"] for item in scout.call("item_list")["items"]] == ["docs"]
        unknown = scout.call("msg_send", to='["agent:smiht"]', body="Hello?", blocking="true")
        assert (unknown["answer"], unknown["unanswerable"]) == (None, "agent:smiht is not known here")
        asleep = scout.call("msg_send", to=["task:docs"], body="Hello?", blocking=True)
        assert asleep["unanswerable"] == "task:docs is not running, and was not asked to wake"
    done = office.run("mail", "send", "task:docs", "Hello?", "--wait", "600", exit=1, timeout=30)
    assert "Nobody is there to answer" in done.stdout
