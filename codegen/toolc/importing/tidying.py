"""The deliberate changes that import makes to a schema, each of which it reports."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..runtime.explain import shared_tag
from ..runtime.schema import (
    REF,
    Node,
    Schema,
    is_annotation,
    map_subschemas,
    references,
    subschemas,
)
from ..spec.project import backtracking
from ..spec.verify import value_fault

_IN_PLACE = (
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "dependentSchemas",
    "$ref",
)
_SAYS_EXTRAS = ("additionalProperties", "unevaluatedProperties", "patternProperties")


def unwrapped(schema: Any) -> Any:
    """Without the one-member `allOf` and unions that generators wrap references in."""
    if isinstance(schema, bool):
        return schema
    schema = map_subschemas(schema, unwrapped)
    keys = [key for key in schema if not is_annotation(key) and key != "$defs"]
    if (
        keys in (["allOf"], ["anyOf"], ["oneOf"])
        and len(schema[keys[0]]) == 1
        and isinstance(schema[keys[0]][0], dict)
    ):
        return {**schema.pop(keys[0])[0], **schema}
    return schema


def close_objects(root: Schema, defs: dict[str, Any], changes: Counter[str]) -> None:
    """Close each object that lists properties, where it alone describes its value."""
    open_spots: list[Schema] = []
    uses: Counter[str] = Counter()

    def visit(schema: Any, is_root: bool = False) -> None:
        if not isinstance(schema, dict):
            return
        own = {key for key in schema if not is_annotation(key)}
        if own == {"$ref"}:
            uses[schema["$ref"].removeprefix(REF)] += 1
            return
        if own - {"type"} in ({"anyOf"}, {"oneOf"}) and not is_root:
            # Closing the branches of a oneOf could let in a value that fitted two of them.
            for branch in schema.get("anyOf") or schema["oneOf"]:
                if "anyOf" in own or _tells_apart(schema["oneOf"], defs):
                    visit(branch)
            return
        others = [
            part
            for key in _IN_PLACE
            if key in schema
            for part in subschemas({key: schema[key]})
        ]
        listed = schema.get("properties", {}).keys()
        named = {
            key
            for part in others
            for key in (*part.get("properties", ()), *part.get("required", ()))
        }
        if named - listed or any("$ref" in part for part in others):
            if (
                listed
                and own.isdisjoint(_SAYS_EXTRAS)
                and not named
                - listed
                - {k for p in others for k in p.get("properties", ())}
            ):
                schema["unevaluatedProperties"] = False
                changes["closed"] += 1
            return
        if own.isdisjoint(_SAYS_EXTRAS) and (
            listed or (is_root and "properties" in schema)
        ):
            open_spots.append(schema)
        described_twice = {
            key
            for part in others
            for key, s in part.get("properties", {}).items()
            if isinstance(s, dict) and "properties" in s
        }
        for key, inner in schema.get("properties", {}).items():
            if key not in described_twice:
                visit(inner)
        for inner in (
            schema.get("items"),
            schema.get("additionalProperties"),
            *schema.get("prefixItems", ()),
        ):
            visit(inner)

    visit(root, is_root=True)
    in_root = list(open_spots)
    by_def: dict[str, list[Schema]] = {}
    for name, schema in defs.items():
        open_spots.clear()
        visit(schema)
        by_def[name] = list(open_spots)
    # A type that is also used as a part of something else must stay open.
    total = Counter(
        name for schema in (root, *defs.values()) for name in references(schema)
    )
    parts = [name for name in defs if total[name] != uses[name]]
    for name in parts:
        parts += [
            other
            for other in dict.fromkeys(references(defs[name]))
            if other not in parts
        ]
    for schema in in_root + [
        s for name, listed in by_def.items() if name not in parts for s in listed
    ]:
        needed = [
            *schema.get("required", ()),
            *(k for ks in schema.get("dependentRequired", {}).values() for k in ks),
        ]
        for key in needed:
            schema["properties"].setdefault(key, {})
        schema["additionalProperties"] = False
        changes["closed"] += 1


def _tells_apart(branches: list[Any], defs: dict[str, Any]) -> bool:
    cores = [
        node.core for node in Node.root({"oneOf": branches, "$defs": defs}).branches
    ]
    objects = [core for core in cores if "object" in core.types or not core.types]
    return len(objects) < 2 or shared_tag(objects) is not None


def drop_bad_values(root: Schema, defs: dict[str, Any], changes: Counter[str]) -> None:
    """Remove the defaults, examples and enum members that break their own schemas."""
    backtracks = backtracking({**root, "$defs": defs})
    # Inner ones first, since an outer default is completed by them.
    for schema in reversed(
        [part for top in (root, *defs.values()) for part in subschemas(top)]
    ):
        for key in schema.get("required", ()):
            inner = schema.get("properties", {}).get(key)
            if isinstance(inner, dict) and inner.pop("default", ...) is not ...:
                changes["required default"] += 1
        if schema.keys().isdisjoint(("default", "examples", "enum")):
            continue
        node = Node.root({**schema, "$defs": defs} if defs else schema, backtracks)
        if "default" in schema and value_fault(node, schema["default"]):
            del schema["default"]
            changes["default"] += 1
        for key in {"examples", "enum"} & schema.keys():
            good = [value for value in schema[key] if not value_fault(node, value)]
            if len(good) < len(schema[key]):
                changes[key if good or key == "examples" else "unusable enum"] += 1
            if good:
                schema[key] = good
            elif key == "examples":
                del schema[key]
