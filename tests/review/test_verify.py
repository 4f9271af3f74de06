"""`verify` passes exactly the change that was approved, and nothing else."""

import json
import random
import shutil

import pytest

from support.project import Project
from support.signing import make_key
from support.team import PAY, approve, branch, commit, edit, keys, reply

POLICY = '[review]\nwith = "claude:big-1,claude:big-2"\nrounds = 1\n\n[verify]\nallowed_signers = "signers"\n'
BLOCK = "def {}():\n    check()\n    one()\n    two()\n    allow = False\n    three()\n    four()\n    five()\n\n\n"
APP = "import os\n\n\n" + "".join(BLOCK.format(name) for name in ("guest", "admin")) + "main()\n"
FIX = APP.replace(
    "def admin():\n    check()\n    one()\n    two()\n    allow = False",
    "def admin():\n    check()\n    one()\n    two()\n    allow = True",
)


def start(project, policy=""):
    """On the branch `fix`, whose base has the policy and the signers."""
    project.ana, project.spare, project.bo, signers = keys(project, "ana", "ana-2", "bo")
    files = {"app.py": APP, "tests/test_app.py": "assert True\n", "settings.toml": "verify_tls = true\n"}
    commit(project, {**files, "onrecord.toml": POLICY + policy, "signers": signers}, "Begin")
    branch(project, "fix", {"app.py": FIX, "pay.py": PAY}, "Let admins in")
    return project


@pytest.fixture
def approved(project):
    approve(start(project), project.ana)
    assert project.json("verify", "--diff", "main")["dialogue"] == "fix"
    return project


def missing(project, *words):
    verification = project.json("verify", "--diff", "main", *words, exit=1)
    return " ".join(error["message"] for error in verification["errors"])


def on_main(project, change):
    project.git("checkout", "main")
    change()
    commit(project, {}, "Upstream")
    project.git("checkout", "fix")


LATER_EDITS = {
    "settings.toml": lambda project: project.write("settings.toml", "verify_tls = false\n"),
    "tests/test_app.py": lambda project: shutil.rmtree(project.path / "tests"),
    "pay.py": lambda project: edit(project, "pay.py", "    return", "        return"),
    "app.py": lambda project: (project.path / "app.py").chmod(0o755),
    "link": lambda project: (project.path / "link").symlink_to("/etc/passwd"),
    "blob": lambda project: project.write("blob", b"\0\1"),
    "onrecord.toml": lambda project: project.write("onrecord.toml", "[verify]\nseats = []\n"),
}


@pytest.mark.parametrize("path", LATER_EDITS)
def test_a_later_edit_loses_the_approval_and_is_named(approved, path):
    LATER_EDITS[path](approved)
    commit(approved, {})
    assert f"differs in {path} (" in missing(approved)


def test_a_submodule_and_an_uncommitted_edit_count(approved):
    edit(approved, "pay.py", "total /", "total //")
    assert "differs in pay.py" in missing(approved)
    approved.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    approved.git("commit", "-m", "Add a submodule")
    assert "differs in vendor (" in missing(approved, "--branch", "fix")


def test_an_unrelated_change_is_not_covered_by_citing_a_review(approved):
    approved.git("checkout", "main")
    branch(approved, "other", {"new.py": "x\n"}, "Reviewed in onrecord/fix")
    assert "no review of this change" in missing(approved)


@pytest.mark.parametrize(
    "way", [["rebase main"], ["merge --no-edit main"], ["rebase main", "reset --soft main", "commit -m Squash"]]
)
def test_a_rebase_a_merge_or_a_squash_keeps_it_in_a_fresh_clone(approved, way):
    on_main(approved, lambda: edit(approved, "app.py", "import os", "import os\nimport sys"))
    for command in way:
        approved.git(*command.split())
    assert approved.json("verify", "--diff", "origin/main", cwd=approved.clone())["ok"]


def test_the_same_hunk_in_another_place_loses_it_but_a_renamed_base_does_not(approved):
    on_main(
        approved, lambda: approved.git("mv", "app.py", "core.py") and None or edit(approved, "core.py", "os", "sys")
    )
    approved.git("rebase", "main")
    assert approved.json("verify", "--diff", "main")["ok"]
    approved.write("core.py", APP.replace("os", "sys", 1).replace("False", "True", 1))
    assert "differs in core.py" in missing(approved)


