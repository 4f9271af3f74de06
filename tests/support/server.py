"""`onrecord serve` on loopback, and those who call it."""

import json
import subprocess
import uuid
from contextlib import contextmanager

import httpx

from support.project import ONRECORD

ENVELOPE, GATE, WORK = (f"https://dispatch.foo/a2a/ext/{name}/v1" for name in ("envelope", "gate", "work"))
CLIENT = "agent:a2a.partner"


class Server:
    def __init__(self, project, *words, port=0):
        self.log = project.base / f"{uuid.uuid4()}.log"
        command = [ONRECORD, "serve", "--json", "--listen", f"127.0.0.1:{port}", "--rate", "100000"]
        with self.log.open("w") as log:
            command = [*command[: -2 if "--rate" in words else None], *words]
            pipes = {"stdout": subprocess.PIPE, "stderr": log}
            self.process = subprocess.Popen(command, cwd=project.path, env=project.env, **pipes)
        announced = json.loads(self.process.stdout.readline())
        self.url, self.link = announced["url"], announced.get("link")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.communicate(timeout=40)
        finally:
            self.process.kill()


class Caller(httpx.Client):
    def __init__(self, server, token=None):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=server.url, headers=headers, timeout=40, trust_env=False, verify=False)
        self.token = token

    def call(self, line, body=None, status=None, **options):
        response = self.request(*line.split(" ", 1), json=body, **options)
        assert response.status_code in ([status] if status else [200, 201]), f"{line}: {response.text}"
        return response.json()

    def mail(self, to, body="Hello.", **fields):
        return self.call("POST /api/messages", {"to": [to], "body": body, **fields})["message"]["id"]

    def answer(self, question, choice=None, body=""):
        return self.call(f"POST /api/messages/{question}/reply", {"choice": choice, "body": body})

    def gates(self):
        return [entry["message"] for entry in self.call("GET /api/decisions/open")["entries"] if entry["gate"]]

    def say(self, text="When?", status=None, **fields):
        """An A2A message that does not wait."""
        answer = self.call("POST /a2a/v1/message:send", saying(text, **fields), status)
        return answer.get("task") or answer.get("message") or answer["error"]

    def task(self, task, **options):
        return self.call(f"GET /a2a/v1/tasks/{task['id']}", **options)

    @contextmanager
    def events(self, line="GET /api/events", body=None):
        with self.stream(*line.split(" "), json=body) as response:
            assert response.status_code == 200, response.read()
            yield (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


def saying(text="When?", **fields):
    message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": text}], **fields}
    return {"message": message, "configuration": {"returnImmediately": True}}


def handing_off(title="Cap the retries", **work):
    return {"metadata": {WORK: {"skill": "handoff", "title": title, **work}}, "extensions": [ENVELOPE, GATE, WORK]}


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_")


def words(task):
    return task["status"]["message"]["parts"][0]["text"]


class Team(Server):
    def __init__(self, project, *words):
        super().__init__(project, *words)
        self.project, self.anyone = project, Caller(self)
        self.owner, self.scout, self.client = map(self.caller, ("human:owner", "agent:scout", CLIENT))

    def caller(self, address, *words):
        return Caller(self, self.project.json("token", "create", address, *words)["secret"])
