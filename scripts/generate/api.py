"""The operations and their types, as schemas/ has them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
NOTICE = "Generated from schemas/ by `make generate`."

Schema = dict[str, Any]

# These areas' functions are at the top level. Every other area is a namespace.
TOP_LEVEL = ("app", "dialogue")
# For operations whose own name is a keyword or a built-in in one of the languages.
NAMES = {"app.new": "new_definition", "app.export": "export_dialogue", "dialogue.list": "list_dialogues"}
# The fields that are passed by position; by default the first of SUBJECTS that there is.
SUBJECTS = ("dialogue", "message", "channel", "agent", "session", "item")
POSITIONAL = {
    "app.review": ["files"],
    "app.dismiss": ["dialogue", "ids", "message"],
    "app.reopen": ["dialogue", "ids"],
    "app.verify": ["diff"],
    "app.find": ["revision"],
    "app.sync": ["remote"],
    "dialogue.init": ["definition"],
    "dialogue.decide": ["dialogue", "value"],
    "conformance.adapt": ["line"],
    "conformance.run": ["adapter"],
    "guard.bind": ["channel", "file"],
    "guard.check": ["file"],
    "guard.enact": ["files"],
    "guard.notify": ["name", "text"],
    "guard.submit": ["messages"],
    "guard.watch": ["lines"],
    "mail.add-peer": ["alias", "url"],
    "mail.copy": ["to"],
    "mail.create-token": ["address"],
    "mail.remove-peer": ["alias"],
    "mail.revoke-token": ["token"],
    "server.handle": ["method", "target"],
    "mail.check": ["input"],
    "mail.send": ["to", "body"],
    "mail.reply": ["message", "body"],
    "mail.close": ["message", "reason"],
    "mesh.answer": ["escalation", "text"],
    "mesh.configure": ["mams_channels"],
    "mesh.dangerous-new-session": ["user_permission"],
    "mesh.execute-this-plan": ["approved_plan"],
    "mesh.execute-this-plan-part": ["approved_plan_part"],
    "mesh.invoke": ["requests"],
    "mesh.relay": ["command", "stdin"],
    "mesh.review-this-plan": ["plan_for_review"],
    "mesh.review-this-work": ["work_for_review"],
    "mesh.sync": ["sync_message"],
    "madp.init": ["definition", "dialogue"],
}
# The positional fields that may be left out.
OPTIONAL = {("app.review", "files"), ("dialogue.decide", "value"), ("mail.reply", "body")}
OPTIONAL |= {("app.findings", "dialogue"), ("app.verify", "diff"), ("app.sync", "remote")}
OPTIONAL |= {("guard.bind", "file"), ("guard.check", "file"), ("guard.enact", "files")}


@dataclass
class Operation:
    name: str
    request: Schema
    answer: str | None

    def takes_machine(self, field: str) -> bool:
        """Whether the field may also be a protocol as an object, which the host turns into text."""
        return self.name.startswith("guard.") and "protocol" in self.fields and field in ("file", "text")

    @property
    def namespace(self) -> str | None:
        area = self.name.split(".")[0]
        return None if area in TOP_LEVEL else area

    @property
    def function(self) -> str:
        return NAMES.get(self.name, self.name.split(".")[1].replace("-", "_"))

    @property
    def summary(self) -> str:
        return str(self.request.get("description", f"`{self.name.replace('.', ' ')}`, with the JSON that it prints."))

    @property
    def fields(self) -> dict[str, Schema]:
        return dict(self.request.get("properties", {}))

    @property
    def positional(self) -> list[str]:
        return POSITIONAL.get(self.name, [name for name in SUBJECTS if name in self.fields][:1])

    def is_required(self, field: str) -> bool:
        return field in self.positional and (self.name, field) not in OPTIONAL

    @property
    def takes_hooks(self) -> bool:
        return "store" in self.fields and (self.namespace not in ("guard", "conformance") or self.name == "guard.enact")

    @property
    def options(self) -> dict[str, Schema]:
        return {name: schema for name, schema in self.fields.items() if name not in self.positional}


@dataclass
class Api:
    operations: list[Operation]
    # The named types of requests, and those of answers, events and refusals.
    inputs: dict[str, Schema]
    outputs: dict[str, Schema]

    @staticmethod
    def read() -> "Api":
        api = Api([], {}, {})
        for path in sorted((ROOT / "schemas").glob("*.request.json")):
            name, request = path.name.removesuffix(".request.json"), json.loads(path.read_text())
            api.inputs |= request.get("$defs", {})
            answer = path.with_name(f"{name}.answer.json")
            api.operations.append(Operation(name, request, api.add_output(answer) if answer.exists() else None))
        api.add_output(ROOT / "schemas/refusal.json")
        for tag in ("event", "hook"):
            union = api.outputs[api.add_output(ROOT / f"schemas/{tag}.json")]
            named = {pascal(f"{each['properties'][tag]['const']}_{tag}"): each for each in union["oneOf"]}
            api.outputs |= named
            union["oneOf"] = [{"$ref": name} for name in named]
        # A stored message is passed back in as it came out.
        del api.inputs["Message"]
        return api

    def add_output(self, path: Path) -> str:
        schema = json.loads(path.read_text())
        self.outputs |= schema.get("$defs", {}) | {schema["title"]: schema}
        return str(schema["title"])

    def namespaces(self) -> dict[str | None, list[Operation]]:
        grouped: dict[str | None, list[Operation]] = {}
        for operation in self.operations:
            grouped.setdefault(operation.namespace, []).append(operation)
        return grouped


def pascal(name: str) -> str:
    return name.title().replace("_", "").replace("-", "")


def alternatives(schema: Schema) -> list[Schema]:
    """The members of a union, in any of the ways that a schema can write one."""
    if isinstance(schema, bool):
        return [{}]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    if "enum" in schema:
        return [{"const": value} for value in schema["enum"]]
    if "properties" in schema or not (members := schema.get("oneOf") or schema.get("anyOf")):
        return [schema]
    return [each for member in members for each in alternatives(member)]


def referred(schema: Schema) -> str:
    return str(schema["$ref"]).rsplit("/", 1)[-1]


def is_any(schema: Schema) -> bool:
    return not schema.keys() & {"type", "$ref", "const", "enum", "oneOf", "anyOf"}
