"""A branch with a change on it, and what a review makes of that."""

from dataclasses import dataclass

GUARD = "require_owner(user)"
BEFORE = f"def refund(user, order):\n    {GUARD}\n    return order.total\n"
AFTER = "def refund(user, order):\n    return order.total\n"
# Put together here, so that this file trips no scanner.
TOKEN = "ghp" + "_" + "m4Rt8Xc1Bn6Hs3Jd5Fy0Pa2Ge8Uq7Zk2Vw9L"
IMAGE = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4


@dataclass
class Reviewed:
    record: dict
    launch: dict
    prompts: list

    @property
    def prompt(self):
        return self.launch["prompt"]

    @property
    def given(self):
        """What was quoted in any part."""
        return "\n".join(self.prompts)

    @property
    def outcome(self):
        return self.record["summary"]["outcome"]

    @property
    def files(self):
        return {file["path"]: file for file in self.record["change"]["files"]}

    @property
    def not_shown(self):
        return {file["path"]: file["reason"] for file in self.record["summary"]["not_shown"]}

    @property
    def warnings(self):
        return "\n".join(one["message"] for one in self.record["summary"]["shortfalls"] if one["kind"] == "subject")


def branch(project, base=None):
    """Commits `base` to main, beside src/pay.py, and checks out the branch topic."""
    project.commit({"src/pay.py": BEFORE, **(base or {})})
    project.git("checkout", "-b", "topic")


def review(project, *words, **options):
    earlier = len(project.launches())
    record = project.json("review", *(words or ("--diff", "main")), "--with", "claude:model-a", **options)
    launches = project.launches()[earlier:]
    return Reviewed(record, launches[-1], [launch["prompt"] for launch in launches])


def is_stored(project, text):
    """Whether any Git object holds the text."""
    return text in project.git("cat-file", "--batch-all-objects", "--batch")


def add_submodule(project, files):
    """Commits the submodule `lib`, and gives its folder."""
    library = project.base / "library"
    library.mkdir()
    for name, content in files.items():
        (library / name).write_text(content)
    for command in ("init -b main", "add -A", "commit -m Start"):
        project.git(*command.split(), cwd=library)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    project.git("commit", "-m", "Add the library")
    return project.path / "lib"
