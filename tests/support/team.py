"""Branches, reviewers' replies and signed approvals, for the tests that go from a review to a merge."""

import json

from support.signing import make_key

PAY = "def refund(order, items):\n    total = order.total\n    return total / len(items)\n"


def reply(verdict, *findings, **more):
    """A step of the scripted Claude Code."""
    return {"text": f"My view.\n\n```json\n{json.dumps({'verdict': verdict, 'findings': findings, **more})}\n```\n"}


def commit(project, files, message="Work"):
    for name, content in files.items():
        project.write(name, content)
    project.git("add", "--all")
    project.git("commit", "-m", message)


def branch(project, name, files, message="Work"):
    project.git("checkout", "-b", name)
    commit(project, files, message)


def edit(project, name, old, new):
    text = (project.path / name).read_text()
    assert old in text
    project.write(name, text.replace(old, new, 1))


def keys(project, *people):
    """A key for each, and the text of an allowed-signers file that lists them. `ana-2` is a second key of Ana's."""
    made = [make_key(project, name) for name in people]
    lines = (f"{key.name.split('-')[0]}@example.com {key.with_suffix('.pub').read_text()}" for key in made)
    return *made, "".join(lines)


def approve(project, key, *words, value="APPROVE"):
    name = project.json("review", *words)["dialogue"]
    project.run("decide", name, value, "--sign", key)
    return name
