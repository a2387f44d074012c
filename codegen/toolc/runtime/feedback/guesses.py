"""What a wrong value or key may have meant. A guess is offered as one, and never applied."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from ..decoding.dialects import unquoted
from ..schema.nodes import Node
from .corrections import MAX_RESPELT_LENGTH, certain_value, members
from .spelling import nearest

_MOST_ITEMS = 20


def likely_value(node: Node, value: Any) -> Any:
    """A valid value that this invalid one may stand for, or UNSET. Never a clamped one."""
    if isinstance(value, str) and len(value) > MAX_RESPELT_LENGTH:
        return UNSET
    for leaf in node.leaves:
        for candidate in _candidates(leaf, value):
            if candidate is not UNSET and node.is_valid(candidate):
                return candidate
    return UNSET


def _candidates(leaf: Node, value: Any) -> Iterator[Any]:
    if leaf.choices:
        if isinstance(value, str):
            yield members(leaf).likely(value) or UNSET
    elif leaf.items:
        yield from _arrays(leaf.items, value)
    elif leaf.properties:
        yield from _objects(leaf, value)
    elif "string" in leaf.types:
        yield from _strings(leaf, value)
    elif isinstance(value, str) and (
        number := re.fullmatch(r"(-?[0-9]+(?:[.,][0-9]{1,2})?)[^0-9]{0,12}", value)
    ):
        yield unquoted(number[1].replace(",", "."))


def _fitted(node: Node, value: Any) -> Any:
    """The value itself if it is valid, else the best reading of it, or UNSET."""
    if node.is_valid(value):
        return value
    fix = certain_value(node, value)
    return likely_value(node, value) if fix is UNSET else fix


def _arrays(items: Node, value: Any) -> Iterator[list[Any]]:
    if isinstance(value, list):
        if len(value) <= _MOST_ITEMS:
            yield [item for n, item in enumerate(value) if item not in value[:n]]
    elif isinstance(value, str) and not any(leaf.items for leaf in items.leaves):
        parts = value.split(",", _MOST_ITEMS)
        fitted = [_fitted(items, part.strip()) for part in parts]
        if value and UNSET not in fitted:
            yield fitted
    elif value is not None:
        yield [value]


def _objects(leaf: Node, value: Any) -> Iterator[dict[str, Any]]:
    """The object around a bare value, where only one field needs a value."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        yield value
        return
    filled = {}
    for key, field in leaf.properties.items():
        if key in leaf.required:
            choices = field.core.choices or ()
            filled[key] = choices[0] if len(choices) == 1 else value
    if sum(item is value for item in filled.values()) == 1:
        yield filled


def _strings(leaf: Node, value: Any) -> Iterator[str]:
    form = leaf.schema.get("format") or leaf.schema.get("x-type")
    if form == "duration" and type(value) is int:
        yield f"PT{value}S"
    elif not isinstance(value, str):
        return
    elif form == "date-time":
        if local := re.fullmatch(r"(.{10})[T ]([0-9]{2}:[0-9]{2})(:[0-9.]+)?", value):
            yield f"{local[1]}T{local[2]}{local[3] or ':00'}Z"
    elif "pattern" in leaf.schema:
        yield from (value.strip(), value.upper(), value.lower(), value.replace(" ", ""))


def likely_key(node: Node, key: str, item: Any, free: list[str]) -> str | None:
    """The field, of those not sent, that an unknown key may stand for."""
    if near := nearest(key, free):
        return near
    for name in free:
        if name in node.required and _takes(node.properties[name], item):
            return name
    telling = [
        name
        for name in free
        if _is_narrow(field := node.properties[name]) and field.is_valid(item)
    ]
    return telling[0] if len(telling) == 1 else None


def _takes(field: Node, item: Any) -> bool:
    return field.is_valid(item) or certain_value(field, item) is not UNSET


def _is_narrow(field: Node) -> bool:
    """Whether a value that fits this field is unlikely to do so by chance."""
    core = (field.core.items or field).core
    return not core.schema.keys().isdisjoint(("enum", "format", "pattern"))
