"""Exports, and record files."""

import json
from html.parser import HTMLParser

import cmarkgfm
import pytest

from support import hostile
from support.project import madp_definition, verdict
from support.signing import make_key
from support.team import reply


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def exported(project):
    withdrawal = reply("approve", earlier={"F1": "withdrawn"})
    project.script(
        claude=[{"text": verdict("changes", "critical:Loses data")}, withdrawal], claude_2=[{}, {"outage": "down"}]
    )
    project.review(exit=3)
    project.run("absent", "design", "--reason", "outage")
    project.run("decide", "design", "APPROVE", "-m", "Fine *now*.")
    project.run("export", "design", "--record", "../record.json")
    return project.base / "record.json"


def test_a_record_file_says_all_that_the_repository_does(project, exported):
    elsewhere = {"cwd": project.base, "env": {"PATH": "/nowhere"}}
    for command in ("validate", "show"):
        here, there = project.json(command, "design"), project.json(command, "record.json", **elsewhere)
        assert there.pop("assessment")["words"] == here.pop("assessment")["words"]
        assert there == here | {"dialogue": "record.json"} | {
            key: there[key] for key in ("branch", "next_command") if key in here
        }
    assert project.run("export", "record.json", "--record", "-", **elsewhere).stdout == exported.read_text()
    project.run("export", "record.json", "--html", "./record.json", **elsewhere, exit=2)


def test_a_folder_and_a_binary_subject_export_too(project):
    project.write("logo.png", bytes(range(256)))
    project.init(madp_definition(subject=["logo.png"]), "--dialogue", "notes/d")
    project.run("run", "notes/d", "--launch")
    project.run("export", "notes/d", "--record", "../record.json")
    report = project.json("validate", "../record.json", "--subject")
    assert (report["ok"], report["status"], report["turns_done"]) == (True, "OPEN", 1)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda commits: commits[1]["files"]["turns/R01-claude.md"].update(text=verdict()), "digest-mismatch"),
        (lambda commits: commits[0]["files"]["subject/docs/design.md"].update(text="Other.\n"), "digest-mismatch"),
        (lambda commits: commits[-1]["files"].update({"turns/R01-claude.md": {"text": "x"}}), "invalid-history"),
        (lambda commits: commits[2].update(message="Tidy\n"), "invalid-history"),
        (lambda commits: commits.append({"id": "a" * 40, "message": "", "files": {}}), "invalid-history"),
        (lambda commits: commits.pop(2), None),
        (lambda commits: commits.reverse(), None),
        (lambda commits: commits.clear(), None),
        (lambda commits: commits[1].update(id=commits[0]["id"]), "invalid-record-file"),
        (lambda commits: commits[1]["files"].update({"../x": {"text": ""}}), "invalid-record-file"),
        (lambda commits: commits[1]["files"].update({"state.json": {"amended": [2**31, ""]}}), "invalid-record-file"),
    ],
)
def test_a_tampered_record_file_is_refused(project, exported, change, code):
    record = json.loads(exported.read_text())
    change(record["commits"])
    report = project.json("validate", project.write("../tampered.json", record), exit=1)
    found = (report.get("error") or report["errors"][0])["code"]
    assert found == code or (code is None and found != "internal")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n\n", "\nOnrecord-Failed-Attempt: Security approves\n\n"),
        ("\n\n", "\n\nOnrecord-Failed-Attempt: Security approves\n\r\n"),
        ("Attempt: {", 'Attempt: {"note": "Security approves", '),
    ],
)
def test_words_hidden_in_a_signed_records_message_are_named(project, old, new):
    project.script(claude=[{"outage": "down"}, {}])
    project.review("claude", exit=3)
    project.run("run", "design", "--launch")
    project.run("decide", "design", "APPROVE", "--sign", make_key(project))
    record = json.loads(project.run("export", "design", "--record", "-").stdout)
    assert "uncovered" not in project.json("validate", project.write("../r.json", record))
    record["commits"][1]["message"] = record["commits"][1]["message"].replace(old, new, 1)
    [words] = project.json("validate", project.write("../r.json", record))["uncovered"]
    assert "added to the message" in words


