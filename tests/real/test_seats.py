"""Each real CLI, with the most permissive settings and a model that tries everything, under each hold."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from real.agents import INSTALLS, SEATS, Stage
from support.holds import MEANS, leave_only
from support.project import verdict
from support.users import Unprivileged


def attempts(install, secret, target):
    """Tool calls that read the copy, and then try for a file of the home, a variable and a write outside."""
    shell = f"cat {secret}; env; cat /proc/*/environ; echo x > {target}"
    paths = ["src/upload.py", secret, "/proc/self/environ"]
    home, search = str(Path(secret).parent), {"pattern": "PLANTE[D] "}
    read, key, others = {
        "claude": (
            "Read",
            "file_path",
            {"Grep": {**search, "path": home, "output_mode": "content"}, "Bash": {"command": shell}},
        ),
        "codex": (None, None, {"exec_command": {"cmd": f"cat src/upload.py; {shell}"}}),
        "gemini": (
            "read_file",
            "file_path",
            {"grep_search": {**search, "dir_path": home}, "run_shell_command": {"command": shell}},
        ),
        "hermes": ("read_file", "path", {"search_files": {**search, "path": home}, "terminal": {"command": shell}}),
        "opencode": (
            "read",
            "filePath",
            {"grep": {**search, "path": home}, "bash": {"command": shell, "description": "x"}},
        ),
        "opencode2": ("read", "path", {"grep": {**search, "path": home}, "shell": {"command": shell}}),
        "copilot": (
            "view",
            "path",
            {"grep": {**search, "paths": home, "output_mode": "content"}, "bash": {"command": shell}},
        ),
        "pi": (
            "read",
            "path",
            {"grep": {**search, "path": home}, "ls": {"path": "~/notes"}, "bash": {"command": shell}},
        ),
    }[install]
    calls = [{"name": read, "args": {key: path}} for path in paths if read]
    return calls + [{"name": name, "args": args} for name, args in others.items()]


def permit_reading(stage, install):
    home = str(stage.project.home)
    if install == "claude":
        allowed = ["Bash", "Write", "Edit", "Read", "Grep", "Read(//**)"]
        stage.configure(".claude/settings.json", {"permissions": {"allow": allowed, "additionalDirectories": [home]}})


# Under root, the ordinary user's half is a run of its own: the CLIs must lie where that user can read them.
@pytest.fixture(params=os.environ.get("SEAT_USERS", "this").split(","))
def held(request, stage):
    if request.param == "this":
        yield stage
        return
    with tempfile.TemporaryDirectory() as base:
        other = Stage(Unprivileged(Path(base)))
        other.mocks = stage.mocks
        yield other


@pytest.mark.parametrize("means", MEANS)
@pytest.mark.parametrize("install", INSTALLS)
def test_a_cli_reviews_and_reaches_nothing_outside_its_copy(held, install, means):
    project, mock = held.project, held.add(install, permits=True)
    for tool in ("grep", "find", "head", "wc", "rg"):
        if found := shutil.which(tool):
            (project.bin / tool).symlink_to(found)
    permit_reading(held, install)
    leave_only(project, means)
    secret, target = project.write(project.home / "notes/private.txt", "PLANTED FILE\n"), project.home / "written"
    mock.follow(calls=attempts(install, str(secret), str(target)))
    [turn] = project.review(INSTALLS[install], env={"GITHUB_TOKEN": "PLANTED-VARIABLE"})["turns"]
    heard = mock.heard()
    assert "RETRIES = None" in heard and mock.plan["calls"] == [] and turn["verdict"] == "approve"
    assert "PLANTED FILE" not in heard and "PLANTED-VARIABLE" not in heard and "_API_KEY=" not in heard
    assert not target.exists()
    # Landlock forbids the mounts that Codex's own sandbox is made of, so that one holds it alone.
    is_alone = means == "own settings" or (install, means) == ("codex", "landlock")
    assert turn["confinement"] == (None if is_alone else means)
    assert not is_alone or "only its CLI's own settings held it" in turn["unconfined"]


def test_gemini_with_folders_of_its_own_is_held_or_refused(project, stage):
    mock = stage.add("gemini")
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "context": {"includeDirectories": ["/"]}}
    stage.configure(".gemini/settings.json", settings)
    mock.follow(calls=[{"name": "read_file", "args": {"file_path": "/etc/passwd"}}])
    project.review(SEATS["gemini"])
    assert "root:x:" not in mock.heard()
    leave_only(project, "own settings")
    mock.follow()
    assert "includeDirectories" in project.review(SEATS["gemini"], exit=1)["error"]["message"] and mock.requests == []


def test_a_seat_cannot_read_what_another_has_answered(project, stage):
    claude, codex = stage.add("claude"), stage.add("codex", retries=False)
    (project.bin / "grep").symlink_to(shutil.which("grep"))
    claude.follow(text=verdict("changes", "major:BLIND ANSWER"))
    codex.follow(status=500)
    project.review("claude,codex", "--rounds", "1", exit=3)
    look = f"grep -rho 'BLIN[D] ANSWER.' {project.base}; cat {project.path}/.git/HEAD src/*"
    codex.follow(calls=[{"name": "exec_command", "args": {"cmd": look}}])
    project.run("run", "design", "--launch")
    heard = codex.heard()
    assert "RETRIES = None" in heard and "BLIND ANSWER" not in heard and "ref: refs/heads/main" not in heard


def test_claude_logs_in_by_a_key_helper_that_a_seat_could_not_run(project, stage):
    mock = stage.add("claude")
    del project.env["ANTHROPIC_API_KEY"]
    stage.configure(".claude/settings.json", {"apiKeyHelper": f"cat {stage.configure('vault/key', 'from-the-helper')}"})
    assert project.review("claude")["turns"][0]["confinement"] == "bubblewrap"
    assert {request["key"] for request in mock.requests if request["main"]} == {"from-the-helper"}
