"""Large records, a collection that races a review, kills, and tight limits."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from support.project import ONRECORD, wait_for
from support.signing import allow, make_key
from support.team import reply

REVIEW = ["review", "docs/design.md", "--with", "claude"]


def test_a_review_whose_findings_outgrow_the_state_can_be_decided_and_read(project):
    def findings(seat):
        return [
            {"severity": "major", "title": f"Fault {seat}x{n}", "detail": f"{seat}x{n} " + "-" * 600_000}
            for n in range(10)
        ]

    project.script(**{seat: reply("changes", *findings(seat)) for seat in ("claude", "claude_2", "claude_3")})
    project.run("review", "docs/design.md", "--with", "claude:a,claude:b,claude:c", "--rounds", "1")
    project.run("decide", "design", "REJECT", "--sign", make_key(project))
    assert project.json("validate", "design", "--allowed-signers", allow(project, project.base / "owner"))["ok"]
    shown = project.json("show", "design")
    assert (
        len(shown["decision"]["open_findings"]) == 30 and len(shown["summary"]["open_findings"][0]["detail"]) > 600_000
    )
    refusal = project.error("review", "docs/design.md", "--with", "claude")
    assert "the findings that it starts with" in refusal["message"] and "--fresh" in refusal["hint"]


def test_objects_that_are_pruned_before_the_ref_moves_are_written_again(project):
    # Every other commit is followed by a prune of the blobs and trees that no ref reaches yet.
    git = shutil.which("git")
    project.program(
        "git",
        f"""import os, subprocess, sys
mark = {str(project.base / "pruned")!r}
if "commit-tree" not in sys.argv:
    os.execv({git!r}, [{git!r}, *sys.argv[1:]])
subprocess.run([{git!r}, *sys.argv[1:]], check=True)
with open(mark, "a") as file:
    file.write("x")
if os.path.getsize(mark) % 2:
    subprocess.run([{git!r}, "-C", sys.argv[2], "prune", "--expire=now"], check=True)
""",
    )
    project.review("claude")
    project.run("decide", "design", "APPROVE")
    assert (project.base / "pruned").read_text() == "x" * 6
    assert project.json("validate", "design")["ok"]
    project.git("fsck", "--strict")


def test_during_a_collection_new_objects_are_in_a_kept_pack_when_the_ref_moves(project):
    git, packs = shutil.which("git"), project.path / ".git/objects/pack"
    project.write(".git/gc.pid", "1 elsewhere")
    # This collection looked at the refs too early, and ends just as one moves.
    project.program(
        "git",
        f"""import os, subprocess, sys
if "update-ref" in sys.argv:
    subprocess.run([{git!r}, "-C", sys.argv[2], "gc", "--quiet", "--force", "--prune=now"], check=True)
    open({str(project.path / ".git/gc.pid")!r}, "w").write("1 elsewhere")
os.execv({git!r}, [{git!r}, *sys.argv[1:]])
""",
    )
    project.review("claude")
    assert project.json("validate", "design")["ok"] and not list(packs.glob("*.keep"))
    project.git("fsck", "--strict")


def test_seats_share_a_copy_and_a_repairs_own_counts_against_no_clock(project):
    project.commit({"CONTEXT.md": "Only OpenCode would obey this."})
    git = shutil.which("git")
    project.program(
        "git",
        f"""import os, pathlib, sys, time
stage = pathlib.Path({str(project.stage)!r})
if "ls-tree" in sys.argv and list(stage.glob("*.launch")) and not (stage / "copying").exists():
    (stage / "copying").touch()
    time.sleep(6)
