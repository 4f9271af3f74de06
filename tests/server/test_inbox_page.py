"""Mail, work and the guard in the web inbox."""

import pytest
from playwright.sync_api import expect

from support.guard import HAGGLE, MACHINE, say, watch
from support.pages import fits_a_phone, photograph, serious_faults
from support.project import wait_for
from support.server import handing_off, state

MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script> **bold** <b>b</b>"
expect.set_options(timeout=30_000)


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
    expect(page.get_by_text("No review, gate or question is open.")).to_be_visible()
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


def test_it_shows_enactments_live_and_pages_back(page, team):
    page.get_by_role("link", name="Guard").click()
    expect(page.get_by_text("No protocol is in use.")).to_be_visible()
    watch(team.project, MACHINE, say("Buyer", "REJECT"), say("Seller", "OFFER", price=90))
    expect(page.get_by_text("Next: Buyer ACCEPT")).to_be_visible()
    expect(page.get_by_text("blocked", exact=True)).to_be_visible()
    photograph(page, "guard")

    expect(page.get_by_text("Negotiation, enactment 1").first).to_be_visible()
    watch(team.project, MACHINE, *[say("Buyer", "UNHEARD")] * 50)
    page.get_by_role("link", name="Older").click()
    expect(page.locator("article")).to_have_count(2)
    expect(page.get_by_text("Seller OFFER", exact=True)).to_be_visible()


def test_a_person_with_a_role_makes_a_move(page, team):
    team.project.run("guard", "bind", "sale", MACHINE, "--role", "Seller=human:owner", "--role", "Buyer=agent:scout")
    page.get_by_role("link", name="Guard").click()
    page.get_by_label("price").fill("90")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Send OFFER").click()
    expect(page.get_by_text("Next: Buyer ACCEPT")).to_be_visible()
    [entry] = team.scout.call("GET /api/mailbox")["entries"]
    assert entry["message"]["data"]["payload"] == {"price": 90}


