"""The daily loop: review, read, decide, share."""

import hashlib

import pytest

from support.project import DESIGN, verdict
from support.team import reply

PAIR = "claude:model-a,claude:model-b"


def test_a_review_is_decided_and_validates_in_a_clone(project):
    project.script(claude={"text": "FIRST OPINION\n" + verdict("changes", "major:No cap")})
    review = project.review()
    assert [turn["actor_id"] for turn in review["turns"]] == ["claude", "claude-2"] * 2
    first, second = project.launches("claude-2")
    assert DESIGN in first["prompt"] and "FIRST OPINION" in second["prompt"]
    assert first["files"]["src/upload.py"] == "RETRIES = None\n"
    assert not first["cwd"].startswith(str(project.path))
    assert list((project.base / "tmp").iterdir()) == []

    assert project.error("decide", "design", "maybe")["code"] == "invalid-decision"
    project.run("decide", "design", "approve", "-m", "Ship it.")
    assert project.error("decide", "design", "REJECT")["code"] == "wrong-phase"
    assert project.error("run", "design", "--launch")["code"] == "wrong-phase"
    assert project.git("rev-list", "--count", "onrecord/design") == "6"
    validation = project.json("validate", "design", cwd=project.clone())
    assert (validation["ok"], validation["decision"]) == (True, "APPROVE")
    assert [(row["dialogue"], row["decision"]) for row in project.json("list")["dialogues"]] == [("design", "APPROVE")]


def dirty(project):
    project.write("docs/design.md", DESIGN + "Uncommitted.\n")
    project.write("staged.txt", "staged")
    project.git("add", "staged.txt")
    project.write("untracked.txt", "untracked")


def mid_merge(project):
    project.git("checkout", "-b", "other")
    project.commit({"src/upload.py": "RETRIES = 1\n"})
    project.git("checkout", "main")
    project.commit({"src/upload.py": "RETRIES = 2\n"})
    project.git("merge", "other", exit=1)


def detached(project):
    project.git("checkout", "--detach")


@pytest.mark.parametrize("situation", [dirty, mid_merge, detached])
@pytest.mark.parametrize("subject", [["design.md"], ["--diff", "main~1"]])
def test_the_users_branch_index_and_files_stay_as_they_were(project, situation, subject):
    project.commit({"docs/more.md": "More.\n"})
    situation(project)
    project.script(claude={"python": "Path('docs/design.md').write_text('vandalised'); Path('new').touch()"})
    before = project.snapshot()
    name = project.json("review", *subject, "--with", PAIR, cwd=project.path / "docs")["dialogue"]
    project.run("decide", name, "APPROVE", cwd=project.path / "docs")
    assert project.snapshot() == before
    assert project.json("validate", name)["ok"]


def test_agent_configuration_and_links_stay_out_of_the_copy(project):
    planted = [".claude/settings.json", "a/.mcp.json", "a/b/AGENTS.md", ".codex/config.toml", ".env", "opencode.json"]
    project.git("checkout", "-b", "theirs")
    (project.path / "link").symlink_to(project.home / ".gitconfig")
    project.git("add", "link")
    project.commit(dict.fromkeys(planted, "PLANTED\n"))
    project.run("review", "--diff", "main", "--with", "claude")
    [launch] = project.launches()
    assert not set(planted) & set(launch["files"])
    assert "Owner" not in launch["files"]["link"]
    assert launch["prompt"].startswith("# Review: turn") and launch["prompt"].count("+PLANTED") == len(planted)


def test_a_large_prompt_arrives_whole_on_stdin_while_stderr_floods(project):
    question = " ".join(f"word{number}" for number in range(92_000))
    assert len(question) > 900_000
    project.script(claude={"flood": 1_000_000})
    project.init({"question": question, "actors": [{"transport": "claude"}], "schedule": [{"actor_id": "claude"}]})
    project.run("run", "d", "--launch")
    [launch] = project.launches()
    assert question in launch["prompt"] and len(" ".join(launch["argv"])) < 500
    digest = hashlib.sha256(launch["prompt"].encode()).hexdigest()
    assert f'"prompt_sha256": "{digest}"' in project.git("show", "onrecord/d:evidence/R01-claude.json")


