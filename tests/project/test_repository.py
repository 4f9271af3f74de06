"""Checks on this repository's own files."""

import re

from support.project import ROOT


def test_no_tracked_file_holds_a_credential(project):
    """A dry run scans its subject, here the whole project, and refuses if it finds one."""
    simulated = ("--allow-secret", "ad565eee415a")  # The token in vectors/mail.create-token.json.
    plan = project.json("review", ".", "--with", "claude", "--dry-run", "--fresh", *simulated, cwd=ROOT)["plan"]
    assert {"Cargo.toml", "core/src/lib.rs"} <= {file["path"] for file in plan["subject"]}


def test_the_docs_name_every_command_and_flag(project):
    def commands(*words):
        text = project.run(*words, "--help").stdout
        yield " ".join(("onrecord", *words))
        yield from re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", text, re.MULTILINE)
        for name in set(re.findall(r"^  ([a-z][a-z-]*) ", text, re.MULTILINE)) - {"help", "madp"}:
            yield from commands(*words, name)

    reference, words = (ROOT / "docs/reference.md").read_text(), set(commands())
    assert {"onrecord mail send", "--with"} <= words
    assert [word for word in words - {"--help", "--version"} if word not in reference] == []


def test_links_between_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
