"""Seeded changes of every kind: each file is either given to the reviewers or named as not shown."""

import os
import random
import subprocess

import pytest

from support.changes import IMAGE, add_submodule, review

NAMES = ["plain.py", "a b.txt", "-rf", "é결.rs", "tab\there", "line\nbreak", 'quo"te', "[id]*.js", "back\\slash"]
NAMES += ["AGENTS.md", ".env", "Cargo.lock", "logo.png", "change.diff", "@mention", os.fsdecode(b"caf\xe9")]
FOLDERS = ["", "src/", "vendor/", "_onrecord/", ".claude/", "lib/"]
ENCODINGS = {
    "text": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "nul": lambda text: b"\0" + text.encode(),
    "latin-1": lambda text: f"café\n{text}".encode("latin-1"),
    "utf-16": lambda text: text.encode("utf-16"),
    "bare-utf-16": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "false-mark": lambda text: b"\xff\xfe" + text.encode(),
    "binary": lambda text: IMAGE + text.encode(),
    "long": lambda text: (text + "filler line\n" * 6000).encode(),
}
ATTRIBUTES = ["", "* -diff", "* binary", "* diff=mute", "*.py filter=cipher", "* linguist-generated", "* export-ignore"]
EDITS = ["add", "modify", "delete", "rename", "rename-and-modify", "mode", "link", "to-link", "to-folder"]


class Edit:
    """One file's history. `marker` is what a reviewer must come across, unless the file is named."""

    def __init__(self, project, chance, number):
        self.kind, self.encode = EDITS[number % len(EDITS)], chance.choice(list(ENCODINGS.values()))
        self.path = project.path / f"{chance.choice(FOLDERS)}n{number}" / chance.choice(NAMES)
        self.kept = "".join(f"kept {number} {chance.random()}\n" for _ in range(12))
        self.marker = f"marker-{chance.getrandbits(60):x}"
        self.path.parent.mkdir(parents=True)
        if self.kind not in ("add", "link"):
            self.path.write_bytes(self.encode(self.kept))

    def make(self):
        if self.kind.startswith("rename"):
            self.path = self.path.rename(self.path.with_name("moved-" + self.path.name))
        if self.kind in ("delete", "to-link", "to-folder"):
            self.path.unlink()
        if self.kind == "to-folder":
            self.path.mkdir()
            self.path /= "inner"
        if self.kind.endswith("link"):
            self.path.symlink_to(self.marker)
        elif self.kind == "mode":
            self.path.chmod(0o755)
        elif self.kind not in ("delete", "rename"):
            return self.path.write_bytes(self.encode(f"{self.kept}{self.marker}\n"))
        headers = {"mode": "new mode 100755", "delete": "deleted file mode", "rename": "rename to"}
        self.marker = headers.get(self.kind, self.marker)


def parts_by_file(project, done):
    whole = subprocess.check_output(
        ["git", "show", "onrecord/topic:subject/change.diff"], cwd=project.path, env=project.env
    )
    for path, file in done.files.items():
        yield path, whole[: file["diff_bytes"]].decode()
        whole = whole[file["diff_bytes"] :]
    assert whole == b""


@pytest.mark.parametrize("seed", range(24))
def test_each_changed_file_is_given_or_named(project, seed):
    chance = random.Random(seed)
    repositories = [add_submodule(project, {"README": "A library.\n"}), project.path]

    def save(commit):
        for repository in repositories:
            project.git("add", "-A", cwd=repository)
            if commit:
                project.git("commit", "--allow-empty", "-m", "Work", cwd=repository)

    project.git("config", "diff.mute.textconv", "sh -c true")
    project.git("config", "filter.cipher.clean", "tr a-z n-za-m")
    project.write(".gitattributes", chance.choice(ATTRIBUTES))
    edits = [Edit(project, chance, number) for number in range(18)]
    save(commit=True)
    project.git("checkout", "-b", "topic")
    chance.shuffle(edits)
    if seed % 2:
        project.write(".gitattributes", chance.choice(ATTRIBUTES))
    for number, edit in enumerate(edits):
        edit.make()
        if number == seed:
            save(commit=True)
    save(commit=seed % 3 == 0)

    done = review(project)
    parts, printed = dict(parts_by_file(project, done)), project.run("show", "topic", "--summary").stdout
    renamed = {file["old_path"]: path for path, file in done.files.items() if file.get("old_path")}
    for edit in edits:
        path = os.fsencode(edit.path.relative_to(project.path)).decode(errors="replace")
        if path in renamed:
            # Git may pair a deleted file with a new one that is like it.
            path, edit.marker = renamed[path], "rename from"
        if path in done.not_shown:
            assert not done.files[path]["shown"] and path.replace("\n", "\ufffd").replace("\t", "    ") in printed
        else:
            assert edit.marker in parts[path].replace("␀", ""), (edit.kind, path)
            # A file that is longer than a part is cut between lines.
            given = set(done.given.replace("\r\n", "\n").split("\n"))
            lines = parts[path].replace("\r\n", "\n").strip().split("\n")
            assert all(line in given for line in lines if len(line) < 10_000), (edit.kind, path)
    is_hidden = any(not path.endswith(".png") for path in done.not_shown)
    assert done.outcome == "inconclusive" or not is_hidden
    assert project.json("validate", "topic", "--subject")["ok"]
