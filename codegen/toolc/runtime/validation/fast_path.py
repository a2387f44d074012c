"""The fast path: return the Struct for a call that is certainly valid, else None.

msgspec proves the types and bounds that the Struct holds, and a generated check proves
most of the rest. A call that they are unsure about takes the exact path.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct, convert

from ..decoding.arguments import Limits, decode, inspect, keeps_every_key
from ..decoding.errors import Unreadable
from ..schema.nodes import Node
from .plan import FastPath
from .quick_checks import EXACT, Unsure

Accept: TypeAlias = Callable[[Any], Any]

_UNSURE = (Unsure, ValueError, TypeError, OverflowError, RecursionError, Unreadable)
_ZEROS = "0" * 200
_BYTES_PER_FIELD = 32
"""More than a field's punctuation and a number below `EXACT` take."""
_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode


def never(arguments: Any) -> None:
    return None


class Acceptor:
    """One tool's fast path. Its data is kept together, since cache misses cost the most."""

    __slots__ = (
        *("_check", "_constrained", "_decode", "_limits", "_longest", "_node", "_plan"),
        *("_room", "_struct", "_suspect"),
    )

    def __init__(
        self,
        plan: FastPath,
        struct: type[Struct],
        check: Callable[[Any], int],
        node: Node,
        limits: Limits,
    ) -> None:
        self._plan = plan
        self._struct = struct
        self._check = check
        self._node = node
        self._limits = limits
        self._decode = msgspec.json.Decoder(struct, float_hook=_untyped_float).decode
        self._constrained = plan.constrained
        self._suspect = plan.recheck or plan.floats or plan.deep
        self._longest = limits.max_bytes // 4  # A character takes up to 4 bytes.
        keys = sum(len(key.encode()) + _BYTES_PER_FIELD for key in node.properties)
        self._room = -1 if plan.recheck else limits.max_bytes - keys - 2

    def accept(self, arguments: Any) -> Any:
        try:
            if type(arguments) is dict:
                args = convert(arguments, self._struct)
                # msgspec also takes dates, subclasses, NaN and lone surrogates.
                size = 0
                for item in arguments.values():
                    kind = type(item)
                    if kind is str:
                        size += len(item) if item.isascii() else len(item.encode())
                    elif kind is int or kind is float:
                        if not -EXACT < item < EXACT:
                            break
                    elif kind is not bool and item is not None:
                        break
                else:
                    if size <= self._room:
                        if self._constrained:
                            self._check(args)
                        return args
                return args if self._confirm_object(arguments, args) else None
            if type(arguments) is not str:
                return (
                    self.accept(arguments.decode())
                    if type(arguments) is bytes
                    else None
                )
            if len(arguments) > self._longest and not self._fits(arguments):
                return None
            args = self._decode(arguments)
            strings = self._check(args)
            if self._suspect and not self._confirm_text(arguments):
                return None
            # A repeated key would add a string, and so two quotes, to those counted.
            if arguments.count('"') == 2 * strings:
                return args
            return args if keeps_every_key(arguments, _decode(arguments)) else None
        except _UNSURE:
            return None

    def _fits(self, text: str) -> bool:
        max_bytes = self._limits.max_bytes
        return len(text) <= max_bytes and len(text.encode()) <= max_bytes

    def _confirm_text(self, text: str) -> bool:
        plan, limits = self._plan, self._limits
        # Only a negative exponent or a long run of zeros can round a number to zero.
        tiny = "e-" in text or "E-" in text if "-" in text else False
        if (plan.floats and (tiny or _ZEROS in text)) or (
            plan.deep and text.count("[") + text.count("{") > limits.max_depth
        ):
            decode(text, limits)
        return not plan.recheck or self._node.is_valid_text(text)

    def _confirm_object(self, arguments: dict[str, Any], args: Any) -> bool:
        """jsonschema-rs refuses what is not JSON, wherever the schema names a type."""
        plan, limits = self._plan, self._limits
        if plan.recheck_struct:
            self._check(args)
        data = _encode(arguments)
        if plan.deep:
            if data.count(b"[") + data.count(b"{") > limits.max_depth:
                inspect(arguments, limits)
            if _decode(data) != arguments:
                return False
        return len(data) <= limits.max_bytes and self._node.is_valid(arguments)


def _untyped_float(text: str) -> float:
    number = float(text)
    if not -EXACT < number < EXACT:
        raise Unsure
    return number
