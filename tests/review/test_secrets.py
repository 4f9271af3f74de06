"""What must stay out of the record, and what must not stop a review."""

import pytest

from support.changes import AFTER, BEFORE, GUARD, TOKEN, add_submodule, branch, is_stored, review
from support.project import verdict

PLAIN = "the merger closes on friday"
VAULT = {".gitattributes": "vault/* filter=vault\n"}


def set_up_filter(project, **options):
    for way in ("clean", "smudge"):
        project.git("config", f"filter.vault.{way}", "tr a-z n-za-m", **options)


def in_record(project, text):
    return text in project.git("log", "-p", "--text", "--glob=refs/heads/onrecord")


@pytest.mark.parametrize("words", [["--diff", "main"], ["."]])
@pytest.mark.parametrize("edits", [{}, {".gitattributes": ""}], ids=["kept", "dropped"])
def test_a_filtered_file_is_named_and_its_plain_content_is_never_stored(project, words, edits):
    set_up_filter(project)
    branch(project, {**VAULT, "vault/plan.txt": "nothing yet\n"})
    for name, content in {"vault/plan.txt": PLAIN, "src/pay.py": AFTER, **edits}.items():
        project.write(name, content)
    done = review(project, *words)
    assert (done.not_shown, done.outcome) == (
        {"vault/plan.txt": "Git stores it through the filter vault"},
        "inconclusive",
    )
    assert not is_stored(project, PLAIN) and PLAIN not in str(done.launch)
    assert project.json("validate", done.record["dialogue"], "--subject")["ok"]


def test_a_filtered_file_alone_is_refused_by_name_also_in_a_submodule(project):
    library = add_submodule(project, {".gitattributes": "*.txt filter=vault\n"})
    set_up_filter(project, cwd=library)
    project.write("lib/plan.txt", PLAIN)
    assert "lib/plan.txt" in project.error("review", "lib/plan.txt", "--with", "claude")["message"]
    assert not is_stored(project, PLAIN)


@pytest.mark.parametrize("words", [["--diff", "main"], ["src"], ["src/pay.py"]])
@pytest.mark.parametrize("start", [b"", b"a\0b\0\n", b"\xff\xfe\n\n"], ids=["text", "nul", "false-mark"])
def test_a_new_uncommitted_credential_is_refused(project, words, start):
    branch(project)
    project.write("src/pay.py", start + f'{BEFORE}KEY = "{TOKEN}"\n'.encode())
    error = project.error("review", *words, "--with", "claude")
    assert error["code"] == "secret-found" and "src/pay.py" in error["message"]
    assert not is_stored(project, TOKEN) and project.launches() == []


@pytest.mark.parametrize(
    ("base", "committed", "uncommitted"),
    [
        (BEFORE, f"# {TOKEN}\n{AFTER}", None),
        (f"# {TOKEN}\n{BEFORE}", AFTER, None),
        (f"# {TOKEN}\n{BEFORE}", None, AFTER),
        (f"# {TOKEN}\n{BEFORE}", None, f"# {TOKEN}\n{AFTER}"),
    ],
    ids=["added", "removed", "removed-uncommitted", "beside-an-edit"],
)
def test_a_committed_credential_is_masked_and_the_review_goes_on(project, base, committed, uncommitted):
    branch(project, {"src/pay.py": base})
    if committed:
        project.commit({"src/pay.py": committed})
    else:
        project.write("src/pay.py", uncommitted)
    done = review(project)
    assert GUARD in done.prompt and "[masked: a GitHub token" in done.prompt and "src/pay.py" in done.warnings
    assert not in_record(project, TOKEN) and project.json("validate", "topic", "--subject")["ok"]


def test_a_committed_credential_is_masked_in_a_message_a_file_and_a_reply(project):
    branch(project, {"keys.py": f"KEY = '{TOKEN}'\n"})
    project.git("mv", "keys.py", "settings.py")
    project.git("commit", "-m", f"Move {TOKEN}")
    project.script(claude={"text": f"It holds {TOKEN}.\n" + verdict("changes", "critical:A key")})
    assert [review(project, *words).outcome for words in ([], ["settings.py"])] == ["changes"] * 2
    assert not in_record(project, TOKEN) and project.json("validate", "settings", "--subject")["ok"]


def test_a_placeholder_raises_no_alarm_and_an_untracked_file_stays_home(project):
    branch(project)
    project.write("src/pay.py", "KEY = 'sk-" + "ant-your-own-key-goes-here'\n")
    project.write("notes.txt", PLAIN)
    done = review(project)
    assert done.warnings == "" and PLAIN not in str(done.launch) and not is_stored(project, PLAIN)
