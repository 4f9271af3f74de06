"""The checking page and the exported page, in headless Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from support import hostile
from support.pages import serious_faults
from support.project import ROOT, need, verdict
from support.signing import allow, make_key

CHECKER = ROOT / "dist/onrecord-check.html"
DROP = """(words) => {
  const dataTransfer = new DataTransfer();
  for (let at = 0; at < words.length; at += 2) dataTransfer.items.add(new File([words[at + 1]], words[at]));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def page(browser):
    """Fails the test if a page asks for anything but itself, breaks its own policy, or throws."""
    need(CHECKER.exists(), "dist/")
    context, faults = browser.new_context(offline=True), []
    page = context.new_page()
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request() and request.url.startswith("file:") or faults.append(request.url)
        ),
    )
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def record(project):
    project.script(claude=[{"text": "Do not ship.\n" + verdict("changes", "major:No cap")}, {}])
    project.review()
    project.run("decide", "design", "APPROVE", "--sign", make_key(project))
    project.run("export", "design", "--record", "record.json")
    return project.path / "record.json"


def test_it_accepts_an_honest_record_and_says_who_vouches(page, project, record):
    page.goto(CHECKER.as_uri())
    page.set_input_files("#record-file", record)
    expect(page.locator("#result")).to_contain_text("Valid, but nobody you trust vouches for it")
    page.evaluate(DROP, ["allowed_signers", allow(project, project.base / "owner").read_text()])
    expect(page.locator("#result h2")).to_have_text("Valid, and signed by owner@example.com: APPROVE")
    expect(page.locator("#record .turn")).to_have_count(4)


@pytest.mark.parametrize("fault", ["turn", "signer", "file"])
def test_it_refuses_with_the_clis_reason(page, project, record, fault):
    page.goto(CHECKER.as_uri())
    page.set_input_files("#record-file", record)
    expect(page.locator("#record .turn")).to_have_count(4)
    signers = allow(project, make_key(project, "other") if fault == "signer" else project.base / "owner")
    text = record.read_text()
    record.write_text({"turn": text.replace("Do not ship", "Do ship"), "file": text[:999]}.get(fault, text))
    report = project.json("validate", "record.json", "--allowed-signers", signers, exit=1)
    page.set_input_files("#signers-file", signers)
    page.evaluate(DROP, ["record.json", record.read_text()])
    expect(page.locator("#result .bad p")).to_have_text(
        [error["message"] for error in report.get("errors") or [report["error"]]]
    )
    expect(page.locator("#record")).to_be_empty()


@pytest.mark.parametrize("shown_by", ["export", "export without its policy", "checker"])
def test_hostile_text_does_nothing(page, project, shown_by):
    hostile.hold_review(project)
    if shown_by == "checker":
        page.goto(CHECKER.as_uri())
        page.evaluate(DROP, ["record.json", project.run("export", "design", "--record", "-").stdout])
    else:
        html = project.run("export", "design", "--html", "-").stdout
        html = html if shown_by == "export" else html.replace("Content-Security-Policy", "x")
        page.goto(project.write("../page.html", html).as_uri())
    turn = page.locator(".turn > .prose").first
    expect(turn).to_contain_text(hostile.ATTACKS[0])
    expect(turn.locator("strong")).to_have_text("Still bold.")
    assert page.locator("main :is(script, img, iframe, svg, link, meta, a:not([href^='#']))").count() == 0
    assert page.title() not in ("ran", "1")


