"""Recover what the SDK loses when it parses a call: repeated keys, and a number's digits."""

from __future__ import annotations

import json
from typing import Any

import msgspec
from mcp import types
from mcp.server import ServerRequestContext
from msgspec import Raw, Struct

from .mcp_stdio import current_line


class _Params(Struct):
    arguments: Raw


class _Message(Struct):
    params: _Params


_decode = msgspec.json.Decoder(_Message).decode


async def sent_arguments(
    ctx: ServerRequestContext[Any], params: types.CallToolRequestParams, exact: bool
) -> object:
    """The parsed arguments, or their text if it repeats a key or must be read `exact`ly."""
    parsed = params.arguments or {}
    message = await ctx.request.body() if ctx.request else current_line.get()
    repeats = False

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal repeats
        repeats = repeats or len(pairs) > len(dict(pairs))
        return dict(pairs)

    try:
        text = str(_decode(message).params.arguments, "utf-8")
        same = json.loads(text, object_pairs_hook=mapping) == parsed
    except (ValueError, RecursionError):  # An in-process client sends no text.
        return parsed
    return text if same and (repeats or exact) else parsed