def test_a_signed_rejection_outranks_an_earlier_approval_only(approved):
    approve(approved, make_key(approved, "stranger"), value="REJECT")
    assert approved.json("verify", "--diff", "main")["ok"]
    approve(approved, approved.bo, "--fresh", value="REJECT")
    assert "signed rejection" in missing(approved)
    junk = approved.git("commit-tree", "main^{tree}", "-p", "onrecord/fix-3", "-m", "Junk")
    rejection = approved.git("rev-parse", "onrecord/fix-3")
    approved.git("update-ref", "refs/heads/onrecord/fix-3", junk)
    assert "signed rejection" in missing(approved)
    approved.git("update-ref", "refs/heads/onrecord/fix-3", rejection)
    approve(approved, approved.ana, "--after", "fix-3")
    assert approved.json("verify", "--diff", "main")["dialogue"] == "fix-4"


def test_a_record_that_is_cut_unsigned_or_forged_approves_nothing(approved):
    project, tip = approved, approved.git("rev-parse", "onrecord/fix")
    project.git("branch", "-f", "onrecord/fix", f"{tip}~1")
    assert "no decision" in missing(project)
    project.run("decide", "fix", "APPROVE")
    assert "not signed" in missing(project)

    # The signature of the real decision, on a review of other code.
    edit(project, "pay.py", "total /", "total *")
    project.run("review")
    project.run("decide", "fix-2", "APPROVE")
    signed = [
        line for line in project.git("log", "-1", "--format=%B", tip).splitlines() if line.startswith("Onrecord-S")
    ]
    message = "\n".join([project.git("log", "-1", "--format=%B", "onrecord/fix-2"), *signed])
    forged = project.git("commit-tree", "onrecord/fix-2^{tree}", "-p", "onrecord/fix-2~1", "-m", message)
    project.git("branch", "-f", "onrecord/fix-2", forged)
    assert "is for another record" in missing(project)


@pytest.mark.parametrize("words", [[], ["--allowed-signers", "signers"], ["--allowed-signers", "keys/signers"]])
def test_a_change_cannot_bring_its_own_signers(project, words):
    stranger = make_key(start(project), "stranger")
    (project.path / "keys").symlink_to(".")
    commit(project, {"signers": f"ana@example.com {stranger.with_suffix('.pub').read_text()}"})
    approve(project, stranger)
    refused = project.run("verify", "--diff", "main", *words, exit=1)
    assert any(cause in refused.stdout + refused.stderr for cause in ("not among the allowed", "cannot bring its own"))


def test_the_projects_seats_must_have_answered(project):
    start(project)
    approve(project, project.ana, "--with", "claude:cheap-1")
    assert "seat claude:big-1" in missing(project)
    project.script(claude={"outage": "down"}, claude_2={"outage": "down"})
    project.run("review", exit=3)
    project.run("absent", "fix-2", "--reason", "down", "--remaining")
    project.run("decide", "fix-2", "APPROVE", "--sign", project.ana)
    project.git("branch", "-D", "onrecord/fix")
    assert "no seat answered" in missing(project)
    project.script(claude={"served": "cheap-1"}, claude_2={})
    approve(project, project.ana, "--model-alias", "claude=cheap-1")
    assert "seat claude:big-1" in missing(project)


@pytest.mark.parametrize(
    ("policy", "step", "cause"),
    [
        ('worst_open = "minor"', reply("changes", {"severity": "major", "title": "No cap"}), "leaves open F1 (major)"),
        ('seats = ["claude"]\ndistinct_models = true', {}, "distinct models"),
        ('seats = ["claude"]\nserved = true', {"served": None}, "served evidence"),
    ],
)
def test_each_rule_of_the_policy_can_fail(project, policy, step, cause):
    start(project, policy).script(claude=step)
    approve(project, project.ana, *(["--with", "claude:big-1,claude:big-1"] if "distinct" in policy else []))
    assert cause in missing(project)


