"""Turn valid JSON into the Structs that handlers get, and Structs back into JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import msgspec

from ..feedback.problems import Fault
from ..schema.descriptions import distance_words, rule_words
from ..schema.field_types import KINDS
from ..schema.nodes import Node, Steps, path_text
from .paths import escapes
from .quick_checks import too_far

Maker = Callable[[Node, dict[str, Any]], Any]
"""Makes the Struct for an object node from its built values, by their keys."""

_MAX_PATH = 4096


class Extras(dict[str, Any]):
    """The keys that an open object does not list.

    msgspec cannot decode this class, so a key named `extras` cannot pose as the field.
    """

    __slots__ = ()


class Located(NamedTuple):
    """A value that the gate has more to check about, with its place and its schema."""

    steps: Steps
    node: Node
    value: Any


class Builder:
    """Builds one call's arguments, noting what JSON Schema cannot check as `faults`."""

    def __init__(self, make: Maker) -> None:
        self.make = make
        self.faults: list[Fault] = []
        self.paths: list[Located] = []
        self.sourced: list[Located] = []

    def is_struct(self, core: Node) -> bool:
        return "x-struct" in core.schema

    def refuse(
        self, steps: Steps, code: str, value: object, expected: str, next_step: str
    ) -> None:
        self.faults.append(Fault(steps, code, value, expected, next_step))

    def build(
        self, node: Node | None, value: Any, steps: Steps = (), given: bool = True
    ) -> Any:
        """The exact Python value for `value`, which is valid under `node`."""
        if node is None:
            return self._untyped(None, value, steps)
        core = node.core
        if core.branches:
            branch = next(b for b in core.branches if b.is_valid(value))
            built = self.build(branch, value, steps, given)
        elif isinstance(value, str):
            built = self._string(core, value, steps)
        elif not core.types:
            built = self._untyped(core, value, steps)
        elif isinstance(value, dict):
            built = self._object(core, value, steps, given)
        elif isinstance(value, (list, tuple)):
            built = [
                self.build(core.items, item, (*steps, index), given)
                for index, item in enumerate(value)
            ]
        elif value is None or isinstance(value, bool):
            built = value
        else:
            built = self._number(core, value, steps)
        if given and value is not None:
            for holder in node.sourced:
                self.sourced.append(Located(steps, holder, built))
        return built

    def _untyped(self, core: Node | None, value: Any, steps: Steps) -> Any:
        if isinstance(value, dict):
            return {k: self._untyped(None, v, steps) for k, v in value.items()}
        if isinstance(value, (list, tuple)):
            return [self._untyped(None, item, steps) for item in value]
        return self._number(core, value, steps) if isinstance(value, Decimal) else value

    def _string(self, core: Node, text: str, steps: Steps) -> Any:
        kind = core.schema.get("x-type")
        if kind is None or kind == "string":
            return text
        if kind == "path":
            if len(text) <= _MAX_PATH:
                self.paths.append(Located(steps, core, text))
                return Path(text)
            words = f"a path of at most {_MAX_PATH} characters"
        else:
            try:
                return KINDS[kind].read(text)
            except (ValueError, msgspec.ValidationError):
                words = KINDS[kind].words
        self.refuse(steps, "format", text, words, "Send a value in that range.")
        return None

    def _number(self, core: Node | None, number: Any, steps: Steps) -> int | float:
        types = core.types if core else ()
        if "integer" in types and "number" not in types:
            return int(number)
        if isinstance(number, float):
            return number
        if isinstance(number, int):
            exact = abs(number) <= 2**53 and "integer" not in types
            return float(number) if exact and "number" in types else number
        nearest = float(number)
        if Decimal(repr(nearest)) == number:
            return nearest
        if number == number.to_integral_value():
            return int(number)
        if core and not core.is_valid(nearest):
            self.refuse(
                steps, "inexact", number, "at most 15 significant digits", "Round it."
            )
        return nearest

    def _object(
        self, core: Node, value: dict[str, Any], steps: Steps, given: bool
    ) -> Any:
        fields = {
            key: self.build(core.inside(key), item, (*steps, key), given)
            for key, item in value.items()
        }
        if not self.is_struct(core):
            return fields
        for key, field in core.properties.items():
            if key not in fields and "default" in field.schema:
                default = field.schema["default"]
                fields[key] = self.build(field, default, (*steps, key), False)
        for rule in core.schema.get("x-rules", ()):
            self._order(rule, fields, steps)
        return self.make(core, fields)

    def _order(
        self, rule: dict[str, Any], fields: dict[str, Any], steps: Steps
    ) -> None:
        keys = [key for key in rule["ordered"] if fields.get(key) is not None]
        within = rule.get("within")
        limit = KINDS["duration"].read(within) if isinstance(within, str) else within
        for low, high in pairwise(keys):
            if fields[low] > fields[high]:
                step = f"Swap them, or change one so that {low} is not past {high}."
                break
        else:
            if within is None or len(keys) < 2:
                return
            low, high = keys[0], keys[-1]
            if not too_far(fields[low], fields[high], limit):
                return
            step = f"Split it into calls that span at most {distance_words(within)}."
        pair = {
            path_text((*steps, k)): msgspec.to_builtins(fields[k]) for k in (low, high)
        }
        self.refuse((*steps, high), "ordered", pair, rule_words(rule), step)

    def salvage(self, node: Node, value: Any, steps: Steps = ()) -> None:
        """Find the faults in the valid parts of an invalid value."""
        if node.is_valid(value):
            self.build(node, value, steps)
            return
        cores = [
            leaf for leaf in node.leaves if "null" not in leaf.types or leaf.properties
        ]
        if len(cores) != 1:
            return
        core = cores[0]
        if isinstance(value, list) and core.items:
            for index, item in enumerate(value[:1000]):
                self.salvage(core.items, item, (*steps, index))
        elif isinstance(value, dict):
            fields = {}
            for key, field in core.properties.items():
                item = value.get(key, field.schema.get("default"))
                if item is not None and field.is_valid(item):
                    fields[key] = self.build(field, item, (*steps, key))
                elif item is not None:
                    self.salvage(field, item, (*steps, key))
            for rule in core.schema.get("x-rules", ()):
                self._order(rule, fields, steps)


