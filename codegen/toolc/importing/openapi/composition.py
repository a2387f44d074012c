"""Look through a schema's references and `allOf`, and find a discriminator's choices."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from msgspec import Struct

from .document import Document, Object, Unreadable


class Choice(Struct):
    """One of the schemas that a discriminator selects."""

    ref: str
    tags: list[Any]
    """The values of the discriminating field that select it."""


class Composition:
    def __init__(self, document: Document) -> None:
        self._document = document

    def parts(self, schema: Any) -> list[Object]:
        """Each schema that a value must fit to fit this one: bases first, itself last."""
        found: list[Object] = []
        self._gather(schema, found, set())
        return found

    def _gather(self, schema: Any, found: list[Object], seen: set[int]) -> None:
        if isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            if "$ref" in schema:
                self._gather(self._document.target(schema["$ref"]), found, seen)
            for member in listed(schema, "allOf"):
                self._gather(member, found, seen)
            found.append(schema)

    def keyword(self, schema: Any, key: str) -> Any:
        """A keyword's value in the last of the parts that has it."""
        return next((p[key] for p in reversed(self.parts(schema)) if key in p), None)

    def read_only(self, parts: list[Object]) -> set[str]:
        """The fields that only a response may hold."""
        return {
            name
            for part in parts
            for name, field in properties(part).items()
            if self.keyword(field, "readOnly") is True
        }

    def choices(self, schema: Object) -> list[Choice]:
        """Empty unless the schema has a discriminator that selects named schemas."""
        name = tag_name(schema)
        if name is None:
            return []
        mapping = self._mapping(schema)
        branches = listed(schema, "oneOf") or listed(schema, "anyOf")
        if branches:
            refs = [b.get("$ref") if isinstance(b, dict) else None for b in branches]
            if None in refs:
                return []
        else:
            refs = [*mapping.values(), *self._heirs.get(id(schema), ())]
        choices: dict[int, Choice] = {}
        for ref in map(str, refs):
            target = self._document.target(ref)
            tags = [t for t, r in mapping.items() if self._document.target(r) is target]
            choices.setdefault(id(target), Choice(ref, self._tags(ref, name, tags)))
        return list(choices.values())

    def _mapping(self, schema: Object) -> dict[str, str]:
        stated = schema["discriminator"]
        mapping = stated.get("mapping") if isinstance(stated, dict) else None
        return {
            tag: self._document.schemas.get(str(ref), str(ref))
            for tag, ref in (mapping if isinstance(mapping, dict) else {}).items()
        }

    def _tags(self, ref: str, name: str, mapped: list[str]) -> list[Any]:
        """By the mapping, else by the values that the field lists, else by the schema's name."""
        target = self._document.target(ref)
        fields = [properties(part).get(name) for part in self.parts(target)]
        field = {"allOf": fields}
        const = self.keyword(field, "const")
        allowed = [const] if const is not None else self.keyword(field, "enum")
        tags = mapped or [str(target.get("x-discriminator-value") or last_name(ref))]
        if not isinstance(allowed, list):
            is_number = self.keyword(field, "type") in ("integer", "number")
            return [int(t) if is_number and t.isdecimal() else t for t in tags]
        # A mapping's keys are text, whatever the field's type.
        wanted = {tag.lower() for tag in tags}
        exact = [value for value in allowed if value in tags]
        return exact or [v for v in allowed if str(v).lower() in wanted] or allowed

    @cached_property
    def _heirs(self) -> dict[int, list[str]]:
        """For each schema with a discriminator, the named schemas that extend it."""
        heirs: dict[int, list[str]] = {}
        for ref in self._document.schemas.values():
            try:
                schema = self._document.follow({"$ref": ref})
                bases = self.parts(schema)[:-1]
            except Unreadable:
                continue  # It is reported for any operation that uses it.
            for base in bases:
                if tag_name(base):
                    heirs.setdefault(id(base), []).append(ref)
        return heirs


def tag_name(schema: Object) -> str | None:
    stated = schema.get("discriminator")
    name = stated.get("propertyName") if isinstance(stated, dict) else stated
    return name if isinstance(name, str) else None


def last_name(ref: str) -> str:
    """`Pet`, for `#/components/schemas/Pet` or `models/Pet.yaml`."""
    address, _, fragment = ref.partition("#")
    if fragment.strip("/"):
        return fragment.rpartition("/")[2]
    return address.rpartition("/")[2].rsplit(".", 1)[0]


def listed(schema: Object, key: str) -> list[Any]:
    value = schema.get(key)
    return value if isinstance(value, list) else []


def properties(schema: Object) -> Object:
    value = schema.get("properties")
    return value if isinstance(value, dict) else {}
