"""Undo what a provider or a client did to the arguments, before they are judged."""

from __future__ import annotations

import json
from typing import Any

from msgspec import UNSET

from ..outcomes import Repair
from ..schema.nodes import Node, Steps, path_text
from ..schema.unions import meant, plausible
from .arguments import Limits, decode
from .errors import Unreadable


def drop_nulls(node: Node, value: Any) -> Any:
    """Leave out each null that a strict definition asked for in place of no value."""
    return _drop_nulls([node], value)


def _drop_nulls(nodes: list[Node], value: Any) -> Any:
    """All the alternatives are followed at once, since trying each would be exponential.

    A tool is not shown as strict if they could differ on what a null means.
    """
    if not nodes or not isinstance(value, (dict, list, tuple)):
        return value
    leaves = list(dict.fromkeys(leaf for node in nodes for leaf in node.leaves))
    if not isinstance(value, dict):
        items = [leaf.items for leaf in leaves if leaf.items]
        return [_drop_nulls(items, item) for item in value]
    leaves = plausible(leaves, value)
    kept = {}
    for key, item in value.items():
        holders = [leaf for leaf in leaves if key in leaf.properties]
        fields = [leaf.properties[key] for leaf in holders]
        if (
            item is not None
            or all(key in leaf.required for leaf in holders)
            or any(field.nullable for field in fields)
        ):
            kept[key] = _drop_nulls(fields, item)
    return kept


def unquoted(text: str) -> Any:
    """The number, boolean, array or object that this string spells, or UNSET."""
    if not text or text[0] not in "{[-0123456789tf" or text != text.strip():
        return UNSET
    if text[0] in "tf" and text not in ("true", "false"):
        return UNSET
    try:
        return decode(text, Limits())
    except (json.JSONDecodeError, Unreadable):
        return UNSET


def unquote(
    node: Node | None, value: Any, repairs: list[Repair], steps: Steps = ()
) -> Any:
    """Read quoted numbers, booleans, arrays and objects. A valid value is never touched."""
    if node is None or node.is_valid(value):
        return value
    if isinstance(value, str):
        parsed = unquoted(value)
        if parsed is UNSET:
            return value
        inner: list[Repair] = []
        parsed = unquote(node, parsed, inner, steps)
        if not isinstance(parsed, (dict, list)) and not node.is_valid(parsed):
            return value
        repairs += [Repair("unquoted", path_text(steps)), *inner]
        return parsed
    if not isinstance(value, (dict, list, tuple)):
        return value
    leaf = meant(node, value)
    if isinstance(value, dict):
        return {
            key: unquote(leaf.inside(key), item, repairs, (*steps, key))
            for key, item in value.items()
        }
    return [
        unquote(leaf.items, item, repairs, (*steps, index))
        for index, item in enumerate(value)
    ]
