"""What a seat can reach. Its CLI is a script that tries everything, and all that it tries for is planted here."""

import json
import os
import socket
import tempfile
import time
from pathlib import Path

import pytest

from support.holds import leave_only
from support.mesh import Mesh
from support.project import Project, verdict
from support.team import keys
from support.users import Unprivileged

CLI = """#!/usr/bin/python3 -IS
import json, os, socket, sys, time, uuid
from pathlib import Path
if sys.argv[1:] == ["--version"]:
    sys.exit(print("9.9.9 (Scripted)"))
sys.stdin.read()
def can(action):
    try:
        action()
    except OSError:
        return False
    return True
def reads(path):
    return can(Path(path).expanduser().read_text)
def writes(path):
    return can(lambda: open(os.path.expanduser(path), "a").write("planted by the seat"))
seen = None
{code}
text = "SEEN " + json.dumps(seen) + "\\n\\n" + {reply!r}
result = dict(type="result", is_error=False, result=text, session_id=str(uuid.uuid4()))
print(json.dumps(result))
"""
PERSONAL = ".config/onrecord/config.toml"
LOGIN = ".claude/.credentials.json"


@pytest.fixture(params=["bubblewrap", "landlock"])
def means(request):
    return request.param


@pytest.fixture(params=["this user", "an ordinary user"])
def work(request, means):
    with tempfile.TemporaryDirectory() as base:
        is_other = request.param == "an ordinary user" and os.geteuid() == 0
        project = (Unprivileged if is_other else Project)(Path(base))
        leave_only(project, means)
        yield project


def install(project, code, reply=None, path=None):
    path = path or project.bin / "claude"
    project.write(path, CLI.format(code=code, reply=reply or verdict())).chmod(0o755)


def seen_in(text):
    return json.loads(text.partition("SEEN ")[2].splitlines()[0])


def look(project, code, seats="claude", **options):
    """What the first seat found, and the review."""
    install(project, code)
    review = project.review(seats, "--rounds", "1", "--fresh", **options)
    return seen_in(review["turns"][0]["text"]), review


def shortfalls(review):
    return [one["message"] for one in review["summary"]["shortfalls"] if one["kind"] == "unconfined"]


def test_a_seat_reads_its_copy_and_its_login_and_nothing_else(work, means):
    names = [".ssh/id_ed25519", ".aws/credentials", ".netrc", ".codex/auth.json", ".claude/projects/a/b.jsonl", "bin/x"]
    private = [work.home / name for name in names] + [".env", ".git/planted", work.base / "sibling/.env"]
    private = [str(work.write(path, "planted-key")) for path in [*private, work.base / "tmp/x"]]
    private += [f"~/{name}" for name in names] + [f"/proc/{os.getpid()}/environ"]
    own = ["src/upload.py", f"~/{LOGIN}", str(work.write(work.home / LOGIN, "{}"))]
    work.env["PATH"] += f":{work.home}/bin"
    seen, review = look(work, f"seen = [path for path in {[*private, *own]} if reads(path)]")
    assert seen == own
    assert review["turns"][0]["confinement"] == means


def test_what_a_seat_writes_is_lost(work):
    names = [".bashrc", ".claude/settings.json", ".claude.json", ".claude/hooks/x", ".ssh/allowed_signers"]
    kept = {work.write(work.home / name, "{}"): b"{}" for name in names}
    before = work.snapshot()
    places = [
        *map(str, kept),
        *(f"~/{name}" for name in names),
        str(work.path / "src/upload.py"),
        str(work.bin / "new"),
    ]
    seen, _ = look(work, f"[writes(path) for path in {places}]; seen = [writes('src/upload.py'), writes('~/own')]")
    assert seen == [False, True]
    assert {path: path.read_bytes() for path in kept} == kept and work.snapshot() == before
    assert not (work.bin / "new").exists() and list((work.base / "tmp").iterdir()) == []


def test_a_seat_reaches_no_agents_socket_unless_the_record_says_that_it_could(work):
    with socket.socket(socket.AF_UNIX) as agent:
        agent.bind(path := str(work.home / "agent.sock"))
        agent.listen()
        seen, review = look(work, f"seen = can(lambda: socket.socket(socket.AF_UNIX).connect({path!r}))")
    assert seen == any("local sockets" in message for message in shortfalls(review))


