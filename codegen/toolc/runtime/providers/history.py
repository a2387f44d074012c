"""Make the parts of a response fit to be sent back in the next request."""

from __future__ import annotations

import base64
from typing import Any

import msgspec

from ..decoding.arguments import read
from ..decoding.errors import Unreadable
from ..schema.descriptions import compact
from ..validation.catalog import DEFAULT_LIMITS
from .responses import Json


def without(block: Json, *keys: str) -> Json:
    """The block without its nulls, and without keys that only a response may have."""
    return {k: v for k, v in block.items() if v is not None and k not in keys}


def blank(block: Json) -> bool:
    """Anthropic and Bedrock write empty text blocks, but refuse to read them."""
    text = block.get("text")
    return isinstance(text, str) and not text.strip()


def as_object(arguments: object) -> Json:
    """The arguments as the gate would read them, or none if it could not."""
    try:
        value = read(arguments, DEFAULT_LIMITS, [])
    except Unreadable:
        return {}
    if not isinstance(value, dict):
        return {}
    # Text can hold numbers that `read` keeps as decimals, which no SDK can send.
    return msgspec.json.decode(compact(value)) if isinstance(arguments, str) else value


def as_text(arguments: object) -> str:
    if isinstance(arguments, str):
        try:
            msgspec.json.decode(arguments, type=dict)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            pass
        else:
            return arguments
    return compact(as_object(arguments))


def gemini_json(value: Any) -> Any:
    """A part as it was on the wire: the SDK decodes signatures, and its dumps add nulls."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if not isinstance(value, dict):
        return value
    return {
        key: item if key in ("args", "response") else gemini_json(item)
        for key, item in without(value).items()
    }
