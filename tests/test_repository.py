"""Checks on this repository's own files."""

import re

from support.project import ROOT


def test_no_tracked_file_holds_a_credential(project):
    """A dry run scans its subject, here the whole project, and refuses if it finds one."""
    plan = project.json("review", ".", "--with", "claude", "--dry-run", "--fresh", cwd=ROOT)["plan"]
    assert {"Cargo.toml", "core/src/text/secrets.rs"} <= {file["path"] for file in plan["subject"]}


def test_the_docs_name_every_command_and_flag(project):
    reference = (ROOT / "docs/commands.md").read_text()
    commands = re.findall(r"^  ([a-z]+) ", project.run("--help").stdout, re.MULTILINE)
    assert "review" in commands
    for command in set(commands) - {"help", "madp"}:
        flags = set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", project.run(command, "--help").stdout, re.MULTILINE))
        assert [word for word in [f"onrecord {command}", *flags - {"--help"}] if word not in reference] == []


def test_links_between_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
