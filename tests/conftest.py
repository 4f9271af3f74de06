import os
import shutil
import signal
from contextlib import closing

import pytest

from support.firefox import Firefox
from support.mesh import Mesh
from support.postgres import Postgres
from support.project import Project, need
from support.server import Team


def pytest_configure():
    # A shell's background job ignores SIGINT, and so would every program that a test starts and then interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def office(project):
    """A project with an approved agent, and a work item that is tied to the scripted Claude Code."""
    project.run("mail", "agents", "approve", "scout")
    project.run("mail", "items", "docs", "--runtime", "claude:model-a")
    return project


@pytest.fixture
def mesh(project):
    """A workspace with a read-only `reviewer` on Claude Code and a `worker` on Codex, both scripted."""
    return Mesh.scripted(project)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def team(office):
    """The office behind a server, on SQLite."""
    with Team(office) as team:
        yield team


@pytest.fixture(params=["sqlite", "postgres"])
def any_team(project, request):
    """The same, on each store."""
    if request.param == "postgres":
        project.env["ONRECORD_STORE"] = request.getfixturevalue("postgres").new_store()
    return request.getfixturevalue("team")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    need(chromium, "Chromium")
    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def firefox(tmp_path_factory):
    program = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    need(program, "Firefox")
    with closing(Firefox(program, tmp_path_factory.mktemp("firefox"))) as firefox:
        yield firefox
