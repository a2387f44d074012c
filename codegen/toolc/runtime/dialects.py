"""Undo what a provider or a client did to the arguments, before they are judged."""

from __future__ import annotations

from typing import Any

from msgspec import UNSET

from .corrections import unquoted
from .outcomes import Repair
from .schema import Node, Steps, path_text


def drop_nulls(node: Node | None, value: Any) -> Any:
    """Leave out each null that a strict definition asked for in place of no value."""
    if (
        node is None
        or not isinstance(value, (dict, list, tuple))
        or node.is_valid(value)
    ):
        return value
    if isinstance(value, dict):
        # A strict call names every key of its branch, which tells the branches apart.
        leaves = [
            leaf
            for leaf in node.leaves
            if leaf.properties
            and all(
                field.is_valid(value[key])
                for key, field in leaf.properties.items()
                if key in value and key in leaf.required and field.core.choices
            )
        ]
        leaves.sort(key=lambda leaf: len(leaf.properties.keys() ^ value.keys()))
    else:
        leaves = [leaf for leaf in node.leaves if leaf.items]
    first: Any = value
    for index, leaf in enumerate(leaves):
        if isinstance(value, dict):
            fields = leaf.properties
            dropped: Any = {
                key: drop_nulls(fields.get(key), item)
                for key, item in value.items()
                if item is not None
                or key not in fields
                or key in leaf.required
                or fields[key].is_valid(None)
            }
        else:
            dropped = [drop_nulls(leaf.items, item) for item in value]
        # Trying every branch at every level of a recursive union would be exponential.
        if len(leaves) == 1 or node.document.recursive or node.is_valid(dropped):
            return dropped
        if not index:
            first = dropped
    return first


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
    keyed = isinstance(value, dict)
    leaves = [n for n in node.leaves if ("object" if keyed else "array") in n.types]
    if not leaves:
        return value
    if isinstance(value, dict):
        leaf = max(
            leaves,
            key=lambda n: sum(
                1 + field.is_valid(value[key])
                for key, field in n.properties.items()
                if key in value
            ),
        )
        return {
            key: unquote(leaf.inside(key), item, repairs, (*steps, key))
            for key, item in value.items()
        }
    return [
        unquote(leaves[0].items, item, repairs, (*steps, index))
        for index, item in enumerate(value)
    ]
