"""Remove from an imported schema what only gets in the way, or is wrong."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..runtime.schema.nodes import (
    Node,
    Schema,
    is_annotation,
    map_subschemas,
    subschemas,
)
from ..spec.project import backtracking
from ..spec.values import value_fault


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