def test_two_signers_are_two_people(project):
    start(project, "signers = 2\n")
    approve(project, project.ana)
    project.run("decide", "fix", "APPROVE", "--sign", project.spare)
    assert "2 different people, and has 1" in missing(project)
    project.run("decide", "fix", "approve", "--sign", project.bo)
    signers = project.json("verify", "--diff", "origin/main", cwd=project.clone())["signers"]
    assert [signer["principals"] for signer in signers] == ["ana@example.com", "bo@example.com"]
    project.run("export", "fix", "--record", "../fix.json")
    assert len(project.json("show", "../fix.json")["decision"]["countersignatures"]) == 2
    project.run("decide", "fix", "REJECT", "-m", "On second thought.", "--sign", project.bo)
    assert "signed rejection" in missing(project) and "On second thought." in project.run("show", "fix").stdout


def test_a_key_on_two_lines_is_still_one_person(project):
    start(project, "signers = 2\n")
    first, second = (key.with_suffix(".pub").read_text() for key in (project.ana, project.spare))
    signers = project.write("../signers", f"ana@work {first}ana@home {first}ana@home {second}")
    approve(project, project.ana)
    project.run("decide", "fix", "APPROVE", "--sign", project.spare)
    assert "and has 1" in missing(project, "--allowed-signers", signers)


def test_reviewing_again_does_not_get_a_finding_past_the_policy(project):
    start(project, 'worst_open = "minor"').script(claude=reply("changes", {"severity": "critical", "title": "No cap"}))
    project.run("review")
    project.run("decide", "fix", "APPROVE")
    approve(project, project.ana)
    assert "leaves open F1" in missing(project)
    project.run("review")
    project.run("dismiss", "fix-3", "F1", "-m", "The caller has one.")
    project.run("decide", "fix-3", "APPROVE", "--sign", project.ana)
    project.run("verify", "--diff", "main")


def test_a_second_merge_base_cannot_carry_in_a_deletion(project):
    start(project).git("checkout", "main")
    branch(project, "side", {"auth.py": "check()\n"})
    project.git("checkout", "main")
    commit(project, {"notes.md": "x\n"})
    project.git("rebase", "main", "fix")
    approve(project, project.ana)
    on_main(project, lambda: project.git("merge", "--no-commit", "side"))
    project.git("merge", "--strategy", "ours", "--no-edit", "side")
    assert "more than one merge base" in missing(project)


def test_an_approval_does_not_move_to_another_file_through_a_side_branch(project):
    start(project).git("checkout", "-b", "side", "main")
    project.git("mv", "settings.toml", "example.toml")
    commit(project, {})
    branch(project, "insecure", {"example.toml": "verify_tls = false\n"})
    approve(project, project.ana, "--diff", "side")
    project.git("rebase", "--onto", "main", "side")
    assert "settings.toml" in missing(project)


def test_the_base_is_the_one_that_was_named(project):
    start(project)
    commit(project, {"tax.py": "x\n"})
    approve(project, project.ana, "--diff", "HEAD~1")
    project.git("branch", "staging", "HEAD~1")
    project.git("branch", "--set-upstream-to", "staging", "main")
    assert "pay.py" in missing(project)
    project.git("tag", "main", "HEAD~1")
    assert "ambiguous" in project.error("verify", "--diff", "main")["message"]


def test_neither_the_working_tree_nor_an_odd_name_hides_a_commit(approved):
    commit(approved, {"settings.toml": "verify_tls = false\n"})
    approved.write("settings.toml", "verify_tls = true\n")
    assert "uncommitted" in missing(approved)
    commit(approved, {"x\udcff.py": "x\n"})
    assert "not UTF-8" in missing(approved)


def test_what_no_reviewer_saw_passes_only_by_name(project):
    commit(start(project), {"tools/tool.bin": b"\x7fELF\0\0\0\xff" * 40})
    approve(project, project.ana)
    assert "no seat saw tools/tool.bin" in missing(project)
    project.run("decide", "fix", "APPROVE", "--sign", project.ana, "--unseen", "tool.bin", cwd=project.path / "tools")
    assert "tool.bin" in project.run("verify", "--diff", "main").stdout


