"""Work out what a wrong call certainly meant. The model is told; nothing is run on a guess."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import UNSET, Struct

from .envelope import Limits, Unreadable, decode
from .schema import Node, Steps

LEAVE_OUT = object()
"""The fix for a key that should not be sent."""

_LIMITS = Limits()
_NUMBER_WORDS = {
    word: number
    for number, word in enumerate(
        ("zero", "one", "two", "three", "four", "five", "six")
        + ("seven", "eight", "nine", "ten", "eleven", "twelve")
    )
}
_TRUTH_WORDS = {"true": True, "false": False, "yes": True, "no": False}
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
_ZERO_WIDTH = dict.fromkeys((0x200B, 0x2060, 0xFEFF))


class Rename(Struct, frozen=True):
    """The fix for a key with the wrong name. Without `key`, its object is unwrapped."""

    key: str | None


def same_name(word: str, words: Iterable[str]) -> str | None:
    """The one word that differs from this one only in case and separators."""
    plain = _plain(word)
    twins = [other for other in words if _plain(other) == plain]
    return twins[0] if len(twins) == 1 else None


def _plain(word: str) -> str:
    return word.casefold().replace("_", "").replace("-", "").replace(" ", "")


def unquoted(text: str) -> Any:
    """The number, boolean, array or object that this string spells, or UNSET."""
    if not text or text[0] not in "{[-0123456789tf" or text != text.strip():
        return UNSET
    if text[0] in "tf" and text not in ("true", "false"):
        return UNSET
    try:
        return decode(text, _LIMITS)
    except (json.JSONDecodeError, Unreadable):
        return UNSET


def certain_value(node: Node, value: Any) -> Any:
    """The valid value that says the same as this invalid one, or UNSET."""
    for candidate in _respellings(node, value):
        if node.is_valid(candidate):
            return candidate
    return UNSET


def _respellings(node: Node, value: Any) -> Iterator[Any]:
    if isinstance(value, str) and len(value) <= 2000:
        text = value.translate(_ZERO_WIDTH) if not value.isascii() else value
        text = text.strip()
        if text != value:
            yield text
        if (parsed := unquoted(text)) is not UNSET:
            yield parsed
            return
        word = text.lower()
        if word in _NUMBER_WORDS:
            yield _NUMBER_WORDS[word]
        if word in _TRUTH_WORDS:
            yield _TRUTH_WORDS[word]
        for leaf in node.leaves:
            if leaf.choices and not word.startswith("-"):
                names = [choice for choice in leaf.choices if isinstance(choice, str)]
                if twin := same_name(text, [n for n in names if not n.startswith("-")]):
                    yield twin
            elif leaf.schema.get("format") == "date":
                if date := _YEAR_FIRST.fullmatch(text):
                    yield f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}"
            elif "array" in leaf.types and word.isalnum():
                yield [text]
    elif type(value) is int:
        if not any(leaf.schema.get("x-type") == "path" for leaf in node.leaves):
            yield str(value)
        yield [value]
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        yield list(dict.fromkeys(value))
        if len(value) == 1:
            yield value[0]


def apply(value: Any, steps: Steps, fix: Any) -> Any:
    """A copy of the arguments with one fix made."""
    if not steps:
        return fix
    step, rest = steps[0], steps[1:]
    if isinstance(step, int):
        return [*value[:step], apply(value[step], rest, fix), *value[step + 1 :]]
    if rest or not (fix is LEAVE_OUT or isinstance(fix, Rename)):
        return {**value, step: apply(value[step], rest, fix)}
    fixed: dict[str, Any] = {}
    for key, item in value.items():
        if key != step:
            fixed[key] = item
        elif isinstance(fix, Rename):
            moved = item if fix.key is None else {fix.key: item}
            if not moved.keys().isdisjoint(value):
                raise KeyError(step)
            fixed.update(moved)
    return fixed
