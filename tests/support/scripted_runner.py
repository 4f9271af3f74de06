"""Stands in for Claude Code or Codex on a channel, and does what $STAGE/script.json says for that channel."""

import json
import os
import sys
import time
from pathlib import Path

stage, channel, argv = Path(os.environ["STAGE"]), os.environ["ONRECORD_TURN"].split("-", 1)[1], sys.argv[1:]
steps, number = (
    json.loads((stage / "script.json").read_text()).get(channel, [{}]),
    len(list(stage.glob(f"*.{channel}.launch"))),
)
step, is_codex = steps[min(number, len(steps) - 1)], argv[0] == "exec"
resumed = next((argv[place + 1] for place, word in enumerate(argv) if word in ("resume", "--resume")), None)
session = step.get("session") or resumed or f"{channel.strip('-')}-s{number}"


def emit(**event):
    print(json.dumps(event), flush=True)


sys.stderr.write("noise\n" * step.get("flood", 0))
prompt = sys.stdin.read()
if "fail" in step and resumed:
    sys.exit(step["fail"])
emit(type="thread.started", thread_id=session) if is_codex else emit(type="system", subtype="init", session_id=session)
noted = stage / f"{time.time_ns()}.{channel}.part"
noted.write_text(
    json.dumps({"argv": argv, "prompt": prompt, "cwd": os.getcwd(), "pids": [os.getpid()], "seat": channel})
)
noted.rename(noted.with_suffix(".launch"))
exec(step.get("python", ""))
while "until" in step and len(list(stage.glob(step["until"]))) < step.get("count", 1):
    time.sleep(0.01)
time.sleep(step.get("sleep", 0))
if "fail" in step:
    sys.exit(step["fail"])

shapes = {
    "ORIGIN_CHANNEL": "escalate_to_user: true\n## Governor Review Reply\nAsk.",
    "PLAN_FOR_REVIEW": "approved_to_mutate: true\n## Plan Review Reply\nFine.",
    "WORK_FOR_REVIEW": "approved_work: true\n## Work Review Reply\nFine.",
    "EXECUTION_SANDBOX": "## Work Report\nDone.",
}
text = step.get("text") or next(
    (reply for name, reply in shapes.items() if name in prompt), "## Discussion Reply\nNoted."
)
# As the real ones do, it reports the whole session's usage.
total = 100 * (number + 1)
if is_codex:
    emit(type="item.completed", item={"type": "agent_message", "text": text})
    emit(type="turn.completed", usage={"input_tokens": total, "output_tokens": 0})
else:
    usage = {"modelUsage": {"m": {"inputTokens": total, "outputTokens": 0}}, "total_cost_usd": total / 1000}
    emit(type="result", is_error=step.get("is_error", False), result=text, session_id=session, **usage)
