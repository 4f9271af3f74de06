"""The generated half of the Python package."""

import json
import keyword
import textwrap

from api import NOTICE, Api, Operation, Schema, alternatives, is_any, pascal, referred

PACKAGE = "hosts/python/onrecord"
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
# The request fields that name files, and so also take a `pathlib.Path`.
PATHS = """after allowed_signers continues decision definition dialogue directory file files output owner_keys
    runtime_evidence sign turn store vectors report junit tck_attest deviations workspace""".split()  # noqa: SIM905
CALL_OPTIONS = {
    "cwd": ("StrPath", "Where paths start from, and whose repository holds the names."),
    "on_event": (
        "Callable[[onrecord.types.Event], object]",
        "Gets progress. If it raises, the call stops and raises that.",
    ),
    "cancel": ("CancelEvent", "A `threading.Event` that stops the call once it is set."),
    "run_process": ("RunProcess", "Runs every process but Git, in place of onrecord."),
}
HOOKS = {"hooks": ("onrecord.types.Hooks", "What the engine asks of your program during this call.")}


def annotation(schema: Schema, *, argument: bool = False, text: str = "str") -> str:
    """An argument's type takes any sequence or mapping, and is written outside the `types` module."""
    members = alternatives(schema)
    if is_any(members[0]):
        return "Any"
    if all("const" in member for member in members):
        return f"Literal[{', '.join(json.dumps(member['const']) for member in members)}]"
    if len(members) > 1:
        return " | ".join(annotation(member, argument=argument, text=text) for member in members)
    if "$ref" in schema:
        return ("onrecord.types." if argument else "") + referred(schema)
    if schema["type"] == "array":
        return f"{'Sequence' if argument else 'list'}[{annotation(schema['items'], argument=argument, text=text)}]"
    if schema["type"] == "object":
        values = annotation(schema["additionalProperties"], argument=argument)
        return f"{'Mapping' if argument else 'dict'}[str, {values}]"
    return text if schema["type"] == "string" else SCALARS[schema["type"]]


def wrapped(text: str, indent: str) -> str:
    return textwrap.fill(text, 112, initial_indent=indent, subsequent_indent=indent)


def documented(code: str, schema: Schema, indent: str = "") -> str:
    description = schema.get("description")
    return f"{code}\n" + (wrapped(f'"""{description}"""', indent) + "\n" if description else "")


def definition(name: str, schema: Schema) -> str:
    if "properties" not in schema:
        return documented(f"{name} = {annotation(schema)}", schema)

    plain = {key: field for key, field in schema["properties"].items() if not keyword.iskeyword(key)}

    def fields(required: bool) -> str:
        listed = (item for item in plain.items() if (item[0] in schema.get("required", [])) == required)
        return "".join(documented(f"    {key}: {annotation(field)}", field, "    ") for key, field in listed)

    # A keyword cannot be a field in a class's body, and `NotRequired` needs Python 3.11.
    code, base = "", "TypedDict"
    if keywords := {key: annotation(field) for key, field in schema["properties"].items() if key not in plain}:
        base = f"_{name}Keywords"
        code = f'{base} = TypedDict("{base}", {json.dumps(keywords)})\n'
    if not fields(False):
        return code + documented(f"class {name}({base}):", schema, "    ") + fields(True)
    if fields(True):
        code, base = f"{code}class _{name}({base}):\n{fields(True)}", f"_{name}"
    return code + documented(f"class {name}({base}, total=False):", schema, "    ") + fields(False)


def hooks(api: Api) -> str:
    calls = (api.outputs[referred(member)] for member in api.outputs["Hook"]["oneOf"])
    named = ((call["properties"]["hook"]["const"], call) for call in calls)
    fields = (documented(f"    {name}: Callable[[{pascal(name)}Hook], object]", call, "    ") for name, call in named)
    summary = "What the mail engine asks of your program. A hook may call the API. Raising fails it."
    return f'class Hooks(TypedDict, total=False):\n    """{summary}"""\n' + "".join(fields)


def identifier(field: str) -> str:
    return field + "_" * keyword.iskeyword(field)


def function(operation: Operation) -> str:
    call_options = CALL_OPTIONS | (HOOKS if operation.takes_hooks else {})

    def parameter(name: str) -> str:
        schema = operation.fields[name]
        hint = annotation(schema, argument=True, text="StrPath" if name in PATHS else "str")
        if operation.takes_machine(name):
            hint = f"Mapping[str, Any] | {hint}"
        if operation.is_required(name):
            return f"{name}: {hint}"
        if default := {"boolean": "False", "array": "()"}.get(str(schema.get("type"))):
            return f"{identifier(name)}: {hint} = {default}"
        return f"{identifier(name)}: {hint.removesuffix(' | None')} | None = None"

    parameters = [*map(parameter, operation.positional), "*", *map(parameter, operation.options)]
    parameters += [f"{name}: {hint} | None = None" for name, (hint, _) in call_options.items()]
    described = {
        identifier(name): operation.fields[name].get("description")
        for name in [*operation.positional, *operation.options]
    }
    described |= {name: description for name, (_, description) in call_options.items()}
    arguments = "".join(
        textwrap.fill(f"{name}: {text}", 112, initial_indent=" " * 8, subsequent_indent=" " * 12) + "\n"
        for name, text in described.items()
        if text
    )
    request = ", ".join(f'"{name}": {identifier(name)}' for name in operation.fields)
    answer = f"onrecord.types.{operation.answer}" if operation.answer else "dict[str, Any]"
    return (
        f"def {operation.function}({', '.join(parameters)}) -> {answer}:\n"
        f'    """{operation.summary}\n\n    Args:\n{arguments}    """\n'
        f'    return cast("{answer}", call("{operation.name}", {{{request}}}, {", ".join(call_options)}))\n'
    )


def module(operations: list[Operation]) -> str:
    written = ["machine"] if any(operation.takes_machine("file") for operation in operations) else []
    imports = "".join(f"from ._{name} import {name}\n" for name in written)
    return f"""\"\"\"One function for each operation. {NOTICE}\"\"\"

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import onrecord

from ._call import CancelEvent, RunProcess, StrPath, call
{imports}
__all__ = {json.dumps(sorted([*written, *(operation.function for operation in operations)]))}

""" + "".join(map(function, operations))


def files(api: Api) -> dict[str, str]:
    # An alias is evaluated at once, so it comes after the classes that it names.
    named = sorted((api.inputs | api.outputs).items(), key=lambda item: ("properties" not in item[1], item[0]))
    types = f"""\"\"\"The dictionaries that the functions take and return. {NOTICE}\"\"\"

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypedDict

""" + "\n".join(definition(*item) for item in named)
    modules = {f"{PACKAGE}/{name or '_operations'}.py": module(each) for name, each in api.namespaces().items()}
    return {f"{PACKAGE}/types.py": types + hooks(api), **modules}
