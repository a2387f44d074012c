"""Cut a JSON result down to the fields that a tool's `keep` lists."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from ..content import File, Part, Result
from ..gate.call_log import logger
from ..schema.descriptions import compact
from ..validation.schemas import decode_exactly
from .backend import Note

Fields: TypeAlias = "dict[str, Fields | None]"
"""What to keep of each field of an object. None keeps all of it."""

_NOT_JSON = Note("[Text that is not JSON was left out: only some fields may be shown.]")


def keep_steps(path: str) -> list[str]:
    """`items[].user.id` gives `["items", "user", "id"]`. Lists are always stepped into."""
    return [step for step in path.replace("[]", ".").split(".") if step]


def kept_fields(paths: Iterable[str]) -> Fields:
    fields: Fields = {}
    # The longest come first, so that `user` overrides `user.id`.
    for *steps, last in sorted(map(keep_steps, paths), key=len, reverse=True):
        inner: Any = fields
        for step in steps:
            inner = inner.setdefault(step, {})
        inner[last] = None
    return fields


def json_in(text: str) -> Any:
    """The object or array that a text holds, or None."""
    try:
        value = decode_exactly(str(text))  # msgspec takes no subclass, such as `Note`.
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return value if isinstance(value, (dict, list)) else None


def keep(value: object, fields: Fields) -> object:
    """A back end's result with only these fields."""
    if isinstance(value, (str, File)):
        return _part(value, fields)
    if not isinstance(value, Result):
        return _kept(value, fields) if isinstance(value, (dict, list)) else value
    if value.data is None:
        return Result(tuple(_part(part, fields) for part in value.parts))
    if _only_wraps_text(value.data, fields):
        parts = tuple(_part(part, fields) for part in value.parts)
        text = next((part for part in parts if isinstance(part, str)), "")
        inner = json_in(text)
        # `returns` describes an object, so anything else stays wrapped.
        data = inner if isinstance(inner, dict) else dict.fromkeys(value.data, text)
        return Result(parts, data)
    # The text says the same as the data, in words that may not be JSON.
    data = _kept(value.data, fields)
    others = [
        _part(part, fields)
        for part in value.parts
        if isinstance(part, Note) or not isinstance(part, str)
    ]
    return Result((compact(data), *others), data)


def _part(part: Part, fields: Fields) -> Part:
    if isinstance(part, File) and "json" in part.media_type.lower():
        part = part.data.decode(errors="replace")
    if isinstance(part, Note) or not isinstance(part, str) or not part.strip():
        return part
    if (data := json_in(part)) is not None:
        return compact(_kept(data, fields))
    rows = [json_in(line) for line in part.split("\n") if line.strip()]  # JSON Lines
    return _NOT_JSON if None in rows else "\n".join(map(compact, _data(rows, fields)))


def _only_wraps_text(data: Any, fields: Fields) -> bool:
    """MCP servers repeat a tool's text as `{"result": text}` or `{"content": text}`."""
    if not isinstance(data, dict) or len(data) != 1:
        return False
    ((key, item),) = data.items()
    return isinstance(item, str) and key in ("result", "content") and key not in fields


def _kept(data: Any, fields: Fields) -> Any:
    kept = _data(data, fields)
    if data and kept == {}:
        logger.warning(
            "`keep` lists %s, and a result has none of them", ", ".join(fields)
        )
    return kept


def _data(value: Any, fields: Fields | None) -> Any:
    if fields is None:
        return value
    if isinstance(value, list):
        return [_data(item, fields) for item in value]
    if isinstance(value, dict):
        return {k: _data(item, fields[k]) for k, item in value.items() if k in fields}
    return value
