"""Writes the types and one function for each operation, in both languages, from schemas/.

With --check it writes nothing, and fails if a file is out of date.
"""

import subprocess
import sys

import python
import typescript
from api import ROOT, Api

RUFF, BIOME = str(ROOT / ".tools/python/bin/ruff"), str(ROOT / "node_modules/.bin/biome")


def formatted(name: str, text: str) -> str:
    tools = [[RUFF, "check", "--quiet", "--fix-only", "--stdin-filename"], [RUFF, "format", "--stdin-filename"]]
    for tool in tools if name.endswith(".py") else [[BIOME, "format", "--stdin-file-path"]]:
        text = subprocess.run([*tool, name], cwd=ROOT, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout
    return text


def main() -> None:
    api = Api.read()
    for name, text in (python.files(api) | typescript.files(api)).items():
        path, text = ROOT / name, formatted(name, text)
        if "--check" not in sys.argv:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{name} is out of date; run: make generate")


main()
