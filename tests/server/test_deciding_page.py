"""Reading, ruling on and deciding a review in the web inbox, and signing there with a passkey."""

import base64
import sys

import pytest
from playwright.sync_api import expect

from support import hostile
from support.pages import fits_a_phone, photograph, review_of_a_change, serious_faults
from support.project import verdict, wait_for
from support.server import Caller, Server
from support.signing import set_trailers, trailer
from support.team import branch, commit, keys

expect.set_options(timeout=30_000)


@pytest.fixture
def server(project):
    with Server(project, "--open") as server:
        yield server


@pytest.fixture
def page(browser):
    context, faults = browser.new_context(viewport={"width": 1000, "height": 760}), []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    context.close()
    assert faults == []


def authenticator(page):
    session = page.context.new_cdp_session(page)
    session.send("WebAuthn.enable")
    options = {"protocol": "ctap2", "transport": "internal", "hasResidentKey": True}
    options |= {"hasUserVerification": True, "isUserVerified": True}
    return session, session.send("WebAuthn.addVirtualAuthenticator", {"options": options})


def enrol(page, project):
    """From a review, and back to it."""
    page.get_by_role("button", name="Enrol a passkey").click()
    page.get_by_role("link", name="What to do").click()
    line = page.locator(".steps pre").first.inner_text()
    page.go_back()
    return project.write("../allowed_signers", line + "\n")


def ask_and_review(project):
    review_of_a_change(project)
    return project.json("mail", "send", "human:owner", "Ship?", "--kind", "question", "--as", "human:bo")["message"][
        "id"
    ]


def assert_answered_and_decided(project, question):
    decided = project.json("status", "refunds")["decision"]
    assert (decided["decided_by"], decided["text"]) == ("Owner", "Decision: REJECT\n\nGuard the empty list.\n")
    assert project.json("validate", "refunds")["ok"]
    assert "After the review." in project.run("mail", "thread", question).stdout


def test_a_person_answers_dismisses_and_decides_on_postgresql(page, project, postgres):
    project.env["ONRECORD_STORE"] = postgres.new_store()
    question = ask_and_review(project)
    with Server(project, "--open") as server:
        page.goto(server.link)
        expect(page).to_have_title("(2) onrecord")
        assert serious_faults(page) == []
        photograph(page, "waiting")
        page.get_by_label("Your answer").fill("After the review.")
        page.get_by_role("button", name="Answer", exact=True).click()
        expect(page).to_have_title("(1) onrecord")
        page.get_by_text("ready for a decision").click()
        page.get_by_label("Your reasons").fill("Guard the empty list.")
        page.locator("[slot='dismiss F2'] summary").click()
        page.get_by_label("Why dismiss F2").fill("The client sets one.")
        page.get_by_role("button", name="Dismiss F2").click()
        expect(page.locator("#F2")).to_contain_text("Dismissed by Owner: The client sets one.")
        page.get_by_role("button", name="REJECT").click()
        expect(page.locator("#decision h2")).to_contain_text("REJECT")
        expect(page).to_have_title("onrecord")
    assert_answered_and_decided(project, question)


def test_the_same_in_firefox(firefox, project, server):
    question = ask_and_review(project)
    firefox.goto(server.link)
    firefox.type("Your answer", "After the review.")
    firefox.click("Answer")
    wait_for(lambda: firefox.evaluate("() => document.title") == "(1) onrecord")
    firefox.click("ready for a decision")
    firefox.type("Your reasons", "Guard the empty list.")
    firefox.click("Dismiss…")
    firefox.type("Why dismiss F1", "It cannot happen.")
    firefox.click("Dismiss F1")
    firefox.see("Dismissed by Owner: It cannot happen.")
    firefox.click("REJECT")
    firefox.see("Not signed")
    assert_answered_and_decided(project, question)


def test_the_link_works_once_and_its_token_ends_with_the_server(project):
    with Server(project, "--open") as server:
        anyone, code = Caller(server), server.link.split("#enter/")[1]
        statuses = [anyone.post("/enter", content=given).status_code for given in ("", code[:-1], code, code)]
        assert statuses == [403, 403, 200, 403] and server.link.startswith("http://localhost:")
    assert code not in server.log.read_text()
    assert project.json("token", "list")["tokens"][0]["revoked_at"]


