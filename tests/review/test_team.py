"""Two clones and a bare remote: from a review to its merge, and finding it afterwards."""

import copy

import pytest

from support.project import command_actor
from support.team import PAY, approve, branch, commit, edit, keys, reply

ZERO = {"severity": "critical", "title": "Divides by zero", "file": "pay.py", "quote": "return total / len(items)"}
CENTS = {"severity": "major", "title": "The total is not in cents", "file": "pay.py", "quote": "total = order.total"}


@pytest.fixture
def team(project):
    project.key, signers = keys(project, "bo")
    commit(
        project,
        {"signers": signers, "onrecord.toml": '[review]\nwith = "claude"\n[verify]\nallowed_signers = "signers"\n'},
    )
    project.git("clone", "--bare", ".", project.base / "hub.git")
    return clone(project, "Ana"), clone(project, "Bo", "--single-branch")


def clone(project, name, *options):
    own = copy.copy(project)
    own.path = project.base / name
    project.git("clone", *options, "--config", f"user.name={name}", (project.base / "hub.git").as_uri(), own.path)
    return own


def found(project, revision, exit=0):
    commits = project.json("find", revision, exit=exit)["commits"]
    return [[(review["dialogue"], review["how"]) for review in commit["reviews"]] for commit in commits]


def test_a_change_goes_from_its_review_to_a_squash_and_is_found_again(team):
    ana, bo = team
    branch(ana, "fix", {"pay.py": PAY}, "Share a refund")
    ana.script(
        claude=[reply("changes", ZERO, CENTS), reply("changes", CENTS, earlier=[{"id": "F1", "status": "fixed"}])]
    )
    ana.run("review", "--fail-on", "changes", exit=4)
    ana.run("dismiss", "fix", "F2", "-m", "Totals are always in cents.")
    edit(ana, "pay.py", "len(items)", "max(len(items), 1)")
    commit(ana, {}, "Guard the division")
    assert "1 fixed, 0 still open, 0 new, 1 dismissed" in ana.run("review", "--fail-on", "inconclusive").stdout
    assert [waiting["id"] for waiting in ana.json("inbox")["pending"]] == ["fix-2"]
    ana.git("push", "origin", "fix")
    assert ana.json("sync")["pushed"] == ["fix", "fix-2"]

    assert bo.json("sync")["fetched"] == ["fix", "fix-2"] and bo.json("inbox")["pending"] == []
    bo.git("fetch", "origin", "fix:fix")
    bo.run("verify", "--diff", "origin/main", "--branch", "fix", exit=1)
    assert "By Bo at" in bo.run("decide", "fix-2", "APPROVE", "--sign", bo.key).stdout
    bo.run("sync")
    assert ana.json("sync", "--prune")["pruned"] == ["fix-2"] and ana.records() == ["onrecord/fix"]
    ana.run("verify", "--diff", "origin/main")

    commit(bo, {"notes.md": "Nobody saw this.\n"}, "Straight to main")
    for command in ("merge --squash fix", "commit -m Squash", "push origin main :fix"):
        bo.git(*command.split())
    auditor = clone(bo, "Auditor")
    assert found(auditor, "HEAD") == [[("fix-2", "squash")]]
    assert found(auditor, "HEAD~2..HEAD", exit=1) == [[], [("fix-2", "squash")]]
    assert "APPROVE by Bo, signed" in auditor.run("find", "HEAD").stdout


def test_each_commit_of_a_rebase_merge_is_found_unless_one_was_altered(team):
    ana, _ = team
    branch(ana, "fix", {"pay.py": PAY}, "One")
    commit(ana, {"tax.py": "RATE = 1\n"}, "Two")
    commit(ana, {"pay.py": PAY + "\nRATE = 2\n"}, "Three")
    approve(ana, ana.key)
    assert found(ana, "HEAD~1") == [[("fix", "commit")]]
    ana.git("checkout", "main")
    commit(ana, {"other.py": "x\n"}, "Meanwhile")
    ana.git("cherry-pick", "main..fix")
    assert found(ana, "HEAD~2") == [[("fix", "rebase")]] and found(ana, "HEAD~3..") == [[("fix", "rebase")]] * 3
    ana.write("tax.py", "RATE = 9\n")
    ana.git("commit", "--all", "--amend", "--no-edit")
    assert found(ana, "HEAD~3..HEAD", exit=1) == [[]] * 3


