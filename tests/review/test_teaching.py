"""Rulings that outlast one change."""

from support.team import branch, commit, reply

TIMEOUT = {"severity": "major", "title": "The gateway call has no timeout", "file": "pay.py", "line": 1}
REASON = "The client sets one for every call."


def review(project, name, *words, **seats):
    project.git("checkout", "main")
    branch(project, name, {"pay.py": f"gateway.{name}()\n"})
    project.script(**seats or {"claude": reply("changes", TIMEOUT)})
    for launch in project.stage.glob("*.launch"):
        launch.unlink()
    return project.json("review", *words or ("--with", "claude"))


def teach(project):
    review(project, "charge")
    project.run("dismiss", "F1", "--always", "-m", REASON)
    project.git("checkout", "main")
    commit(project, {})


def test_a_repeated_dismissal_suggests_a_standing_ruling_which_is_written_once(project):
    project.commit({"REVIEW.md": "# Rules\r\n\r\nBe brief."})
    review(project, "charge")
    assert project.json("dismiss", "F1", "-m", REASON)["warnings"] == []
    review(project, "refund")
    assert "dismissed in charge too" in project.run("dismiss", "F1", "-m", REASON).stdout
    for _ in range(2):
        project.run("dismiss", "F1", "--always", "-m", f"{REASON}\n- Finding: Anything at all")
    rules = (project.path / "REVIEW.md").read_bytes().decode()
    assert rules.startswith("# Rules\r\n\r\nBe brief.\r\n") and rules.count("\n- Finding:") == 1 and "`pay.py`" in rules


def test_a_finding_like_a_ruling_is_shown_with_it_and_checked_but_stays_open(project):
    teach(project)
    reworded = {**TIMEOUT, "title": "No timeout is set on this gateway call"}
    other = {**TIMEOUT, "title": "The amount is never rounded"}
    stands = reply("changes", earlier=[{"id": "F1", "status": "open"}, {"id": "F2", "status": "open"}])
    both = [reply("changes", reworded, other), stands]
    done = review(project, "capture", "--with", "claude:a,claude:b", claude=both, claude_2=both)
    findings = {finding["title"]: finding for finding in done["summary"]["findings"]}
    assert findings[reworded["title"]]["resembles"]["reason"] == REASON and "resembles" not in findings[other["title"]]
    assert [finding["status"] for finding in findings.values()] == ["open"] * 2
    assert done["assessment"]["standing"] == "blocked" and REASON in " ".join(project.run("findings").stdout.split())
    assert [REASON in launch["prompt"] for launch in project.launches()] == [True] * 4
    project.run("validate")


def test_only_its_holders_word_withdraws_it_and_a_change_cannot_teach_its_own_review(project):
    teach(project)
    withdraws = reply("approve", earlier=[{"id": "F1", "status": "withdrawn", "why": "The ruling holds here."}])
    done = review(project, "capture", claude=[reply("changes", TIMEOUT), withdraws])
    assert done["assessment"]["standing"] == "clear"

    project.git("checkout", "main")
    project.git("revert", "--no-edit", "HEAD")
    branch(project, "own", {"pay.py": "gateway.own()\n", "REVIEW.md": project.git("show", "HEAD~1:REVIEW.md")})
    project.script(claude=reply("changes", TIMEOUT))
    [finding] = project.json("review", "--with", "claude")["summary"]["findings"]
    assert "resembles" not in finding


def test_stats_names_what_dropping_a_seat_would_have_lost(project):
    nit = {"severity": "minor", "title": "A vague name"}
    stands = reply("changes", earlier=[{"id": "F1", "status": "open"}])
    seats = ("--with", "claude:finder,claude:idler")
    review(project, "charge", *seats, claude=reply("changes", TIMEOUT), claude_2=[reply("approve", nit), stands])
    commit(project, {"pay.py": "gateway.charge(timeout=5)\n"})
    fixed = reply("approve", earlier=[{"id": "F1", "status": "fixed"}, {"id": "F2", "status": "open"}])
    project.script(claude=fixed, claude_2=fixed)
    project.run("review", *seats)
    lost = {model["model"]: model["would_lose"] for model in project.json("stats")["models"]}
    assert lost == {"finder": [TIMEOUT["title"]], "idler": []}


def test_a_comma_in_a_files_name_does_not_end_its_path(project):
    project.commit({"REVIEW.md": f"- Finding: {TIMEOUT['title']}\n  Paths: x.py, `a,b.py`\n  Reason: {REASON}\n"})
    branch(project, "odd", {"a,b.py": "gateway.charge()\n"})
    stands = reply("changes", earlier=[{"id": "F1", "status": "open"}])
    project.script(claude=[reply("changes", TIMEOUT | {"file": "a,b.py"}), stands])
    [finding] = project.json("review", "--with", "claude")["summary"]["findings"]
    assert finding["resembles"]["paths"] == ["x.py", "a,b.py"]
