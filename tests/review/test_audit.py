"""`audit`, stacks and the server's hook, on real histories."""

import time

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


def test_a_stack_passes_as_a_merge_with_a_base_that_has_moved_unless_the_merge_adds_to_it(gated):
    for name in ("lower", "upper"):
        branch(gated, name, {f"{name}.py": f"{name.upper()} = 1\n"}, name)
        approve(gated, gated.ana)
    work(gated, "other")
    land(gated, "merge", "--ff-only", "other")
    gated.git("merge", "--no-ff", "--no-edit", "upper")
    assert gated.json("audit", "other..main")["changes"][0]["reviews"] == ["lower", "upper"]
    gated.write("extra.py", "EXTRA = 1\n")
    gated.git("add", "extra.py")
    gated.git("commit", "--amend", "--no-edit")
    gated.run("audit", "other..main", exit=1)


def test_a_merge_from_the_side_hides_no_undoing_from_an_audit(gated):
    commit(gated, {"auth.py": "CHECK = True\n"})
    gated.git("tag", "v1")
    gated.git("checkout", "-b", "side", "start")
    gated.git("merge", "--no-ff", "--no-edit", "-s", "ours", "main")
    land(gated, "merge", "--ff-only", "side")
    [change] = gated.json("audit", "v1..main", exit=1)["changes"]
    assert "no review" in change["problems"][0]


def approved(project, name, files=None, key=None):
    branch(project, name, files or {f"{name}.py": f"{name.upper()} = 1\n"}, name)
    approve(project, key or project.ana)


@pytest.mark.parametrize("tightened", ["nowhere", "hot", "main"])
def test_work_beside_the_start_of_an_audit_is_held_to_its_own_policy_and_to_that_starts(gated, tightened):
    two = {"onrecord.toml": '[verify]\nallowed_signers = "signers"\nsigners = 2\n'}
    approved(gated, "hot", two if tightened == "hot" else None)
    for name in ("first", "second"):
        gated.git("checkout", "main")
        approved(gated, name, two if (name, tightened) == ("first", "main") else None)
        land(gated, "merge", "--squash", name)
        gated.git("commit", "-m", name)
    gated.git("merge", "--no-ff", "--no-edit", "hot")
    changes = gated.json("audit", "hot..main", exit=0 if tightened == "nowhere" else 1)["changes"]
    expected = {"nowhere": [True] * 3, "hot": [False] * 3, "main": [True, False, False]}
    assert [change["ok"] for change in changes] == expected[tightened]


def test_a_stack_that_is_rejected_as_a_whole_fails_an_audit(gated):
    approved(gated, "lower", {"limits.py": "LOWER = 1\n" + LIMITS, "lower.py": "OTHER = 1\n"})
    approved(gated, "upper", {"limits.py": "LOWER = 1\n" + LIMITS + "UPPER = 2\n"})
    gated.run("audit", "start..upper")
    approve(gated, gated.bob, "--diff", "main", value="REJECT")
    [change] = gated.json("audit", "start..upper", exit=1)["changes"]
    assert "rejection" in change["problems"][0]


def test_an_audit_knows_a_change_that_has_fewer_commits_than_when_it_was_reviewed(gated):
    work(gated, "topic", 2)
    commit(gated, {"topic_1.py": "topic = 9\n"}, "fixup! topic 1")
    approve(gated, gated.ana)
    gated.git("-c", "sequence.editor=:", "rebase", "-i", "--autosquash", "main")
    assert [len(change["commits"]) for change in gated.json("audit", "start..topic")["changes"]] == [2]


@pytest.mark.parametrize("how", ["merged twice", "merged upward", "squashed"])
def test_a_stack_adds_up_however_it_reaches_todays_base_but_not_with_an_edit_more(gated, how):
    approved(gated, "lower")
    approved(gated, "upper")
    for number in range(2):
        gated.git("checkout", "main")
        commit(gated, {f"later_{number}.py": "LATER = 1\n"})
        steps = {"merged twice": [("upper", "main")], "merged upward": [("lower", "main"), ("upper", "lower")]}
        for onto, other in steps.get(how, []):
            gated.git("checkout", onto)
            gated.git("merge", "--no-edit", other)
    if how == "squashed":
        gated.git("checkout", "-b", "squash")
        gated.git("merge", "--squash", "upper")
        gated.git("commit", "-m", "Squashed")
    assert gated.json("verify", "--diff", "main")["stack"] == ["lower", "upper"]
    commit(gated, {"upper.py": "UPPER = 1\nEXTRA = 1\n"})
    gated.run("verify", "--diff", "main", exit=1)