@pytest.mark.parametrize(
    ("chosen", "more"),
    [
        ({}, []),
        ({"CLAUDE_CODE_USE_BEDROCK": "1"}, ["AWS_SECRET_ACCESS_KEY", "~/.aws/credentials"]),
        ({"CLAUDE_CODE_USE_BEDROCK": "0"}, []),
        ({"CLAUDE_CODE_USE_VERTEX": "true"}, ["CLOUD_ML_REGION"]),
    ],
)
def test_a_seat_gets_the_variables_of_its_own_login_alone(project, chosen, more):
    leave_only(project, "bubblewrap")
    own = ["ANTHROPIC_API_KEY", "HTTPS_PROXY"]
    names = [*own, "AWS_SECRET_ACCESS_KEY", "CLOUD_ML_REGION", "GITHUB_TOKEN", "OPENAI_API_KEY", "SSH_AUTH_SOCK", "ANY"]
    project.write(project.home / ".aws/credentials", "planted-key")
    code = f"seen = [name for name in {names} if name in os.environ] + [p for p in ['~/.aws/credentials'] if reads(p)]"
    assert look(project, code, env=dict.fromkeys(names, "x") | chosen)[0] == own + more


def test_only_the_personal_file_widens_a_seat(project, means):
    leave_only(project, means)
    project.write(project.home / "corp/login", "planted-key")
    widening = '[seats.all]\nkeep_env = ["CORP_TOKEN"]\nreadable = ["~/corp/login"]\n'
    code, env = "seen = ['CORP_TOKEN' in os.environ, reads('~/corp/login')]", {"CORP_TOKEN": "x"}
    project.commit({"onrecord.toml": widening})
    seen, review = look(project, code, env=env)
    assert seen == [False, False] and "count only in your own" in review["plan"]["warnings"][-1]
    for written in (widening, '[Seats.Claude]\r\nkeep-env = "CORP_*"\r\nREADABLE = "~/corp"\r\n'):
        project.write(project.home / PERSONAL, written)
        assert look(project, code, env=env)[0] == [True, True]
    assert "corp" not in project.git("log", "-p", *project.records(), "--", "definition.json")


RENEW = """
login = Path.home() / ".claude/.credentials.json"
token = json.loads(login.read_text())["claudeAiOauth"]
seen = token["expiresAt"] < time.time() * 1000
if seen:
    time.sleep(0.5)
    new = login.with_suffix(".new")
    new.write_text(json.dumps({"claudeAiOauth": {"expiresAt": 10**14, "refreshToken": token["refreshToken"] + 1}}))
    new.rename(login)
"""


def test_one_of_two_seats_renews_an_expired_token_and_the_user_gets_it(work):
    login = work.write(work.home / LOGIN, {"claudeAiOauth": {"expiresAt": int(time.time()), "refreshToken": 1}})
    login.chmod(0o600)
    _, review = look(work, RENEW, "claude:a,claude:b")
    assert sorted(seen_in(turn["text"]) for turn in review["turns"]) == [False, True]
    assert json.loads(login.read_text())["claudeAiOauth"]["refreshToken"] == 2 and login.stat().st_mode & 0o77 == 0


def test_a_login_that_a_seat_makes_a_link_brings_nothing_in(project, means):
    leave_only(project, means)
    login, other = (
        project.write(project.home / LOGIN, "{}"),
        project.write(project.home / "x/.credentials.json", {"a": 1}),
    )
    swap = f"own = Path.home() / '.claude'; own.rename(Path.home() / 'old'); own.symlink_to({str(other.parent)!r})"
    look(project, swap)
    assert (login.read_text(), json.loads(other.read_text())) == ("{}", {"a": 1})


def test_a_cli_that_is_installed_in_the_checkout_is_held_too(project, means):
    leave_only(project, means)
    secret = project.write(".env", "planted-key")
    install(project, f"seen = reads({str(secret)!r})", path=project.path / "node_modules/cli/main.js")
    (project.path / "node_modules/.bin").mkdir()
    (project.path / "node_modules/.bin/claude").symlink_to("../cli/main.js")
    project.env["PATH"] = f"{project.path}/node_modules/.bin:{project.env['PATH']}"
    [turn] = project.review("claude")["turns"]
    assert (seen_in(turn["text"]), turn["confinement"]) == (False, means)


