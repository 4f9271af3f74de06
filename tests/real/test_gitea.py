"""From a pull request to its merge, on a real Gitea with branch protection and the server's hook."""

import json
import os
import socket
import subprocess
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from support.pages import photograph
from support.project import ROOT, need, wait_for
from support.proofs import BAD, GOOD, PROOF, confine, finding
from support.team import branch, commit, keys, reply

GITEA = ROOT / ".tools/gitea/bin/gitea"
SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
[repository]
ROOT = {folder}/repositories
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
"""
POLICY = '[review]\nwith = ["claude:a"]\nprove = true\n[verify]\nallowed_signers = "signers"\nnot_author = true\n'


class Gitea:
    def __init__(self, folder):
        need(GITEA.exists(), "the output of scripts/install-gitea")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        folder.mkdir()
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port))
        self.folder, self.address, self.tokens = folder, f"127.0.0.1:{port}", {}
        self.env = {"HOME": str(folder), "PATH": os.environ["PATH"], "USER": "git"}
        self.command("migrate")
        for name in ("ana", "bob"):
            identity = ["--username", name, "--email", f"{name}@example.com", "--password", "only-for-this-test"]
            self.command("admin", "user", "create", *identity, "--must-change-password=false")
            self.tokens[name] = self.command("admin", "user", "generate-access-token", "-u", name, "--raw").split()[-1]
        self.server = subprocess.Popen(
            [GITEA, "-c", folder / "app.ini", "web"], env=self.env, stdout=subprocess.DEVNULL
        )

    def command(self, *words):
        return subprocess.check_output([GITEA, "-c", self.folder / "app.ini", *words], env=self.env, text=True)

    def call(self, person, line, body=None):
        """Gives the status and the answer."""
        method, path = line.split()
        headers = {"Authorization": f"token {self.tokens[person]}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"http://{self.address}/api/v1/{path}", data, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=60) as response:
                return response.status, json.loads(response.read() or "null")
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()
        except urllib.error.URLError:
            return 0, None

    def url(self, person):
        return f"http://{person}:{self.tokens[person]}@{self.address}/ana/shop.git"

    def merge(self):
        """Gitea asks for patience while it looks at a new commit. Gives whether it merged."""
        answers = []

        def has_answered():
            answers.append(self.call("ana", "POST repos/ana/shop/pulls/1/merge", {"Do": "squash"}))
            return "try again later" not in str(answers[-1]).lower()

        wait_for(has_answered)
        assert answers[-1][0] == 200 or "not approved" in answers[-1][1], answers[-1]
        return answers[-1][0] == 200


@pytest.fixture
def gitea(project):
    forge = Gitea(project.base / "gitea")
    try:
        wait_for(lambda: forge.call("ana", "GET version")[0] == 200, 60)
        yield forge
    finally:
        # Asked to stop, it would wait a minute for the browser to leave.
        forge.server.kill()
        forge.server.wait()


def test_two_people_take_a_pull_request_to_its_merge(project, gitea, browser):
    confine(project)
    (project.bin / "python3").symlink_to("/usr/bin/python3")
    ana, bob, signers = keys(project, "ana", "bob")
    project.git("config", "--global", "onrecord.forge", "gitea")
    project.git("config", "user.email", "ana@example.com")
    project.env["GITEA_TOKEN"] = gitea.tokens["ana"]
    commit(project, {"pay.py": GOOD, "signers": signers, "onrecord.toml": POLICY})
    gitea.call("ana", "POST user/repos", {"name": "shop", "default_branch": "main"})
    gitea.call("ana", "PUT repos/ana/shop/collaborators/bob", {"permission": "write"})
    project.git("remote", "add", "origin", gitea.url("ana"))
    project.git("push", "origin", "main")
    assert gitea.call("ana", "POST repos/ana/shop/branch_protections", {"rule_name": "main"})[0] == 201
    project.run("setup", "pre-receive", cwd=gitea.folder / "repositories/ana/shop.git")

    branch(project, "refunds", {"pay.py": BAD}, "Simplify the refund")
    project.git("push", "origin", "refunds")
    opened = {"head": "refunds", "base": "main", "title": "Simplify the refund"}
    wait_for(lambda: gitea.call("ana", "POST repos/ana/shop/pulls", opened)[0] == 201)
    found = finding(PROOF, detail="An order whose items were all returned has an empty list.", severity="critical")
    project.script(claude=[reply("changes", found), reply("approve")])
    project.run("review")
    assert project.json("post")["commented"] == ["F1"]
    again = project.json("post")
    assert (again["commented"], again["summary_changed"]) == ([], False)
    assert not gitea.merge()
    page = browser.new_page(viewport={"width": 1100, "height": 1000})
    page.goto(f"http://{gitea.address}/ana/shop/pulls/1")
    expect(page.get_by_text(found["detail"], exact=True)).to_be_visible()
    expect(page.get_by_text("onrecord: changes requested").first).to_be_visible()
    photograph(page, "gitea")
    page.close()

    def share():
        head = project.git("rev-parse", "HEAD")
        project.git("push", "origin", "refunds")
        project.run("sync")
        wait_for(lambda: gitea.call("ana", "GET repos/ana/shop/pulls/1")[1]["head"]["sha"] == head)

    project.run("fix")
    share()
    assert project.json("post")["resolved"] == ["F1"] and project.json("post")["resolved"] == []
    assert not gitea.merge(), "before any signature"
    project.run("approve", "--sign", ana)
    share()
    assert not gitea.merge(), "on the author's own approval"

    bobs = project.base / "bob-clone"
    project.git("clone", gitea.url("bob"), bobs)
    project.git("config", "user.name", "Bob", cwd=bobs)
    assert "refunds-2" in project.run("inbox", cwd=bobs).stdout

    def bob_types(*words):
        for command in (["sync"], [*words, "--sign", bob], ["sync"]):
            project.git("fetch", cwd=bobs)
            project.run(*command, cwd=bobs)

    bob_types("approve", "refunds-2")
    commit(project, {"more.py": "RATE = 2\n"})
    share()
    assert not gitea.merge(), "after a further commit"
    project.run("review")
    share()
    bob_types("decide", "refunds-3", "APPROVE")
    bob_types("decide", "refunds-3", "REJECT", "-m", "The rate is wrong.")
    assert not gitea.merge(), "after a rejection"
    bob_types("decide", "refunds-3", "APPROVE", "-m", "I misread it.")
    share()
    project.run("post")
    assert gitea.merge()
    assert len(gitea.call("ana", "GET repos/ana/shop/issues/1/comments")[1]) == 1
    project.git("fetch")
    project.run("audit", "main..origin/main")
