"""The one pass from a canonical schema to what a provider takes.

The result may allow more than the canonical schema, never less, and its descriptions say
what the difference is.
"""

from __future__ import annotations

from collections.abc import Callable
from graphlib import TopologicalSorter
from itertools import combinations
from typing import Any

from ..runtime.explain import shared_tag
from ..runtime.kinds import KINDS
from ..runtime.schema import (
    REF,
    Document,
    Node,
    Schema,
    is_annotation,
    json_type,
    map_subschemas,
    references,
    subschemas,
    without,
)
from ..spec.canonical import ENTANGLED, combine, or_null
from .abilities import Abilities
from .words import described, enforced_words, keyword_words

MAX_INLINED = 1_000
"""Past this many subschemas, references stay as references."""
_MAX_INLINED_CHAIN = 30
# Loosening what stands under these would refuse calls that are valid.
_INVERTING = ("not", "if", "contains")
_PRESENCE = ("allOf", "anyOf", "oneOf", "not", "if", "minProperties", "maxProperties")


class NotStrict(Exception):
    """A strict definition would change the tool's meaning. The message says why."""


def inlined(whole: Schema) -> Schema:
    """The schema with its references written out, unless that is endless or huge."""
    defs = whole.get("$defs")
    if not defs or Document(defs).recursive:
        return whole
    root = {key: item for key, item in whole.items() if key != "$defs"}
    sizes: dict[str, int] = {}
    chains: dict[str, int] = {}
    uses = {name: references(schema) for name, schema in defs.items()}
    for name in TopologicalSorter(uses).static_order():
        sizes[name] = len(subschemas(defs[name])) + sum(
            sizes[other] for other in uses[name]
        )
        chains[name] = 1 + max((chains[other] for other in uses[name]), default=0)
    if (
        sum(sizes[n] for n in references(root)) > MAX_INLINED
        or max(chains.values()) > _MAX_INLINED_CHAIN
    ):
        return whole

    def expand(schema: Any) -> Any:
        if isinstance(schema, bool):
            return schema
        schema = map_subschemas(schema, expand)
        if "$ref" not in schema:
            return schema
        target = expand(defs[schema.pop("$ref").removeprefix(REF)])
        if isinstance(target, dict) and ENTANGLED.isdisjoint(schema):
            return combine(target, schema)
        return combine(schema, {"allOf": [target]})

    result: Schema = expand(root)
    return result


