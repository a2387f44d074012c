"""Turn definitions into one spec document that `generate` is known to take."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from copy import deepcopy
from typing import Any

import msgspec

from ..findings import Finding, Findings
from ..names import Namespace, pascal
from ..runtime.schema.nodes import REF, Schema, is_annotation, subschemas
from ..spec.plain_schema import BadSchema, Normaliser
from ..spec.project import load_documents
from ..spec.references import reachable, tangled_references
from .closing import close_objects
from .definitions import Definition
from .fields import Body, field, object_body
from .tidying import drop_bad_values, unwrapped


class Importer:
    def __init__(
        self,
        keep_open: bool,
        tools: Collection[str] = (),
        types: Collection[str] = (),
        context: Collection[str] = (),
    ) -> None:
        """`tools`, `types` and `context` are the names that the project already has."""
        self._keep_open = keep_open
        self._existing = tools
        self._context = dict.fromkeys(context, "any")
        self._type_names = Namespace(
            [*types, *(pascal(name, "Type") for name in types)], joiner=""
        )
        self._known_types: dict[bytes, dict[str, str]] = {}
        self.tools: dict[str, Body] = {}
        self.types: dict[str, dict[str, Body]] = {}
        """The types that each tool was the first to need."""
        self._added_types: set[str] = set()
        self.unreviewed: set[str] = set()
        """The tools whose `effect` is a guess."""
        self.changed: dict[str, list[str]] = {}
        """The tools that each kind of change was made to."""
        self.skipped: list[Finding] = []

    def add(self, definition: Definition) -> None:
        name = definition.name
        try:
            if name in self.tools or name in self._existing:
                raise BadSchema("another tool has this name")
            self._add(definition)
        except (BadSchema, RecursionError, UnicodeError) as error:
            reason = (
                error
                if isinstance(error, BadSchema)
                else "it is nested too deeply, or its text is broken"
            )
            message = (
                f"`{name.encode(errors='replace').decode()}` was skipped: {reason}"
            )
            self.skipped.append(
                Finding(
                    definition.at,
                    "bad-definition",
                    message,
                    "Correct it, and import it alone.",
                )
            )

    def _add(self, definition: Definition) -> None:
        msgspec.json.encode(
            [
                definition.name,
                definition.description,
                definition.schema,
                definition.result,
            ]
        )
        changes: Counter[str] = Counter()
        source = (
            {"additionalProperties": False}
            if definition.schema is None
            else definition.schema
        )
        root, defs = self._prepared(source, changes, close=not self._keep_open)
        effect = _effect(definition.annotations)
        head: Body = {
            "description": (
                definition.description or root.get("description", "")
            ).strip()
        }
        head = {key: text for key, text in head.items() if text} | {
            "effect": effect or "write"
        }
        root = {
            key: item
            for key, item in root.items()
            if key != "type" and not is_annotation(key)
        }
        returns, result_defs = self._returns(definition.result, changes)
        types = {name: field(schema) for name, schema in (defs | result_defs).items()}
        tool = head | _parameters(deepcopy(root)) | returns
        if self._refusal(definition.name, tool, types):
            # The language's own words are checked more closely than plain JSON Schema is.
            tool = head | {"schema": root} | returns
            types = {
                name: {"schema": schema}
                for name, schema in (defs | result_defs).items()
            }
            if reason := self._refusal(definition.name, tool, types):
                raise BadSchema(reason)
        self.tools[definition.name] = tool
        self.types[definition.name] = {
            name: body for name, body in types.items() if name not in self._added_types
        }
        self._added_types.update(types)
        if effect is None:
            self.unreviewed.add(definition.name)
        for change in changes:
            self.changed.setdefault(change, []).append(definition.name)

    def _prepared(
        self, source: Any, changes: Counter[str], close: bool
    ) -> tuple[Schema, dict[str, Any]]:
        local = Namespace(joiner="")
        normaliser = Normaliser(
            {} if source is True else source,
            lambda hint: local.claim(pascal(hint, "Type")),
        )
        root = unwrapped(normaliser.run())
        defs = {name: unwrapped(schema) for name, schema in normaliser.defs.items()}
        if tangled := tangled_references(defs):
            raise BadSchema(tangled[2])
        while isinstance(root, dict) and {k for k in root if not is_annotation(k)} - {
            "type"
        } == {"$ref"}:
            root = deepcopy(defs[root["$ref"].removeprefix(REF)])
        if not isinstance(root, dict) or "object" not in root.get("type", "object"):
            raise BadSchema("its arguments are not an object")
        defs = {name: defs[name] for name in reachable(root, defs)}
        if close and close_objects(root, defs):
            changes["closed"] += 1
        drop_bad_values(root, defs, changes)
        for schema in defs.values():
            # In the spec language, a type's default would make each use of it optional.
            if isinstance(schema, dict):
                schema.pop("default", None)
        return root, self._renamed(root, defs)

    def _renamed(self, root: Schema, defs: dict[str, Any]) -> dict[str, Any]:
        """Give types names of their own in the project. Tools with the same types share them."""
        key = msgspec.json.encode(defs, order="sorted")
        if key not in self._known_types:
            self._known_types[key] = {
                name: self._type_names.claim(name) for name in defs
            }
        names = self._known_types[key]
        for part in [
            part for top in (root, *defs.values()) for part in subschemas(top)
        ]:
            if "$ref" in part:
                part["$ref"] = REF + names[part["$ref"].removeprefix(REF)]
        return {names[name]: schema for name, schema in defs.items()}

    def _returns(
        self, source: Any, changes: Counter[str]
    ) -> tuple[Body, dict[str, Any]]:
        if source is None:
            return {}, {}
        try:
            root, defs = self._prepared(source, Counter(), close=False)
        except BadSchema:
            root, defs = {}, {}
        rest = {
            key: item
            for key, item in root.items()
            if key != "type" and not is_annotation(key)
        }
        body = object_body(rest, is_root=True)
        closable = "additionalProperties" not in body or not (
            self._keep_open or "additionalProperties" in root
        )
        if body["fields"] and closable and not rest and "rules" not in body:
            return {"returns": body["fields"]}, defs
        changes["result"] += 1
        return {}, {}

    def _refusal(self, name: str, tool: Body, types: dict[str, Body]) -> str | None:
        try:
            load_documents(
                {
                    "import.yaml": {
                        "context": self._context,
                        "types": types,
                        "tools": {name: tool},
                    }
                }
            )
        except Findings as findings:
            return findings.findings[0].message
        return None


def _parameters(rest: Schema) -> Body:
    body = object_body(rest, is_root=True)
    fields = body.pop("fields")
    return (
        ({"parameters": fields} if fields or rest else {})
        | body
        | ({"schema": rest} if rest else {})
    )


def _effect(annotations: dict[str, Any]) -> str | None:
    if annotations.get("readOnlyHint") is True:
        return "read"
    if annotations.get("destructiveHint") is False:
        return "write"
    # MCP takes a tool that writes to be destructive unless it says otherwise.
    if (
        annotations.get("destructiveHint") is True
        or annotations.get("readOnlyHint") is False
    ):
        return "irreversible"
    return None
