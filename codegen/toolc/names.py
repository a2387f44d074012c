"""Python names for what specs name freely. They do not depend on the Python version."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable
from functools import cache
from pathlib import PurePosixPath
from unicodedata import ucd_3_2_0

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z0-9]+|[^\x00-\x7f]+")
_PACKAGE_NAMES = frozenset({"adapters", "catalog", "definitions", "parse", "schemas"})


def _is_letter(char: str) -> bool:
    """A letter that every Python version takes in a name, and leaves as it is."""
    letter = ucd_3_2_0.category(char) in ("Lu", "Ll", "Lo")
    return (
        letter
        and char.isidentifier()
        and ucd_3_2_0.normalize("NFKC", char * 2) == char * 2
    )


@cache
def _words(text: str) -> list[str]:
    if text.isascii():
        return _WORD.findall(text)
    kept = "".join(c if c.isascii() or _is_letter(c) else " " for c in text)
    return [word for word in re.split(r"[\x00-/:-@\[-`{-\x7f]+", kept) if word]


def _ascii_case(word: str, upper_first: bool = False) -> str:
    lowered = "".join(c.lower() if c.isascii() else c for c in word)
    return word[0].upper() + word[1:] if upper_first and word[0].isascii() else lowered


def snake(text: str, fallback: str) -> str:
    """`pageSize` gives `page_size`. `fallback` leads a name that cannot stand alone."""
    plain = re.fullmatch(r"[a-z][a-z0-9_]*", text)
    name = text if plain else "_".join(map(_ascii_case, _words(text)))
    name = ucd_3_2_0.normalize("NFKC", name)[:80]
    if not name or name[0].isdigit():
        name = f"{fallback}_{name}".rstrip("_")
    return f"{name}_" if keyword.iskeyword(name) else name


def pascal(text: str, fallback: str = "Tool") -> str:
    name = "".join(_ascii_case(word, upper_first=True) for word in _words(text))[:80]
    return ucd_3_2_0.normalize(
        "NFKC", name if "A" <= name[:1] <= "Z" else fallback + name
    )


def is_class_path(text: str) -> bool:
    """Whether `package.module:Class` holds nothing but names."""
    parts = re.split("[.:]", text)
    return all(part.isidentifier() and not keyword.iskeyword(part) for part in parts)


def module_name(inside_specs: PurePosixPath) -> str:
    parts = [snake(part, "spec") for part in inside_specs.with_suffix("").parts]
    if parts[0] in _PACKAGE_NAMES:
        parts[0] += "_"
    return ".".join(parts)


class Namespace:
    """Hands out distinct names."""

    def __init__(self, taken: Iterable[str] = (), joiner: str = "_") -> None:
        self._taken = set(taken)
        self._joiner = joiner
        self._next: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._next[wanted] = number = self._next.get(wanted, 1) + 1
            name = f"{wanted.rstrip('_')}{self._joiner}{number}"
        self._taken.add(name)
        return name

    def assign(self, wanted: dict[str, str]) -> dict[str, str]:
        """A name for each key. A key that wants its own spelling chooses first."""
        order = sorted(wanted, key=lambda key: wanted[key] != key)
        names = {key: self.claim(wanted[key]) for key in order}
        return {key: names[key] for key in wanted}
