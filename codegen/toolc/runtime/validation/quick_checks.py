"""What the generated checks use, and the quick proof that no key was repeated.

A generated check raises `Unsure` unless its Struct is certainly valid, and returns how
many quoted strings, keys included, must have been in the JSON. A repeated key adds at
least one string, so text that holds no more than that number repeats none.
"""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import msgspec

from ..schema.patterns import validator

EXACT = 2.0**53
"""From here on, a float may be a rounded integer."""

# A quote is certainly escaped only after exactly one backslash.
_unescaped = re.compile(r'"(?<![^\\]\\")').findall


class Unsure(Exception):
    """The quick checks cannot accept this call; the canonical schema will decide."""


class Matcher:
    """A schema for the keywords that a Struct cannot hold, compiled on first use."""

    __slots__ = ("accepts", "accepts_all")
    accepts: Callable[[Any], bool]
    accepts_all: Callable[[list[Any]], bool]

    def __init__(self, schema: dict[str, Any]) -> None:
        def accepts(value: Any) -> bool:
            self.accepts = validator(schema).is_valid
            return self.accepts(value)

        def accepts_all(values: list[Any]) -> bool:
            self.accepts_all = validator({"items": schema}).is_valid
            return self.accepts_all(values)

        self.accepts = accepts
        self.accepts_all = accepts_all


def exact(numbers: list[float]) -> bool:
    """Whether none of these can be a rounded integer."""
    return not numbers or (min(numbers) > -EXACT and max(numbers) < EXACT)


def given(*values: Any) -> list[Any]:
    return [
        value for value in values if value is not None and value is not msgspec.UNSET
    ]


def too_far(low: Any, high: Any, limit: Any) -> bool:
    """Whether `high - low > limit`: in decimal for numbers, and for times of day too."""
    if isinstance(low, dt.time):
        low, high = (dt.datetime.combine(dt.date.min, time) for time in (low, high))
    elif isinstance(low, (int, float)):
        low, high, limit = (Fraction(str(number)) for number in (low, high, limit))
    return bool(high - low > limit)


def quotes_around(text: str, longest: int) -> int:
    """No fewer than the quotes that open or close a string in this JSON text.

    A string of `longest` characters must cover the middle of the text, which is skipped.
    """
    slack = len(text) - longest
    if slack < longest:
        return len(_unescaped(text, 0, slack)) + len(_unescaped(text, longest))
    return len(_unescaped(text)) if "\\" in text else text.count('"')
