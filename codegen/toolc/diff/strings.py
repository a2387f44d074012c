"""Make strings that are likely to match a pattern. A validator has the last word."""

from __future__ import annotations

import re
import string
import warnings
from collections.abc import Callable, Iterator
from importlib import import_module
from random import Random
from typing import Any

_parse = import_module("re._parser").parse
_ALPHABET = string.ascii_letters + string.digits + string.punctuation + " é中\n"
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_NAMED_GROUP = re.compile(r"\(\?<\w+>")
_UNICODE_CLASS = re.compile(r"\\[pP]\{[^}]*\}")
_TRIES = 12
MAX_LENGTH = 1_100_000


def matching(pattern: str, lengths: list[int]) -> Iterator[str]:
    """The plainest string first, then ones near each length, then varied ones."""
    pattern = _UNICODE_CLASS.sub(r"\\w", _NAMED_GROUP.sub("(", pattern))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _parse(pattern)
    except (re.error, OverflowError):
        return
    shortest = _MatchWriter(0).write(tree)
    yield shortest
    for length in lengths:
        yield _MatchWriter(length - len(shortest)).write(tree).ljust(length, "a")
    for seed in range(_TRIES):
        yield _MatchWriter(seed * seed, Random(seed).randrange).write(tree)
    # Each character of each class, and each branch, gets a turn.
    for turn in range(len(_ALPHABET)):
        yield _MatchWriter(0, turn.__mod__).write(tree)
        yield _MatchWriter(3, turn.__mod__).write(tree)
    yield from (f"{shortest}!", f"!{shortest}", f"{shortest} ", f"../{shortest}")


class _MatchWriter:
    def __init__(self, spare: int, choose: Callable[[int], int] | None = None) -> None:
        self._spare = spare
        """How many characters to add to the shortest match."""
        self._choose = choose
        """Picks a number below the one given. Without it, the plainest choice is made."""

    def _pick(self, options: Any) -> Any:
        return options[self._choose(len(options)) if self._choose else 0]

    def write(self, tree: Any) -> str:
        return "".join(self._item(str(kind), detail) for kind, detail in tree)

    def _item(self, kind: str, detail: Any) -> str:
        if kind == "LITERAL":
            return chr(detail)
        if kind in ("ANY", "NOT_LITERAL", "IN"):
            return str(self._pick(_characters(kind, detail) or "a"))
        if kind == "BRANCH":
            return self.write(self._pick(detail[1]))
        if kind == "SUBPATTERN":
            return self.write(detail[-1])
        if kind.endswith("_REPEAT"):
            return self._repeat(*detail)
        return ""

    def _repeat(self, least: int, most: int, tree: Any) -> str:
        width = max(tree.getwidth()[0], 1)
        more = min(most - least, max(self._spare, 0) // width)
        if self._choose:
            more = self._choose(more + 1)
        self._spare -= more * width
        count = least + more
        pieces = [self.write(tree) for _ in range(min(count, 3))]
        if not pieces:
            return ""
        rest = min(count - len(pieces), MAX_LENGTH // (len(pieces[-1]) or 1))
        return ("".join(pieces) + pieces[-1] * rest)[:MAX_LENGTH]


def _characters(kind: str, detail: Any) -> list[str]:
    if kind != "IN":
        return [char for char in _ALPHABET if ord(char) != detail]
    members: list[str] = []
    for part, what in detail:
        if str(part) == "LITERAL":
            members.append(chr(what))
        elif str(part) == "RANGE":
            members += [c for c in _ALPHABET if what[0] <= ord(c) <= what[1]]
            members += map(chr, what)
        elif str(part) == "CATEGORY":
            escape = _CATEGORIES[str(what).rpartition("_")[2]]
            escape = escape.upper() if "_NOT_" in str(what) else escape
            members += re.findall(escape, _ALPHABET, re.ASCII)
    if str(detail[0][0]) == "NEGATE":
        return [char for char in _ALPHABET if char not in members]
    return [char for char in members if not "\ud800" <= char <= "\udfff"]
