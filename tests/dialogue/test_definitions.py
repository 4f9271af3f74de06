"""Definitions as people save them work, or are refused with line and cause."""

import json

import pytest

from support.project import command_actor, madp_definition

TOML = """question = "Café?"

[[actors]]
transport = "claude-code"
expected_model = "m-1"

[[schedule]]
actor_id = "claude"
verdict = true
"""
JSON = json.dumps(
    {
        "question": "Café?",
        "actors": [{"transport": "claude-code", "expected_model": "m-1"}],
        "schedule": [{"actor_id": "claude", "verdict": True}],
    },
    indent=1,
    ensure_ascii=False,
)
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": lambda text: "\n\n" + text.replace("\n", "  \n\n"),
    "letter case": lambda text: (
        text.replace("claude-code", "Claude-Code").replace("actor_id", "Actor_ID").replace('"claude"', '"CLAUDE"')
    ),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("name", "text"), [("d.toml", TOML), ("d.json", JSON)], ids=["toml", "json"])
def test_every_way_of_saving_freezes_the_same_definition(project, name, text, saved):
    for dialogue, content in [("clean", text), ("saved", SAVED[saved](text))]:
        project.run("init", "--definition", project.write(name, content), "--name", dialogue)
    clean, other = (json.loads(project.git("show", f"onrecord/{name}:definition.json")) for name in ("clean", "saved"))
    assert other == clean | {"protocol_id": "saved"} and other["question"] == "Café?"


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("d.toml", TOML.encode("latin-1"), 1, "UTF-8"),
        ("d.toml", TOML + "verdict = false\n", 10, "duplicate"),
        ("d.toml", TOML.replace("verdict", "verdikt"), 9, 'did you mean "verdict"'),
        ("d.toml", TOML.replace("claude-code", "clod"), 4, "claude-code"),
        ("d.toml", TOML.replace('"claude"', '"nobody"'), 8, "unknown actor"),
        ("d.toml", TOML.replace('"m-1"', '"m-1"\nsettings = { timeout_second = 5 }'), 6, "timeout_seconds"),
        ("d.toml", TOML + 'round_id = "../../x"\n', 10, "round_id"),
        ("d.toml", 'owner_decisions = ["NEEDS WORK"]\n' + TOML, 1, "one word"),
        ("d.toml", "version = true\n" + TOML, 1, "whole number"),
        ("d.json", JSON.replace('"actors"', '"question": "",\n"actors"'), 3, "duplicate key"),
        ("d.json", JSON.replace('"m-1"', "NaN"), 6, "NaN"),
        ("d.json", JSON.replace("Café", "\\ud800"), 2, "surrogate"),
        ("d.json", JSON.replace("true", "true,"), 12, "comma"),
        ("d.json", '{"a":' + "[" * 100, 1, "64"),
    ],
)
def test_what_is_ambiguous_is_refused_with_line_and_cause(project, name, content, line, cause):
    message = project.error("init", "--definition", project.write(name, content), "--name", "d")["message"]
    assert f"line {line}" in message and cause in message
    assert project.records() == []


def test_init_checks_programs_and_credentials_before_it_commits(project):
    init = ["init", "--definition", "d.json", "--name", "d"]
    project.write("d.json", madp_definition(command_actor("a", "no-such-worker")))
    assert project.error(*init)["code"] == "program-not-found"
    project.write("d.json", madp_definition(command_actor("a", env={"OPENAI_API_KEY": "hunter2"})))
    assert "env_from" in project.error(*init)["message"]
    project.write("d.json", madp_definition(turns=501))
    assert "500" in project.error(*init)["message"]
    project.write("d.json", madp_definition(command_actor("a", env={"COUNTRY": "SLOVAKIA"}, api_key_file="key.txt")))
    assert project.json(*init)["status"] == "OPEN"


@pytest.mark.parametrize("name", ["d.toml", "d.json"])
@pytest.mark.parametrize("preset", ["design", "code", "challenge"])
def test_a_template_runs_as_it_is(project, name, preset):
    project.run("new", name, "--with", "claude:m-1,claude:m-2", "--preset", preset)
    project.run("init", "--definition", name, "--name", "d")
    assert project.json("run", "d", "--launch", "--all")["summary"]["outcome"] == "approve"