class Lowering:
    """Lowers one tool's schema for one set of abilities."""

    def __init__(
        self,
        whole: Schema,
        can: Abilities,
        tool_name: Callable[[str], str],
        changes: bool = False,
    ) -> None:
        self._can = can
        self._tool_name = tool_name
        self._changes = changes
        self._defs = whole.get("$defs", {})
        self._document = Document(self._defs)
        self.nulls = False
        """Some optional field is shown as required and nullable."""
        if self._defs and not can.recursion and self._document.recursive:
            raise NotStrict("it is recursive")
        root = {k: v for k, v in whole.items() if k not in ("$defs", "description")}
        self.schema, self.words = self._lower(root, is_root=True)
        """The schema, and the phrases that belong in the tool's own description."""
        kept = {}
        names = references(self.schema)
        for name in names:
            if name not in kept:
                kept[name] = self._described(self._defs[name])
                names += references(kept[name])
        if kept:
            self.schema["$defs"] = dict(sorted(kept.items()))

    def _described(
        self, source: Any, optional: bool = False, note: str | None = None
    ) -> Any:
        if isinstance(source, bool):
            source = {} if source else {"not": {}}
        schema, words = self._lower(source)
        if optional:
            schema = or_null(
                {**schema, "enum": [schema["const"]]} if "const" in schema else schema
            )
            schema.pop("const", None)
        if text := described(
            source.get("description"), [note, *words] if note else words
        ):
            schema["description"] = text
        if "$ref" in schema and len(schema) > 1 and not self._can.ref_siblings:
            schema["anyOf"] = [{"$ref": schema.pop("$ref")}]
        return schema

    def _lower(self, source: Schema, is_root: bool = False) -> tuple[Schema, list[str]]:
        can = self._can
        words = enforced_words(source, self._tool_name, self._changes)
        schema = {
            k: v
            for k, v in source.items()
            if k != "description" and not k.startswith("x-")
        }
        allowed = can.keywords - can.not_at_root if is_root else can.keywords
        self._drop_worded(source, schema, allowed)
        if "const" in schema and "const" not in allowed and "enum" not in schema:
            schema["enum"] = [schema.pop("const")]
        exact = list(_INVERTING)
        if "oneOf" in schema:
            apart = self._apart(schema["oneOf"])
            if "oneOf" in allowed:
                exact += [] if apart else ["oneOf"]
            elif "anyOf" in allowed and schema.keys().isdisjoint(
                ("anyOf", "type", "$ref")
            ):
                schema["anyOf"] = schema.pop("oneOf")
                words += [] if apart else ["must fit exactly one alternative"]
        dropped = {k: schema.pop(k) for k in self._unwanted(schema, allowed)}
        words += keyword_words(dropped)
        if can.strict:
            _require_strict_shape(schema)
        properties = schema.pop("properties", None)
        held = {
            k: without(schema[k], _is_private)
            for k in exact
            if k in schema and k != "oneOf"
        }
        if "oneOf" in exact:
            held["oneOf"] = [self._exact_branch(branch) for branch in schema["oneOf"]]
        lowered = (
            map_subschemas(
                {k: v for k, v in schema.items() if k not in held}, self._inner
            )
            | held
        )
        if (
            can.arrays_need_items
            and "array" in schema.get("type", "")
            and "unevaluatedItems" not in schema
        ):
            lowered.setdefault("items", {})
        if properties is not None or (
            can.strict and "object" in schema.get("type", "")
        ):
            lowered = self._with_properties(source, lowered, properties or {})
        return lowered, words

    def _inner(self, source: Any) -> Any:
        return (
            source
            if isinstance(source, bool) and not self._can.strict or source is False
            else self._described(source)
        )

    def _exact_branch(self, branch: Any) -> Any:
        """A branch of an overlapping `oneOf`, with words but with nothing loosened."""
        if isinstance(branch, bool):
            return branch
        words = enforced_words(branch, self._tool_name, self._changes)
        schema = map_subschemas(
            {k: v for k, v in branch.items() if not _is_private(k)}, self._exact_branch
        )
        return (
            {**schema, "description": described(branch.get("description"), words)}
            if words
            else schema
        )

    def _drop_worded(
        self, source: Schema, schema: Schema, allowed: frozenset[str]
    ) -> None:
        """Remove the keywords that `enforced_words` has already said better."""
        kind = source.get("x-type")
        for key, item in KINDS[kind].keywords.items() if kind else ():
            shown = key in allowed and (
                key == "minLength"
                or (key == "pattern" and kind in ("time", "duration"))
            )
            if key == "format":
                shown = (
                    kind in ("uuid", "email")
                    or self._can.formats is None
                    or item in self._can.formats
                )
            if schema.get(key) == item and not shown:
                del schema[key]
        if "allOf" in schema and "allOf" not in allowed:
            members = [
                m
                for m in schema.pop("allOf")
                if not (isinstance(m, dict) and "x-rule" in m)
            ]
            for member in list(members):
                # A second pattern can take the place of a built-in one.
                if (
                    isinstance(member, dict)
                    and member.keys() == {"pattern"}
                    and "pattern" not in schema
                ):
                    schema.update(member)
                    members.remove(member)
            if members:
                schema["allOf"] = members

    def _unwanted(self, schema: Schema, allowed: frozenset[str]) -> list[str]:
        can = self._can
        keys = {key for key in schema if key not in allowed}
        if (
            can.formats is not None
            and "format" in schema
            and schema["format"] not in can.formats
        ):
            keys.add("format")
        if can.refused_patterns and can.refused_patterns.search(
            schema.get("pattern", "")
        ):
            keys.add("pattern")
        if (
            can.max_min_items is not None
            and schema.get("minItems", 0) > can.max_min_items
        ):
            keys.add("minItems")
        if can.enum_types is not None:
            for key in {"enum", "const"} & schema.keys():
                listed = schema[key] if key == "enum" else [schema[key]]
                if not listed or not set(map(json_type, listed)) <= can.enum_types:
                    keys.add(key)
        if not can.ref_siblings:
            if "$ref" in schema:
                keys |= {
                    key for key in schema if key != "$ref" and not is_annotation(key)
                }
            elif "anyOf" in schema and ("type" in schema or "properties" in schema):
                keys.add("anyOf")
        # These allow what their neighbours cover, so alone they would allow too little.
        for neighbour, key in (
            ("patternProperties", "additionalProperties"),
            ("prefixItems", "items"),
        ):
            if neighbour in keys:
                keys.add(key)
        if not keys.isdisjoint(("allOf", "anyOf", "oneOf", "if", "dependentSchemas")):
            keys |= {"unevaluatedProperties", "unevaluatedItems"}
        return [key for key in schema if key in keys]

    def _with_properties(
        self, source: Schema, lowered: Schema, properties: Schema
    ) -> Schema:
        can = self._can
        required = list(lowered.get("required", ()))
        shown = {}
        for key, field in properties.items():
            if can.all_required and key not in required:
                shown[key] = self._described(
                    field, optional=self._null_can_mean_absent(source, key, field)
                )
            elif (
                key in required
                and not can.required_recursion
                and self._document.recursive
                and references(field)
            ):
                required.remove(key)
                shown[key] = self._described(field, note="required")
            else:
                shown[key] = self._described(field)
        if can.strict and not properties.keys() >= set(required):
            raise NotStrict("it requires a key that it does not list")
        head = {"type": lowered["type"]} if "type" in lowered else {}
        lowered = {**head, "properties": shown, **lowered}
        if can.all_required:
            lowered["required"] = list(shown)
        elif "required" in lowered:
            lowered["required"] = required
        return lowered

    def _null_can_mean_absent(self, holder: Schema, key: str, field: Any) -> bool:
        """Whether null must be added to an optional field. Raises if null is taken."""
        if not Node(field, self._document).is_valid(None):
            self.nulls = True
            return True
        counted = any(
            k in holder for k in (*_PRESENCE, "dependentRequired", "dependentSchemas")
        )
        if (
            isinstance(field, dict)
            and field.get("default", ...) is None
            and not counted
        ):
            return False
        raise NotStrict(f"`{key}` can be left out or null, and the two differ")

    def _apart(self, branches: list[Any]) -> bool:
        """Whether no value can fit two of these, however their strings are loosened."""
        for one, other in combinations(
            [Node(b, self._document) for b in branches[:50]], 2
        ):
            for a, b in ((a, b) for a in one.leaves for b in other.leaves):
                kinds = [
                    {"number" if t == "integer" else t for t in n.types} for n in (a, b)
                ]
                if not all(kinds):
                    return False
                both = kinds[0] & kinds[1]
                listed = (
                    a.choices is not None
                    and b.choices is not None
                    and not any(map(b.is_valid, a.choices))
                )
                if (
                    both
                    and not listed
                    and not (both == {"object"} and shared_tag([a, b]))
                ):
                    return False
        return len(branches) <= 50


