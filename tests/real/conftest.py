"""The real agent CLIs, as scripts/install-agent-clis pins them, against mock model servers."""

import socket

import pytest

from real.agents import AGENTS, Stage
from support.project import need


def pytest_addoption(parser):
    parser.addoption("--recapture", action="store_true", help="rewrite tests/captured from this run")


@pytest.fixture
def stage(project):
    need(AGENTS.exists(), "the output of scripts/install-agent-clis")
    need([name for _, name in socket.if_nameindex()] == ["lo"], "the network namespace of scripts/isolated")
    stage = Stage(project)
    yield stage
    for mock in stage.mocks.values():
        mock.shutdown()
        mock.server_close()
