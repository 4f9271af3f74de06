import pytest

from support.mesh import Mesh
from support.project import Project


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
