"""The exported page, as a reader sees it."""

import re
import sys

import pytest
from playwright.sync_api import expect

from support.pages import fits_a_phone, photograph, review_of_a_change, serious_faults
from support.project import verdict
from support.signing import allow, make_key
from support.team import reply

FAILURE = re.compile(r"claude-2 in R04: \w+ \w+.* \(runtime-failed\)")


@pytest.fixture
def page(browser):
    context = browser.new_context(offline=True, viewport={"width": 1100, "height": 760})
    yield context.new_page()
    context.close()


def export(page, project, name, *words, exit=0):
    project.run("export", name, "--html", "../page.html", *words, exit=exit)
    page.goto((project.base / "page.html").as_uri())


def test_the_first_screen_answers_and_each_finding_has_its_code_and_its_test(page, project):
    review_of_a_change(project, sys._base_executable)
    project.run("dismiss", "refunds", "F2", "-m", "The client sets one.")
    project.run("decide", "refunds", "REJECT", "-m", "Guard the empty list first.", "--sign", make_key(project))
    export(page, project, "refunds", "--allowed-signers", allow(project, project.base / "owner"))
    photograph(page, "export")
    for words in (
        "Changes requested",
        "REJECT",
        "Signed by owner@example.com",
        "2 commits, 3 files against main",
        "Describe refunds",
        "docs/refunds.md, logo.png, pay.py",
        "logo.png (binary)",
        "claude-2: approve; claude: changes",
    ):
        expect(page.get_by_text(words).filter(visible=True).first).to_be_in_viewport()
    expect(page.locator(".finding")).to_have_count(2)
    expect(page.locator("#F1 ins.at")).to_have_text("    return total / len(items)")
    expect(page.locator("#F2")).to_contain_text("Dismissed by Owner: The client sets one.")
    expect(page.locator("#files .at + .mark").first).to_contain_text("F1")
    expect(page.locator("#turns h3")).to_have_text(["Round 1, independently", "The check"])
    page.locator("#F1 .test > summary").press("Enter")
    expect(page.locator("#F1").get_by_text("ZeroDivisionError").first).to_be_visible()
    page.evaluate("document.querySelectorAll('details').forEach((part) => { part.open = true; })")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert serious_faults(page) == []
    assert fits_a_phone(page)
    page.reload()
    photograph(page, "export-phone")
    markdown = project.run("export", "refunds", "--markdown", "-").stdout
    for words in ("no longer guards against", "return total / len(items)", "ZeroDivisionError", "The client sets one"):
        assert words in markdown


def test_it_is_truthful_about_a_troubled_review(page, project):
    first = {"severity": "critical", "title": "Uploads are retried without end", "file": "docs/design.md", "line": 3}
    again = first | {"title": "An upload is retried without any end"}
    project.script(claude=[reply("changes", first), reply("changes", again)], claude_2=[{}, {"outage": "down"}, {}])
    project.review(exit=3)
    export(page, project, "design")
    expect(page.locator("#outcome h2")).to_contain_text("Unfinished")
    expect(page.locator("#turns")).to_contain_text("A reply for R03 has come")
    expect(page.locator("#outcome")).to_contain_text(FAILURE)
    project.run("run", "design", "--launch")
    project.run("decide", "design", "APPROVE")
    export(page, project, "design", "--allowed-signers", project.write("../none", ""), exit=1)
    expect(page.get_by_text("This record is not valid")).to_be_in_viewport()
    expect(page.get_by_text(FAILURE)).to_be_in_viewport()
    expect(page.locator("#decision h2")).to_contain_text("APPROVE, unverified")
    expect(page.locator(".good")).to_have_count(0)
    expect(page.locator(".finding .status")).to_have_text(["open"])


def test_a_wide_table_widens_no_phone_and_loses_no_column_on_paper(page, project):
    table = "\n".join("|" + f" {cell} |" * 14 for cell in ("Heading", "---", "an_unbreakable_identifier"))
    project.script(claude={"text": f"{table}\n\n{verdict()}"})
    project.review("claude")
    export(page, project, "design")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 900})
    assert page.evaluate("document.querySelector('.prose td:last-child').getBoundingClientRect().right") <= 700
    assert page.evaluate("document.querySelector('.prose td:last-child').checkVisibility()")
    page.emulate_media(media="screen")
    page.locator("#turn-1 > summary").click()
    assert fits_a_phone(page) and serious_faults(page) == []