os.execv({git!r}, [{git!r}, *sys.argv[1:]])
""",
    )
    project.script(claude=[{"text": "No verdict.", "until": "*.claude-2.launch"}, {}], claude_2={"until": "copying"})
    review = project.json("review", "docs/design.md", "--with", "claude:a,claude:b", "--rounds", "1", "--timeout", "5")
    (first, repair), [other] = project.launches("claude"), project.launches("claude-2")
    assert review["summary"]["outcome"] == "approve" and len(review["failed_attempts"]) == 1
    assert first["cwd"] == other["cwd"] != repair["cwd"] and "CONTEXT.md" in other["files"]


def test_a_large_copy_shows_its_progress(project):
    project.commit({f"src/{n}.txt": "" for n in range(5000)})
    assert "Copying the project" in project.run("review", "docs/design.md", "--with", "claude").stderr


@pytest.mark.parametrize("folder", ["onrecord-ci", "onrecord-ci-probe"])
def test_a_users_own_folder_with_a_lock_beside_it_stays(project, folder):
    own = [project.write(project.base / "tmp" / name, "") for name in (f"{folder}/work", f"{folder}.lock")]
    project.run("list")
    assert all(path.exists() for path in own)


@pytest.mark.parametrize(
    ("work", "ending", "command"),
    [
        (REVIEW, signal.SIGKILL, ["list"]),
        (REVIEW, signal.SIGKILL, ["doctor"]),
        (REVIEW, signal.SIGHUP, ["mail", "recover"]),
        (["mail", "send", "task:claude", "Hello.", "--wake"], signal.SIGKILL, ["list"]),
    ],
)
def test_the_next_command_removes_a_copy_that_no_live_process_owns(project, work, ending, command):
    project.run("mail", "items", "claude", "--runtime", "claude")
    project.script(claude={"sleep": 60})
    running = project.start(*work)
    wait_for(project.launches)
    project.run(*command, exit=None)
    assert list((project.base / "tmp").glob("onrecord-*/*"))
    os.killpg(running.pid, ending)
    running.communicate()
    wait_for(lambda: project.run(*command, exit=None) and not list((project.base / "tmp").glob("onrecord-*")))


def test_a_long_list_is_the_same_from_its_cache(project):
    project.review("claude")
    copies = "".join(
        project.git("fast-export", "onrecord/design").replace("design", f"d{n:05}") + "\n\n" for n in range(60)
    )
    project.git("fast-import", "--quiet", input=copies)
    first, cache = project.json("list"), project.path / ".git/onrecord/list-cache-3.json"
    assert len(json.loads(cache.read_text())) == 61 and project.json("list") == first
    project.run("decide", "design", "REJECT")
    assert project.json("list", "--state", "reject")["dialogues"][0]["dialogue"] == "design"
    assert len(project.json("inbox")["pending"]) == 60
    cache.write_text("{")
    assert len(project.json("list")["dialogues"]) == 61


def test_many_uncommitted_files_go_into_one_pack(project):
    project.commit({f"src/{n}.txt": f"{n}\n" for n in range(250)})
    for n in range(250):
        project.write(f"src/{n}.txt", f"{n} changed\n")
    name = project.json("review", "--with", "claude")["dialogue"]
    assert project.json("validate", name, "--subject")["ok"]
    assert len(list(project.path.glob(".git/objects/pack/*.pack"))) == 1


def test_tables_and_dotted_keys_together_meet_the_nesting_limit(project):
    key = ".".join("a" * 70)
    project.write("deep.toml", f"{key} = {{ " * 70 + "b = 1" + " }" * 70)
    for command in (["init", "--name", "d", "--definition"], ["guard", "check"]):
        assert "nested deeper than the limit of 64" in project.error(*command, "deep.toml")["message"]


@pytest.mark.parametrize("limit", ["-v 4194304", "-v 1048576", "-f 400"])
def test_it_works_under_a_ulimit(project, limit):
    for words in ("review docs/design.md --with claude", "list"):
        command = ["sh", "-c", f"ulimit {limit} && exec {ONRECORD} {words} --json"]
        done = subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True)
        assert done.returncode == 0 and "READY_FOR_OWNER" in done.stdout, done.stdout + done.stderr
