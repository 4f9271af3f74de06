"""What a program can rely on, as one fact a line. A release may add lines, and never lose one.

What is closed to additions is written on one line, so that adding to it loses that line: the fields of a struct
that Rust code can write as a literal, the variants that it can match exhaustively, and a request's required fields.

Run this file at a release to freeze its surface.
"""

import ast
import json
import re
import subprocess
from pathlib import Path

from contract import rust
from support.project import BIN, ROOT

RELEASED = Path(__file__).parent / "released"


def commands(program="onrecord", *words):
    """Each command, its flags with their values, and its arguments by position."""
    text = subprocess.run([BIN / program, *words, "-h"], capture_output=True, text=True, check=True).stdout
    name = " ".join((program, *words))
    yield name
    for short, flag, value in re.findall(r"^ {2,6}(-\w, )?(--[a-z-]+)( \[?<)?", text, re.MULTILINE):
        yield f"{name} {flag}{' VALUE' if value else ''}"
        if short:
            yield f"{name} {short[:2]} is {flag}"
    for aliases in re.findall(r"\[alias(?:es)?:\s+([^]]+)]", text):
        yield from (f"{name} has the alias {alias.strip()}" for alias in aliases.split(","))
    for position, argument in enumerate(re.findall(r"^  [<[]([A-Z_-]+)[]>]", text, re.MULTILINE), start=1):
        yield f"{name} takes {argument} at {position}"
    listed = re.findall(r"^  ([a-z][a-z0-9-]*) ", text, re.MULTILINE)
    for command in sorted(set(listed) - {"help", "madp"}):
        yield from commands(program, *words, command)


def shapes(name, schema, is_input):
    """Each type, word and field that a JSON Schema allows, and what a reader or a writer may count on."""
    if not isinstance(schema, dict):
        return
    if "$ref" in schema:
        yield f"{name}: {schema['$ref'].rsplit('/', 1)[-1]}"
    kinds = schema.get("type", [])
    kinds = [kinds] if isinstance(kinds, str) else kinds
    # An input may come to take more types. An answer may not come to hold more.
    yield from (f"{name}: {kind}" for kind in (kinds if is_input or not kinds else [" or ".join(kinds)]))
    yield from (f"{name} = {json.dumps(word)}" for word in schema.get("enum", []))
    if "const" in schema:
        yield f"{name} = {json.dumps(schema['const'])}"
    required = sorted(schema.get("required", []))
    if is_input and "properties" in schema:
        yield f"{name} requires {required}"
    for field, inner in schema.get("properties", {}).items():
        yield f"{name}.{field}{' always' if field in required and not is_input else ''}"
        yield from shapes(f"{name}.{field}", inner, is_input)
    for key in ("items", "additionalProperties"):
        yield from shapes(f"{name}[]", schema.get(key), is_input)
    for member in [*schema.get("oneOf", []), *schema.get("anyOf", []), *schema.get("allOf", [])]:
        yield from shapes(name, member, is_input)


def json_fields():
    for path in sorted((ROOT / "schemas").glob("*.json")):
        schema = json.loads(path.read_text())
        is_input = not path.name.endswith((".answer.json", "event.json", "hook.json", "refusal.json"))
        direction = "in" if is_input else "out"
        yield f"{path.name} is {schema.get('title')}"
        for name, part in {schema.get("title"): schema, **schema.get("$defs", {})}.items():
            yield from shapes(f"{direction} {name}", part, is_input)
    yield from (f"vectors/{path.name}" for path in (ROOT / "vectors").glob("*.json"))
    refusals = re.findall(r"^\| `([a-z-]+)` \| (\d+)", (ROOT / "docs/refusals.md").read_text(), re.MULTILINE)
    yield from (f"refusal {code} exits {status}" for code, status in refusals)


def routes():
    document = json.loads((ROOT / "hosts/cli/web/openapi.json").read_text())
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield route
            yield from (f"{route} takes {parameter['name']}" for parameter in operation.get("parameters", []))
            for status, response in operation["responses"].items():
                for content in response.get("content", {}).values():
                    yield from shapes(f"{route} gives {status}", content.get("schema"), False)
            for content in operation.get("requestBody", {}).get("content", {}).values():
                yield from shapes(f"{route} body", content.get("schema"), True)
    for name, schema in document["components"]["schemas"].items():
        yield from (f"{name}.{field}" for field in schema.get("properties", {}))


