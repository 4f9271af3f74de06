"""Measures how much of a real change reaches a model, and at what cost. docs/benchmarks.md has the method."""

import json
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import Harness

HEAD = "83e69762a"
BASE = f"{HEAD}~60"
PEER_REQUESTS: list[str] = []


def texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from texts(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from texts(item)


class Model(BaseHTTPRequestHandler):
    """Tells the peer at once that its task is done, which is the least that it can be made to send."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        PEER_REQUESTS.append("\n".join(texts([message["content"] for message in request["messages"]])))
        call = {"id": "1", "type": "function", "function": {"name": "task_done", "arguments": '{"state": "DONE"}'}}
        message = {"role": "assistant", "content": "Done.", "tool_calls": [call] if request.get("tools") else []}
        body = json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class Bench(Harness):
    def check_out(self, source: Path) -> None:
        self.repository("project")
        tip = self.run("git", "-C", source, "rev-parse", HEAD).decode().strip()
        self.run(
            "git", "fetch", "--quiet", "--upload-pack=git -c uploadpack.allowAnySHA1InWant upload-pack", source, tip
        )
        self.run("git", "checkout", "--quiet", "-b", "topic", tip)
        self.run("git", "branch", "main", BASE)
        # The seat keeps each prompt in a file, which a confined one could not do.
        self.env["ONRECORD_CONFINE"] = "off"
        script = self.home / "bin/claude"
        keeping = f'#!/bin/sh\n[ "$1" = --version ] || cat >"$(mktemp {self.home}/prompt.XXXXXX)"\n'
        script.write_text(script.read_text().replace("#!/bin/sh\n", keeping))

    def review(self) -> tuple[list[str], float]:
        started = time.perf_counter()
        self.run(self.onrecord, "review", "--with", "claude:a")
        seconds = time.perf_counter() - started
        prompts = []
        for file in self.home.glob("prompt.*"):
            prompts.append(file.read_text())
            file.unlink()
        return prompts, seconds

    def peer(self, program: Path) -> list[str]:
        server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.env |= {"OCR_LLM_URL": f"http://127.0.0.1:{server.server_port}/v1/chat/completions"}
        self.env |= {"OCR_LLM_TOKEN": "dummy", "OCR_LLM_MODEL": "mock", "OCR_LLM_PROTOCOL": "openai"}
        self.env |= {"OCR_USE_ANTHROPIC": "false", "OCR_NO_UPDATE": "1"}
        self.run(program, "review", "--from", "main", "--to", "topic")
        return PEER_REQUESTS


def size(prompts: list[str]) -> int:
    return sum(len(prompt.encode()) for prompt in prompts)


def share(diff: str, prompts: list[str]) -> float:
    """Of the lines that a file gains or loses. Two differs may disagree on one that only moves."""
    changed: list[str] = []
    for file in diff.split("\ndiff --git "):
        lines = file.partition("\n@@")[2].split("\n")
        added, removed = (Counter(line[1:].strip() for line in lines if line.startswith(sign)) for sign in "+-")
        changed += [*(added - removed).elements(), *(removed - added).elements()]
    sent = "\n".join(prompts)
    return sum(line in sent for line in changed) / len(changed)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(sys.argv[1]).resolve() / "onrecord", Path(folder))
        bench.check_out(Path(sys.argv[2]).resolve())
        diff = bench.run("git", "diff", "main", "topic").decode()
        prompts, seconds = bench.review()
        rows = [("onrecord", prompts)]
        if len(sys.argv) > 3:
            rows.append(("open-code-review", bench.peer(Path(sys.argv[3]).resolve())))
        with (bench.folder / "lib/route.js").open("a") as file:
            file.write("// One more line.\n")
        bench.run("git", "commit", "-am", "Add a line")
        later, _ = bench.review()
    print("| Reviewer | Changed lines sent | Calls | Bytes | Times the diff |\n|---|--:|--:|--:|--:|")
    for name, sent in rows:
        print(f"| {name} | {share(diff, sent):.1%} | {len(sent)} | {size(sent):,} | {size(sent) / size([diff]):.2f} |")
    print(f"\nThe review took {seconds:.2f} s. A one-line edit then took {len(later)} call of {size(later):,} bytes.")
    is_cheap = size(prompts) <= 1.3 * size([diff]) and len(prompts) <= 8 and size(later) < size(prompts) / 10
    if share(diff, prompts) < 1 or not is_cheap or seconds > 2:
        sys.exit("a target is missed")


main()
