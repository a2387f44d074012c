"""What a tool's schema says about where secrets belong and what they look like."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ..schema.nodes import Node, subschemas
from .spelling import same_name

_SCALARS = frozenset({"string", "integer", "number", "boolean"})
_SEPARATORS = re.compile(r"[\s-]+")
_LONG_WORD = re.compile(r"[\w@+/=.-]{8,}")
_has_digit = re.compile(r"\d").search


class Secrecy:
    """The sensitive fields of one tool."""

    def __init__(self, root: Node) -> None:
        self.names = {
            key for s in subschemas(root.schema) for key in s.get("properties", ())
        }
        """Every field's name. These are public, so none is a secret."""
        nodes = _reach([root])
        self.secret_names = {
            key
            for node in nodes
            for leaf in node.leaves
            for key, field in leaf.properties.items()
            if _sensitive(field)
        }
        self._forms = [
            leaf
            for node in _reach(filter(_sensitive, nodes))
            for leaf in node.leaves
            if _holds_scalars(leaf)
        ]
        self._telling = list(filter(_shaped, self._forms))
        labels = "|".join(map(re.escape, self.secret_names)) or "(?!)"
        self._label = re.compile(rf"(?:{labels})[\\\"' ]{{0,8}}[:=>]", re.IGNORECASE)
        self._places: dict[frozenset[Node], Place] = {}
        self.anything = root.child(True)
        self.secret = self.place([root.child({"x-sensitive": True})])
        self.root = self.place([root])

    @classmethod
    def of(cls, root: Node) -> Secrecy:
        if "secrecy" not in root.notes:
            root.notes["secrecy"] = cls(root)
        secrecy: Secrecy = root.notes["secrecy"]
        return secrecy

    def place(self, nodes: Iterable[Node | None]) -> Place:
        key = frozenset(filter(None, nodes))
        if key not in self._places:
            self._places[key] = Place(self, key)
        return self._places[key]

    def fits(self, value: Any) -> bool:
        """Whether a sensitive field would take this value, in quotes or out of them."""
        spellings = [value]
        if not isinstance(value, str):
            spellings += [str(value)] if abs(value) > 99 else []
        elif len(value) < 100 and (bare := _SEPARATORS.sub("", value)):
            spellings += [bare, int(bare)] if bare.isdecimal() else [bare]
        return any(form.is_valid(s) for form in self._forms for s in spellings)

    def resembles(self, text: str) -> bool:
        """Whether the text names a secret, as `pin=` does, or has one's telling form."""
        if self._label.search(text):
            return True
        if not self._telling:
            return False
        words = {
            *_LONG_WORD.findall(text),
            *_LONG_WORD.findall(_SEPARATORS.sub("", text)),
        }
        return any(
            form.is_valid(word) or form.is_valid(word.upper())
            for word in (word.strip(".") for word in words if _has_digit(word))
            for form in self._telling
        )


class Place:
    """A position in the arguments, with every schema that a union allows there."""

    def __init__(self, secrecy: Secrecy, nodes: frozenset[Node]) -> None:
        self._secrecy = secrecy
        self._nodes = nodes
        self._leaves = {leaf for node in nodes for leaf in node.leaves}
        self._names = {key for leaf in self._leaves for key in leaf.properties}
        self._inside: dict[str | int | None, Place] = {}
        self.sensitive = any(map(_sensitive, nodes))
        self.exists = bool(nodes)
        self.scalar = any(map(_holds_scalars, self._leaves))
        self.shaped = all(map(_shaped, self._leaves))
        self.choices = [c for leaf in self._leaves for c in leaf.choices or ()]

    def accepts(self, value: Any) -> bool:
        return any(node.is_valid(value) for node in self._nodes)

    def inside(self, step: str | int) -> Place:
        """The place of an item or a key. A key that is nearly a field's counts as it."""
        key: str | int | None = step
        if isinstance(step, int):
            key = 0
        elif step not in self._names:
            key = same_name(step, self._names)
            if key is None and same_name(step, self._secrecy.secret_names):
                return self._secrecy.secret
        if key not in self._inside:
            self._inside[key] = self._secrecy.place(
                self._step(leaf, key) for leaf in self._leaves
            )
        return self._inside[key]

    def _step(self, leaf: Node, key: str | int | None) -> Node | None:
        if isinstance(key, str) and key in leaf.properties:
            return leaf.properties[key]
        if leaf.properties:  # An unlisted key may be a misspelt sensitive one.
            return None
        inner = leaf.items if isinstance(key, int) else leaf.values
        kind = "array" if isinstance(key, int) else "object"
        return inner or (
            self._secrecy.anything if kind in (leaf.types or [kind]) else None
        )

    @cached_property
    def slots(self) -> list[tuple[Node, str]]:
        """Each branch and key here under which a secret belongs."""
        return [
            (leaf, key)
            for leaf in self._leaves
            for key, field in leaf.properties.items()
            if any(map(_sensitive, _reach([field])))
        ]


def _sensitive(node: Node) -> bool:
    return any(
        view.schema.get("x-sensitive") or any(map(_sensitive, view.members("allOf")))
        for view in node.views()
    )


def _holds_scalars(leaf: Node) -> bool:
    return not leaf.types or not _SCALARS.isdisjoint(leaf.types)


def _shaped(leaf: Node) -> bool:
    """Whether few strings are valid here."""
    return "pattern" in leaf.schema or "format" in leaf.schema


def _reach(nodes: Iterable[Node]) -> list[Node]:
    """These nodes, and those of every value that they can hold."""
    found = list(nodes)
    seen = set(found)
    for node in found:
        for leaf in node.leaves:
            for inner in (*leaf.properties.values(), leaf.items, leaf.values):
                if inner and inner not in seen:
                    seen.add(inner)
                    found.append(inner)
    return found
