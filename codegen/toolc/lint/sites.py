"""Every field and value that a model can send, with the place where it is written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ..findings import Position
from ..runtime.schema.field_types import FIELD_TYPES, FieldType
from ..runtime.schema.keywords import X_FROM, X_HINT, X_TYPE
from ..runtime.schema.nodes import REF, Schema
from ..spec.model import Field, ToolSpec
from ..spec.project import Project

_COMBINING = frozenset({"$ref", "allOf", "anyOf", "oneOf"})
_ABOUT_PRESENCE = frozenset({"required", "not", "description"})


class SpecPlace(Struct, frozen=True, gc=False):
    at: Position
    label: str
    """Such as `place_order.lines[].quantity`. Inside a named type it starts at that name."""
    allow: dict[str, Position]
    """The rules that are allowed here, and the field that allows each."""
    field: Field


Part = tuple[Any, SpecPlace]


class ValueSite(Struct, gc=False):
    """One alternative of what a field takes, with its references and `allOf` merged."""

    place: SpecPlace
    schema: Schema
    types: frozenset[str]
    parts: list[Part]

    @property
    def listed(self) -> bool:
        """Whether it is one of a known set of values."""
        return "enum" in self.schema or "const" in self.schema or self.from_results

    @property
    def from_results(self) -> bool:
        """Whether it must be a field of an earlier result. A text can hold any word."""
        sources = self.schema.get(X_FROM)
        return bool(sources) and all(
            source.get("tool") not in (None, source["source"])
            for source in sources or ()
        )

    @property
    def field_type(self) -> FieldType | None:
        return FIELD_TYPES.get(self.schema.get(X_TYPE, ""))

    @property
    def is_exact_number(self) -> bool:
        return self.field_type is not None and self.field_type.numeric


class ParameterSite(Struct, gc=False):
    """A field of the arguments, at any depth."""

    place: SpecPlace
    name: str
    tool: ToolSpec
    siblings: list[str]
    description: str
    values: list[ValueSite]
    """What it takes, followed by what its arrays hold."""
    hinted: bool

    @property
    def free_strings(self) -> list[ValueSite]:
        """The alternatives that take a string of the model's own making."""
        return [
            value
            for value in self.values
            if ("string" in value.types or not value.types)
            and not value.listed
            and (value.field_type is None or value.field_type.python is str)
        ]


