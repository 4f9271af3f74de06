"""`onrecord setup AGENT`, on the files that it edits itself."""

import json

import pytest
import tomllib

from support.project import ONRECORD

OWN = {
    "codex": (".codex/config.toml", '# Mine.\nmodel = "x"  # quick\n\n[mcp_servers.own]\ncommand = "own"\n'),
    "gemini": (".gemini/settings.json", '{\n  // Mine.\n  "mcpServers": {\n    "own": {"command": "own"}\n  }\n}\n'),
    "opencode": (".config/opencode/opencode.jsonc", '{\n\t"model": "x" /* Mine. */\n}\n'),
}


def files(project):
    return {path: path.read_bytes() for path in project.home.rglob("*") if path.is_file()}


@pytest.mark.parametrize("agent", OWN)
def test_it_shows_its_changes_keeps_the_rest_repeats_and_undoes_itself(project, agent):
    name, text = OWN[agent]
    settings, link = project.write(project.home / "dotfiles/settings", text), project.home / name
    link.parent.mkdir(parents=True)
    link.symlink_to(settings)
    before = files(project)
    assert str(link) in project.run("setup", agent, "--dry-run").stdout and files(project) == before
    project.run("setup", agent.upper(), "--with", "claude", env={"ANTHROPIC_API_KEY": "dummy-value"})
    after = settings.read_text()
    assert ONRECORD in after and "Mine." in after and "dummy-value" not in after and link.is_symlink()
    assert any(path.name == "SKILL.md" for path in files(project))
    assert project.json("setup", agent, "--with", "claude", env={"ANTHROPIC_API_KEY": "other"})["changes"] == []
    project.run("setup", agent, "--remove")
    assert files(project) == before
    assert project.json("setup", agent, "--remove")["changes"] == []


def test_a_new_user_gets_valid_files_and_a_damaged_one_stops_all_change(project):
    damaged = project.write(project.home / ".gemini/settings.json", '{"mcpServers": [1]}')
    assert "mcpServers is not an object" in project.error("setup", "codex", "gemini")["message"]
    assert not (project.home / ".codex").exists()
    damaged.unlink()
    project.run("setup", "codex,gemini")
    server = tomllib.loads((project.home / ".codex/config.toml").read_text())["mcp_servers"]["onrecord"]
    assert server["args"] == json.loads(damaged.read_text())["mcpServers"]["onrecord"]["args"] == ["mcp", "--reviews"]
    assert "ANTHROPIC_API_KEY" in server["env_vars"]
    for words in (["hermes"], ["claud"], ["codex", "--plan-hook"], ["codex", "--with", "nobody"]):
        project.run("setup", *words, exit=2)


@pytest.mark.parametrize(
    ("agent", "before", "own"),
    [
        ("codex", "command = ", "tool_timeout_sec = 5\n"),
        ("gemini", '"command"', '"timeout": 5, '),
        ("opencode", '"command"', '"enabled": false, '),
    ],
)
def test_a_repeat_keeps_the_seats_the_users_own_keys_and_the_files_mode(project, agent, before, own):
    settings = project.write(project.home / OWN[agent][0], "")
    settings.chmod(0o640)
    project.run("setup", agent, "--with", "claude:opus")
    settings.write_text(settings.read_text().replace(before, own + before))
    project.run("setup", agent, env={"ANTHROPIC_API_KEY": "dummy-value"})
    assert own.strip(", \n") in settings.read_text() and "claude:opus" in settings.read_text()
    assert settings.stat().st_mode & 0o777 == 0o640

    settings.write_text(settings.read_text().replace("--reviews", "--agent"))
    assert "another MCP server" in project.error("setup", agent, "--remove")["message"]


def test_a_hook_of_the_users_own_in_our_group_stays(project):
    own = {"type": "command", "command": "notify-send plan"}
    group = {"matcher": "ExitPlanMode", "hooks": [own, {"type": "command", "command": "onrecord plan-hook"}]}
    settings = project.write(project.home / ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [group]}}))
    project.run("setup", "claude", "--remove")
    assert json.loads(settings.read_text()) == {"hooks": {"PreToolUse": [{**group, "hooks": [own]}]}}


def test_setup_names_the_entry_on_path_and_forwards_what_a_clouds_login_needs(project):
    (project.bin / "onrecord").symlink_to(ONRECORD)
    project.write(project.home / ".config/onrecord/config.toml", '[seats.all]\nkeep_env = ["CORP_TOKEN"]\n')
    project.run("setup", "codex", env=dict.fromkeys(["AWS_ROLE_ARN", "CORP_TOKEN", "GITHUB_TOKEN"], "x"))
    server = tomllib.loads((project.home / ".codex/config.toml").read_text())["mcp_servers"]["onrecord"]
    assert server["command"] == str(project.bin / "onrecord") and "GITHUB_TOKEN" not in server["env_vars"]
    assert {"AWS_PROFILE", "AWS_ROLE_ARN", "CLOUD_ML_REGION", "CORP_TOKEN", "SSH_AUTH_SOCK"} <= set(server["env_vars"])
