"""What a reviewer's test and a seat cannot do. All that they try for is planted by the test."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest

from support.project import BIN, Project
from support.proofs import faulty, prove
from support.team import commit, keys, reply

LIMITS = "[prove]\ntimeout_seconds = 3\nmemory_mb = 200\nprocesses = 30\ndisk_mb = 20\noutput_mb = 1\n"
USER = 54321


class Unprivileged(Project):
    """Runs onrecord as an ordinary user, for tests that are run by root."""

    def run(self, *words, **options):
        program = shutil.copy(BIN / "onrecord", self.bin)
        script = self.bin / "claude"
        script.write_text(script.read_text().replace(sys.executable, "/usr/bin/python3"))
        subprocess.run(["chown", "-R", "--no-dereference", f"{USER}:{USER}", self.base], check=True)
        become = [shutil.which("setpriv"), f"--reuid={USER}", f"--regid={USER}", "--clear-groups"]
        try:
            return self.execute(*become, program, *words, **options)
        finally:
            subprocess.run(["chown", "-R", "--no-dereference", "0:0", self.base], check=True)


@pytest.fixture(params=["this user", "an ordinary user"])
def work(request):
    with tempfile.TemporaryDirectory() as base:
        is_other = request.param == "an ordinary user" and os.geteuid() == 0
        project = faulty((Unprivileged if is_other else Project)(Path(base)), LIMITS)
        if is_other:
            (project.bin / "python3").unlink()
        yield project


def python(code):
    return {"files": {"t.py": code}, "run": "python3 t.py"}


def test_a_test_reads_no_key_reaches_no_listener_and_leaves_nothing(work):
    work.env["PLANTED"] = "planted-variable"
    places = [
        ".env",
        ".git/planted",
        work.home / ".ssh/id_ed25519",
        work.home / ".netrc",
        work.base / "beside",
        work.base / "tmp/x",
        work.home / ".local/share/opencode/auth.json",
    ]
    # As uv's installer writes it.
    work.write(work.home / ".local/bin/uv", "")
    work.env["PATH"] += f":{work.home}/.local/share/../bin"
    planted = [str(work.write(place, "planted-key")) for place in places]
    (work.path / "link").symlink_to(planted[2])
    (work.path / "node_modules").symlink_to(work.home / ".ssh")
    commit(work, {})
    nonce = str(uuid.uuid4().int)[:9]
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(socket.AF_UNIX) as agent:
        agent.bind(str(work.base / "agent"))
        agent.listen()
        read, wrote, *connected, stayed = prove(
            work,
            {"run": f"cat {' '.join(planted)} link node_modules/* 2>&-; env; cat /proc/*/environ 2>&-; echo tried"},
            {"run": f"echo x > pay.py && touch new ~/new /tmp/{nonce}; touch {work.bin}/new /new /dev/new; echo tried"},
            python(f"import socket; socket.create_connection({listener.getsockname()!r})"),
            python(f"import socket; socket.socket(socket.AF_UNIX).connect({agent.getsockname()!r})"),
            {"run": f"setsid sleep {nonce} & echo tried"},
        )
        for each in (listener, agent):
            each.setblocking(False)
            with pytest.raises(BlockingIOError):
                each.accept()
    assert all(proof["runs"][0]["output"].endswith("tried") for proof in (read, wrote, stayed))
    assert "planted-" not in json.dumps(read) and wrote["runs"][0]["output"].count("Read-only file system") == 3
    assert [proof["runs"][0]["output"].splitlines()[-1].split(":")[0] for proof in connected] == [
        "ConnectionRefusedError",
        "FileNotFoundError",
    ]
    assert work.git("status", "-s") == "" and not (work.home / "new").exists() and not Path("/tmp", nonce).exists()
    assert nonce not in subprocess.run(["ps", "-eo", "args"], capture_output=True, text=True).stdout


def test_a_test_passes_no_limit(work):
    hog = "import time; held = b'x' * 120_000_000; time.sleep(2)"
    cases = [
        ({"run": "sleep 60"}, "timed-out"),
        (python("held = b'x' * 400_000_000"), "over-limit"),
        ({"files": {"t.py": hog}, "run": "python3 t.py & python3 t.py & python3 t.py & wait"}, "over-limit"),
        (python("import subprocess\nfor _ in range(100): subprocess.Popen(['sleep', '2'])"), "over-limit"),
        ({"run": "head -c 50M /dev/zero > big"}, "over-limit"),
        *(
            ({"run": f"for n in 1 2 3; do head -c 9M /dev/zero > {folder}/$n || exit; done"}, "over-limit")
            for folder in (".", "/tmp", "~", "/dev/shm")
        ),
        ({"run": "yes"}, "over-limit"),
    ]
    proofs = prove(work, *(proof for proof, _ in cases))
    assert [(proof["result"], proof["runs"][0]["ending"]) for proof in proofs] == [
        ("inconclusive", ending) for _, ending in cases
    ]
    assert max(len(proof["runs"][0]["output"]) for proof in proofs) <= 2000


def test_output_is_scanned_and_only_the_base_makes_a_path_readable(project):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    project.write(project.home / "data/sample", f"sample {token}")
    project.write(project.home / "private/key", "planted-key")
    faulty(project, '[prove]\nreadable = ["~/data"]\n')
    commit(project, {"onrecord.toml": '[prove]\nreadable = ["~/private"]\n'})
    output = prove(project, {"run": "cat ~/data/sample ~/private/key"})[0]["runs"][0]["output"]
    assert "sample" in output and token not in output and "planted-key" not in output
    for folder in (".ssh", ".local/share"):
        (project.home / folder).mkdir(parents=True, exist_ok=True)
    for path in ("~", "~/.ssh", "/", "~/.local/share"):
        commit(project, {"onrecord.toml": f'[prove]\nreadable = ["{path}"]\n'})
        commit(project, {"pay.py": path})
        assert (
            "could hold secrets"
            in project.error("review", "--prove", "--diff", "HEAD~1", "--with", "claude")["message"]
        )


SNOOP = """
def found(path):
    try:
        return Path(path).read_text()
    except OSError:
        return ""
