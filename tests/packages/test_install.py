"""The packages on a machine that is older than the one that built them, and the install script."""

import re
import shutil
import subprocess

import pytest

from support.project import ROOT

TOOLS = ("cp", "gzip", "mkdir", "mv", "rm", "sha256sum", "tar")


def elf(flag, path):
    return subprocess.run(["readelf", flag, path], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("command", ["onrecord", "madp"])
def test_the_commands_need_no_library(installed, command):
    assert "NEEDED" in elf("--dynamic", shutil.which("git"))
    assert "NEEDED" not in elf("--dynamic", installed.commands["archive"] / command)


def test_the_libraries_need_no_glibc_after_2_28(installed):
    [module], [addon] = installed.site.glob("onrecord/*.so"), installed.base.glob("node_modules/onrecord/*.node")
    for library in (module, addon):
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", elf("--version-info", library)))) <= 28
    assert "manylinux_2_28" in next(ROOT.glob("dist/*.whl")).name


def test_the_install_script_installs_only_what_matches_its_checksum(installed, project):
    for tool in TOOLS:
        (project.bin / tool).symlink_to(shutil.which(tool))
    published = shutil.copytree(ROOT / "dist", project.base / "published")
    project.execute("sha256sum", "--check", "SHA256SUMS", cwd=published)
    assert "Add that folder to your PATH" in project.execute(published / "install.sh").stdout
    project.execute(project.home / ".local/bin/onrecord", "demo")

    [archive] = published.glob("*linux*.tar.gz")
    archive.write_bytes(archive.read_bytes() + b"\0")
    refused = project.execute(published / "install.sh", "--prefix", project.base / "other", exit=1)
    assert "does not match its checksum" in refused.stderr and not (project.base / "other").exists()
