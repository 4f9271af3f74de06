"""Runs one Hermes turn inside Hermes's own Python, and reports on it in JSON lines.

Hermes takes its prompt only from argv and tells only a hook which model answered.
Both are arranged here, for this process alone, so no configuration file changes.
"""

import json
import os
import sys
from typing import Any

READING_TOOLS = {"read_file", "search_files"}
REPORTED = ("session_id", "model", "response_model", "provider", "api_mode", "usage")

# Hermes prints prose on stdout. That goes to stderr, and the report takes its place.
REPORT = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def report(event: str, fields: dict[str, Any]) -> None:
    print(json.dumps({"event": event, **fields}, default=str), file=REPORT, flush=True)


def on_request(**call: Any) -> None:
    from hermes_constants import get_hermes_home

    home = get_hermes_home()
    report("request", {"home": home, **{name: call.get(name) for name in REPORTED}})


def on_response(**call: Any) -> None:
    report("response", {name: call.get(name) for name in REPORTED})


def on_tool(tool_name: str = "", **_: Any) -> dict[str, str] | None:
    if tool_name in READING_TOOLS:
        return None
    return {"action": "block", "message": "This session may only read."}


def run() -> None:
    sys.argv = ["hermes", *sys.argv[1:], "-q", sys.stdin.buffer.read().decode()]
    from hermes_cli.main import main
    from hermes_cli.plugins import get_plugin_manager

    hooks = get_plugin_manager()._hooks
    hooks.setdefault("pre_api_request", []).append(on_request)
    hooks.setdefault("post_api_request", []).append(on_response)
    # The first answer wins, so a user's hook must not come before the veto.
    hooks.setdefault("pre_tool_call", []).insert(0, on_tool)
    main()


run()
