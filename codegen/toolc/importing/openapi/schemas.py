"""Restate a description's schemas as JSON Schema for what a request may hold."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from typing import Any
from urllib.parse import unquote

from ...names import Namespace, pascal
from ...runtime.schema.nodes import HOLDS_LIST, HOLDS_MAP, HOLDS_ONE, REF, references
from ...spec.plain_schema import KEYWORDS
from ..source import FIELD_KEYWORD
from .composition import Choice, Composition, last_name, listed, properties, tag_name
from .document import Document, Object, Unreadable
from .keywords import INTEGER_RANGES, RESTATED_FORMATS, restated

_KEPT = KEYWORDS | {"nullable", "example", "dependencies", "additionalItems"}
_UNIONS = ("oneOf", "anyOf")


class Schemas:
    """Each schema that is referred to is converted once, and becomes one of `shared`."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.composition = Composition(document)
        self.shared: dict[str, Any] = {}
        self._names: dict[Hashable, str] = {}
        self._namespace = Namespace(joiner="")
        self._pending: list[tuple[str, Callable[[], Any]]] = []
        self._faults: dict[str, str] = {}

    def convert(self, source: Any) -> Any:
        if not isinstance(source, dict):
            return {} if source is None else source
        if choices := self.composition.choices(source):
            about = self._own(
                {k: source[k] for k in ("description", "nullable") if k in source}
            )
            return about | {"anyOf": [self._choice(source, c) for c in choices]}
        if "allOf" in source or ("$ref" in source and "required" in source):
            parts = self.request_parts(source)
            if sum("properties" in part or "required" in part for part in parts) > 1:
                return self._joined(parts)
        return self._own(source, self.composition.read_only([source]))

    def request_parts(self, source: Any) -> list[Object]:
        """A schema's parts, without the union of a base that selects this very schema."""
        parts = self.composition.parts(source)
        here = {id(part) for part in parts}
        return [
            {key: item for key, item in part.items() if key not in _UNIONS}
            if any(
                id(self.document.target(choice.ref)) in here
                for choice in self.composition.choices(part)
            )
            else part
            for part in parts
        ]

    def finish(self, schema: Any) -> None:
        """Convert what a schema refers to. Raises `Unreadable` if any of it is."""
        while self._pending:
            name, make = self._pending.pop()
            try:
                self.shared[name] = make()
            except Unreadable as error:
                self._faults[name] = str(error)
            except RecursionError:
                self._faults[name] = f"`{name}` is nested too deeply"
        reached = references(schema) if self._faults else []
        seen = set(reached)
        for name in reached:
            if name in self._faults:
                raise Unreadable(self._faults[name])
            new = [n for n in references(self.shared[name]) if n not in seen]
            seen.update(new)
            reached += new

    def _share(self, key: Hashable, name: str, make: Callable[[], Any]) -> str:
        if key not in self._names:
            self._names[key] = self._namespace.claim(pascal(unquote(name), "Type"))
            self._pending.append((self._names[key], make))
        return REF + self._names[key]

    def _reference(self, ref: Any) -> str:
        target = self.document.target(ref)
        return self._share(id(target), last_name(ref), lambda: self.convert(target))

    def _own(self, source: Object, hidden: Collection[str] = ()) -> Object:
        """A schema's own keywords, less the `hidden` fields."""
        schema: Object = {}
        for key, item in restated(source, self.composition).items():
            if key not in _KEPT or (item is None and key not in ("const", "default")):
                continue
            if key == "$ref":
                item = self._reference(item)
            elif key in HOLDS_LIST or (key == "items" and isinstance(item, list)):
                if not isinstance(item, list):
                    raise Unreadable(f"a schema's `{key}` is not a list")
                item = [self.convert(member) for member in item]
            elif key in HOLDS_ONE:
                item = self.convert(item)
            elif key in HOLDS_MAP:
                if not isinstance(item, dict):
                    raise Unreadable(f"a schema's `{key}` is not an object")
                item = {k: self.convert(v) for k, v in item.items() if k not in hidden}
            elif key == "required" and isinstance(item, list):
                item = [name for name in map(str, item) if name not in hidden]
            schema[key] = item
        if source.get("format") == "password" and source.get("type") == "string":
            schema[FIELD_KEYWORD] = {"type": "text", "sensitive": True}
        schema = self._ranged(schema)
        if str(schema.get("format")) in RESTATED_FORMATS:
            del schema["format"]
        return schema

    def _ranged(self, schema: Object) -> Object:
        """Give an integer the range of its format: by a shared name, if it has no bounds."""
        name = schema.get("format")
        kinds = listed(schema, "type") or [schema.get("type")]
        if not isinstance(name, str) or name not in INTEGER_RANGES:
            return schema
        if "integer" not in kinds or "enum" in schema or "const" in schema:
            return schema
        low, high = INTEGER_RANGES[name]
        bounds = {"minimum": low, "maximum": high}
        own = schema.keys() - {"description", "default", "example", "examples"}
        if own == {"type", "format"} and kinds == ["integer"]:
            ref = self._share(name, name, lambda: {"type": "integer", **bounds})
            return {"$ref": ref} | {k: v for k, v in schema.items() if k not in own}
        for key, limit in bounds.items():
            exclusive = schema.get(f"exclusive{key.title()}")
            stated = schema.get(key, exclusive)
            if type(stated) not in (int, float) or not low <= stated <= high:
                schema[key] = limit
        return schema

    def _joined(self, parts: list[Object]) -> Object:
        """An object made of several, where one may mark another's field as read-only."""
        hidden = self.composition.read_only(parts)
        members = []
        about: Object = {}
        for part in parts:
            own = {k: v for k, v in part.items() if k not in ("$ref", "allOf")}
            choices = self.composition.choices(part)
            if choices and not own.keys().isdisjoint(_UNIONS):
                own = {k: v for k, v in own.items() if k not in _UNIONS}
                members.append({"anyOf": [self._choice(part, c) for c in choices]})
            member = self._own(own, hidden)
            said: Object = {
                k: member.pop(k) for k in ("description", "nullable") if k in member
            }
            if part is parts[-1] or "description" not in parts[-1]:
                about |= said
            member.pop("example", None)
            members += [member] if member else []
        return about | {"allOf": members}

    def _choice(self, union: Object, choice: Choice) -> Object:
        """One of a discriminator's schemas, with the value that selects it."""
        name = str(tag_name(union))
        target = self.document.target(choice.ref)
        common = id(union) if properties(union) else None

        def make() -> Object:
            parts = self.request_parts(target)
            if common and not any(properties(p) is union["properties"] for p in parts):
                own: Object = {
                    k: union[k] for k in ("properties", "required") if k in union
                }
                parts.insert(0, own)
            tag = (
                {"const": choice.tags[0]}
                if len(choice.tags) == 1
                else {"enum": choice.tags}
            )
            parts = [
                part
                | {
                    "properties": {
                        k: v for k, v in properties(part).items() if k != name
                    }
                }
                if name in properties(part)
                else part
                for part in parts
            ]
            first = {"type": "object", "properties": {name: tag}, "required": [name]}
            return self._joined([first, *parts])

        key = (id(target), name, repr(choice.tags), common)
        return {"$ref": self._share(key, last_name(choice.ref), make)}
