"""What `make dist` built, installed outside the checkout as a user would install it."""

import importlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.project import ROOT, need

DIST = ROOT / "dist"


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    need(DIST.exists(), "dist/")
    base = tmp_path_factory.mktemp("installed")
    [wheel], [tarball] = DIST.glob("*.whl"), DIST.glob("*.tgz")
    (base / "package.json").write_text("{}")
    for command in (
        [sys.executable, "-m", "venv", "venv"],
        ["venv/bin/pip", "install", "--no-index", wheel],
        ["npm", "install", "--offline", "--no-audit", tarball],
    ):
        subprocess.run(command, cwd=base, check=True, capture_output=True)
    for path in DIST.glob("*.tar.gz"):
        with tarfile.open(path) as archive:
            archive.extractall(base, filter="data")
    for script in [
        *Path(__file__).parent.glob("*.mjs"),
        Path(__file__).with_name("adapter.py"),
        *ROOT.glob("examples/review.*"),
    ]:
        shutil.copy(script, base)
    [cli], [component] = base.glob("onrecord-*/madp"), base.glob("onrecord-*-component")
    return SimpleNamespace(
        base=base,
        commands={"archive": cli.parent, "npm": base / "node_modules/.bin", "wheel": base / "venv/bin"},
        component=component,
        python=base / "venv/bin/python",
        site=next(base.glob("venv/lib/*/site-packages")),
    )


@pytest.fixture
def project(project):
    (project.bin / "node").symlink_to(shutil.which("node"))
    return project


@pytest.fixture
def onrecord(installed, project, monkeypatch):
    """The wheel's module, in this process, with the project's directory and environment."""
    monkeypatch.syspath_prepend(installed.site)
    monkeypatch.chdir(project.path)
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    return importlib.import_module("onrecord")


@pytest.fixture
def trap(installed):
    """A vector in which the system has no random bytes to give, which traps the instance in the middle of a turn."""
    vector = json.loads((ROOT / "vectors/app.review.json").read_text())
    [*_, last] = (effect for effect in vector["effects"] if effect["import"] == "random.get-random-bytes")
    last["reply"] = {"hex": ""}
    path = installed.base / "trap.json"
    path.write_text(json.dumps(vector))
    return path