class Sites:
    """Walks the parameters of every tool. A named type's fields are visited once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._fields = {id(s): field for field, s in project.canonical.built}
        self._type_names = {d: n for n, d in project.canonical.def_names.items()}
        self._seen: set[tuple[object, ...]] = set()
        self.values: list[ValueSite] = []
        self.parameters: list[ParameterSite] = []
        for name, tool in project.tools.items():
            pending = self._values([(project.parameters[name], tool_place(tool))])
            while pending:
                value = pending.pop()
                self.values.append(value)
                if not value.listed:
                    pending += self._inside(value, tool)

    def _enter(self, schema: Any, label: str, outer: SpecPlace) -> Part:
        """Plain JSON Schema has no positions, so it stands at its `schema:` key."""
        if field := self._fields.get(id(schema)):
            return schema, field_place(field, label, outer.allow)
        at = outer.field.places.get("schema", outer.at)
        return schema, SpecPlace(at, label, outer.allow, outer.field)

    def _conjuncts(self, parts: list[Part]) -> list[Part]:
        """The schemas that all judge one value."""
        found = {id(s): (s, place) for s, place in parts if isinstance(s, dict)}
        pending = list(found.values())
        for schema, place in pending:
            inner = [
                self._enter(s, place.label, place) for s in schema.get("allOf", ())
            ]
            if "$ref" in schema:
                name = schema["$ref"].removeprefix(REF)
                label = self._type_names.get(name, name)
                inner.append(self._enter(self._project.defs[name], label, place))
            for part in inner:
                if isinstance(part[0], dict) and id(part[0]) not in found:
                    found[id(part[0])] = part
                    pending.append(part)
        return pending

    def _values(
        self, parts: list[Part], outer: tuple[Part, ...] = ()
    ) -> list[ValueSite]:
        first, place = parts[0]
        if any(schema is False or schema == {"not": {}} for schema, _ in parts):
            return []
        if len(parts) > 1 or first is True or not _COMBINING.isdisjoint(first):
            parts = self._conjuncts(parts)
            for schema, holder in parts:
                if branches := _branches(schema):
                    return [
                        value
                        for branch in branches
                        for value in self._values(
                            [self._enter(branch, holder.label, holder)],
                            (*outer, *parts),
                        )
                    ]
        parts = [*outer, *parts]
        merged: Schema = {}
        for schema, holder in reversed(parts):
            if "type" in schema and "type" not in merged:
                place = holder
            merged.update(schema)
        named = merged.get("type", ())
        types = frozenset([named] if isinstance(named, str) else named)
        return [ValueSite(self._definition(place), merged, types, parts)]

    def _definition(self, place: SpecPlace) -> SpecPlace:
        """Named scalars are written out where they are used; this leads back to the name."""
        while named := self._project.specs.types.get(name := place.field.type or ""):
            place = field_place(named.field, name, place.allow)
        return place

    def _is_new(self, role: str, parts: list[Part]) -> bool:
        key = (role, *(id(s) for s, _ in parts), parts[0][1].at, *parts[0][1].allow)
        new = key not in self._seen
        self._seen.add(key)
        return new

    def _held(
        self, value: ValueSite, keywords: tuple[str, ...], step: str
    ) -> list[Part]:
        return [
            self._enter(inner, place.label + step, place)
            for schema, place in value.parts
            for keyword in keywords
            if keyword in schema
            for inner in _members(keyword, schema[keyword])
            if isinstance(inner, dict)
        ]

    def _items(self, value: ValueSite) -> list[Part]:
        return self._held(value, ("items", "prefixItems"), "[]")

    def _inside(self, value: ValueSite, tool: ToolSpec) -> Iterator[ValueSite]:
        if value.types and value.types.isdisjoint(("array", "object")):
            return
        unlisted = self._held(
            value, ("additionalProperties", "patternProperties"), ".*"
        )
        for part in *self._items(value), *unlisted:
            if self._is_new("[]", [part]):
                yield from self._values([part])
        properties = self._properties(value)
        siblings = list(properties)
        for name, parts in properties.items():
            if self._is_new(f".{name}", parts) and (values := self._values(parts)):
                self.parameters.append(
                    self._parameter(name, parts[0][1], values, tool, siblings)
                )
                yield from values

    def _properties(self, value: ValueSite) -> dict[str, list[Part]]:
        properties: dict[str, list[Part]] = {}
        conditional = self._held(value, ("then", "else", "dependentSchemas"), "")
        for schema, place in *value.parts, *conditional:
            for name, inner in schema.get("properties", {}).items():
                label = f"{place.label}.{name}"
                # A field that `schema:` also describes has been joined into a new schema.
                if field := place.field.fields.get(name):
                    part = inner, field_place(field, label, place.allow)
                else:
                    part = self._enter(inner, label, place)
                properties.setdefault(name, []).append(part)
        return properties

    def _parameter(
        self,
        name: str,
        place: SpecPlace,
        values: list[ValueSite],
        tool: ToolSpec,
        siblings: list[str],
    ) -> ParameterSite:
        values = values + [
            item
            for value in values
            if "array" in value.types
            for part in self._items(value)
            for item in self._values([part])
        ]
        texts = (v.schema["description"] for v in values if "description" in v.schema)
        hinted = any(X_HINT in value.schema for value in values)
        # What its type or its items allow is allowed for the field.
        allow = {k: at for value in values for k, at in value.place.allow.items()}
        place = SpecPlace(place.at, place.label, place.allow | allow, place.field)
        return ParameterSite(
            place, name, tool, siblings, next(texts, ""), values, hinted
        )


def tool_place(tool: ToolSpec) -> SpecPlace:
    return field_place(tool.parameters, tool.name, {})


def field_place(field: Field, label: str, allow: dict[str, Position]) -> SpecPlace:
    if field.allow:
        allow = allow | dict.fromkeys(field.allow, field.place("allow"))
    return SpecPlace(field.at, label, allow, field)


def _members(keyword: str, held: Any) -> list[Any]:
    if keyword in ("patternProperties", "dependentSchemas"):
        return list(held.values())
    return held if isinstance(held, list) else [held]


def _branches(schema: Schema) -> list[Any]:
    """A union's alternatives, unless they only say which fields are given."""
    branches: list[Any] = schema.get("oneOf") or schema.get("anyOf") or []
    shaping = any(isinstance(b, dict) and b.keys() - _ABOUT_PRESENCE for b in branches)
    return branches if shaping else []