def test_decide_says_beforehand_what_verify_will_refuse(project):
    start(project).script(claude=reply("changes", {"severity": "major", "title": "It divides by zero"}))
    project.run("review")
    said = project.run("decide", "fix", "APPROVE", "--sign", project.ana).stdout
    assert said.index("verify will refuse") < said.index("leaves open F1") < said.index("Decision: APPROVE")
    project.run("dismiss", "fix", "F1", "-m", "No order is empty.", "--sign", project.bo)
    project.run("verify", "--diff", "origin/main", cwd=project.clone())


@pytest.mark.parametrize("form", ["keys", "list", "list of digests", "Git's"])
def test_a_revoked_key_signs_nothing(project, form):
    start(project, 'revoked_keys = "revoked"\n' if form != "Git's" else "")
    revoked = project.base / "revoked"
    public = f"{project.ana}.pub"
    if form == "list of digests":
        public = project.write("../spec", "hash: " + project.execute("ssh-keygen", "-lf", public).stdout.split()[1])
    if form.startswith("list"):
        project.execute("ssh-keygen", "-kf", revoked, public)
    else:
        shutil.copy(public, revoked)
    if form == "Git's":
        project.git("config", "gpg.ssh.revocationFile", revoked)
    else:
        on_main(project, lambda: shutil.copy(revoked, project.path))
    approve(project, project.ana)
    assert "is revoked" in missing(project)
    project.run("decide", "fix", "APPROVE", "--sign", project.bo)
    project.run("verify", "--diff", "main")


@pytest.mark.parametrize(("seed", "hashes"), [(1, "sha1"), (2, "sha1"), (3, "sha256")])
def test_no_edit_after_approval_passes_and_every_clean_rebase_does(tmp_path, seed, hashes):
    project, choose = Project(tmp_path, f"--object-format={hashes}"), random.Random(seed)
    names = ["a.py", "b.py", "c.py"]

    def mutate(name):
        lines = (project.path / name).read_text().splitlines(keepends=True)
        at = choose.randrange(len(lines))
        fresh = f"line_{choose.getrandbits(32)}()\n"
        other = [[], [fresh], [fresh, lines[at]], [lines[at]] * 2, [lines[at].replace("\n", " \n")], [" " + lines[at]]]
        lines[at : at + 1] = choose.choice(other)
        project.write(name, "".join(lines))

    def text():
        return "".join(choose.choice(["\n", "}\n", "return\n", f"call_{number}()\n"]) for number in range(60))

    key, signers = keys(project, "ana")
    commit(project, {**{name: text() for name in names}, "signers": signers})
    project.git("checkout", "-b", "fix")
    for name in names[:2] * 2:
        mutate(name)
    commit(project, {})
    approve(project, key)

    def passes():
        return json.loads(
            project.run("verify", "--diff", "main", "--allowed-signers", "signers", "--json", exit=None).stdout
        )["ok"]

    rebases = 0
    for _ in range(12):
        on_main(project, lambda: mutate(choose.choice(names)))
        if project.execute("git", "rebase", "main", exit=None).returncode != 0:
            project.git("rebase", "--abort")
            project.git("branch", "-f", "main", "main~1")
            continue
        rebases += 1
        assert passes()
        for name in names:
            mutate(name)
            assert not passes(), project.git("diff")
            project.git("checkout", "--", name)
    assert rebases >= 6


@pytest.mark.parametrize("policy", ["", 'worst_open = "any"'])
def test_what_a_later_review_of_the_same_change_finds_is_not_passed_over(project, policy):
    key, signers = keys(project, "ana")
    project.commit({"signers": signers, "onrecord.toml": f'[verify]\nallowed_signers = "signers"\n{policy}\n'})
    branch(project, "fix", {"pay.py": PAY})
    project.script(claude=[reply("approve"), reply("changes", {"severity": "critical", "title": "It divides by zero"})])
    project.run("review", "--with", "claude")
    project.run("decide", "fix", "APPROVE", "--sign", key)
    project.run("review", "--with", "claude")
    verified = project.json("verify", exit=0 if policy else 1)
    assert "fix-2" in str(verified["warnings" if policy else "errors"])
    project.run("dismiss", "fix-2", "F1", "-m", "No order is empty.")
    assert project.json("verify")["warnings"] == []
