"""`audit`, stacks and the server's hook, on real histories."""

import pytest

from support.team import approve, branch, commit, edit, keys

LIMITS = "".join(f"LIMIT_{n} = {n}\n" for n in range(30))


@pytest.fixture
def gated(project):
    project.ana, project.bob, signers = keys(project, "ana", "bob")
    commit(
        project, {"signers": signers, "onrecord.toml": '[verify]\nallowed_signers = "signers"\n', "limits.py": LIMITS}
    )
    project.git("tag", "start")
    return project


def work(project, name, commits=1):
    project.git("checkout", "-b", name, "main")
    for number in range(commits):
        commit(project, {f"{name}_{number}.py": f"{name} = {number}\n"}, f"{name} {number}")


def land(project, *how):
    project.git("checkout", "main")
    project.git(*how)


def test_each_way_of_merging_is_held_to_the_policy_of_its_own_base(gated):
    for name in ("merged", "squashed", "rebased"):
        work(gated, name, 2)
        approve(gated, gated.bob)
    land(gated, "merge", "--no-ff", "--no-edit", "merged")
    land(gated, "merge", "--squash", "squashed")
    gated.git("commit", "-m", "Squashed")
    gated.git("rebase", "main", "rebased")
    land(gated, "merge", "--ff-only", "rebased")
    branch(gated, "without-bob", {"signers": (gated.path / "signers").read_text().splitlines()[0] + "\n"})
    approve(gated, gated.ana)
    land(gated, "merge", "--ff-only", "without-bob")
    assert [len(change["commits"]) for change in gated.json("audit", "start..main")["changes"]] == [1, 1, 2, 1]

    for name, key, value in (("late", gated.bob, "APPROVE"), ("refused", gated.ana, "REJECT")):
        work(gated, name, 2)
        approve(gated, key, value=value)
        land(gated, "merge", "--ff-only", name)
    commit(gated, {"direct.py": "x = 1\n"}, "<script>Direct</script>")
    changes = gated.json("audit", "start..main", "--html", "../audit.html", exit=1)["changes"]
    late, refused, direct = (" ".join(change["problems"]) for change in changes if not change["ok"])
    assert "not among the allowed signers" in late and "rejection" in refused and "no review" in direct
    page = (gated.base / "audit.html").read_text()
    assert "3 fell short" in page and "<script>" not in page


def test_review_finds_the_parent_and_the_stack_adds_up_also_after_a_restack(gated):
    for name, line in (("lower", 2), ("upper", 14)):
        gated.git("checkout", "-b", name)
        edit(gated, "limits.py", f"LIMIT_{line} = {line}\n", f"LIMIT_{line} = 999\n")
        commit(gated, {}, name)
        approve(gated, gated.ana)
    assert gated.json("show")["change"]["base_name"] == "lower"
    assert gated.json("verify")["stack"] == ["lower", "upper"]
    gated.git("checkout", "main")
    edit(gated, "limits.py", "LIMIT_27 = 27\n", "LIMIT_27 = 0\n")
    commit(gated, {})
    gated.git("rebase", "main", "upper")
    assert gated.json("verify")["stack"] == ["lower", "upper"]
    gated.git("checkout", "-b", "release", "start")
    gated.git("cherry-pick", "upper")
    gated.run("verify", "--diff", "start")
    edit(gated, "limits.py", "999", "9999")
    assert "it is edited otherwise" in gated.run("verify", "--diff", "start", exit=1).stdout


def test_a_branch_that_was_merged_in_is_no_parent(gated):
    work(gated, "side")
    work(gated, "topic")
    gated.git("merge", "--no-edit", "side")
    assert gated.json("review", "--dry-run")["plan"]["change"]["base_name"] == "main"


def test_find_knows_a_commit_that_was_reviewed_as_an_uncommitted_edit(gated):
    work(gated, "topic")
    edit(gated, "limits.py", "LIMIT_2 = 2\n", "LIMIT_2 = 3\n")
    gated.run("review")
    commit(gated, {})
    gated.run("find", "HEAD")


def test_the_servers_hook_takes_only_what_is_approved_and_keeps_every_record(gated):
    hub = gated.base / "hub.git"
    gated.git("init", "--bare", "-b", "main", hub)
    gated.run("setup", "pre-receive", cwd=hub)
    gated.git("remote", "add", "origin", hub)
    gated.git("push", "origin", "main")
    work(gated, "topic")
    gated.git("push", "origin", "topic:main", exit=1)
    approve(gated, gated.ana)
    gated.run("sync")
    for refspec in (":onrecord/topic", "+onrecord/topic~1:refs/heads/onrecord/topic"):
        gated.git("push", "origin", refspec, exit=1)
    gated.git("push", "origin", "topic:main")
    gated.git("push", "origin", "+start:refs/heads/main", exit=1)
    commit(gated, {"onrecord.toml": "[verify]\n"})
    gated.git("push", "origin", "topic:main", exit=1)


def test_setup_gate_leads_to_a_passing_verify_and_overwrites_nothing(project):
    key, _ = keys(project, "owner")
    project.git("config", "user.signingkey", key)
    project.git("remote", "add", "origin", "git@github.com:team/shop.git")
    project.write("onrecord.toml", '# Ours.\n[review]\nwith = ["claude"]\n')
    changed = [change["path"] for change in project.json("setup", "gate")["changes"]]
    assert changed == ["onrecord.toml", "allowed_signers", ".github/workflows/onrecord-verify.yml"]
    assert project.json("setup", "gate")["changes"] == [] and "# Ours." in (project.path / "onrecord.toml").read_text()
    commit(project, {})
    work(project, "topic")
    for word in ("review", "approve", "verify"):
        project.run(word)
