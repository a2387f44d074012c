"""Read the arguments of a call as JSON, exactly, and say why when that cannot be done."""

from __future__ import annotations

import json
import math
import re
from decimal import Decimal
from typing import Any, NoReturn

import msgspec
from msgspec import Struct

from .fast import keeps_every_key
from .outcomes import Problem, Repair
from .schema import Steps, path_text
from .wording import clip


class Limits(Struct, frozen=True, kw_only=True):
    """Arguments past these limits are refused before they are examined."""

    max_bytes: int = 4 * 1024 * 1024
    max_depth: int = 64


class Unreadable(Exception):
    """The arguments are not one JSON value."""

    def __init__(
        self, code: str, received: object, expected: str, next_step: str, path: str = ""
    ) -> None:
        self.problem = Problem(
            path=path,
            code=code,
            received=received,
            expected=expected,
            next_step=next_step,
        )


class _Repeated(dict[str, Any]):
    """An object in which `key` was written more than once, with `seen` as its values."""

    key: str
    seen: list[Any]


_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]|,(?=[ \t\r\n]*+[}\]])', re.DOTALL)
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_STRAY_JSON = re.compile(r'[{}\[\]]|"\s*+:')
_ONE_OBJECT = "one JSON object"
_PLAIN_TYPES = {dict, list, str, int, float, bool, type(None)}
_MAX_INTEGER = 10**4300  # Where Python itself stops reading digits.


def read(arguments: object, limits: Limits, repairs: list[Repair] | None = None) -> Any:
    """The arguments as plain values. With `repairs`, mend the envelope and list how."""
    if arguments is None:
        return {}
    if isinstance(arguments, (bytes, bytearray)):
        if len(arguments) > limits.max_bytes:
            _too_large(limits)
        try:
            arguments = arguments.decode()
        except UnicodeDecodeError:
            _not_unicode(())
    if not isinstance(arguments, str):
        # jsonschema-rs takes no subclasses of the built-in types.
        return (
            arguments
            if inspect(arguments, limits)
            else json.loads(json.dumps(arguments))
        )
    if len(arguments) > limits.max_bytes:
        _too_large(limits)
    if not arguments.isascii():
        try:
            if len(arguments.encode()) > limits.max_bytes:
                _too_large(limits)
        except UnicodeEncodeError:
            _not_unicode(())
    try:
        return decode(arguments, limits)
    except json.JSONDecodeError as error:
        if not arguments.strip():
            return {}
        mended, found = _mend(arguments, error)
        if repairs is None:
            _not_json(error)
    try:
        value = decode(mended, limits)
    except json.JSONDecodeError as error:
        _not_json(error)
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
        _too_deep(limits)
    except json.JSONDecodeError:
        raise
    except ValueError:
        _bad_number("a number of over 4,300 digits", ())
    inspect(value, limits, decoded=True)
    return value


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
        _bad_number(text, ())
    if not number.is_integer():
        return number
    if not number:
        if text.lower().partition("e")[0].strip("-0."):
            _bad_number(text, ())
        return number
    exact = Decimal(text)
    if exact != number and len(text) > 400:
        _bad_number(text, ())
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
            _not_unicode(tuple(steps))
        return len(text.encode()) + 2

    def measure(item: object, room: int) -> int:
        types.add(type(item))
        if isinstance(item, str):
            room -= text_size(item)
        elif isinstance(item, (dict, list, tuple)):
            room = measure_inside(item, room - 1)
        elif isinstance(item, float):
            if not math.isfinite(item):
                _bad_number(str(item), tuple(steps))
            room -= 3
        elif isinstance(item, int):
            if abs(item) >= _MAX_INTEGER:
                _bad_number("a number of over 4,300 digits", tuple(steps))
            room -= len(str(item))
        elif item is None or (decoded and isinstance(item, Decimal)):
            room -= 4
        else:
            _not_a_json_value(item, tuple(steps))
        if room < 0 and not decoded:
            _too_large(limits)
        return room

    def measure_inside(item: Any, room: int) -> int:
        if len(steps) >= limits.max_depth:
            _too_deep(limits)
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
                    _not_a_json_value(step, tuple(steps))
                types.add(type(step))
                room -= text_size(step) + 1
            steps.append(step)
            room = measure(inner, room - 1)
            steps.pop()
        return room

    try:
        measure(value, limits.max_bytes)
    except RecursionError:
        _too_deep(limits)
    return types <= _PLAIN_TYPES


