"""Read the arguments of a call as JSON, exactly, and say why when that cannot be done."""

from __future__ import annotations

import json
import math
import re
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Struct

from ..outcomes import Repair
from ..schema.nodes import path_text
from .errors import (
    Unreadable,
    bad_number,
    not_a_json_value,
    not_json,
    not_unicode,
    too_deep,
    too_large,
)
from .repairs import mend


class Limits(Struct, frozen=True, kw_only=True):
    """Arguments past these limits are refused before they are examined."""

    max_bytes: int = 4 * 1024 * 1024
    max_depth: int = 64


class _Repeated(dict[str, Any]):
    """An object in which `key` was written more than once, with `seen` as its values."""

    key: str
    seen: list[Any]


_SURROGATE = re.compile(r"[\ud800-\udfff]")
_encode = msgspec.json.Encoder(decimal_format="number").encode
_PLAIN_TYPES = {dict, list, str, int, float, bool, type(None)}
_MAX_INTEGER = 10**4300  # Where Python itself stops reading digits.


def read(arguments: object, limits: Limits, repairs: list[Repair] | None = None) -> Any:
    """The arguments as plain values. With `repairs`, mend the envelope and list how."""
    if arguments is None:
        return {}
    if isinstance(arguments, (bytes, bytearray)):
        if len(arguments) > limits.max_bytes:
            too_large(limits.max_bytes)
        try:
            arguments = arguments.decode()
        except UnicodeDecodeError:
            not_unicode(())
    if not isinstance(arguments, str):
        # jsonschema-rs takes no subclasses of the built-in types.
        return (
            arguments
            if inspect(arguments, limits)
            else json.loads(json.dumps(arguments))
        )
    if len(arguments) > limits.max_bytes:
        too_large(limits.max_bytes)
    if not arguments.isascii():
        try:
            if len(arguments.encode()) > limits.max_bytes:
                too_large(limits.max_bytes)
        except UnicodeEncodeError:
            not_unicode(())
    try:
        return decode(arguments, limits)
    except json.JSONDecodeError as error:
        if not arguments.strip():
            return {}
        mended, found = mend(arguments, error)
        if repairs is None:
            not_json(error)
    try:
        value = decode(mended, limits)
    except json.JSONDecodeError as error:
        not_json(error)
    repairs += found
    return value


def decode(text: str, limits: Limits) -> Any:
    """Strict JSON: no repeated keys, no NaN, no lone surrogates, nothing too deep."""
    try:
        value = _quick_decode(text)
        if keeps_every_key(text, value):
            if text.count("[") + text.count("{") > limits.max_depth:
                inspect(value, limits, decoded=True)
            return value
    except (ValueError, RecursionError):
        pass
    # The standard library's reader is slower, and can say where and what the fault is.
    try:
        value = _EXPLAINING.decode(text)
    except RecursionError:
        too_deep(limits.max_depth)
    except json.JSONDecodeError:
        raise
    except ValueError:
        bad_number("a number of over 4,300 digits", ())
    inspect(value, limits, decoded=True)
    return value


def keeps_every_key(text: str, decoded: object) -> bool:
    """Whether decoding lost no key, as it would with a repeated one."""
    if type(decoded) is dict and len(decoded) == text.count(":"):
        return True
    if "\\" in text and "\\u0022" in text:
        return False
    return _encode(decoded).count(34) == text.count('"')


def _marked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value: dict[str, Any] = {}
    for key, item in pairs:
        if key in value:
            repeated = _Repeated()
            repeated.key, repeated.seen = key, [v for k, v in pairs if k == key]
            return repeated
        value[key] = item
    return value


def _fraction(text: str) -> float | Decimal:
    """A double, unless rounding would make up a whole number that was not written."""
    number = float(text)
    if not math.isfinite(number):
        bad_number(text, ())
    if not number.is_integer():
        return number
    if not number:
        if text.lower().partition("e")[0].strip("-0."):
            bad_number(text, ())
        return number
    exact = Decimal(text)
    if exact != number and len(text) > 400:
        bad_number(text, ())
    return number if exact == number else exact


_quick_decode = msgspec.json.Decoder(float_hook=_fraction).decode
_EXPLAINING = json.JSONDecoder(
    object_pairs_hook=_marked, parse_float=_fraction, parse_constant=_fraction
)


def inspect(value: object, limits: Limits, decoded: bool = False) -> bool:
    """Refuse a value that is too large, too deep or not JSON. True if its types are plain."""
    steps: list[str | int] = []
    types: set[type] = set()

    def text_size(text: str) -> int:
        if text.isascii():
            return len(text) + 2
        if _SURROGATE.search(text):
            not_unicode(tuple(steps))
        return len(text.encode()) + 2

    def measure(item: object, room: int) -> int:
        types.add(type(item))
        if isinstance(item, str):
            room -= text_size(item)
        elif isinstance(item, (dict, list, tuple)):
            room = measure_inside(item, room - 1)
        elif isinstance(item, float):
            if not math.isfinite(item):
                bad_number(str(item), tuple(steps))
            room -= 3
        elif isinstance(item, int):
            if abs(item) >= _MAX_INTEGER:
                bad_number("a number of over 4,300 digits", tuple(steps))
            room -= len(str(item))
        elif item is None or (decoded and isinstance(item, Decimal)):
            room -= 4
        else:
            not_a_json_value(item, tuple(steps))
        if room < 0 and not decoded:
            too_large(limits.max_bytes)
        return room

    def measure_inside(item: Any, room: int) -> int:
        if len(steps) >= limits.max_depth:
            too_deep(limits.max_depth)
        if isinstance(item, _Repeated):
            raise Unreadable(
                "repeated_key",
                item.seen,
                "each key once",
                "Send it once, with the value that you mean.",
                path_text((*steps, item.key)).encode(errors="replace").decode(),
            )
        keyed = isinstance(item, dict)
        for step, inner in item.items() if keyed else enumerate(item):
            if keyed:
                if not isinstance(step, str):
                    not_a_json_value(step, tuple(steps))
                types.add(type(step))
                room -= text_size(step) + 1
            steps.append(step)
            room = measure(inner, room - 1)
            steps.pop()
        return room

    try:
        measure(value, limits.max_bytes)
    except RecursionError:
        too_deep(limits.max_depth)
    return types <= _PLAIN_TYPES
