"""Runs one Hermes turn inside Hermes's own Python, and reports on it in JSON lines.

Hermes takes its prompt only from argv and tells only a hook which model answered.
Both are arranged here, for this process alone, so no configuration file changes.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

READING_TOOLS = {"read_file", "search_files"}
WRITING_TOOLS = {"write_file", "patch"}
# Read before Hermes loads the user's .env over the environment.
SANDBOX, WORKSPACE = os.environ["ONRECORD_SANDBOX"], os.path.realpath(".")
SESSIONS = os.environ.get("ONRECORD_SESSIONS")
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


def way_to(path: str) -> set[str]:
    """The names on the way from the workspace to where a path really leads."""
    return set(
        os.path.relpath(os.path.realpath(os.path.join(WORKSPACE, os.path.expanduser(path))), WORKSPACE).split("/")
    )


def may_read(arguments: Any) -> bool:
    path = arguments.get("path", ".") if isinstance(arguments, dict) else None
    # A search reads a path that is not there as several, with a comma or a space between them.
    return isinstance(path, str) and all(".." not in way_to(each) for each in (path, *path.replace(",", " ").split()))


def may_write(arguments: Any) -> bool:
    """A patch in its many-file form names paths of its own, so only the one-file forms pass."""
    if not isinstance(arguments, dict) or not isinstance(path := arguments.get("path"), str) or arguments.get("patch"):
        return False
    return not {"..", ".git"} & way_to(path)


def on_tool(tool_name: str = "", args: Any = None, **_: Any) -> dict[str, str] | None:
    report("tool", {"arguments": args})
    may_edit = SANDBOX == "workspace-write"
    if SANDBOX == "danger-full-access" or (tool_name in READING_TOOLS and may_read(args)):
        return None
    if may_edit and tool_name in WRITING_TOOLS and may_write(args):
        return None
    rule = "read and change files in its directory, one in each call" if may_edit else "read files in its directory"
    return {"action": "block", "message": f"This session may only {rule}."}


def run() -> None:
    sys.argv = ["hermes", *sys.argv[1:], "-q", sys.stdin.buffer.read().decode()]
    if SESSIONS:
        import hermes_state

        hermes_state.DEFAULT_DB_PATH = Path(SESSIONS)
    from hermes_cli.main import main
    from hermes_cli.plugins import get_plugin_manager

    hooks = get_plugin_manager()._hooks
    hooks.setdefault("pre_api_request", []).append(on_request)
    hooks.setdefault("post_api_request", []).append(on_response)
    # The first answer wins, so a user's hook must not come before the veto.
    hooks.setdefault("pre_tool_call", []).insert(0, on_tool)
    try:
        main()
    except SystemExit as ending:
        if ending.code:
            raise
    # A thread that Hermes leaves behind could keep the process alive.
    report("done", {})


run()