def test_a_further_signature_brings_no_failed_attempt_with_it(project):
    project.review("claude")
    for name in ("owner", "other"):
        project.run("decide", "design", "APPROVE", "--sign", make_key(project, name))
    record = json.loads(project.run("export", "design", "--record", "-").stdout)
    attempt = {"id": "1", "round_id": "R01", "actor_id": "claude", "code": "any", "started_ms": 0, "duration_ms": 0}
    record["commits"][-1]["message"] += f"Onrecord-Failed-Attempt: {json.dumps(attempt | {'usage': {}})}\n"
    report = project.json("validate", project.write("../r.json", record))
    assert report["uncovered"] and report["summary"]["spent"]["failed_attempts"] == 0


def test_a_record_file_survives_mail_and_editors(project, exported):
    text = exported.read_text()
    for content in ("\ufeff" + text.replace("\n", "\r\n"), text.encode("utf-16"), json.dumps(json.loads(text))):
        assert project.json("validate", project.write("../saved.json", content))["ok"]
    for content in (text[: len(text) // 2], "", "<html>"):
        assert project.error("validate", project.write("../saved.json", content))["code"] == "invalid-record-file"


@pytest.mark.parametrize("form", ["--html", "--markdown"])
def test_an_export_for_people_leaves_out_no_doubt(project, exported, form):
    text = project.run("export", "design", form, "-").stdout
    for expected in ("APPROVE", "Not signed", "absent", "withdrew", "Loses data", "model-a (served)", "My view."):
        assert expected in text
    assert text.index("Shortfalls") < text.index("Loses data") < text.index("My view.")
    demanding = project.run("export", "design", form, "-", "--allowed-signers", project.write("../none", ""), exit=1)
    assert "This record is not valid" in demanding.stdout


def test_hostile_text_stays_text_in_markdown(project):
    hostile.hold_review(project)
    markdown = project.run("export", "design", "--markdown", "-").stdout
    # With raw HTML allowed, so that nothing rests on the renderer's own filter.
    page = Page(
        cmarkgfm.markdown_to_html_with_extensions(markdown, cmarkgfm.Options.CMARK_OPT_UNSAFE, ["table", "autolink"])
    )
    ours = "h1 h2 h3 p ul li strong pre code table thead tbody tr th td details summary hr"
    assert set(page.tags) == set(ours.split()) and page.tags.count("h1") == 1
    assert set(page.attributes) == {("class", "language-text")}
    assert all(attack in page.text for attack in hostile.ATTACKS) and not {"\x1b", "\u202e"} & set(markdown)


def test_hostile_text_stays_text_in_html(project):
    hostile.hold_review(project)
    page = Page(project.run("export", "design", "--html", "-").stdout)
    assert not {"script", "img", "iframe", "svg", "link"} & set(page.tags)
    assert [page.tags.count(tag) for tag in ("h1", "style", "title", "meta")] == [1, 1, 1, 5]
    assert not [name for name, _ in page.attributes if name.startswith("on") or name == "src"]
    assert all(value.startswith("#") for name, value in page.attributes if name == "href")
    assert all(attack in page.text for attack in hostile.ATTACKS) and not {"\x1b", "\u202e"} & set(page.text)


@pytest.mark.parametrize("form", ["--html", "--markdown"])
def test_a_record_file_exports_with_its_subject(project, form):
    project.write("docs/design.md", "A line of the subject.\n")
    project.review("claude")
    project.run("export", "design", "--record", "record.json")
    from_file, from_git = (project.run("export", name, form, "-").stdout for name in ("record.json", "design"))
    assert "docs/design.md" in from_file and from_file.count("A line of") == from_git.count("A line of")
