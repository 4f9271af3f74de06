"""Runs the A2A TCK against a server. docs/a2a.md has the method.

usage: python tests/tck.py PYTHON_WITH_THE_TCK TCK_CHECKOUT

The TCK sends no token, so a proxy adds one. It names the behaviour that it wants by a message's id, so a scripted
owner acts on that through the mail API. It also uses one id for many messages, which DMP takes as a repeat, so the
proxy numbers them. No response is changed.
"""

import itertools
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.project import Project
from support.server import CLIENT, Team

ANSWERS = {
    "tck-artifact-text": {"body": "Generated text content"},
    "tck-artifact-data": {"body": "Data.", "data": {"key": "value", "count": 42}},
    "tck-stream-artifact-text": {"body": "Streamed text content"},
}
numbers = itertools.count()


class Proxy(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        body = re.sub(rb'("messageId": ?"[^"]+)', rb"\1-%d" % next(numbers), body)
        headers = [(name, value) for name, value in self.headers.items() if name.lower() != "content-length"]
        with team.client.stream(self.command, self.path, content=body, headers=headers) as response:
            self.send_response(response.status_code)
            for name, value in response.headers.items():
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            with suppress(OSError):
                for chunk in response.iter_raw():
                    self.wfile.write(chunk)

    do_GET = do_POST = do_DELETE = forward

    def log_message(self, *_):
        pass


def be_the_owner():
    first_seen = {}
    while tck.poll() is None:
        time.sleep(0.3)
        for task in team.client.call("GET /a2a/v1/tasks?status=TASK_STATE_WORKING")["tasks"]:
            id, asked = task["id"], task["history"][-1]["messageId"]
            if asked.startswith("test-resubscribe") and time.time() < first_seen.setdefault(id, time.time()) + 4:
                continue
            if asked.startswith("tck-input-required"):
                team.owner.mail(CLIENT, "Say more.", kind="question", blocking=True, replyTo=id)
            elif asked.startswith("tck-reject"):
                team.owner.post(f"/api/messages/{id}/close", json={"reason": "rejected"})
            else:
                answer = next((said for start, said in ANSWERS.items() if asked.startswith(start)), None)
                team.owner.post(f"/api/messages/{id}/reply", json=answer or {"body": "Hello from TCK"})


with (
    tempfile.TemporaryDirectory() as folder,
    ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy,
    Team(Project(Path(folder))) as team,
):
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    options = ["--sut-host", f"http://127.0.0.1:{proxy.server_port}", "--transport", "http_json", "--level", "must"]
    with subprocess.Popen([sys.argv[1], "run_tck.py", *options], cwd=sys.argv[2]) as tck:
        be_the_owner()
sys.exit(tck.returncode)
