"""Undo what a provider or a client did to the arguments, before they are judged."""

from __future__ import annotations

from typing import Any

from msgspec import UNSET

from ..feedback.corrections import unquoted
from ..outcomes import Repair
from ..schema.nodes import Node, Steps, path_text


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
    leaves = [leaf for leaf in leaves if "object" in leaf.types]
    if len(leaves) > 1:
        leaves = [leaf for leaf in leaves if _tags_fit(leaf, value)] or leaves
        leaves = [leaf for leaf in leaves if _keys_fit(leaf, value)] or leaves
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


def _tags_fit(leaf: Node, value: dict[str, Any]) -> bool:
    return all(
        value.get(key) in field.core.choices
        for key, field in leaf.properties.items()
        if key in leaf.required and field.core.choices
    )


def _keys_fit(leaf: Node, value: dict[str, Any]) -> bool:
    return leaf.required <= value.keys() <= leaf.properties.keys()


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
