"""A small host of the bare component, on wasmtime-py. Run: python host.py onrecord.wasm PROTOCOL

It serves the two imports that reading a file takes. Calling any other traps.
"""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from wasmtime import Engine, Store
from wasmtime.component import Component, Linker


def describe(_store: object) -> SimpleNamespace:
    places = {"directory": os.getcwd(), "temporary": "/tmp"}
    return SimpleNamespace(**places, pid=os.getpid(), executable=[], delegated=False, landlock=0)


def read(_store: object, path: str, limit: int, _follow: bool) -> bytes | SimpleNamespace:
    """Gives the bytes, or a fault."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        kind = "not-found" if isinstance(error, FileNotFoundError) else "other"
        return SimpleNamespace(kind=kind, message=error.strerror)
    return content if len(content) <= limit else SimpleNamespace(kind="too-large", message="it is too large")


def call(path: str, area: str, function: str, request: object) -> Any:
    engine = Engine()
    component = Component.from_file(engine, path)
    linker = Linker(engine)
    linker.define_unknown_imports_as_traps(component)
    linker.allow_shadowing = True
    with linker.root() as root:
        with root.add_instance("onrecord:core/env@0.1.0") as env:
            env.add_func("describe", describe)
        with root.add_instance("onrecord:core/files@0.1.0") as files:
            files.add_func("read", read)

    store = Store(engine)
    instance = linker.instantiate(store, component)
    exports = instance.get_export_index(store, f"onrecord:core/{area}@0.1.0")
    export = instance.get_export_index(store, function, exports)
    operation = instance.get_func(store, export) if export else None
    if operation is None:
        sys.exit(f"there is no operation {area}.{function}")
    answer = operation(store, json.dumps(request))
    if not isinstance(answer, str):
        sys.exit(f"{answer.code}: {answer.message}")
    return json.loads(answer)


for protocol in call(sys.argv[1], "guard", "check", {"file": sys.argv[2]})["protocols"]:
    print(protocol["name"], "safe:", protocol["safe"], "live:", protocol["live"])