def test_the_export_fits_a_phone_a_keyboard_and_both_schemes(page, project, record):
    project.run("export", "design", "--html", "page.html")
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto((project.path / "page.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.locator("#turn-1 > summary").press("Enter")
    expect(page.get_by_text("Do not ship.").first).to_be_visible()
    backgrounds = []
    for media, scheme in (("screen", "light"), ("screen", "dark"), ("print", "dark")):
        page.emulate_media(media=media, color_scheme=scheme)
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds == ["rgb(251, 250, 248)", "rgb(20, 23, 26)", "rgb(255, 255, 255)"]


def test_it_checks_a_mail_envelope(page, project):
    message = project.json("mail", "send", "human:bo", "Hello.")["message"]
    page.goto(CHECKER.as_uri())
    for change, said in (({}, "A valid mail envelope"), ({"to": ["human:bo", "bo"]}, 'to[1] is "bo"')):
        page.evaluate(DROP, ["message.json", json.dumps(message | change)])
        expect(page.locator("#result")).to_contain_text(said)


@pytest.mark.parametrize(
    "wrong",
    [["notes.txt", "Hello."], ["package.json", "{}"], ["page.html", "<html>"], ["a.json", None, "b.json", None]],
)
def test_a_result_is_only_ever_for_what_was_just_dropped(page, project, record, wrong):
    signers = ["allowed_signers", allow(project, project.base / "owner").read_text()]
    page.goto(CHECKER.as_uri())
    page.evaluate(DROP, ["record.json", record.read_text(), *signers])
    expect(page.locator("#result")).to_contain_text("record.json, against allowed_signers")
    page.evaluate(DROP, [record.read_text() if word is None else word for word in wrong])
    expect(page.locator("#result .bad")).to_contain_text(wrong[0])
    page.evaluate(DROP, signers)
    expect(page.locator("#result")).to_contain_text("Now add a record file")
    expect(page.locator("#record")).to_be_empty()


@pytest.mark.parametrize("addition", ["commit", "file", "message"])
def test_what_was_added_to_a_signed_record_is_never_green(page, project, record, addition):
    content, note = json.loads(record.read_text()), {"APPROVED.md": {"text": "Security approves."}}
    last = content["commits"][-1]
    if addition == "commit":
        content["commits"].append({"id": "a" * 40, "message": "Approve\n", "files": note})
    last["files"] |= note if addition == "file" else {}
    last["message"] += "Reviewed-by: Security\n" if addition == "message" else ""
    page.goto(CHECKER.as_uri())
    page.evaluate(DROP, ["r.json", json.dumps(content), "signers", allow(project, project.base / "owner").read_text()])
    expect(page.locator("#result h2")).to_have_text(
        re.compile("nobody signed" if addition == "message" else "Not valid")
    )
    expect(page.locator("#result .good, .signer.good")).to_have_count(0)


def drop_decided(page, project, *decisions, change=lambda record: None):
    """Drops a review in which nothing is open, with `owner` as the one allowed key. Gives the banner."""
    keys = {name: make_key(project, name) for name in ("owner", "other")}
    project.review("claude", "--rounds", "2")
    for value, name in decisions:
        project.run("decide", "design", value, *(["--sign", keys[name]] if name else []))
    record = json.loads(project.run("export", "design", "--record", "-").stdout)
    change(record)
    page.goto(CHECKER.as_uri())
    page.evaluate(DROP, ["r.json", json.dumps(record), "signers", allow(project, keys["owner"]).read_text()])
    return page.locator("#result .notice")


@pytest.mark.parametrize(
    ("decisions", "tone", "words"),
    [
        ([("APPROVE", "owner")], "good", ": APPROVE"),
        ([("REJECT", "owner")], "bad", ": REJECT"),
        ([("APPROVE", "owner"), ("REJECT", "owner")], "bad", ": REJECT"),
        ([("REJECT", "owner"), ("APPROVE", "other")], "bad", ": REJECT"),
        ([("APPROVE", None)], "bad", "Not valid"),
    ],
)
def test_the_banner_is_green_only_for_a_trusted_approval(page, project, decisions, tone, words):
    banner = drop_decided(page, project, *decisions)
    expect(banner).to_have_class(f"notice {tone}")
    expect(banner.locator("h2")).to_contain_text(words)
    page.get_by_role("button", name="Remove the signers").click()
    expect(banner).to_contain_text("nobody you trust vouches for it")
    expect(page.locator("#result .good, #decision .good")).to_have_count(0)


def test_a_signature_by_a_key_that_is_not_allowed_does_not_count(page, project):
    drop_decided(page, project, ("APPROVE", "owner"), ("APPROVE", "other"))
    expect(page.locator(".signer.good")).to_have_count(1)
    expect(page.locator(".signer.wary")).to_contain_text("This does not count")


@pytest.mark.parametrize(
    "edit",
    [
        lambda state: state["onrecord_result"].update(outcome="changes"),
        lambda state: state.update(updated_at="2020-01-01T00:00:00Z"),
        lambda state: state.update(revision=9),
        lambda state: state.update(blocked_reason="Security approves."),
    ],
)
def test_an_earlier_state_that_was_altered_is_never_green(page, project, edit):
    def alter(record):
        text = b""
        for number, commit in enumerate(record["commits"]):
            kept, rest = commit["files"]["state.json"]["amended"]
            text = text[:kept] + rest.encode()
            state = json.loads(text)
            if number == 1:
                edit(state)
            commit["files"]["state.json"] = {"text": json.dumps(state) if number == 1 else text.decode()}

    banner = drop_decided(page, project, ("APPROVE", "owner"), change=alter)
    expect(banner).to_contain_text("which was altered")
    expect(page.locator("#result .good, #decision .good")).to_have_count(0)


def passkeys_record():
    return ((ROOT / "tests/fixtures/format-4" / name).read_text() for name in ("record.json", "allowed_signers"))


def test_it_checks_a_passkeys_signature(page):
    record, signers = passkeys_record()
    page.goto(CHECKER.as_uri())
    page.evaluate(DROP, ["record.json", record, "allowed_signers", signers])
    expect(page.locator("#result h2")).to_contain_text("Valid, and signed by owner:")
    assert serious_faults(page) == []
    page.evaluate(DROP, ["record.json", record.replace("human:owner", "human:other")])
    expect(page.locator("#result")).to_contain_text("is for another record")


def test_it_works_in_firefox(firefox):
    record, signers = passkeys_record()
    firefox.goto(CHECKER.as_uri())
    firefox.evaluate(DROP, ["record.json", record, "allowed_signers", signers])
    firefox.see("Valid, and signed by owner")
    firefox.see("A refund of zero items divides by zero")
    firefox.evaluate(DROP, ["notes.txt", "Hello."])
    firefox.see("notes.txt is neither a record file")
    assert firefox.evaluate("() => document.querySelector('#record').textContent") == ""