def test_a_passkey_signs_a_decision_that_every_checker_accepts_for_this_record_alone(page, project, server):
    review_of_a_change(project, sys._base_executable)
    authenticator(page)
    page.goto(server.link)
    page.get_by_text("ready for a decision").click()
    signers = enrol(page, project)
    expect(page.get_by_label("Sign with my passkey")).to_be_visible()
    photograph(page, "deciding", whole=False)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert serious_faults(page) == []
    assert fits_a_phone(page)
    photograph(page, "deciding-phone")
    for id in ("F1", "F2"):
        page.locator(f"[slot='dismiss {id}'] summary").press("Enter")
        page.keyboard.press("Tab")
        page.keyboard.type("Not here.")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator(f"#{id}")).to_contain_text("Not here.")
    page.get_by_role("button", name="APPROVE").press("Enter")
    expect(page.locator("#decision")).to_contain_text("Signed with the key")

    signed = project.json("validate", "refunds", "--allowed-signers", signers)["decision_signature"]
    assert signed["principals"] == "owner@example.com" and signed["key"].startswith(
        "sk-ecdsa-sha2-nistp256@openssh.com "
    )
    project.run("verify", "--diff", "main", "--allowed-signers", signers)
    statement, signature = (trailer(project, name, "onrecord/refunds") for name in ("Statement", "Signature"))
    file = project.write("../decision.sig", base64.b64decode(signature))
    check = ["ssh-keygen", "-Y", "verify", "-f", signers, "-I", "owner@example.com", "-n", "onrecord", "-s", file]
    text = base64.b64decode(statement).decode()
    project.execute(*check, input=text)
    project.execute(*check, input=text.replace("APPROVE", "REJECT"), exit=255)

    project.script()
    project.run("review", "--with", "claude", "--name", "design", "--fresh")
    project.run("decide", "design", "APPROVE")
    message = project.git("log", "-1", "--format=%B", "onrecord/design")
    message += f"\nOnrecord-Statement: {statement}\nOnrecord-Signature: {signature}\n"
    forged = project.git("commit-tree", "onrecord/design^{tree}", "-p", "onrecord/design~1", "-m", message)
    project.git("update-ref", "refs/heads/onrecord/design", forged)
    assert "is for another record" in project.json("validate", "design", exit=1)["errors"][0]["message"]
    set_trailers(project, Statement=base64.b64encode(text.replace("refunds", "design").encode()).decode())
    assert "does not verify" in project.json("validate", "design", exit=1)["errors"][0]["message"]
    project.git("branch", "-D", "onrecord/refunds")
    project.run("verify", "--diff", "main", "--allowed-signers", signers, exit=1)


def test_a_passkey_that_does_not_verify_its_user_signs_nothing(page, project, server):
    project.review("claude")
    session, device = authenticator(page)
    page.goto(server.link)
    page.get_by_text("ready for a decision").click()
    enrol(page, project)
    # As a script on the page could ask.
    lax = "(o) => get({publicKey: {...o.publicKey, userVerification: 'discouraged'}})"
    page.evaluate(f"() => {{ const all = navigator.credentials, get = all.get.bind(all); all.get = {lax}; }}")
    session.send("WebAuthn.setResponseOverrideBits", device | {"isBadUV": True})
    page.get_by_role("button", name="APPROVE").click()
    expect(page.get_by_text("did not verify its user")).to_be_visible()
    assert project.json("status", "design")["decision"] is None


def test_a_decision_is_refused_if_the_record_changed_after_the_page_showed_it(page, project, server):
    review_of_a_change(project)
    page.goto(server.link)
    page.get_by_text("ready for a decision").click()
    page.get_by_label("Your reasons").fill("Half typed")
    project.run("dismiss", "refunds", "F1", "-m", "Slipped in.")
    expect(page.get_by_text("This record has changed since you opened it.")).to_be_visible()
    page.get_by_role("button", name="REJECT").click()
    expect(page.get_by_text("the record has changed since the page showed it")).to_be_visible()
    assert project.json("status", "refunds")["decision"] is None
    page.get_by_role("button", name="Show it as it stands").click()
    expect(page.locator("#F1")).to_contain_text("Slipped in.")
    expect(page.get_by_label("Your reasons")).to_have_value("Half typed")


def test_a_stopped_review_waits_and_an_agents_words_stay_as_they_are(page, project, server):
    words = f'{hostile.ATTACKS[0]}\n\n`href="#top"` and [the docs]({server.url}/openapi.json)\n\n'
    project.script(claude={"text": words + verdict("changes", "major:No cap")}, claude_2=[{}, {"outage": "down"}])
    project.review(exit=3)
    page.goto(server.link)
    page.get_by_text("stopped", exact=True).click()
    expect(page.locator("#outcome")).to_contain_text("Unfinished")
    expect(page.get_by_text("It has stopped")).to_be_visible()
    assert page.get_by_role("button", name="APPROVE").count() == 0
    page.get_by_role("navigation", name="Parts").get_by_text("Turns").click()
    page.locator("#turn-1 > summary").click()
    expect(page.locator("#turn-1 .prose").first).to_contain_text(f'{hostile.ATTACKS[0]}\nhref="#top"')
    with page.expect_popup() as popup:
        page.get_by_role("link", name="the docs").click()
    assert "openapi" in popup.value.url and page.url.endswith("#dialogues/design")
    page.get_by_label("Search").fill("design.md")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="design")).to_be_visible()


def test_a_review_that_a_later_one_follows_says_so(page, project, server):
    project.review("claude")
    page.goto(server.link)
    page.get_by_text("ready for a decision").click()
    expect(page.get_by_role("button", name="APPROVE")).to_be_visible()
    project.review("claude")
    page.reload()
    page.get_by_role("link", name="design-2").click()
    expect(page.get_by_text("not the last review")).to_have_count(0)
    page.get_by_role("link", name="Reviews").click()
    expect(page.get_by_text("followed by design-2")).to_be_visible()