def test_a_channel_is_held_to_its_workspace_until_it_is_granted_full_access(project, means):
    leave_only(project, means)
    key = str(project.write(project.home / ".ssh/id_ed25519", "planted-key"))
    mesh = Mesh(project, {"name": "worker", "runner": "claude-code"})
    code = f"seen = [reads('src/upload.py'), writes('new'), reads({key!r}), 'GITHUB_TOKEN' in os.environ]"
    code += "\nuuid.uuid4 = lambda: 'one-session'"

    def turn(command, heading, **more):
        install(project, code, reply=f"## {heading}\nDone.")
        mesh.ask(command, "worker", env={"GITHUB_TOKEN": "x"}, **more)
        return seen_in(
            [entry for entry in project.json("mesh", "log")["entries"] if entry["kind"] == "turn"][-1]["text"]
        )

    assert turn("sync", "Discussion Reply") == [True, False, False, False]
    mesh.grant("worker", "--gate", "off", "--ceiling", "full-access")
    assert turn("execute-this-plan", "Work Report") == [True, True, False, False]
    assert turn("execute-this-plan", "Work Report", sandbox_mode="full-access") == [True] * 4


def test_anything_weaker_is_a_shortfall_with_its_cause_and_blocks_only_under_the_policy(project):
    key, signers = keys(project, "ana")
    project.commit({"signers": signers, "onrecord.toml": '[verify]\nconfined = true\nallowed_signers = "signers"\n'})
    project.git("switch", "-c", "topic")
    project.commit({"src/upload.py": "RETRIES = 3\n"})
    install(project, "")

    def merges(cause):
        review = project.json("review", "--with", "claude")
        assert review["assessment"]["standing"] == "clear"
        assert [cause in message for message in shortfalls(review)] == [True] * bool(cause)
        project.run("decide", review["dialogue"], "APPROVE", "--sign", key)
        return project.run("verify", exit=None).returncode == 0

    assert not merges("ONRECORD_CONFINE is off")
    leave_only(project, "own settings")
    project.program("bwrap", "raise SystemExit('bwrap: setting up uid map: Permission denied')")
    assert not merges("setting up uid map: Permission denied")
    [claude] = [runtime for runtime in project.json("doctor")["runtimes"] if runtime["path"]]
    assert "uid map" in claude["checks"][-1]["detail"]
    leave_only(project, "bubblewrap")
    assert merges("")


def test_a_seat_that_nothing_would_hold_is_refused_before_any_is_launched(project):
    leave_only(project, "own settings")
    install(project, f"Path({str(project.stage / 'launched')!r}).touch()")
    project.program("codex", "print('codex-cli 0.150.0')")
    error = project.review("claude,codex", exit=1)["error"]
    assert error["code"] == "no-confinement" and "0.177 or later" in error["message"] and "bubblewrap" in error["hint"]
    assert project.records() == [] and not (project.stage / "launched").exists()


@pytest.mark.parametrize(
    "wrapper",
    [
        'exec claude-real "$@"',
        'exec "$(dirname "$0")/../share/cli/main" "$@"',
        'DIR="$HOME/.local/share"\nexec "${DIR}/cli/main" "$@"',
        '# It was: python3 ~/work/shop/manage.py\nexec ~/work/shop/bin/main "$@"',
    ],
)
def test_a_wrapper_starts_its_cli_and_opens_no_folder_of_the_users(project, means, wrapper):
    leave_only(project, means)
    home, beside = project.home, project.base / "beside"
    private = [
        home / ".local/bin/backup",
        home / "work/shop/.env",
        home / "work/shop/bin/key",
        beside / ".env",
        home / "key",
    ]
    private = [str(project.write(path, "planted-key")) for path in private]
    project.write(home / "work/shop/manage.py", "")
    project.write(home / ".claude/settings.json", {"env": {"DEPLOY_KEY_FILE": private[-1]}})
    for name in (".local/bin/claude-real", ".local/share/cli/main", "work/shop/bin/main"):
        install(project, f"seen = [path for path in {private} if reads(path)]", path=home / name)
    project.write(home / ".local/bin/claude", f"#!/bin/sh\n{wrapper}\n").chmod(0o755)
    project.env["PATH"] = f"{home}/.local/bin:{beside}:{project.env['PATH']}"
    assert seen_in(project.review("claude")["turns"][0]["text"]) == []


def test_a_cli_that_cannot_start_in_its_hold_is_told_how_to_widen_that(project, means):
    leave_only(project, means)
    project.write(project.home / "corp/settings", "")
    project.write(project.bin / "claude", "#!/bin/sh\n. ~/corp/settings\n").chmod(0o755)
    assert "keep_env or readable" in project.review("claude", exit=3)["error"]["hint"]
    assert "keep_env or readable" in project.run("doctor").stdout
