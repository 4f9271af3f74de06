"""What a reviewer's test cannot do. All that it tries for is planted by the test."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from support.project import Project, need
from support.proofs import faulty, prove
from support.team import commit
from support.users import Unprivileged

LIMITS = "[prove]\ntimeout_seconds = 3\nmemory_mb = 200\nprocesses = 30\ndisk_mb = 20\noutput_mb = 1\n"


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
    """A program that is refused memory, a process or space fails as any other does, and so on its control too."""
    hog = "import time; held = b'x' * 120_000_000; time.sleep(2)"
    cases = [
        ({"run": "sleep 60"}, "timed-out"),
        (python("held = b'x' * 400_000_000"), "failed"),
        ({"files": {"t.py": hog}, "run": "python3 t.py & python3 t.py & python3 t.py & wait"}, "over-limit"),
        (python("import subprocess\nfor _ in range(100): subprocess.Popen(['sleep', '2'])"), "failed"),
        ({"run": "head -c 50M /dev/zero > big"}, "failed"),
        *(
            ({"run": f"for n in 1 2 3; do head -c 9M /dev/zero > {folder}/$n || exit; done"}, "failed")
            for folder in (".", "/tmp", "~", "/dev/shm")
        ),
        ({"run": "yes"}, "over-limit"),
    ]
    proofs = prove(work, *(proof for proof, _ in cases))
    assert [(proof["result"], proof["runs"][0]["ending"]) for proof in proofs] == [
        ("inconclusive", ending) for _, ending in cases
    ]
    assert max(len(proof["runs"][0]["output"]) for proof in proofs) <= 2000


def test_in_a_large_tree_no_run_sees_what_another_wrote_and_the_disk_is_still_limited(work):
    need(shutil.which("unshare"), "unshare")
    (work.bin / "unshare").symlink_to(shutil.which("unshare"))
    commit(work, {f"many/{number}.txt": "x\n" for number in range(600)})
    writes = "grep -q overlay /proc/mounts && [ ! -e seen ] && : >seen && echo y >many/1.txt && rm -r docs"
    fills = "for n in 1 2 3; do head -c 9M /dev/zero >big$n || exit 0; done; exit 1"
    is_powerless = "grep -q 'CapEff:.0*$' /proc/self/status && [ $(id -u) != 0 ]"
    commands = writes, f"grep -qx x many/1.txt && [ -d docs ] && {writes}", fills, is_powerless
    assert [proof["result"] for proof in prove(work, *({"run": run} for run in commands))] == ["not-reproduced"] * 4
    assert list((work.base / "tmp").iterdir()) == []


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


def test_a_test_sees_installed_programs_and_no_private_script_or_registry_password(project):
    faulty(project)
    own, tools = project.home / "bin", project.home / "tools"
    project.write(own / "backup", "#!/bin/sh\nPASS=planted-key\n").chmod(0o755)
    shutil.copy("/bin/echo", own / "compiled")
    project.write(tools / "bin/tool", "#!/bin/sh\necho from the tool\n").chmod(0o755)
    project.write(tools / "lib/node_modules/npm/npmrc", "//registry.example/:_authToken=planted-key\n")
    source = '[source.corp]\nregistry = "sparse+https://ana:planted-key@registry.example/"\ntoken = "planted-key"\n'
    project.write(project.home / ".cargo/config.toml", source)
    # Some systems have it only on PATH.
    shutil.copy(shutil.which("prlimit"), tools / "bin/prlimit")
    project.env["PATH"] = f"{own}:{tools}/bin:{project.env['PATH']}"
    look = "cat ~/bin/backup ~/.cargo/config.toml ~/tools/lib/node_modules/npm/npmrc; compiled it runs; tool"
    output = prove(project, {"run": look})[0]["runs"][0]["output"]
    assert "planted-key" not in output
    assert all(words in output for words in ("https://registry.example/", "it runs", "from the tool"))


def test_an_old_bubblewrap_is_named_by_its_version(project):
    faulty(project)
    project.program(
        "bwrap", "import sys\nsys.exit(print('bubblewrap 0.6.1') if '--version' in sys.argv else 'no --size')"
    )
    error = project.error("review", "--prove", "--with", "claude")
    assert "bubblewrap 0.6.1, which is older than 0.8" in error["message"] and project.launches() == []
