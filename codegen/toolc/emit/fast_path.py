"""Work out whether msgspec can decode a tool's arguments, and what else must be checked."""

from __future__ import annotations

import math
from typing import Any

from ..runtime.schema.descriptions import compact
from ..runtime.schema.nodes import (
    Node,
    Schema,
    is_annotation,
    json_type,
    references,
    subschemas,
    without,
)
from ..runtime.validation.plan import FastPath
from ..spec.model import rule_names
from .shapes import TEMPORAL, Record, Shape, Slot, reach
from .structs import held

_MAX_NESTED_RECORDS = 40
_LONG_TEXT = 400
_FAMILIES = {
    **dict.fromkeys(("uuid", *TEMPORAL), "string"),
    **dict.fromkeys(("struct", "map"), "object"),
    "integer": "number",
}
"""In a union, msgspec cannot choose between two of a family as the builder does."""
_RULED_OBJECT = {"type", "properties", "required", "additionalProperties", "allOf"}


def decodable(root: Record) -> bool:
    """Whether msgspec gives the very values that the runtime's builder would."""
    records = reach(root)
    return len(records) < 200 and all(
        not record.awkward and all(map(_shape_decodable, record.shapes()))
        for record in records
    )


def _shape_decodable(shape: Shape) -> bool:
    if shape.opaque or shape.kind == "path":
        return False
    if shape.kind != "union":
        # Its check has a loop for each level, and Python nests only 20 of them.
        return sum(part.kind in ("array", "map") for part in shape.walk()) < 16
    tags = [m.record.tag for m in shape.members if m.record and m.record.tag]
    families = ["object"] * len({(t.key, type(t.shape.choices[0])) for t in tags})
    for member in shape.members:
        if not (member.record and member.record.tag):
            kinds = set(map(json_type, member.choices)) or {member.kind}
            families += [_FAMILIES.get(kind, kind) for kind in kinds]
    values = {tag.shape.choices[0] for tag in tags}
    return len(set(families)) == len(families) and len(values) == len(tags)


def keywords(schema: Schema) -> set[str]:
    return {key for key in schema if not is_annotation(key)}


def typed_exactly(node: Node | None, shape: Shape, also: set[str]) -> bool:
    """Whether decoding as `shape`, with its Structs' own checks, proves `node`.

    `also` names the keywords at the top that something else holds.
    """
    if node is None:
        return True
    if node.ref:
        return keywords(node.schema) == {"$ref"} and typed_exactly(
            node.ref, shape, also
        )
    own = keywords(node.schema) - also
    if node.branches:
        return len(own) == 1 and _union_exact(node, shape, also)
    if node is not node.core or shape.opaque:
        return False
    own.discard("type")
    inner = shape.present
    match inner.kind:
        case "struct":
            return inner.record is not None and (
                inner.record.tag is None or "tag" in also
            )
        case "literal":
            return own in ({"enum"}, {"const"})
        case "array":
            return own <= {"items"} and typed_exactly(
                node.items, inner.members[0], set()
            )
        case "map":
            return own <= {"additionalProperties"} and typed_exactly(
                node.values, inner.members[0], set()
            )
        case "date":
            return own == {"format"}
        case "union":
            return not own and all(member.plain for member in inner.members)
        case kind:
            return not own and kind not in ("uuid", *TEMPORAL)


def _union_exact(node: Node, shape: Shape, also: set[str]) -> bool:
    real = [
        branch
        for branch in node.branches
        if keywords(branch.schema) != {"type"} or branch.types != ("null",)
    ]
    leaves = [leaf for branch in node.branches for leaf in branch.leaves]
    nullable = sum("null" in leaf.types or not leaf.types for leaf in leaves)
    if "oneOf" in node.schema and nullable > 1:
        return False
    if len(real) == 1:
        return typed_exactly(real[0], shape, also)
    tagged = {
        member.node: member
        for member in shape.members
        if member.record and member.record.tag
    }
    if len({branch.core for branch in real}) == len(real) and all(
        branch.core in tagged for branch in real
    ):
        return all(
            typed_exactly(branch, tagged[branch.core], {"tag"}) for branch in real
        )
    simple = all(
        keywords(branch.schema) == {"type"} and "array" not in branch.types
        for branch in real
    )
    return simple and "anyOf" in node.schema and shape.plain


