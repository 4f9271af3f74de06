"""The exported page says what the record says, and nothing else."""

import sys

import pytest
from playwright.sync_api import expect

from support.pages import photograph, serious_faults
from support.proofs import confine
from support.signing import make_key
from support.team import branch, commit, keys, reply

FILLER = "".join(f"value_{number} = {number}\n" for number in range(120))
BEFORE = FILLER + "def pay(order):\n    check_owner(order)\n    return order.total\n"
AFTER = "import os\n\n\n" + FILLER.replace(" = ", " = -") + "def pay(order):\n\n    return order.total\n"


@pytest.fixture
def page(browser):
    context = browser.new_context(offline=True, viewport={"width": 1100, "height": 760})
    yield context.new_page()
    context.close()


@pytest.fixture
def change(project):
    project.commit({"pay.py": BEFORE})
    branch(project, "pay", {"pay.py": AFTER})
    return project


def show(page, project, name="pay"):
    project.run("export", name, "--html", "../page.html")
    page.goto((project.base / "page.html").as_uri())


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach((part) => { part.open = true; })")


def found(title, severity="major", **more):
    return {"severity": severity, "title": title, "file": "pay.py", **more}


@pytest.mark.parametrize("quote", ["check_owner(order)", "-    check_owner(order)"])
@pytest.mark.parametrize("line", [122, 125, None])
def test_a_removed_line_is_the_one_that_is_marked(page, change, quote, line):
    change.script(claude=reply("changes", found("The owner is not checked", quote=quote, line=line)))
    change.run("review", "--with", "claude")
    show(page, change)
    expect(page.locator("#F1 .at")).to_have_text(["    check_owner(order)"])
    page.get_by_role("link", name="In the file").click()
    expect(page.locator("#files del.at")).to_have_text("    check_owner(order)")
    expect(page.locator("#files del.at")).to_be_in_viewport()


def test_a_range_that_is_cut_says_so(page, change):
    change.script(claude=reply("changes", found("Each sign is wrong", line=10, end_line=59)))
    change.run("review", "--with", "claude")
    show(page, change)
    expect(page.locator("#F1")).to_contain_text("It is about 50 lines, of which these are the first 14.")


def test_each_claim_has_its_own_test_and_its_output_is_plain(page, project):
    confine(project)
    (project.bin / "python3").symlink_to(sys._base_executable)
    project.commit({"pay.py": "def share(items):\n    return 1 / max(len(items), 1)\n"})
    branch(project, "pay", {"pay.py": "def share(items):\n    return 1 / len(items)\n"})
    noise = "for n in range(99): print(f'\\x1b[31mline {n:03} of the long output\\x1b[0m', flush=True)\n"

    def claim(title, severity, test):
        proof = {"files": {f"{severity}.py": f"from pay import share\n{test}"}, "run": f"python3 {severity}.py"}
        return reply("changes", found(title, severity, line=2, proof=proof))

    project.script(
        claude=claim("An empty list of items divides by zero and loses money", "critical", "share([1])\n"),
        claude_2=claim("An empty list of items divides by zero", "major", noise + "share([])\n"),
    )
    project.run("review", "--with", "claude:a,claude:b", "--prove")
    show(page, project)
    expect(page.locator(".finding")).to_have_count(1)
    is_lead_proved = "loses money" not in page.locator("#F1 h3").inner_text()
    results = ["reproduced", "not reproduced"]
    chips = page.locator("#F1 .about .chip.plain", has_text="reproduced").filter(has_not_text="another")
    expect(chips).to_have_text(results if is_lead_proved else results[::-1])
    for test in page.locator("#F1 .test > summary").all():
        test.click()
    text = page.locator("#F1").inner_text()
    assert "share([1])" in text and text.count("ZeroDivisionError") == 1
    assert "[31mline 0" not in text and "[…]\nline 0" in text
    photograph(page, "claims")


def test_nothing_that_was_said_is_missing_or_changed(page, project):
    first = {"severity": "major", "title": "No cap", "detail": "It calls __getattr__ for a*b*c ever after."}
    again = first | {"detail": "As I said in round 1."}
    project.script(
        claude=[
            {"text": "Quite <b>unreadable</b>."},
            reply("changes", first, summary="Not yet."),
            reply("changes", again),
        ]
    )
    project.review("claude", "--rounds", "2")
    project.run("decide", "design", "REJECT", "-m", "See __getattr__ and **this**.", "--sign", make_key(project))
    show(page, project, "design")
    expect(page.locator("#F1 .prose")).to_have_text([first["detail"], again["detail"]])
    expect(page.locator("#decision .reasons")).to_have_text("See __getattr__ and **this**.")
    unfold(page)
    expect(page.locator("#turn-1 > .words")).to_have_text("Not yet.")
    expect(page.locator("#turns .gap pre")).to_have_text("Quite <b>unreadable</b>.")
    assert serious_faults(page) == []


