"""A project's mail, through the CLI and through MCP."""

import json
import sqlite3
import subprocess
from contextlib import closing

from support.project import ONRECORD

SCOUT = ("--as", "agent:scout")


def store(project):
    return project.path / ".git/onrecord/mail.sqlite3"


def query(path, sql, *parameters):
    with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as connection:
        return connection.execute(sql, parameters).fetchall()


def send(project, *words, **options):
    return project.json("mail", "send", *words, **options)["message"]["id"]


def mailbox(project, address):
    """Each message's body and its delivery's state, oldest first."""
    entries = project.json("mail", "inbox", address, "--all", "--limit", "1000")["entries"]
    return [(entry["message"]["body"], entry["delivery"]["state"]) for entry in reversed(entries)]


class McpClient:
    def __init__(self, project, agent, *words, client="test"):
        """With no agent, it is a client of the review tools."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [ONRECORD, "mcp", *(["--agent", agent] if agent else ["--reviews"]), *words]
        self.process, self.last_id = subprocess.Popen(command, cwd=project.path, env=project.env, **pipes), 0
        about = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": client, "version": "1"}}
        self.ask("initialize", about)
        self.hello = self.receive()
        self.write(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()

    def write(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method, params):
        self.last_id += 1
        self.write(id=self.last_id, method=method, params=params)

    def receive(self):
        return json.loads(self.process.stdout.readline())["result"]

    def start(self, tool, **arguments):
        self.ask("tools/call", {"name": tool, "arguments": arguments})

    def finish(self):
        result = self.receive()
        self.text = result["content"][0]["text"]
        answer = json.loads(self.text)
        assert result["isError"] == ("error" in answer)
        return answer

    def call(self, tool, **arguments):
        self.start(tool, **arguments)
        return self.finish()