def wit():
    """A host must supply every import, so each imported interface is closed, as is the list of them."""
    text = "".join(path.read_text() for path in sorted((ROOT / "wit").glob("*.wit")))
    text = re.sub(r"//.*", "", text)
    blocks = dict(re.findall(r"^(?:interface|world) ([a-z-]+) \{\n(.*?)^\}", text, re.MULTILINE | re.DOTALL))
    imports = sorted(re.findall(r"import (\S+);", blocks["onrecord"]))
    yield f"world onrecord imports {imports}"
    for name in [*imports, "types"]:
        yield f"{name}: {' '.join(blocks.get(name, '').split())}"
    for name in re.findall(r"export (\S+);", blocks["onrecord"]):
        yield from (f"{name} exports {function}" for function in re.findall(r"[a-z-]+: func.*", blocks[name]))


def node():
    for path in sorted((ROOT / "hosts/node/src").glob("*.ts")):
        text = re.sub(r"/\*.*?\*/|^\s*//[^\n]*", "", path.read_text(), flags=re.DOTALL | re.MULTILINE)
        if path.stem == "index":
            for names, source in re.findall(r'export (?:type )?(.*) from "(.*)"', text):
                yield from (f"index exports {name.strip()} of {source}" for name in names.strip("{} ").split(","))
        for head in re.findall(r"^export (?:async )?(function .*?) \{$", text, re.MULTILINE | re.DOTALL):
            yield f"{path.stem}: {' '.join(head.split())}"
            # Options that only add optional members still take what CallOptions took.
            for name, body in re.findall(r"^export interface (\w+) extends CallOptions \{(.*?)^\}", text, re.M | re.S):
                if f"options?: {name})" in head and not re.search(r"^  \w+: ", body, re.MULTILINE):
                    yield f"{path.stem}: {' '.join(head.split())}".replace(name, "CallOptions")
        for name, members in re.findall(r"^export type (\w+) =(.*?);$", text, re.MULTILINE | re.DOTALL):
            yield from (f"{path.stem}: {name} = {' '.join(member.split())}" for member in members.split("|"))
        for name, body in re.findall(r"^export (?:interface|class) (\w+)(.*?)^\}", text, re.MULTILINE | re.DOTALL):
            members = re.findall(r"^  (?:readonly )?(\w+\??: .*);$", body, re.MULTILINE)
            yield f"{path.stem}: {name}"
            yield from (f"{path.stem}: {name}.{member}" for member in members)
    package = json.loads((ROOT / "hosts/node/package.json").read_text())
    yield from (f"package.json {key} {name}" for key in ("bin", "exports") for name in package[key])


def python_names(scope, statements):
    for statement in statements:
        match statement:
            case ast.FunctionDef(name=name, args=arguments):
                optional = len(arguments.defaults)
                needed = [each.arg for each in arguments.args[: len(arguments.args) - optional]]
                keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
                needed += [each.arg for each, default in keywords if default is None]
                yield f"{scope}.{name} requires {needed}"
                yield from (f"{scope}.{name} takes {each.arg} at {at}" for at, each in enumerate(arguments.args))
                yield from (f"{scope}.{name} takes {each.arg}" for each in arguments.kwonlyargs)
            case ast.ClassDef(name=name, bases=bases):
                # A TypedDict with optional keys has its required ones in a private base.
                private = [each for each in statements if getattr(each, "name", None) == f"_{name}"]
                if [ast.unparse(base) for base in bases] == [f"_{name}"]:
                    yield f"{scope}.{name}({', '.join(map(ast.unparse, private[0].bases))})"
                    yield from python_names(f"{scope}.{name}", private[0].body)
                yield f"{scope}.{name}({', '.join(map(ast.unparse, bases))})"
                yield from python_names(f"{scope}.{name}", statement.body)
            case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
                yield f"{scope}.{name}"
            case ast.ImportFrom(names=names):
                yield from (f"{scope}.{each.name}" for each in names if each.asname == each.name)
            case ast.If():
                yield from python_names(scope, statement.body)


def python():
    for path in sorted((ROOT / "hosts/python/onrecord").glob("*.py*")):
        # What this module holds is public only where __init__ says so.
        if path.stem != "_call" and path.suffix in (".py", ".pyi"):
            yield from python_names(path.stem, ast.parse(path.read_text()).body)


SURFACES = {
    "commands": lambda: [*commands("onrecord"), *commands("madp")],
    "json": json_fields,
    "routes": routes,
    "wit": wit,
    "node": node,
    "python": python,
    "rust": rust.surface,
}

if __name__ == "__main__":
    for kind, surface in SURFACES.items():
        (RELEASED / f"{kind}.txt").write_text("".join(f"{line}\n" for line in sorted(set(surface()))))
