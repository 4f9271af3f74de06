"""The generated half of the npm package. Options are in camelCase; answers are the CLI's JSON as it is."""

import json

from api import NOTICE, Api, Operation, Schema, alternatives, is_any, pascal, referred

SOURCE = "hosts/node/src"
OBJECT_FORMS = "Machine | Transitions | "
SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def camel(name: str) -> str:
    return name[0] + pascal(name)[1:]


def comment(text: str | None) -> str:
    return f"/** {text} */\n" if text else ""


def is_table(field: Schema) -> bool:
    """Whether it is an object with keys of the caller's choosing, and no options inside."""
    values = alternatives(field)[0].get("additionalProperties", False)
    return values is True or (values is not False and "$ref" not in values)


def holds_free_values(field: Schema) -> bool:
    """Whether it is a list of the caller's own JSON."""
    items = [each for member in alternatives(field) if "items" in member for each in alternatives(member["items"])]
    return any(is_any(item) or is_table(item) for item in items)


class Writer:
    def __init__(self, api: Api) -> None:
        self.api = api

    def input_name(self, name: str) -> str:
        return f"{name}Options" if name in self.api.outputs and self.is_respelled({"$ref": name}) else name

    def is_respelled(self, schema: Schema) -> bool:
        """Whether any key in it, at any depth, is another in camelCase."""
        if "$ref" in schema:
            fields = self.api.inputs.get(referred(schema), {}).get("properties", {})
            return any("_" in key or any(map(self.is_respelled, alternatives(each))) for key, each in fields.items())
        return any(map(self.is_respelled, alternatives(schema["items"]))) if "items" in schema else False

    def annotation(self, schema: Schema, is_input: bool, prefix: str = "") -> str:
        if len(members := alternatives(schema)) > 1:
            return " | ".join(self.annotation(member, is_input, prefix) for member in members)
        if is_any(schema := members[0]):
            return "unknown"
        if "const" in schema:
            return json.dumps(schema["const"])
        if "$ref" in schema:
            return prefix + (self.input_name(referred(schema)) if is_input else referred(schema))
        if schema["type"] == "array":
            return f"{'readonly ' * is_input}({self.annotation(schema['items'], is_input, prefix)})[]"
        if schema["type"] == "object":
            return f"Record<string, {self.annotation(schema['additionalProperties'], is_input, prefix)}>"
        return SCALARS[schema["type"]]

    def members(self, schema: Schema, is_input: bool, prefix: str = "") -> str:
        def member(name: str, field: Schema) -> str:
            key = (camel(name) if is_input else name) + "?" * (name not in schema.get("required", []))
            hint = self.annotation(field, is_input, prefix) + " | undefined" * is_input
            return f"{comment(field.get('description'))}{key}: {hint};\n"

        return "{\n" + "".join(member(*item) for item in schema["properties"].items()) + "}"

    def definition(self, name: str, schema: Schema, is_input: bool) -> str:
        if "properties" in schema:
            return f"{comment(schema.get('description'))}export interface {name} {self.members(schema, is_input)}\n"
        return f"{comment(schema.get('description'))}export type {name} = {self.annotation(schema, is_input)};\n"

    def function(self, operation: Operation) -> str:
        base = "MailOptions" if operation.takes_hooks else "CallOptions"
        name, options, interface = camel(operation.function), base, ""
        if operation.options:
            options = f"{pascal(operation.function)}Options"
            body = self.members({"properties": operation.options}, True, "types.")
            for field in filter(operation.takes_machine, operation.options):
                body = body.replace(f"{field}?: ", f"{field}?: {OBJECT_FORMS}")
            interface = comment(f"The options of {{@link {name}}}.")
            interface += f"export interface {options} extends {base} {body}\n\n"
        parameters = "".join(
            f"{camel(field)}{'?' * (not operation.is_required(field))}: "
            f"{OBJECT_FORMS * operation.takes_machine(field)}"
            f"{self.annotation(operation.fields[field], True, 'types.')}, "
            for field in operation.positional
        )
        given = ", ".join(map(camel, operation.positional))
        answer = f"types.{operation.answer}" if operation.answer else "Record<string, unknown>"
        overloads = comment(operation.summary)
        if operation.name == "app.review":
            # Only a dry run's answer lacks the optional fields.
            overloads = "".join(
                f"{overloads}export function {name}({parameters}options?: {given}): Promise<{result}>;\n"
                for given, result in ((f"{options} & {{ dryRun?: false }}", f"Required<{answer}>"), (options, answer))
            )
        return (
            f"{interface}{overloads}"
            f"export function {name}({parameters}options?: {options}): Promise<{answer}> {{\n"
            f'return call("{operation.name}", {{{given}}}, options);\n}}\n'
        )

    def module(self, operations: list[Operation]) -> str:
        functions = "\n".join(map(self.function, operations))
        names = ["type CallOptions", "call", "type MailOptions"]
        used = ", ".join(name for name in names if name.removeprefix("type ") in functions)
        imports = f'import {{ {used} }} from "./call.js";\n'
        if OBJECT_FORMS in functions:
            imports += 'import type { Machine, Transitions } from "./machine.js";\n'
            functions = 'export { type Machine, machine, type Transitions } from "./machine.js";\n\n' + functions
        imports += 'import type * as types from "./types.js";\n' * ("types." in functions)
        return f"{imports}\n{functions}"


def files(api: Api) -> dict[str, str]:
    writer = Writer(api)
    types = [
        writer.definition(writer.input_name(name), schema, True)
        for name, schema in sorted(api.inputs.items())
        if writer.input_name(name) not in api.outputs
    ]
    types += [writer.definition(name, schema, False) for name, schema in sorted(api.outputs.items())]
    requests = [*api.inputs.values(), *(operation.request for operation in api.operations)]
    fields = sorted({name for schema in requests for name in schema.get("properties", {}) if "_" in name})
    verbatim = {name for each in api.operations for name, field in each.fields.items() if is_any(field)}
    members = [member for schema in requests for member in schema.get("properties", {}).items()]
    verbatim |= {name for name, field in members if is_table(field) or holds_free_values(field)}
    modules = {name or "operations": writer.module(operations) for name, operations in api.namespaces().items()}
    modules["types"] = "\n".join(types)
    modules["fields"] = (
        "/** The request field that each option stands for, where the two differ. */\n"
        f"export const FIELDS = new Map({json.dumps([[camel(name), name] for name in fields])});\n\n"
        "/** The options that hold the caller's own JSON, whose keys stay as they are. */\n"
        f"export const VERBATIM = new Set({json.dumps(sorted(map(camel, verbatim)))});\n"
    )
    return {f"{SOURCE}/{name}.ts": f"// {NOTICE}\n\n{text}" for name, text in modules.items()}