@pytest.mark.parametrize("is_slow", [False, True])
def test_a_double_click_gives_one_answer(page, team, is_slow):
    for text in ("One?", "Two?"):
        team.scout.mail("human:owner", text, kind="question", choices=["yes", "no"])
    expect(page).to_have_title("(2) onrecord")
    button = page.get_by_role("button", name="yes").first
    expect(button).to_be_enabled()
    box = button.bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    for count in (1, 1 if is_slow else 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        # The second is now where the first was.
        page.get_by_text("One?").wait_for(state="detached")
    expect(page.get_by_role("button", name="yes")).to_be_enabled()
    assert [entry["message"]["body"] for entry in team.owner.call("GET /api/questions")["entries"]] == ["Two?"]


def test_a_question_behind_much_mail_waits_and_is_counted_in_every_view(page, team):
    question = team.scout.mail("human:owner", "Which region?", kind="question")
    for number in range(55):
        team.scout.mail("human:owner", f"Note {number}.")
    expect(page.get_by_text("Note 54.")).to_be_visible()
    expect(page.get_by_text("Which region?")).to_be_visible()
    page.get_by_role("link", name="Work").click()
    expect(page).to_have_title("(1) onrecord")
    team.owner.answer(question, body="North.")
    expect(page).to_have_title("onrecord")
    page.get_by_label("Search").fill("REGION which")
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_have_count(1)
    expect(page.locator("article")).to_contain_text("Which region?")


def test_nothing_that_arrives_touches_a_draft_and_a_reply_answers(page, team):
    bo = team.caller("human:bo")
    question = team.scout.mail("human:owner", "Which region?", kind="question")
    page.goto(f"{team.url}/#threads/{question}")
    box = page.get_by_label("To agent:scout")
    box.fill("North, I th")
    bo.mail("human:owner", "And the cost?", kind="question", replyTo=question)
    expect(page.get_by_text("And the cost?")).to_be_visible()
    page.keyboard.type("ink.")
    expect(box).to_have_value("North, I think.")
    page.get_by_role("button", name="Reply").click()
    expect(page.get_by_label("To human:bo")).to_be_visible()
    assert team.scout.call(f"GET /api/messages/{question}/answer")["answer"]["message"]["body"] == "North, I think."


def test_mail_that_may_get_nowhere_says_so_and_work_shows_its_state(page, team):
    team.project.run("mail", "items", "idle")
    team.project.run("mail", "items", "docs", "--policy", "allow")
    page.get_by_role("link", name="Threads").click()
    for to, verb, said in [
        ("agent:scuot", "Send", "Nobody is known at agent:scuot"),
        ("task:idle", "Ask", "It is held until task:idle takes a turn"),
        ("task:docs", "Ask", "It is held until task:docs takes a turn"),
    ]:
        page.get_by_label("To", exact=True).fill(to)
        page.get_by_label("A new message").fill("Hello?")
        page.get_by_role("button", name=verb).click()
        expect(page.get_by_text(said)).to_be_visible()
    assert serious_faults(page) == []
    page.get_by_role("link", name="Work", exact=True).click()
    expect(page.locator("article", has_text="task:docs")).to_contain_text("Last turn")
    expect(page.locator("article", has_text="task:docs")).to_contain_text("claude:model-a")
    idle = page.locator("article", has_text="task:idle")
    expect(idle).to_contain_text("No runtime is tied to it")
    assert serious_faults(page) == [] and fits_a_phone(page)
    for agrees, status in ((False, "ready"), (True, "dropped")):
        page.once("dialog", lambda dialog, agrees=agrees: dialog.accept() if agrees else dialog.dismiss())
        idle.get_by_role("button", name="Drop").click()
        expect(idle.locator(".badge").first).to_have_text(status)


def unread(team):
    return [entry["message"]["body"] for entry in team.owner.call("GET /api/unread?limit=1000")["entries"]]


def test_unread_mail_behind_many_questions_is_shown_and_only_what_was_shown_is_marked(page, team):
    page.get_by_role("link", name="Work").click()
    for number in range(60):
        team.scout.mail("human:owner", f"Note {number}.")
    for number in range(54):
        team.scout.mail("human:owner", f"Question {number}?", kind="question")
    assert len(team.project.json("inbox")["unread"]) == 50
    page.get_by_role("link", name="Waiting").click()
    button = page.get_by_role("button", name="Mark these read, and show older ones")
    button.scroll_into_view_if_needed()
    team.scout.mail("human:owner", "Out of sight.")
    expect(page.get_by_text("Out of sight.")).to_be_attached()
    button.press("Enter")
    expect(page.get_by_text("Note 0.")).to_be_attached()
    wait_for(lambda: unread(team) == ["Out of sight.", *(f"Note {number}." for number in range(10, -1, -1))])

    page.get_by_label("Search").fill("note")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Search older mail").click()
    expect(page.locator("article")).to_have_count(10)


def test_ones_turn_in_an_old_enactment_is_counted_behind_a_hundred_newer_ones(page, team):
    team.project.run("guard", "bind", "sale", MACHINE, "--role", "Seller=agent:scout", "--role", "Buyer=human:owner")
    for number in range(103):
        team.scout.mail("channel:sale", data={"message": "OFFER", "enactment": f"e{number}", "payload": {"price": 9}})
    expect(page).to_have_title("(103) onrecord")


def test_an_opening_move_begins_a_new_enactment_and_ones_turn_is_under_waiting(page, team):
    team.project.run("guard", "bind", "sale", MACHINE, "--role", "Seller=human:owner", "--role", "Buyer=agent:scout")
    team.owner.mail("channel:sale", data={"message": "OFFER", "payload": {"price": 100}})
    team.scout.mail("channel:sale", data={"message": "COUNTER_OFFER", "payload": {"price": 80}})
    expect(page.locator("article", has_text="As Seller in sale").first).to_contain_text("enactment 1")
    expect(page).to_have_title("(1) onrecord")
    page.get_by_role("link", name="Guard").click()
    opening = page.locator("article", has_text="to begin")
    opening.get_by_label("price").fill("12345678901234567")
    opening.get_by_role("button").press("Enter")
    expect(opening).to_contain_text("cannot send 12345678901234567 without rounding it")
    opening.get_by_label("price").fill("5")
    opening.get_by_role("button").press("Enter")
    expect(page.get_by_text("2 open, 0 complete")).to_be_visible()


@pytest.mark.parametrize(
    ("typed", "sent"), [("1.20", "1.20"), ("12345678901234567", "12345678901234567"), ("1.5", 1.5)]
)
def test_a_blank_with_no_type_goes_as_it_was_typed(page, team, typed, sent):
    team.project.run("guard", "bind", "sale", HAGGLE, "--role", "Seller=human:owner", "--role", "Buyer=agent:scout")
    page.get_by_role("link", name="Guard").click()
    page.get_by_label("deal").fill("d1")
    page.get_by_label("ask").fill(typed)
    page.get_by_role("button", name="Send offer").press("Enter")
    expect(page.get_by_text("1 open, 0 complete")).to_be_visible()
    [entry] = team.scout.call("GET /api/mailbox")["entries"]
    assert entry["message"]["data"]["payload"] == {"deal": "d1", "ask": sent}


def test_mending_one_address_sends_nothing_again_to_the_others(page, team):
    bo = team.caller("human:bo")
    page.get_by_role("link", name="Threads").click()
    to = page.get_by_label("To", exact=True)
    to.fill("human:bo, agent:scuot")
    page.get_by_label("A new message").fill("Hello?")
    page.get_by_role("button", name="Send").press("Enter")
    expect(to).to_have_value("agent:scuot")
    to.fill("agent:scout")
    page.get_by_role("button", name="Send").press("Enter")
    expect(page.get_by_label("A new message")).to_have_value("")
    assert [len(who.call("GET /api/mailbox")["entries"]) for who in (bo, team.scout)] == [1, 1]


@pytest.mark.parametrize("in_thread", [False, True])
def test_a_card_that_someone_else_has_answered_keeps_the_draft_and_no_button(page, team, in_thread):
    question = team.scout.mail("human:owner", "Ship?", kind="question", blocking=True, choices=["yes", "no"])
    if in_thread:
        page.goto(f"{team.url}/#threads/{question}")
        expect(page.get_by_label("To agent:scout")).to_be_visible()
    page.get_by_label("Your reasons").fill("Half typed")
    team.caller("human:bo").answer(question, "no")
    expect(page.get_by_text("This was dealt with meanwhile")).to_be_visible()
    expect(page.get_by_role("button", name="yes")).to_have_count(0)
    expect(page.get_by_label("Your reasons")).to_have_value("Half typed")
