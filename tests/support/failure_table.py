"""How each CLI's turn must end for each thing that a server can do. docs/runtimes.md shows the same table."""

import pytest

from support.project import ROOT

CAPTURED = ROOT / "tests/captured"
MODELS = {
    "claude": "claude-sonnet-4-6",
    "codex": "gpt-5.5",
    "gemini": "gemini-2.5-pro",
    "hermes": "mock-model",
    "opencode": "mock/open-model",
    "copilot": "any-model",
    "pi": "mock/pi-model",
}
# The header shortens OpenCode's retries.
PLANS = {
    "success": {},
    "wrong-model": {"served": "other-model"},
    **{f"http-{status}": {"status": status, "headers": {"retry-after-ms": "10"}} for status in (401, 429, 500)},
    "socket-dropped": {"cut": "drop"},
    "stream-ends-early": {"cut": "eof"},
    "token-limit": {"stop": "length"},
}
# The records of these are those of a success.
UNSEEN = {
    ("gemini", "token-limit"),
    ("opencode", "wrong-model"),
    ("copilot", "wrong-model"),
    ("pi", "stream-ends-early"),
}

CELLS = pytest.mark.parametrize(("name", "scenario"), [(name, scenario) for name in MODELS for scenario in PLANS])


def check(project, name, scenario, program):
    """Takes one turn with `program` in place of the CLI. No verdict is asked for, so only the records can refuse it."""
    settings = {"python" if name == "hermes" else "command_name": program, "probe_version": False}
    actor = {"transport": name, "expected_model": MODELS[name], "settings": settings}
    project.init({"actors": [actor], "schedule": [{"actor_id": name}]})
    if scenario == "success" or (name, scenario) in UNSEEN:
        expected = (0, None)
    else:
        expected = (1, "model-mismatch") if scenario == "wrong-model" else (3, "runtime-failed")
    answer = project.json("run", "d", "--launch", exit=expected[0], timeout=300)
    assert answer.get("error", {}).get("code") == expected[1]
    assert project.json("status", "d")["turns_done"] == (expected[0] == 0)
