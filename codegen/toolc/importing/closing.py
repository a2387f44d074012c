"""Close the objects that list properties and say nothing of other keys.

An object is closed only where its schema alone describes the value. Closing one part of
an `allOf`, say, would refuse the properties of the other parts.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..runtime.schema.nodes import (
    REF,
    Node,
    Schema,
    is_annotation,
    references,
    subschemas,
)
from ..runtime.schema.unions import shared_tag
from ..spec.references import reachable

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


def close_objects(root: Schema, defs: dict[str, Any]) -> bool:
    """Change the schemas in place, and say whether any was closed."""
    finder = _Finder(defs)
    found = finder.find(root, is_root=True)
    by_name = {name: finder.find(schema) for name, schema in defs.items()}
    uses = Counter(
        name for schema in (root, *defs.values()) for name in references(schema)
    )
    parts = [
        {"$ref": REF + name} for name in defs if uses[name] != finder.whole_uses[name]
    ]
    stay_open = set(reachable({"allOf": parts}, defs))
    found += [spot for name in defs if name not in stay_open for spot in by_name[name]]
    for schema, keyword in found:
        needs = schema.get("dependentRequired", {}).values()
        if keyword == "additionalProperties":
            for key in (
                *schema.get("required", ()),
                *(k for keys in needs for k in keys),
            ):
                schema["properties"].setdefault(key, {})
        schema[keyword] = False
    return bool(found)


class _Finder:
    def __init__(self, defs: dict[str, Any]) -> None:
        self._defs = defs
        self.whole_uses: Counter[str] = Counter()
        """How often each of `defs` stands for a whole value."""

    def find(self, schema: Any, is_root: bool = False) -> list[tuple[Schema, str]]:
        """The objects to close, each with the keyword that closes it."""
        if not isinstance(schema, dict):
            return []
        own = {key for key in schema if not is_annotation(key)}
        if own == {"$ref"}:
            self.whole_uses[schema["$ref"].removeprefix(REF)] += 1
            return []
        if own - {"type"} in ({"anyOf"}, {"oneOf"}) and not is_root:
            # Closing a oneOf's branches could let in a value that used to fit two of them.
            if "oneOf" in own and not self._told_apart(schema["oneOf"]):
                return []
            return self._find_all(schema.get("anyOf") or schema["oneOf"])
        others = subschemas({key: schema[key] for key in _IN_PLACE if key in schema})
        listed = schema.get("properties", {})
        described = {key for part in others for key in part.get("properties", ())}
        required = {key for part in others for key in part.get("required", ())}
        unsaid = own.isdisjoint(_SAYS_EXTRAS) and (
            listed or (is_root and "properties" in own)
        )
        found = []
        if (described | required) <= listed.keys() and not any(
            "$ref" in p for p in others
        ):
            found += [(schema, "additionalProperties")] if unsaid else []
        elif (
            unsaid
            and listed
            and required | set(schema.get("required", ())) <= described | listed.keys()
        ):
            found.append((schema, "unevaluatedProperties"))
        inner = [field for key, field in listed.items() if key not in described]
        inner += [schema.get("items"), schema.get("additionalProperties")]
        return found + self._find_all([*inner, *schema.get("prefixItems", ())])

    def _find_all(self, schemas: list[Any]) -> list[tuple[Schema, str]]:
        return [spot for schema in schemas for spot in self.find(schema)]

    def _told_apart(self, branches: list[Any]) -> bool:
        union = Node.root({"oneOf": branches, "$defs": self._defs})
        cores = [branch.core for branch in union.branches]
        objects = [core for core in cores if "object" in core.types or not core.types]
        return len(objects) < 2 or shared_tag(objects) is not None