def press(page, name):
    """By the keyboard, since a button that has just moved takes no click."""
    page.get_by_role("button", name=name, exact=True).press("Enter")


def test_doing_what_the_pages_say_leads_to_a_passing_verify(page, project, server):
    branch(project, "tool", {"pay.py": "FEE = 1\n", "helper": b"\x7fELF\0\0\0\0"})
    project.run("review", "--with", "claude")
    authenticator(page)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(server.link)
    page.get_by_text("ready for a decision").click()
    press(page, "APPROVE")
    expect(page.get_by_text("An approval that is not signed does not pass verify")).to_be_visible()
    assert project.json("status", "tool")["decision"] is None
    press(page, "APPROVE")
    expect(page.locator("#decision h2")).to_contain_text("APPROVE, unsigned")

    press(page, "Enrol a passkey")
    page.get_by_role("link", name="What to do").click()
    expect(page.locator(".steps li").first).to_contain_text("On main, add this line to allowed_signers")
    assert serious_faults(page) == []
    photograph(page, "keys")
    copied = {}
    for file, button in (("allowed_signers", "Copy the line"), ("onrecord.toml", "Copy the setting")):
        press(page, button)
        expect(page.get_by_text("Copied.")).to_have_count(len(copied) + 1)
        copied[file] = page.evaluate("navigator.clipboard.readText()")
    project.git("checkout", "main")
    commit(project, copied)
    project.git("checkout", "tool")
    expect(page.get_by_text("allowed on main")).to_be_visible()

    page.go_back()
    page.get_by_text("Add your signed decision").click()
    page.get_by_label("I accept helper").check()
    press(page, "APPROVE")
    expect(page.locator("#merge")).to_contain_text("verify passes")
    project.run("verify")


def test_a_second_person_finds_what_to_sign_and_signs_it(page, project, server):
    ana, signers = keys(project, "ana")
    authenticator(page)
    page.goto(server.link)
    page.get_by_role("link", name="Keys").click()
    press(page, "Enrol a passkey")
    signers += page.locator(".steps pre").first.inner_text() + "\n"
    project.commit({"signers": signers, "onrecord.toml": '[verify]\nallowed_signers = "signers"\nsigners = 2\n'})
    branch(project, "fee", {"pay.py": "FEE = 1\n"})
    project.run("review", "--with", "claude")
    project.run("approve", "--sign", ana)
    page.get_by_role("link", name="Waiting").click()
    page.get_by_role("link", name="Read it and sign").click()
    expect(page.locator("#merge")).to_contain_text("verify does not pass")
    page.get_by_text("Add your signed decision").click()
    press(page, "APPROVE")
    expect(page.locator("#merge")).to_contain_text("verify passes")
    assert len(project.json("verify")["signers"]) == 2


def test_a_reason_outlasts_another_view_and_a_lost_reply_is_put_in_our_own_words(page, project, server):
    review_of_a_change(project)
    page.goto(server.link)
    page.get_by_text("ready for a decision").click()
    page.locator("[slot='dismiss F2'] summary").click()
    page.get_by_label("Why dismiss F2").fill("Half typed")
    page.get_by_role("link", name="Work").click()
    expect(page.get_by_text("There is no work item yet.")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Why dismiss F2")).to_have_value("Half typed")

    page.route("**/report", lambda route: route.abort())
    press(page, "Dismiss F2")
    expect(page.get_by_text("That is stored. The server did not answer afterwards")).to_be_visible()
    page.route("**/decide", lambda route: route.abort())
    press(page, "REJECT")
    expect(page.get_by_text("This may have been stored all the same")).to_be_visible()
    assert page.get_by_text("Failed to fetch").count() == 0


def test_reviews_are_paged_and_searched_and_back_returns_to_the_place(page, project, server):
    review_of_a_change(project)
    project.script()
    project.review("claude", "--name", "copy00", "--rounds", "1")
    for number in range(1, 24):
        project.git("branch", f"onrecord/copy{number:02}", "onrecord/copy00")
    page.goto(server.link)
    page.get_by_role("link", name="Reviews").click()
    expect(page.locator("a.card")).to_have_count(20)
    page.locator("a.card").last.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    page.locator("a.card").last.click()
    expect(page.locator("#outcome h2")).to_be_in_viewport()
    assert top > 500 and page.evaluate("scrollY") == 0
    page.go_back()
    page.wait_for_function("(top) => scrollY === top", arg=top)
    page.get_by_role("link", name="Older").click()
    expect(page.locator("a.card")).to_have_count(5)
    for words in ("TIMEOUT gateway", "F2", project.git("rev-parse", "--short", "HEAD")):
        page.get_by_role("link", name="Work").click()
        expect(page.locator("a.card")).to_have_count(0)
        page.get_by_label("Search").fill(words)
        page.keyboard.press("Enter")
        expect(page.locator("a.card strong")).to_have_text(["refunds"])


def test_a_new_link_works_in_a_tab_that_is_open(page, project, server):
    page.goto(server.link.split("#")[0])
    expect(page.get_by_label("Token")).to_be_visible()
    page.goto(server.link)
    expect(page.get_by_role("status")).to_have_text("live")