def _mend(text: str, error: json.JSONDecodeError) -> tuple[str, list[Repair]]:
    """The one object in the text, without trailing commas, and what was left out."""
    start = text.find("{")
    if start < 0:
        _not_json(error)
    pieces = []
    taken = start
    depth = 0
    for token in _TOKEN.finditer(text, start):
        mark = text[token.start()]
        if mark in "{[":
            depth += 1
        elif mark in "}]":
            depth -= 1
            if not depth:
                end = token.end()
                break
        elif mark == ",":
            piece = text[taken : token.start()]
            if piece.rstrip().endswith(("{", "[", ",")):
                _not_json(error)
            pieces.append(piece)
            taken = token.end()
    else:
        raise Unreadable(
            "cut_off",
            text,
            f"{_ONE_OBJECT}, but this one is cut off before its end",
            "Send the whole call again, shorter if it was long.",
        )
    before, after = text[:start].strip(), text[end:].strip()
    if "{" in after:
        raise Unreadable(
            "several_objects",
            text,
            _ONE_OBJECT,
            "Make a separate call for each object.",
        )
    outside = f"{before} {after}"
    stray_value = after.startswith((",", ":", '"')) or before.endswith('"')
    if stray_value or _STRAY_JSON.search(outside) or outside.count("```") > 2:
        _not_json(error)
    found = [Repair("code_fence")] if "```" in outside else []
    if re.sub(r"```\w*", "", outside).strip():
        found.append(Repair("prose"))
    elif not found and text.strip(" \t\r\n") != text[start:end]:
        found.append(Repair("white_space"))
    if pieces:
        found.append(Repair("trailing_comma"))
    return "".join(pieces) + text[taken:end], found


def _not_json(error: json.JSONDecodeError) -> NoReturn:
    near = error.doc[max(0, error.pos - 30) : error.pos + 30]
    raise Unreadable(
        "invalid_json",
        near,
        f"{_ONE_OBJECT}, but the JSON breaks at character {error.pos + 1}",
        "Send only the object, with double quotes around keys and strings, and with "
        "line breaks and quotes inside strings escaped.",
    )


def _not_a_json_value(item: object, steps: Steps) -> NoReturn:
    raise Unreadable(
        "invalid_json",
        f"a {type(item).__name__}",
        "a JSON value, with strings as keys",
        "Send JSON.",
        path_text(steps),
    )


def _not_unicode(steps: Steps) -> NoReturn:
    raise Unreadable(
        "invalid_unicode",
        None,
        "valid Unicode, with no broken bytes or lone surrogates",
        "Write the text again with whole characters.",
        path_text(steps),
    )


def _bad_number(text: str, steps: Steps) -> NoReturn:
    raise Unreadable(
        "invalid_number",
        clip(text, 40),
        "a finite JSON number of ordinary size",
        "Send the number in digits.",
        path_text(steps),
    )


def _too_large(limits: Limits) -> NoReturn:
    raise Unreadable(
        "too_large",
        None,
        f"arguments of at most {limits.max_bytes} bytes; these are too large",
        "Send less, or split the work into several calls.",
    )


def _too_deep(limits: Limits) -> NoReturn:
    raise Unreadable(
        "too_deep",
        None,
        f"arguments nested at most {limits.max_depth} levels deep",
        "Send flatter arguments.",
    )