def own_rules(record: Record) -> list[dict[str, Any]] | None:
    """The object's rules about presence, or None if its Struct cannot show all of its schema."""
    node = record.node
    members = node.schema.get("allOf", [])
    rules = [m["x-rule"] for m in members if isinstance(m, dict) and "x-rule" in m]
    defaulted = {slot.key for slot in record.slots if slot.has_default}
    named = {name for rule in rules for name in rule_names(rule)}
    if (
        keywords(node.schema) <= _RULED_OBJECT
        and len(rules) == len(members)
        and node.required <= node.properties.keys()
        and not named & defaulted
    ):
        return rules
    return None


def residue(slot: Slot) -> Schema | bool:
    """What is left to check once a field is decoded.

    True for nothing, a schema that its value must match, or False if only the canonical
    schema on the JSON text can tell.
    """
    kept = held(slot)
    if typed_exactly(slot.node, slot.shape, set(kept)):
        return True
    schema = without(slot.node.schema, is_annotation)
    if not slot.shape.plain or references(schema):
        return False
    if slot.shape.present.kind in ("string", "integer", "number"):
        schema = {
            key: item
            for key, item in schema.items()
            if key not in kept and key != "type"
        }
    return dict(schema)


def fast_path(root: Record) -> FastPath | None:
    if not decodable(root):
        return None
    records = reach(root)
    shapes = [shape for record in records for shape in record.shapes()]
    kinds = {shape.kind for shape in shapes}
    sizer = _Sizer()
    texts = [
        slot
        for slot in root.slots
        if slot.shape.present.kind == "string"
        and sizer.size(slot.shape, slot.node) > 6 * _LONG_TEXT
    ]
    size = sizer.record(root, skip=texts)
    depth = sizer.depth(Shape("struct", record=root))
    return FastPath(
        recheck=any(
            own_rules(r) is None or any(residue(s) is False for s in r.slots)
            for r in records
        ),
        recheck_struct="number" in kinds
        or any("x-rules" in record.node.schema for record in records),
        deep=depth == math.inf,
        floats=not kinds.isdisjoint(("number", "any")),
        depth=1 if depth == math.inf else int(depth),
        size=int(size) if size < 2**40 else None,
        texts={slot.key: slot.attribute for slot in texts},
        sourced=_sourced(root),
    )


def _sourced(root: Record) -> dict[str, tuple[str, ...]]:
    direct = {
        slot.attribute: slot.node.schema["x-from"]
        for slot in root.fields
        if "x-from" in slot.node.schema
    }
    marks = [part for part in subschemas(root.node.schema) if "x-from" in part]
    if len(marks) != len(direct) or references(root.node.schema):
        return {}
    return {
        name: tuple(source["source"] for source in sources)
        for name, sources in direct.items()
    }


class _Sizer:
    """Upper bounds on the bytes and the nesting of valid values."""

    def __init__(self) -> None:
        self._sizes: dict[Record, float] = {}
        self._depths: dict[Record, float] = {}

    def record(self, record: Record, skip: list[Slot] | None = None) -> float:
        if record not in self._sizes:
            self._sizes[record] = math.inf
            if len(self._sizes) <= _MAX_NESTED_RECORDS:
                self._sizes[record] = 2 + sum(
                    6 * len(slot.key)
                    + 6
                    + (0 if slot in (skip or ()) else self.size(slot.shape, slot.node))
                    for slot in record.slots
                )
        return self._sizes[record]

    def size(self, shape: Shape, node: Node | None) -> float:
        # Alternatives of one Python type are merged, so the bounds come from the schema.
        leaves = node.leaves if node else []
        if shape.record:
            return self.record(shape.record)
        if shape.kind == "union":
            return max(self.size(member, node) for member in shape.members)
        if shape.kind == "literal":
            return max(len(compact(choice).encode()) for choice in shape.choices)
        if shape.kind in ("string", "array"):
            fitting = [leaf for leaf in leaves if shape.kind in leaf.types]
            if len(fitting) != 1:
                return math.inf
            if shape.kind == "string":
                return 2 + 6 * float(fitting[0].schema.get("maxLength", math.inf))
            return 2 + (1 + self.size(shape.members[0], fitting[0].items)) * max(
                1.0, fitting[0].schema.get("maxItems", math.inf)
            )
        return math.inf if shape.kind in ("any", "map") else 400

    def depth(self, shape: Shape) -> float:
        if shape.kind == "any":
            return math.inf
        if shape.record:
            record = shape.record
            if record not in self._depths:
                self._depths[record] = math.inf
                if len(self._depths) <= _MAX_NESTED_RECORDS:
                    self._depths[record] = 1 + max(
                        (self.depth(slot.shape) for slot in record.slots), default=0
                    )
            return self._depths[record]
        return (shape.kind in ("array", "map")) + max(
            map(self.depth, shape.members), default=0
        )