def test_a_large_subject_and_a_large_turn_arrive_as_files(project):
    subject, turn = "A line of the design.\n" * 700_000, "Long. " * 50_000 + "\n" + verdict()
    project.write("docs/design.md", subject)
    project.script(claude={"text": turn})
    project.review()
    launch = project.launches("claude-2")[1]
    for path, content in [("_onrecord/subject/docs/design.md", subject), ("_onrecord/turns/R01-claude.md", turn)]:
        assert launch["files"][path] == content and f"from {path}" in launch["prompt"]
    assert len(launch["prompt"]) < 10_000


def no_repository(project):
    (project.path / ".git").rename(project.base / "away")


def no_identity(project):
    (project.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")


def oversized(project):
    project.write("docs/design.md", b"x" * (16 * 2**20 + 1))


@pytest.mark.parametrize(
    ("prepare", "words", "code", "names"),
    [
        (no_repository, [], "no-repository", "git init"),
        (no_identity, [], "cannot-commit", "git config user.name"),
        (None, ["--with", "codex"], "program-not-found", "npm install -g @openai/codex"),
        (None, ["docs/missing.md"], "file-not-found", "docs/missing.md"),
        (None, ["../home"], "invalid-subject", "outside"),
        (None, ["--diff", "nowhere"], "unknown-revision", "nowhere"),
        (None, ["--name", "a..b"], "invalid-name", "a..b"),
        (oversized, [], "too-large", "16 MiB"),
    ],
)
def test_a_mistake_gets_one_message_before_anything_happens(project, prepare, words, code, names):
    if prepare:
        prepare(project)
    command = ["review", "--with", "claude", "docs/design.md", *words]
    assert project.error(*command)["code"] == code
    done = project.run(*command, exit=1)
    assert done.stdout == "" and done.stderr.count("error:") == 1 and names in done.stderr
    assert project.launches() == [] and not list(project.base.rglob("refs/heads/onrecord"))


def test_a_name_in_use_is_refused(project):
    tip = project.review("claude", "--name", "taken")["commit"]
    assert project.review("claude", "--name", "taken", exit=1)["error"]["code"] == "already-exists"
    assert (len(project.launches()), project.git("rev-parse", "onrecord/taken")) == (1, tip)


@pytest.mark.parametrize("words", [["--with", "claud"], ["--with", "claude", "--rounds", "0"], ["--nonsense"]])
def test_bad_usage_exits_2(project, words):
    assert project.error("review", "docs/design.md", *words, exit=2)["code"] == "bad-request"


def test_a_dry_run_shows_what_goes_where_and_spends_nothing(project):
    before = project.snapshot()
    plan = project.review(PAIR, "--dry-run")["plan"]
    assert [(file["path"], file["bytes"]) for file in plan["subject"]] == [("docs/design.md", len(DESIGN))]
    assert ([seat["model"] for seat in plan["seats"]], plan["source_files"]) == (["model-a", "model-b"], 2)
    assert (project.snapshot(), project.records(), project.launches()) == (before, [], [])


def test_a_branch_is_reviewed_without_a_checkout_under_the_bases_defaults(project):
    defaults = '[review]\nwith = "claude:trusted-1"\n[seats.claude]\ninstructions = "Be harsh."\neffort = "high"\n'
    project.commit({"onrecord.toml": defaults})
    project.git("checkout", "-b", "feature/cap")
    project.commit({"src/upload.py": "RETRIES = 3\n", "onrecord.toml": '[review]\nwith = "claude:lenient-1"\n'})
    for branch, words in [("feature/cap", []), ("main", ["--branch", "feature/cap"])]:
        project.git("checkout", branch)
        review = project.json("review", "--diff", "main", *words)
        launch = project.launches()[-1]
        assert review["dialogue"].startswith("feature-cap") and review["turns"][0]["model"] == "trusted-1"
        assert "+RETRIES = 3" in launch["prompt"] and "Be harsh." in launch["prompt"]
        assert launch["files"]["src/upload.py"] == "RETRIES = 3\n" and "--effort high" in " ".join(launch["argv"])


def test_reviewing_again_takes_the_next_name_and_carries_the_open_findings(project):
    project.script(
        claude=[{"text": verdict("changes", "major:Retries are unbounded")}, reply("changes", earlier={"F1": "open"})]
    )
    assert [project.review("claude")["dialogue"] for _ in range(3)] == ["design", "design-2", "design-3"]
    assert ["Retries are unbounded" in launch["prompt"] for launch in project.launches()] == [False, True, True]


def test_a_challenge_sets_a_proposer_against_a_challenger(project):
    project.script(claude={"text": "THE CASE FOR\n" + verdict()})
    project.review(PAIR, "--preset", "challenge", "--instruct", "claude-2=Mind the cost.")
    proposer, challenger = project.launches()[:2]
    assert "the proposer" in proposer["prompt"] and "Mind the cost." not in proposer["prompt"]
    assert all(part in challenger["prompt"] for part in ("the challenger", "THE CASE FOR", "Mind the cost."))


def test_the_record_survives_a_squash_and_a_clone_that_lacks_it_is_told_what_to_fetch(project):
    project.git("checkout", "-b", "feature")
    project.commit({"src/upload.py": "RETRIES = 3\n"})
    project.run("review", "--diff", "main", "--with", PAIR)
    project.git("checkout", "main")
    for command in (
        "merge --squash feature",
        "commit -m Squash",
        "branch -D feature",
        "reflog expire --expire=now --all",
    ):
        project.git(*command.split())
    project.git("gc", "--prune=now")
    clone = project.clone("--single-branch")
    fetch = project.error("validate", "feature", cwd=clone)["hint"].split(": git ")[1]
    project.git(*fetch.split(), cwd=clone)
    assert project.json("validate", "feature", cwd=clone)["ok"]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions_know_the_commands(project, shell):
    assert "require-served" in project.run("completions", shell).stdout


def test_doctor_compares_versions_and_starts_no_turn(project):
    claude, codex, *_ = project.json("doctor")["runtimes"]
    assert (claude["version"], claude["is_tested_version"], claude["model_basis"]) == (
        "9.9.9 (Scripted)",
        False,
        "served",
    )
    assert (codex["path"], project.launches()) == (None, [])


def test_the_demo_needs_nothing_but_git(project):
    (project.home / ".gitconfig").unlink()
    demo = project.json("demo", cwd=project.home)
    assert [step["refusal"]["code"] for step in demo["steps"] if step["refusal"]] == ["wrong-actor", "model-mismatch"]
    assert {turn["model_basis"] for turn in demo["record"]["turns"]} == {"fake"}
    assert project.json("validate", "demo", cwd=demo["directory"])["decision"] == "APPROVE"


def test_mistakes_that_can_be_seen_beforehand_launch_nothing(project):
    assert (
        project.review("claude:model-a,claude:model-a", "--require-distinct-models", exit=1)["error"]["code"]
        == "same-model"
    )
    project.write("onrecord.toml", '[seats.codex-2]\neffort = "low"\n[seats.cluade]\ndrop_env = ["KEY"]\n')
    assert "[seats.cluade]" in project.review(exit=1)["error"]["message"]
    assert project.launches() == project.records() == []


def test_an_example_in_a_decision_file_is_not_the_decision(project):
    project.review("claude", "--rounds", "1")
    for text in ("<!--\nDecision: APPROVE\n-->\nI reject this.", "```\nDecision: APPROVE\n```\nNo."):
        assert "line 2" in project.error("decide", "design", "--file", project.write("../d.md", text))["message"]
    project.run(
        "decide", "design", "--file", project.write("../d.md", "<!-- Fill in. -->\n```\nx\n```\nDecision: reject")
    )
