"""Find the places where a new schema may refuse what the old one took."""

from __future__ import annotations

from typing import TypeAlias

from msgspec import Struct

from ..runtime.schema.nodes import Node, Schema, is_annotation, per_node
from .proofs import covers, overlap

Trail: TypeAlias = tuple[tuple[Node, str | int], ...]
"""The old schema's objects and arrays on the way to a value, each with the step into it."""


class Spot(Struct, frozen=True):
    """One place in the arguments, in both versions."""

    trail: Trail
    old: Node
    new: Node

    def into(self, step: str | int, old: Node, new: Node) -> Spot:
        return Spot((*self.trail, (self.old, step)), old, new)


def narrowed(old: Node, new: Node) -> list[Spot]:
    """The smallest parts that `new` is not proven to cover. Empty is a proof."""
    return _Search({}).gaps(Spot((), old, new))


class Unlisted(str):
    """A made-up key, which stands for every key that an object does not list."""


def unlisted_key(*objects: Node) -> str:
    key = "other"
    while any(key in node.properties for node in objects):
        key += "_"
    return Unlisted(key)


class _Search:
    def __init__(self, met: dict[tuple[Node, Node], bool]) -> None:
        self._met = met
        """Whether each pair is covered. One that is still being compared counts as covered."""
        self._failures = 0

    def gaps(self, spot: Spot) -> list[Spot]:
        old, new = _target(spot.old), _target(spot.new)
        if (old, new) in self._met:
            self._failures += not self._met[old, new]
            return []
        self._met[old, new] = True
        if covers(new, old):
            return []
        before = self._failures
        found = self._split(Spot(spot.trail, old, new))
        self._failures += len(found)
        self._met[old, new] = self._failures == before
        return found

    def _proves(self, spot: Spot) -> bool:
        trial = _Search(dict(self._met))
        return not trial.gaps(spot) and not trial._failures

    def _split(self, spot: Spot) -> list[Spot]:
        trail, old, new = spot.trail, spot.old, spot.new
        if options := _options(old, by_type=bool(_options(new))):
            return [gap for o in options for gap in self.gaps(Spot(trail, o, new))]
        if options := _options(new):
            rivals = [Spot(trail, old, o) for o in options if overlap(old, o)]
            if len(rivals) == 1:
                return self.gaps(rivals[0])
            if "anyOf" in new.schema and any(map(self._proves, rivals)):
                return []
        elif "object" in old.types and "object" in new.types:
            return self._objects(spot)
        elif "array" in old.types and new.items and "prefixItems" not in old.schema:
            items = spot.into(0, old.items or old.child(True), new.items)
            return _outer(spot, {"items": True}, {"items": True}) + self.gaps(items)
        return [spot]

    def _objects(self, spot: Spot) -> list[Spot]:
        """Compare which keys there may be, and then what each holds."""
        old, new = spot.old, spot.new
        found = _outer(spot, _keys_only(old), _keys_only(new))
        for key in {**old.properties, **new.properties, unlisted_key(old, new): None}:
            after = new.inside(key)
            if after and (key in old.properties or not old.closed):
                before = old.inside(key) or old.child(True)
                found += self.gaps(spot.into(key, before, after))
        return found


def _keys_only(node: Node) -> Schema:
    if "patternProperties" in node.schema:
        return {}
    blanks: Schema = {"properties": dict.fromkeys(node.properties, True)}
    return blanks | ({"additionalProperties": True} if node.values else {})


def _outer(spot: Spot, old_blanks: Schema, new_blanks: Schema) -> list[Spot]:
    """The spot itself, if it is narrower even with its inner schemas blanked."""
    old = spot.old.child({**spot.old.schema, **old_blanks})
    new = spot.new.child({**spot.new.schema, **new_blanks})
    return [] if covers(new, old) else [spot]


def _keywords(node: Node) -> set[str]:
    return {key for key in node.schema if key != "$defs" and not is_annotation(key)}


def _target(node: Node) -> Node:
    while node.ref and _keywords(node) == {"$ref"}:
        node = node.ref
    return node


def _options(node: Node, by_type: bool = False) -> list[Node]:
    """The alternatives of a union that says nothing else, or each of several types."""
    if _keywords(node) in ({"anyOf"}, {"oneOf"}):
        return node.branches
    return _each_type(node) if by_type else []


@per_node
def _each_type(node: Node) -> list[Node]:
    named = node.schema.get("type")
    if not isinstance(named, list) or len(named) < 2:
        return []
    return [node.child({**node.schema, "type": kind}) for kind in named]
