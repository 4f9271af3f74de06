"""The public items of onrecord-core, from rustdoc's JSON. hosts/native/tests/contract.rs holds the library's own."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from support.project import ROOT

# The traits that a program would miss.
TRAITS = {"Clone", "Copy", "Debug", "Default", "Deserialize", "Display", "Eq", "Error", "Operation", "Ord"}
TRAITS |= {"PartialEq", "Send", "Serialize", "Sync"}


def documentation():
    with tempfile.TemporaryDirectory() as folder:
        # JSON output is unstable. Only rustdoc is told so, or else every dependency would be built again.
        rustdoc = Path(folder, "rustdoc")
        rustdoc.write_text('#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n')
        rustdoc.chmod(0o755)
        cargo = ["cargo", "rustdoc", "--quiet", "--locked", "-p", "onrecord-core", "--features", "schema", "--"]
        flags = ["-Zunstable-options", "--output-format=json", "--document-hidden-items", "--cap-lints=allow"]
        subprocess.run([*cargo, *flags], cwd=ROOT, env={**os.environ, "RUSTDOC": str(rustdoc)}, check=True)
    return json.loads((ROOT / "target/doc/onrecord_core.json").read_text())


def spelled(value):
    """A type as the names in it, without the private modules that they are in."""
    match value:
        case {"path": str(path), "args": arguments}:
            inner = spelled(arguments)
            return path.rsplit("::", 1)[-1] + (f"<{inner}>" if inner else "")
        case {"primitive": name} | {"generic": name}:
            return name
        case {"borrowed_ref": {"type": inner}}:
            return "&" + spelled(inner)
        case {"slice": inner}:
            return f"[{spelled(inner)}]"
        case dict():
            return spelled(list(value.values()))
        case list():
            return ", ".join(filter(None, map(spelled, value)))
    return ""


def surface():
    crate = documentation()
    index = crate["index"]

    def items(ids):
        return [index[str(each)] for each in ids if str(each) in index]

    def members(path, item, ids):
        """Its fields or variants: one line each if it is open to more, and else one for all."""
        listed = [fact for member in items(ids) for fact in describe(member["name"], member)]
        if "non_exhaustive" in item["attrs"]:
            return [f"{path}::{fact}" for fact in listed]
        return [f"{path} is exactly {{ {'; '.join(listed)} }}"]

    def implemented(path, ids):
        for block in (each["inner"]["impl"] for each in items(ids)):
            if block["trait"] is None:
                for member in items(block["items"]):
                    yield from describe(f"{path}::{member['name']}", member)
            elif (name := block["trait"]["path"].rsplit("::", 1)[-1]) in TRAITS and not block["is_negative"]:
                yield f"{path} implements {name}"

    def describe(path, item):
        match item["inner"]:
            case {"module": module}:
                for child in items(module["items"]):
                    yield from describe(path if "use" in child["inner"] else f"{path}::{child['name']}", child)
            case {"use": use}:
                for target in items([use["id"]]):
                    yield from describe(path if use["is_glob"] else f"{path}::{use['name']}", target)
            case {"struct": {"kind": {"plain": plain}, "impls": impls}}:
                yield from members(path, item, plain["fields"])
                yield from implemented(path, impls)
            case {"enum": {"variants": variants, "impls": impls}}:
                yield from members(path, item, variants)
                yield from implemented(path, impls)
            case {"variant": {"kind": {"struct": {"fields": fields}} | {"tuple": fields}}}:
                yield from members(path, item, fields)
            case {"trait": trait}:
                methods = items(trait["items"])
                needed = [each["name"] for each in methods if not each["inner"].get("function", {}).get("has_body")]
                yield f"{path}: {spelled(trait['bounds'])} requires {needed}"
                for method in methods:
                    yield from describe(f"{path}::{method['name']}", method)
            case {"function": {"sig": signature}}:
                yield f"{path}({spelled([kind for _, kind in signature['inputs']])}) -> {spelled(signature['output'])}"
            case {"struct_field": kind} | {"constant": {"type": kind}} | {"type_alias": {"type": kind}}:
                yield f"{path}: {spelled(kind)}"
            case _:
                yield path

    return describe("onrecord_core", index[str(crate["root"])])
