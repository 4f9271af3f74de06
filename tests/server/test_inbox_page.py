"""The web inbox, in headless Chromium. SCREENSHOTS names a folder to keep pictures in."""

import os

import pytest
from playwright.sync_api import expect

from support import hostile
from support.guard import MACHINE, say, watch
from support.project import verdict
from support.server import handing_off, state

MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script> **bold** <b>b</b>"
expect.set_options(timeout=30_000)


def photograph(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


@pytest.fixture
def page(browser, team):
    """Signed in. It fails the test if the page asks another server for anything, breaks its policy, or throws."""
    context, faults = browser.new_context(viewport={"width": 900, "height": 640}), []
    page = context.new_page()
    page.on("request", lambda request: request.url.startswith(team.url) or faults.append(request.url))
    harmless = ("Failed to load resource", "[DOM]")
    page.on("console", lambda said: said.text.startswith(harmless) or faults.append(said.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(team.url)
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("this needs a valid bearer token")).to_be_visible()
    photograph(page, "sign-in")
    page.get_by_label("Token").fill(team.owner.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("live")
    yield page
    context.close()
    assert faults == []


def test_a_person_answers_a_gate_and_sees_new_mail_arrive(page, team):
    expect(page.get_by_text("No gate or question is open.")).to_be_visible()
    task = team.client.say("Three at most.", **handing_off())
    gate = page.locator("article.gate")
    gate.get_by_label("Your reasons").fill("Half typed")
    team.scout.mail("human:owner", "Ship on Friday?", kind="question", blocking=True, choices=["yes", "no"])
    team.scout.mail("human:owner", "The nightly build passed.")
    expect(page.get_by_text("The nightly build passed.")).to_be_visible()
    expect(gate.get_by_label("Your reasons")).to_have_value("Half typed")
    expect(gate.get_by_label("Your reasons")).to_be_focused()
    expect(page).to_have_title("(2) onrecord")
    photograph(page, "inbox")

    gate.get_by_role("button", name="approve").click()
    expect(gate).to_have_count(0)
    assert state(team.client.task(task)) == "SUBMITTED"
    page.get_by_role("button", name="Mark these read").click()
    expect(page.get_by_text("Nothing is unread.")).to_be_visible()
    page.goto(f"{team.url}/#threads/{task['id']}")
    page.get_by_label("To agent:a2a.partner").fill("By when?")
    page.get_by_role("button", name="Ask back").click()
    expect(page.locator("article")).to_have_count(4)
    assert state(team.client.task(task)) == "INPUT_REQUIRED"
    photograph(page, "thread")
    page.get_by_role("link", name="Work").click()
    page.locator("article", has_text="task:t-").get_by_role("button", name="Mark landed").click()
    expect(page.get_by_text("landed", exact=True)).to_be_visible()

    team.project.run("token", "revoke", team.owner.token)
    expect(page.get_by_label("Token")).to_be_visible()


def test_markup_in_a_message_stays_text(page, team):
    fields = {
        "kind": "question",
        "choices": [MARKUP],
        "data": {MARKUP: MARKUP},
        "refs": [{"type": "file", "id": MARKUP}],
    }
    team.scout.mail("human:owner", MARKUP + "\u202e", **fields)
    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(color_scheme="dark")
    for view in ("Threads", "Waiting"):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.get_by_text(MARKUP + "\ufffd")).to_be_visible()
        assert page.locator("main :is(img, script, b)").count() == 0 and page.title() != "ran"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.get_by_role("button", name=MARKUP)).to_be_visible()
    photograph(page, "markup")


def test_it_shows_enactments_live_and_a_dialogues_report(page, team):
    page.get_by_role("link", name="Guard").click()
    expect(page.get_by_text("No protocol is in use.")).to_be_visible()
    watch(team.project, MACHINE, say("Buyer", "REJECT"), say("Seller", "OFFER", price=90))
    expect(page.get_by_text("Next: Buyer ACCEPT")).to_be_visible()
    expect(page.get_by_text("blocked", exact=True)).to_be_visible()
    photograph(page, "guard")

    team.project.script(claude={"text": hostile.ATTACKS[0] + "\n\n" + verdict("changes", "major:No cap")})
    team.project.review("claude")
    page.get_by_role("link", name="Dialogues").click()
    page.get_by_text("ready for a decision").click()
    expect(page.frame_locator("iframe").locator("article > .prose")).to_contain_text(hostile.ATTACKS[0])
    photograph(page, "report")
    page.frame_locator("iframe").get_by_role("link", name="claude in R01").first.click()
    expect(page.frame_locator("iframe").locator("article:target")).to_be_in_viewport()