def test_a_refutation_and_a_proposed_dismissal_are_shown_as_such(page, change):
    refutes = {"id": "F1", "status": "withdrawn", "why": "It is only a total.", "quote": "return order.total"}
    stands = {"id": "F1", "status": "open", "why": "A total is private."}
    change.script(
        claude=[reply("changes", found("Anyone can pay", line=126)), reply("changes", earlier=[stands])],
        claude_2=[reply("approve"), reply("approve", earlier=[refutes])],
    )
    change.run("review", "--with", "claude:a,claude:b")
    change.run("dismiss", "F1", "-m", "Fine.")
    change.path = change.clone()
    show(page, change)
    expect(page.locator("#F1 .claim")).to_contain_text("claude-2 refutes itIt is only a total.")
    expect(page.locator("#F1 .claim")).to_contain_text("Its holder answers: A total is private.")
    expect(page.locator("#F1 .status")).to_have_text("open, dismissal proposed")
    expect(page.locator(".good")).to_have_count(0)


def test_a_seat_that_did_not_answer_never_seems_to_have(page, project):
    project.script(claude={"outage": "down"}, claude_2={"outage": "down"})
    project.review("claude:a,claude:b", "--rounds", "1", "--substitute", "claude=claude:c", exit=3)
    project.run("absent", "design", "--actor", "claude-2", "--reason", "out of quota")
    show(page, project, "design")
    expect(page.locator("#turns")).to_contain_text("claude-2 was absent from R02: out of quota")
    expect(page.locator("#outcome")).to_contain_text("No reviewer has judged it")
    project.run("run", "design", "--launch", "--actor", "claude-substitute", "--substitution-reason", "unavailable")
    show(page, project, "design")
    expect(page.locator(".seats li").first).to_have_text(
        "claude-substitute approve (c), in place of claude, who gave no answer"
    )


def test_an_approval_is_green_only_while_it_would_merge(page, project):
    ana, bob, signers = keys(project, "ana", "bob")
    project.commit({"signers": signers, "onrecord.toml": '[verify]\nallowed_signers = "signers"\nsigners = 2\n'})
    branch(project, "pay", {"pay.py": BEFORE})
    project.run("review", "--with", "claude")
    for key, words, is_green in [
        (None, "APPROVE, unsigned", False),
        (make_key(project, "mal"), "This does not count", False),
        (ana, "verify does not pass", False),
        (bob, "verify passes", True),
    ]:
        project.run("decide", "APPROVE", *(["--sign", key] if key else []))
        show(page, project)
        expect(page.locator("#decision")).to_contain_text(words)
        assert (page.locator("#decision .good").count() > 0) == is_green
    commit(project, {"pay.py": AFTER})
    show(page, project)
    expect(page.get_by_text("the work has moved on").last).to_be_visible()
    assert page.locator(".good").count() == 0 and "Nothing blocks" not in page.content()


@pytest.mark.parametrize("needed", [1, 2])
def test_to_merge_it_makes_no_approval_greener(page, project, needed):
    ana, signers = keys(project, "ana")
    policy = f'[verify]\nallowed_signers = "signers"\nsigners = {needed}\n'
    project.commit({"signers": signers, "onrecord.toml": policy})
    branch(project, "pay", {"pay.py": BEFORE})
    project.run("review", "--with", "claude")
    project.run("approve", "--sign", ana)
    project.git("checkout", "main")
    project.git("merge", "--no-ff", "--no-edit", "pay")
    show(page, project)
    assert (page.locator("#decision .good").count() > 0) == (needed == 1)


def test_one_signers_reasons_never_stand_as_anothers(page, change):
    ana, bob, signers = keys(change, "ana", "bob")
    change.run("review", "--with", "claude")
    change.run("decide", "APPROVE", "--sign", ana, "-m", "It is fine.")
    change.run("decide", "REJECT", "--sign", bob, "-m", "It is not.")
    change.run("export", "--html", "../page.html", "--allowed-signers", change.write("../signers", signers))
    page.goto((change.base / "page.html").as_uri())
    expect(page.locator("#decision h2")).to_contain_text("REJECT")
    expect(page.locator("#decision .reasons")).to_have_text("The reasons for the first decision, APPROVE: It is fine.")