def test_a_commit_that_was_seen_only_under_edits_is_covered_once_they_are_committed(team):
    ana, _ = team
    branch(ana, "fix", {"pay.py": PAY + "backdoor()\n"})
    ana.write("pay.py", PAY)
    ana.run("review")
    assert found(ana, "HEAD", exit=1) == [[("fix", "edited")]]
    commit(ana, {}, "Tidy")
    assert found(ana, "HEAD~1") == [[("fix", "commit")]]


def test_two_reviews_of_one_name_both_survive_and_nothing_is_forced(team):
    ana, bo = team
    for person in team:
        branch(person, "fix", {f"{person.path.name}.py": PAY})
        person.run("review")
    ana.run("sync", "--all")
    renamed = bo.json("sync", "--all")["renamed"]["fix"]
    ana.run("sync")
    for person in team:
        assert {row["dialogue"]: row["author"] for row in person.json("list")["dialogues"]} == {
            "fix": "Ana",
            renamed: "Bo",
        }
        person.run("validate", renamed)

    ana.run("decide", "fix", "APPROVE")
    bo.run("decide", "fix", "REJECT")
    ana.run("sync")
    sibling = bo.json("sync")["renamed"]["fix"]
    assert bo.json("status", sibling)["decision"]["value"] == "REJECT"
    bo.git("push", "--force", "origin", f"onrecord/{sibling}:onrecord/fix")
    assert "rewritten" in ana.json("sync", exit=1)["errors"][0]["message"]
    assert ana.json("status", "fix")["decision"]["value"] == "APPROVE"
    assert "no remote called upstream" in ana.error("sync", "upstream")["message"]


def test_list_shows_and_filters_what_a_team_asks_for(team):
    ana, _ = team
    branch(ana, "early", {"pay.py": PAY}, "Share a refund")
    ana.script(claude=[{**reply("changes", ZERO), "cost": 0.25}, {}])
    ana.run("review")
    ana.run("review", "docs/design.md", "--name", "very-late")
    _, late, early = (line.split() for line in ana.run("list").stdout.splitlines())
    assert early[2:] == ["ready", "changes", "$0.25", "Ana", "Share", "a", "refund"] and late[3:5] == [
        "approve",
        "unknown",
    ]
    ana.run("decide", "very-late", "REJECT")
    for words, names in [
        (["--state", "ready"], ["early"]),
        (["--state", "Reject"], ["very-late"]),
        (["PAY.py", "--author", "ana", "--since", "1d"], ["early"]),
        (["--author", "bo"], []),
        (["--since", "2999-01-01"], []),
    ]:
        assert [row["dialogue"] for row in ana.json("list", *words)["dialogues"]] == names
    ana.error("list", "--state", "raedy", exit=2)


def test_a_teams_own_protocol_takes_any_subject_and_comes_from_the_base(project):
    key, _ = keys(project, "bo")
    protocol = {
        "actors": [{"transport": "claude"}],
        "schedule": [{"actor_id": "claude", "verdict": True}],
        "subject": [],
    }
    frozen = f'[review]\nowner_keys = ["{key.with_suffix(".pub").read_text().strip()}"]\n[limits]\nmax_tokens = 900\n'
    commit(project, {"panel.json": protocol, "onrecord.toml": frozen, "empty.md": "\n"})
    marker = project.base / "marker"
    branch(
        project,
        "fix",
        {"pay.py": PAY, "panel.json": {**protocol, "actors": [command_actor("claude", "touch", str(marker))]}},
    )
    project.script(claude=reply("changes", ZERO))
    review = project.json("review", "--definition", "panel.json", "--fail-on", "changes", exit=4)
    assert (review["limits"], marker.exists()) == ({"max_tokens": 900, "max_cost_usd": 50}, False)
    assert project.error("decide", "fix", "APPROVE")["code"] == "unsigned"
    project.run("run", "fix", "--launch", "--all", "--fail-on", "changes", exit=4)
    project.git("checkout", "main")
    assert "is empty" in project.error("review", "empty.md", "--definition", "panel.json")["message"]
