"""Check what a handler returned, and write it out for the model."""

from __future__ import annotations

import json
from pathlib import PurePath
from typing import Any

import msgspec

from ..feedback.explain import faults
from ..schema import patterns
from ..schema.nodes import path_text
from ..validation.paths import Roots
from ..validation.structs import unbuild
from ..validation.tool import Tool

_encode = msgspec.json.Encoder().encode


class BadResult(Exception):
    """A handler returned something that its spec does not allow."""


def render(tool: Tool, value: Any, roots: Roots) -> str:
    """The text for the model: a string as it is, anything else as JSON."""
    entry = tool.entry
    if isinstance(value, str) and not entry.returns:
        if not value.isascii():
            value.encode()  # A lone surrogate would break the next request.
        return roots.conceal(value) or '""'
    data = None
    if entry.plain_result:
        try:
            data = _encode(value)
        except TypeError:
            pass
    # msgspec writes NaN as null, and a Struct's extras as a field, so look closer at both.
    if data is None or (value is not None and b"null" in data) or b'"extras"' in data:
        data = _encode(_plain(tool, value, roots))
    text = roots.conceal(data.decode(), in_json=True)
    if entry.returns:
        _check(tool, text)
    return text


def _plain(tool: Tool, value: Any, roots: Roots) -> Any:
    def relative(path: PurePath) -> str:
        text = roots.relative(path, tool.entry.result_roots)
        if text is None:
            raise BadResult(f"{tool.name} returned a path outside every root: {path}")
        return text

    plain = unbuild(value, relative)
    try:
        json.dumps(plain, allow_nan=False, skipkeys=True)
    except (TypeError, ValueError) as error:
        raise BadResult(
            f"{tool.name} returned a value that is not JSON: {error}"
        ) from None
    return plain


def _check(tool: Tool, text: str) -> None:
    node = tool.result_node
    if not tool.entry.backtracks:
        if "text" not in node.notes:
            node.notes["text"] = patterns.text_validator(node.schema).is_valid
        if node.notes["text"](text):
            return
    patterns.budget.reset()
    value = msgspec.json.decode(text)
    if not node.is_valid(value):
        fault = next(faults(node, value))
        where = path_text(fault.steps) or "the result"
        raise BadResult(
            f"{tool.name} broke its `returns` at {where}: expected {fault.expected}"
        )
