"""SSH keys, and a forger who can rewrite a record's branch."""

import base64
import hashlib
import re
import subprocess

BRANCH = "onrecord/design"


def make_key(project, name="owner", kind="ed25519"):
    path = project.base / name
    project.execute("ssh-keygen", "-q", "-t", kind, "-N", "", "-C", name, "-f", path)
    return path


def allow(project, key, options=""):
    return project.write("../allowed_signers", f"owner@example.com {options} {key.with_suffix('.pub').read_text()}")


def trailer(project, name, branch=BRANCH):
    return project.git("log", "-1", f"--format=%(trailers:key=Onrecord-{name},valueonly)", branch)


def set_trailers(project, **trailers):
    """Replaces these trailers of the decision's commit; an empty value drops one."""
    message = project.git("log", "-1", "--format=%B", BRANCH) + "\n"
    for name, value in trailers.items():
        message = re.sub(f"Onrecord-{name}: .*\n", f"Onrecord-{name}: {value}\n" * bool(value), message)
    commit = project.git("commit-tree", f"{BRANCH}^{{tree}}", "-p", f"{BRANCH}~1", "-m", message)
    project.git("update-ref", f"refs/heads/{BRANCH}", commit)


def sign(project, key, statement, namespace="onrecord"):
    command = ["ssh-keygen", "-q", "-Y", "sign", "-n", namespace, "-f", key]
    signature = subprocess.check_output(command, input=base64.b64decode(statement), env=project.env)
    return base64.b64encode(signature).decode()


def rewrite(project, old, new):
    """Changes a turn's words throughout the history, and every digest that follows from them.

    Gives the statement that is true of the new record.
    """

    def git(*words, **options):
        return subprocess.check_output(["git", *words], cwd=project.path, env=project.env, **options)

    def swapped(data):
        for before, after in swaps.items():
            data = data.replace(before, after)
        return data

    assert len(old) == len(new)
    swaps = {old.encode(): new.encode()}
    for path in project.git("ls-tree", "-r", "--name-only", BRANCH, "turns").split():
        for file in (path, path.replace("turns", "evidence").replace(".md", ".json"), "state.json"):
            content = git("show", f"{BRANCH}:{file}")
            before, after = (hashlib.sha256(data).hexdigest().encode() for data in (content, swapped(content)))
            swaps[before] = after
    statement = base64.b64encode(swapped(base64.b64decode(trailer(project, "Statement")))).decode()
    git("fast-import", "--quiet", "--force", input=swapped(git("fast-export", BRANCH)))
    return statement
