"""Speaks Claude Code's stream-json, and does what $STAGE/script.json says for its seat."""

import json
import os
import signal
import sys
import time
import uuid
from pathlib import Path

if sys.argv[1:] == ["--version"]:
    print("9.9.9 (Scripted)")
    sys.exit()

stage, seat = Path(os.environ["STAGE"]), os.environ["ONRECORD_TURN"].split("-", 1)[1]
steps = json.loads((stage / "script.json").read_text()).get(seat, [{}])
step = steps[min(len(list(stage.glob(f"*.{seat}.launch"))), len(steps) - 1)]
session = step.get("session") or str(uuid.uuid4())
requested = sys.argv[sys.argv.index("--model") + 1] if "--model" in sys.argv else "default-model-1"

# Before the prompt is read, so that a runner that only writes would deadlock.
sys.stderr.write("noise\n" * step.get("flood", 0))
prompt = sys.stdin.read()

pids = [os.getpid()]
if step.get("detach"):
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            os.write(writer, str(os.getpid()).encode())
            time.sleep(120)
        os._exit(0)
    pids.append(int(os.read(reader, 20)))

# Its own directory, and that of every other seat that is running.
visible = Path.cwd().parents[1].rglob("*") if step.get("snoop") else Path().rglob("*")
files = {str(path): path.read_text(errors="replace") for path in visible if path.is_file()}
launch = {"argv": sys.argv[1:], "prompt": prompt, "cwd": os.getcwd(), "env": dict(os.environ), "files": files}
noted = stage / f"{time.time_ns()}.{seat}.part"
noted.write_text(json.dumps({**launch, "pids": pids, "seat": seat}))
noted.rename(noted.with_suffix(".launch"))

if "rejects" in step:
    sys.exit(f"error: unknown option '{step['rejects']}'")
while "until" in step and not list(stage.glob(step["until"])):
    time.sleep(0.01)
time.sleep(step.get("sleep", 0))
exec(step.get("python", ""))

text = step.get("text", 'My view.\n\n```json\n{"verdict": "approve", "findings": []}\n```')
usage = {"inputTokens": step.get("tokens", 100), "outputTokens": 0}
result = {"type": "result", "subtype": "success", "is_error": False, "terminal_reason": "completed", "result": text}
result |= {"modelUsage": step.get("usage", {requested: usage}), "total_cost_usd": step.get("cost"), "num_turns": 1}
served = step.get("served", requested)
if "outage" in step:
    served = "<synthetic>"
    result |= {"is_error": True, "terminal_reason": "api_error", "result": step["outage"]}
if "transcript" in step:
    transcript = Path.home() / ".claude/projects/copy" / f"{session}.jsonl"
    transcript.parent.mkdir(parents=True, exist_ok=True)
    transcript.write_text(json.dumps({"type": "assistant", "message": {"model": step["transcript"]}}))

events = [{"type": "system", "subtype": "init", "model": requested}, *step.get("events", [])]
events += [{"type": "assistant", "message": {"model": served}, "parent_tool_use_id": None}, result]
for event in events:
    print(json.dumps({**event, "session_id": session}), flush=True)
time.sleep(step.get("linger", 0))
