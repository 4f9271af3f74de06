"""Git as people have it set up."""

import pytest

from support.project import Project, command_actor, madp_definition, need

PLACES = pytest.mark.parametrize("place", ["--name", "--dialogue"])


def hold(project, place):
    """A whole dialogue whose turns and decision have CRLF line endings."""
    crlf = command_actor("a", "sh", "-c", 'printf "One\\r\\nTwo\\n" > "$1"', "sh", "{turn_file}")
    project.init(madp_definition(crlf), place)
    project.run("run", "d", "--launch", "--all")
    project.run("decide", "d", "--file", project.write("../decision.md", "Decision: APPROVE\r\n"))
    assert project.git("status", "--porcelain") == ""
    return project.json("validate", "d")


def sign_with_ssh(project):
    need((project.bin / "ssh-keygen").exists(), "ssh-keygen")
    key = project.home / "key"
    project.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    for name, value in {"gpg.format": "ssh", "user.signingkey": key, "commit.gpgsign": "true"}.items():
        project.git("config", name, value)
    return key


@PLACES
def test_autocrlf_changes_no_byte_here_or_in_a_clone(project, place):
    project.git("config", "--global", "core.autocrlf", "true")
    assert hold(project, place)["ok"]
    assert project.json("show", "d", cwd=project.clone())["turns"][0]["text"] == "One\r\nTwo\n"
    assert project.json("validate", "d", cwd=project.base / "clone")["ok"]


@PLACES
def test_commits_are_signed_and_signatures_are_checked(project, place):
    key = sign_with_ssh(project)
    project.git("config", "onrecord.gpgsign", "true")
    assert [signature["state"] for signature in hold(project, place)["signatures"]] == ["untrusted"] * 4
    signers = project.write("../signers", "owner@example.com " + key.with_suffix(".pub").read_text())
    project.git("config", "gpg.ssh.allowedSignersFile", signers)
    assert {signature["signer"] for signature in project.json("validate", "d")["signatures"]} == {"owner@example.com"}

    # What cannot be checked is not forged.
    signers.write_text(signers.read_text().replace(" ", ' namespaces="onrecord" ', 1))
    assert {signature["state"] for signature in project.json("validate", "d")["signatures"]} == {"untrusted"}
    (project.bin / "ssh-keygen").rename(project.bin / "away")
    assert {signature["state"] for signature in project.json("validate", "d")["signatures"]} == {"unchecked"}
    (project.bin / "away").rename(project.bin / "ssh-keygen")

    ref = "refs/heads/onrecord/d" if place == "--name" else "HEAD"
    forged = project.write(
        "../commit", project.git("cat-file", "commit", ref).replace("author Owner", "author Other") + "\n"
    )
    project.git("update-ref", ref, project.git("hash-object", "-w", "-t", "commit", forged))
    assert project.json("validate", "d", exit=1)["errors"][0]["code"] == "bad-signature"


def test_a_failing_signer_or_a_merge_stops_a_turn_before_it_is_paid_for(project):
    project.init({"actors": [{"transport": "claude"}], "schedule": [{"actor_id": "claude"}]}, "--dialogue")
    key = sign_with_ssh(project)
    key.rename(project.home / "away")
    assert "cannot sign" in project.error("run", "d", "--launch")["message"]
    (project.home / "away").rename(key)
    merge = project.write(".git/MERGE_HEAD", project.git("rev-parse", "HEAD"))
    assert "merge" in project.error("run", "d", "--launch")["message"]
    merge.unlink()
    assert project.launches() == [] and project.json("run", "d", "--launch")["turns_done"] == 1


@PLACES
def test_no_hook_runs(project, place):
    for hook in ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "reference-transaction"):
        project.write(f".git/hooks/{hook}", '#!/bin/sh\ntouch "$STAGE/hook"\nexit 1\n').chmod(0o755)
    assert hold(project, place)["ok"] and not (project.stage / "hook").exists()


@PLACES
def test_a_linked_worktree_works(project, place):
    project.git("worktree", "add", "-b", "side", project.base / "linked")
    first, project.path = project.path, project.base / "linked"
    assert hold(project, place)["ok"]
    project.git("merge", "side", cwd=first)
    assert project.json("validate", "d", cwd=first)["ok"]


@PLACES
def test_a_sha256_repository_works(tmp_path, place):
    project = Project(tmp_path, "--object-format=sha256")
    assert len(hold(project, place)["commit"]) == 64
    assert project.review()["turns_done"] == 4


def test_a_checked_out_record_is_advanced_as_a_folder(project):
    project.init(madp_definition())
    project.git("worktree", "add", project.base / "record", "onrecord/d")
    project.run("run", "d", "--launch")
    assert (project.base / "record/turns/R01-a.md").exists()
    assert project.git("status", "--porcelain", cwd=project.base / "record") == ""


@pytest.mark.parametrize("command", ["rebase --signoff main", "merge main -m Merge"])
def test_ordinary_history_work_keeps_a_folder_valid(project, command):
    project.git("checkout", "-b", "talks")
    hold(project, "--dialogue")
    project.git("checkout", "main")
    project.commit({"other.txt": "Other work.\n"})
    project.git("checkout", "talks")
    project.git(*command.split())
    assert project.json("validate", "d")["ok"]


def test_a_squash_a_move_and_a_reused_path_are_named_as_such(project):
    project.git("checkout", "-b", "talks")
    hold(project, "--dialogue")
    for command in ("checkout main", "merge --squash talks", "commit -m Squash"):
        project.git(*command.split())
    assert "squashed" in project.json("validate", "d", exit=1)["errors"][0]["message"]
    for command in ("checkout talks", "mv d e", "commit -m Move"):
        project.git(*command.split())
    assert "moved" in project.json("validate", "e", exit=1)["errors"][0]["message"]
    assert (
        "held a dialogue" in project.error("init", "--definition", "../definition.json", "--dialogue", "d")["message"]
    )


def test_a_folder_may_be_reached_through_a_link(project):
    (project.base / "link").symlink_to(project.path)
    project.madp_init(madp_definition(), project.base / "link/d")
    assert project.madp("run", project.base / "link/d", "--actor", "a", "--launch")["turn_index"] == 1