def _is_private(keyword: str) -> bool:
    return keyword.startswith("x-")


def _require_strict_shape(schema: Schema) -> None:
    types = schema.get("type", "")
    if not types and schema.keys().isdisjoint(("anyOf", "$ref")):
        raise NotStrict("a field has no single type")
    if "object" in types and schema.get("additionalProperties") is not False:
        raise NotStrict("it has a map or an open object")
    if "array" in types and not isinstance(schema.get("items"), dict):
        raise NotStrict("an array's items have no single type")


def tally(schema: Schema) -> dict[str, int]:
    """What a strict schema uses of each documented limit."""
    parts = subschemas(schema)
    keys = [key for part in parts for key in part.get("properties", ())]
    enums = [part["enum"] for part in parts if "enum" in part]
    values = [v for enum in enums for v in enum] + [
        p["const"] for p in parts if "const" in p
    ]
    return {
        "tools": 1,
        "properties": len(keys),
        "levels": max(map(_levels, [schema, *schema.get("$defs", {}).values()])),
        "enum values": sum(map(len, enums)),
        "characters in names and values": sum(
            len(str(t)) for t in (*keys, *values, *schema.get("$defs", ()))
        ),
        "characters in one long enum": max(
            (sum(len(str(v)) for v in e) for e in enums if len(e) > 250), default=0
        ),
        "optional fields": sum(
            len(p.get("properties", ())) - len(p.get("required", ())) for p in parts
        ),
        "unions": sum(
            "anyOf" in part or isinstance(part.get("type"), list) for part in parts
        ),
    }


def _levels(schema: Schema) -> int:
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    inner += [schema["items"]] if "items" in schema else []
    return ("properties" in schema) + max(
        (_levels(s) for s in inner if isinstance(s, dict)), default=0
    )