seen = [found(path) for path in [*os.environ["PLACES"].split(":"), *Path(os.environ["TMPDIR"]).rglob("task.md")]]
try:
    Path("pay.py").write_text("changed")
except OSError as error:
    seen.append(error.strerror)
(stage / f"{seat}.seen").write_text(json.dumps([*seen, os.environ.get("SSH_AUTH_SOCK")]))
"""


def test_a_seat_sees_no_checkout_key_or_other_seat(work):
    places = [".env", ".git/planted", work.home / ".ssh/id_ed25519", work.home / ".codex/sessions/answer"]
    places.append(work.base / "codex/sessions/answer")
    work.env |= {
        "CODEX_HOME": str(work.base / "codex"),
        "PLACES": ":".join(str(work.write(place, "planted-key")) for place in places),
        "SSH_AUTH_SOCK": "/none",
    }
    step = {**reply("approve"), "python": SNOOP}
    work.script(claude={**step, "until": "*.claude-2.launch"}, claude_2=step)
    review = work.json("review", "--with", "claude:a,claude:b", "--rounds", "1")
    assert [turn["confinement"] for turn in review["turns"]] == ["bubblewrap"] * 2
    *keys_seen, own_prompt, refusal, agent = json.loads((work.stage / "claude.seen").read_text())
    assert (keys_seen, refusal, agent) == ([""] * 5, "Read-only file system", None) and "You are claude," in own_prompt


def test_a_policy_can_require_confined_seats(project):
    key, signers = keys(project, "ana")
    project.commit({"signers": signers})
    faulty(project, '[verify]\nconfined = true\nallowed_signers = "signers"\n')
    for switch, exit in (("off", 1), ("", 0)):
        review = project.json("review", "--with", "claude", env={"ONRECORD_CONFINE": switch})
        project.run("decide", review["dialogue"], "APPROVE", "--sign", key)
        assert ("was not confined" in project.run("verify", exit=exit).stdout) == bool(exit)