def escaping(paths: list[Located]) -> Iterator[Fault]:
    """The paths whose very text leaves their root."""
    for steps, node, text in paths:
        if escapes(text):
            words = f"a relative path that stays inside {node.schema.get('x-root', '')}"
            yield Fault(
                steps, "path", text, words, "Remove the leading slash, drive or `..`."
            )


@cache
def attributes(cls: type[msgspec.Struct]) -> dict[str, str]:
    """A Struct's attribute names, by their keys in JSON."""
    awkward = getattr(cls, "_keys", {})
    pairs = zip(cls.__struct_fields__, cls.__struct_encode_fields__, strict=True)
    return {awkward.get(name, key): name for name, key in pairs if name != "extras"}


def construct(cls: type[msgspec.Struct], fields: dict[str, Any]) -> Any:
    names = attributes(cls)
    listed = {names[key]: item for key, item in fields.items() if key in names}
    if "extras" in cls.__struct_fields__:
        tag = cls.__struct_config__.tag_field
        listed["extras"] = Extras(
            (key, item)
            for key, item in fields.items()
            if key not in names and key != tag
        )
    return cls(**listed)


def put(args: Any, steps: Steps, value: object) -> None:
    """Replace one value in arguments that were just built, and so are not yet shared."""
    step, rest = steps[0], steps[1:]
    if isinstance(args, msgspec.Struct):
        name = attributes(type(args)).get(str(step))
        if name is None:
            put(getattr(args, "extras", None), steps, value)
        elif rest:
            put(getattr(args, name), rest, value)
        else:
            msgspec.structs.force_setattr(args, name, value)
    elif rest:
        put(args[step], rest, value)
    else:
        args[step] = value


def unbuild(value: Any, path: Callable[[PurePath], str]) -> Any:
    """A value as plain JSON. What has no JSON form is left for a validator to refuse."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, msgspec.Struct):
        config = value.__struct_config__
        fields = {config.tag_field: config.tag} if config.tag_field else {}
        for key, name in attributes(type(value)).items():
            if getattr(value, name) is not msgspec.UNSET:
                fields[key] = getattr(value, name)
        extras = getattr(value, "extras", {})
        value = (
            {**fields, **extras}
            if isinstance(extras, dict)
            else {**fields, "extras": extras}
        )
    if isinstance(value, dict):
        return {key: unbuild(item, path) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [unbuild(item, path) for item in value]
    if isinstance(value, PurePath):
        return path(value)
    try:
        return msgspec.to_builtins(value)
    except TypeError:
        return value
