"""The official A2A SDKs as our clients, and as our peer."""

import asyncio
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Queue

import httpx
import pytest
import uvicorn
from a2a import types
from a2a.client import ClientConfig, ClientFactory
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.utils.errors import TaskNotCancelableError
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette

from support.postgres import certify
from support.project import wait_for
from support.server import Team, handing_off, saying

RESULTS = '{"pr": {"url": "https://example.com/pull/12", "number": 12}}'


def be_the_owner(team, next_line):
    """Answers, approves and lands, each once the client has seen the step before."""
    [question] = wait_for(lambda: team.owner.call("GET /api/decisions/open")["entries"])
    team.project.run("mail", "answer", question["message"]["id"], "At six.")
    assert [next_line(), next_line()] == ["At six.", "TASK_STATE_AUTH_REQUIRED"]
    [gate] = team.owner.gates()
    team.project.run("mail", "answer", gate["id"], "approve")
    assert next_line() == "TASK_STATE_SUBMITTED"
    team.project.run("mail", "items", gate["data"]["task"], "--status", "landed", "--results", RESULTS)
    assert next_line() == "Pull request 12: https://example.com/pull/12"
    assert next_line() == "TASK_STATE_COMPLETED"


def test_the_python_client_asks_and_hands_off(team):
    async def use():
        async with httpx.AsyncClient(headers=team.client.headers, timeout=60, trust_env=False) as http:
            options = {"httpx_client": http, "supported_protocol_bindings": ["HTTP+JSON"]}
            blocking, streaming = [
                await ClientFactory(ClientConfig(streaming=streams, **options)).create_from_url(team.url)
                for streams in (False, True)
            ]
            question, handoff = (
                ParseDict({"message": saying(**fields)["message"]}, types.SendMessageRequest())
                for fields in ({}, handing_off())
            )
            [answered] = [response.task async for response in blocking.send_message(question)]
            lines.put(answered.artifacts[0].parts[0].text)
            async for event in streaming.send_message(handoff):
                if event.HasField("artifact_update"):
                    lines.put(event.artifact_update.artifact.parts[0].text)
                else:
                    lines.put(types.TaskState.Name(getattr(event, event.WhichOneof("payload")).status.state))
            assert (await blocking.list_tasks(types.ListTasksRequest(status=answered.status.state))).total_size == 2
            with pytest.raises(TaskNotCancelableError):
                await blocking.cancel_task(types.CancelTaskRequest(id=answered.id))

    lines = Queue()
    with ThreadPoolExecutor() as pool:
        owner = pool.submit(be_the_owner, team, lambda: lines.get(timeout=30))
        asyncio.run(asyncio.wait_for(use(), 60))
        owner.result()


def test_the_javascript_client_asks_and_hands_off(team):
    command = [shutil.which("node"), Path(__file__).parents[1] / "support/a2a_client.mjs", team.url, team.client.token]
    with subprocess.Popen(command, env={}, stdout=subprocess.PIPE, text=True) as client:
        try:
            be_the_owner(team, lambda: client.stdout.readline().strip())
            assert client.wait(30) == 0
        finally:
            client.kill()


class Tides(AgentExecutor):
    """Asks which port, and then answers."""

    async def execute(self, context, queue):
        updater = TaskUpdater(queue, context.task_id, context.context_id)
        if context.current_task is None:
            status = types.TaskStatus(state=types.TaskState.TASK_STATE_SUBMITTED)
            await queue.enqueue_event(types.Task(id=context.task_id, context_id=context.context_id, status=status))
            await updater.requires_input(updater.new_agent_message([types.Part(text="Which port?")]))
            return
        key = context.call_context.state["headers"]["authorization"]
        await updater.add_artifact([types.Part(text=f"At six in {context.get_user_input()}, for {key}.")])
        await updater.complete()

    async def cancel(self, context, queue):
        raise TaskNotCancelableError


@pytest.fixture(params=["HTTP+JSON", "JSONRPC"])
def peer(request, tmp_path):
    certify(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"https://localhost:{listener.getsockname()[1]}"
        interface = types.AgentInterface(url=url, protocol_binding=request.param, protocol_version="1.0")
        card = types.AgentCard(name="Tides", supported_interfaces=[interface])
        handler = DefaultRequestHandler(agent_executor=Tides(), task_store=InMemoryTaskStore(), agent_card=card)
        routes = create_jsonrpc_routes(handler, "/") if request.param == "JSONRPC" else create_rest_routes(handler)
        tls = {"ssl_certfile": tmp_path / "server.pem", "ssl_keyfile": tmp_path / "server.key"}
        app = Starlette(routes=[*create_agent_card_routes(card), *routes])
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", **tls))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield url
        server.should_exit = True
        thread.join()


def test_a_question_to_a_peer_made_with_the_sdk_is_completed(office, peer, tmp_path):
    add = ("peer", "add", "tides", peer, "--credential-from", "KEY")
    assert "certificate" in office.error(*add, env={"KEY": "hush"})["message"]
    office.env["SSL_CERT_FILE"] = str(tmp_path / "ca.pem")
    office.run(*add, env={"KEY": "hush"})
    with Team(office) as team:
        question = team.scout.mail("a2a:tides", "When is high water?", kind="question", blocking=True)
        [back] = wait_for(lambda: team.scout.call("GET /api/mailbox")["entries"])
        assert (back["message"]["body"], back["open"], back["external"]) == ("Which port?", True, True)
        team.scout.answer(back["message"]["id"], body="Oban")
        answer = team.scout.call(f"GET /api/messages/{question}/answer?wait=1")["answer"]["message"]
        assert answer["from"] == "a2a:tides" and answer["body"].endswith("At six in Oban, for Bearer hush.")