def test_a_piece_that_was_rejected_and_then_approved_with_its_base_carries_a_stack(gated):
    approved(gated, "lower", {"limits.py": "LOWER = 1\n" + LIMITS})
    branch(gated, "upper", {"limits.py": "LOWER = 1\n" + LIMITS + "UPPER = 2\n"})
    approve(gated, gated.bob, value="REJECT")
    time.sleep(1.1)
    approve(gated, gated.bob, "--diff", "main")
    approved(gated, "top")
    assert gated.json("verify")["stack"] == ["upper-2", "top"]


def test_to_merge_a_branch_whose_file_was_renamed_makes_nobody_an_author(gated):
    commit(gated, {"onrecord.toml": '[verify]\nallowed_signers = "signers"\nnot_author = true\n'})
    approved(gated, "topic", {"limits.py": LIMITS + "MORE = 1\n"})
    land(gated, "mv", "limits.py", "bounds.py")
    gated.git("commit", "-m", "Rename")
    gated.git("config", "user.email", "ana@example.com")
    gated.git("merge", "--no-ff", "--no-edit", "topic")
    gated.run("audit", "main~1..main")


@pytest.mark.parametrize("own", [{}, {"mine.py": "MINE = 1\n"}])
def test_whoever_merges_is_an_author_only_of_what_the_merge_adds(gated, own):
    commit(gated, {"onrecord.toml": '[verify]\nallowed_signers = "signers"\nnot_author = true\n'})
    work(gated, "topic")
    work(gated, "other")
    land(gated, "merge", "--ff-only", "other")
    gated.git("checkout", "topic")
    gated.git("config", "user.email", "ana@example.com")
    gated.git("merge", "--no-commit", "main")
    commit(gated, own)
    approve(gated, gated.ana)
    gated.run("verify", exit=1 if own else 0)


def test_what_needs_no_seat_is_told_by_todays_paths_and_is_never_the_signers(gated):
    signers = (gated.path / "signers").read_text()
    policy = '[verify]\nallowed_signers = "signers"\nunreviewed = ["docs/**"]\n'
    commit(gated, {"onrecord.toml": policy, "docs/signers": signers, "docs/example.py": LIMITS})
    branch(gated, "keys", {"docs/signers": signers + "# More to come.\n"})
    gated.run("approve", "--sign", gated.ana)
    gated.run("verify")
    gated.run("verify", "--allowed-signers", "docs/signers", exit=1)

    gated.git("checkout", "main")
    branch(gated, "example", {"docs/example.py": LIMITS + "DANGER = 1\n"})
    gated.run("approve", "--sign", gated.ana)
    land(gated, "mv", "docs/example.py", "example.py")
    gated.git("commit", "-m", "Make it a part of the program")
    gated.git("rebase", "main", "example")
    assert "no seat answered" in gated.run("verify", exit=1).stdout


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
    # It makes the earlier commit seem to follow the later one.
    disguise = gated.git("commit-tree", "onrecord/topic~1^{tree}", "-p", "onrecord/topic", "-m", "Disguise")
    gated.git("push", "origin", f"{disguise}:refs/replace/{gated.git('rev-parse', 'onrecord/topic~1')}")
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


def test_a_substitute_counts_in_a_review_that_adds_to_its_seats_own(gated):
    settings = '[review]\nwith = ["claude:own"]\n[seats.claude]\nsubstitute = "claude:other"\n'
    commit(gated, {"onrecord.toml": settings + '[verify]\nallowed_signers = "signers"\n'})
    work(gated, "topic")
    gated.run("review")
    commit(gated, {"more.py": "MORE = 1\n"})
    gated.script(claude={"outage": "down"})
    gated.run("review", exit=None)
    gated.run("run", "topic-2", "--launch", "--actor", "claude-substitute", "--substitution-reason", "unavailable")
    assert "topic = 0" not in gated.launches()[-1]["prompt"]
    gated.run("approve", "--sign", gated.ana)
    gated.run("verify")
