"""The fast path: return the Struct for a call that is certainly valid, else None."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct

from ..decoding.arguments import Limits, inspect, keeps_every_key
from ..decoding.errors import Unreadable
from ..schema import patterns
from ..schema.nodes import Node, map_subschemas
from .plan import FastPath
from .quick_checks import EXACT, Unsure, quotes_around

Accept: TypeAlias = Callable[[Any], Any]

_SHORT = 220
_TINY = "0" * 220
"""A fraction with fewer zeros, and an exponent of two digits, is above zero as a double."""
_READ = {"not": {"const": os.urandom(16).hex()}}
"""The cheapest test that reads a string, and one that no caller can fail."""
_UNSURE = (Unsure, ValueError, TypeError, OverflowError, RecursionError, Unreadable)
_underflows = re.compile(r"-(?<=[eE]-)\d\d\d").search
_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode


def never(arguments: Any) -> None:
    return None


def acceptor(
    plan: FastPath,
    struct: type[Struct],
    check: Callable[[Any], int],
    node: Node,
    limits: Limits,
) -> Accept:
    """One flat function, since each further call would cost a tenth of the whole."""
    if plan.depth > limits.max_depth:
        return never
    decode = msgspec.json.Decoder(struct, float_hook=_untyped_float).decode
    convert = msgspec.convert
    is_valid, fits = _object_tests(plan, node, limits)
    confirm, recheck_struct = _confirmer(plan, node, limits), plan.recheck_struct
    floats, max_bytes = plan.floats, limits.max_bytes
    # Up to this length, the count of quotes is all that is left to check.
    short = min(_SHORT if plan.texts or floats else max_bytes, max_bytes // 4)
    if plan.recheck:
        short = 0
    elif plan.deep:
        short = min(short, 2 * limits.max_depth)

    def accept(arguments: Any) -> Any:
        try:
            if type(arguments) is dict:
                # Converting first shows that the value is not endless.
                args = convert(arguments, struct)
                if recheck_struct:
                    check(args)
                if (fits is None or fits(arguments)) and is_valid(arguments):
                    return args
                return None
            if type(arguments) is not str:
                if type(arguments) is not bytes:
                    return None
                arguments = arguments.decode()
            if floats and "-" in arguments and _underflows(arguments):
                return None
            if len(arguments) <= short:
                args = decode(arguments)
                if 2 * check(args) == arguments.count('"'):
                    return args
                if keeps_every_key(arguments, _decode(arguments)):
                    return args
            elif len(arguments) <= max_bytes:
                args = decode(arguments)
                if confirm(arguments, args, 2 * check(args)):
                    return args
        except _UNSURE:
            pass
        return None

    return accept


def _untyped_float(text: str) -> float:
    number = float(text)
    if not -EXACT < number < EXACT:
        raise Unsure
    return number


def _reading_strings(schema: Any) -> Any:
    """The same schema, made to read each string, so that a lone surrogate raises."""
    if isinstance(schema, bool):
        return schema
    read = not schema.keys().isdisjoint(("pattern", "not", "enum", "const"))
    unread = "string" in schema.get("type", ()) and not read
    return map_subschemas(schema, _reading_strings) | (_READ if unread else {})


def _confirmer(
    plan: FastPath, node: Node, limits: Limits
) -> Callable[[str, Any, int], bool]:
    """The rest of the checks on decoded text, given the quotes that it must hold."""
    valid = patterns.text_validator(node.schema).is_valid if plan.recheck else None
    deep, texts, max_bytes = plan.deep, tuple(plan.texts.values()), limits.max_bytes

    def confirm(text: str, args: Any, quotes: int) -> bool:
        length = len(text)
        if 4 * length > max_bytes and len(text.encode()) > max_bytes:
            return False
        if (valid and not valid(text)) or (plan.floats and _TINY in text):
            return False
        if deep and text.count("[") + text.count("{") > limits.max_depth:
            inspect(_decode(text), limits)
        longest = 0
        if length > _SHORT:
            for name in texts:
                size = len(getattr(args, name) or "")
                if size > longest:  # noqa: PLR1730 - much faster than `max`
                    longest = size
        return quotes_around(text, longest) == quotes or keeps_every_key(
            text, _decode(text)
        )

    return confirm


def _object_tests(
    plan: FastPath, node: Node, limits: Limits
) -> tuple[Callable[[Any], bool], Callable[[Any], bool] | None]:
    """The tests of parsed arguments: the schema, and the limits unless it proves them."""
    max_bytes = limits.max_bytes

    def fits(arguments: dict[str, Any]) -> bool:
        return len(_encode(arguments)) <= max_bytes

    def is_json_that_fits(arguments: dict[str, Any]) -> bool:
        data = _encode(arguments)
        if data.count(b"[") + data.count(b"{") > limits.max_depth:
            inspect(arguments, limits)
        return len(data) <= max_bytes and _decode(data) == arguments

    if plan.deep:
        return node.is_valid, is_json_that_fits
    if plan.size is None or plan.size > max_bytes:
        return node.is_valid, fits
    # Each long string gets a share of the room; a longer one takes the exact path.
    schema = _reading_strings(node.schema)
    for key in plan.texts:
        share = (max_bytes - plan.size) // (6 * len(plan.texts))
        field = schema["properties"][key]
        field["maxLength"] = min(share, field.get("maxLength", share))
    return node.compile(schema).is_valid, None
