"""Runs onrecord as an ordinary user, for tests that are run by root."""

import shutil
import subprocess
import sys

from support.project import BIN, Project

USER = 54321


class Unprivileged(Project):
    def run(self, *words, **options):
        program = shutil.copy(BIN / "onrecord", self.bin)
        script = self.bin / "claude"
        if script.exists() and not script.is_symlink():
            script.write_text(script.read_text().replace(sys.executable, "/usr/bin/python3"))
        subprocess.run(["chown", "-R", "--no-dereference", f"{USER}:{USER}", self.base], check=True)
        become = [shutil.which("setpriv"), f"--reuid={USER}", f"--regid={USER}", "--clear-groups"]
        try:
            return self.execute(*become, program, *words, **options)
        finally:
            subprocess.run(["chown", "-R", "--no-dereference", "0:0", self.base], check=True)
