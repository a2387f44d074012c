"""The render stage: check what a handler returned, and write it out for the model."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import msgspec

from ..content import Link, Media, Part, Result
from ..feedback.explain import first_problem
from ..outcomes import Ok, adopted
from ..validation.tool import Tool
from .call import CallState
from .conversation import Conversation
from .sources import remember, remember_text, values_at
from .to_json import NotJson, to_json

MAX_MEDIA_BYTES = 20 * 1024 * 1024
_BINARY = (bytes, bytearray, memoryview)
_LAST_WORD = re.compile(r'[^\s",\]}]*\Z')
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode


class BadResult(Exception):
    """A handler returned something that its spec does not allow."""


def render(
    conversation: Conversation, call: CallState, value: Any, shown: bool = True
) -> Ok:
    """A string is given as it is, media as parts, and anything else as JSON.

    If the result is `shown` to the model, `from` fields may use what it holds.
    """
    tool = call.tool
    assert tool
    entry, beside = tool.entry, None
    if isinstance(value, str) and not entry.returns:
        if (
            value.isascii()
            and len(value) <= entry.max_result_chars
            and not entry.supplies
        ):
            return Ok(value or '""', value, call.repairs)
        parts: tuple[Part, ...] = (value,)
        data = None
    elif (rich := _rich(value)) is None:
        data, text = _checked(conversation, tool, value)
        parts = (text,)
    else:
        parts, data = rich.parts, rich.data
        if entry.returns or data is not None:
            data, beside = _checked(conversation, tool, data)
            parts = parts or (beside,)
            if len(beside) > entry.max_result_chars:
                data = beside = None
    parts = tuple(map(_bounded, parts))
    text = "\n".join(map(str, parts))
    text.encode()  # A lone surrogate would break the next request.
    seen, partial = text, len(text) > entry.max_result_chars
    if partial:
        seen, text = _cut(tool, text)
        parts = (text, *(part for part in parts if isinstance(part, Media)))
    for source, steps in entry.supplies.items() if shown else ():
        whole = _within(data, len(seen)) if partial and not beside else data
        if steps:
            remember(conversation, source, values_at(whole, steps))
        elif data is not None and not isinstance(value, Result):
            remember_text(conversation, source, "\n".join(_texts(whole)))
        else:  # A word that was cut must not look whole.
            remember_text(conversation, source, seen + "_" * partial)
    only_text = len(parts) < 2 and all(isinstance(part, str) for part in parts)
    return Ok(
        text or '""', value, call.repairs, () if only_text else parts, partial, beside
    )


def _rich(value: Any) -> Result | None:
    """The value as parts, if it is more than text or JSON."""
    items = value if isinstance(value, (list, tuple)) else [value]
    if not any(isinstance(item, msgspec.Struct) for item in items):
        return None
    if isinstance(result := adopted(value), Result):
        return result
    parts: list[Any] = []
    for item in map(adopted, items):
        if not isinstance(item, (str, Media, Link)):
            return None
        parts.append(item)
    return Result(tuple(parts))


def _bounded(part: Part) -> Part:
    too_large = isinstance(part, Media) and len(part.data) > MAX_MEDIA_BYTES
    return str(part) if too_large else part


def _checked(conversation: Conversation, tool: Tool, value: Any) -> tuple[Any, str]:
    """The result as JSON data that fits `returns`, and as text."""
    entry, roots = tool.entry, conversation.roots
    node = tool.result_node if entry.returns else None
    # msgspec does the usual result alone. It writes NaN as null and bytes as base64, so
    # its text counts only if that reads back the same.
    if entry.plain_result and not entry.result_roots:
        try:
            data = msgspec.to_builtins(value, builtin_types=_BINARY)
            text = _encode(data)
            plain = _decode(text) == data and b'"extras"' not in text
            if plain and not (node and first_problem(node, data)):
                return data, text.decode()
        except (TypeError, ValueError):
            pass

    def write_path(path: PurePath, root: str | None) -> str | None:
        own = (roots.relative(path, name) for name in entry.roots if root is None)
        return next(filter(None, own), None) or roots.relative(path, root)

    try:
        data = to_json(value, node, write_path)
    except NotJson as error:
        raise BadResult(f"In the result of {tool.name}, {error}") from None
    if node and (problem := first_problem(node, data)):
        where = problem.path or "the result"
        raise BadResult(
            f"{tool.name} broke its `returns` at {where}: expected {problem.expected}"
        )
    return data, _encode(data).decode()


def _cut(tool: Tool, text: str) -> tuple[str, str]:
    """The start of a long text, alone and with the words that say it is not whole."""
    most = tool.entry.max_result_chars
    advice = (
        "Ask for less, with a narrower call, or tell the user that it is incomplete."
    )
    if tool.entry.effect != "read":
        advice = "The call did run, so do not repeat it to see the rest."
    notice = f"\n[Cut off: this is only the start of {len(text)} characters. {advice}]"
    start = text[: max(most - len(notice), most // 2)]
    last_word = _LAST_WORD.search(start, max(0, len(start) - 200))
    if last_word and len(last_word[0]) < min(200, len(start)):
        start = start[: last_word.start()]
    return start, start + notice


def _within(value: Any, room: int) -> Any:
    """What is whole in the first `room` characters of a value's JSON."""
    if not isinstance(value, (dict, list)):
        return None
    kept = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        room -= 1 + (len(_encode(key).decode()) + 1 if isinstance(key, str) else 0)
        size = len(_encode(item).decode())
        if room > 0:
            kept[key] = item if size <= room else _within(item, room)
        room -= size
        if room <= 0:
            break
    return kept if isinstance(value, dict) else list(kept.values())


def _texts(value: Any) -> Iterator[str]:
    """The keys and values in JSON data, without the escapes of its text."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
