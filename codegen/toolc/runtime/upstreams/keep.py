"""Cut a JSON result down to the fields that a tool's `keep` lists."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import msgspec

from ..content import Part, Result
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
        value = msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, (dict, list)) else None


def keep(value: object, fields: Fields) -> object:
    """A back end's result with only these fields."""
    if isinstance(value, str):
        return _part(value, fields)
    if not isinstance(value, Result):
        return _data(value, fields) if isinstance(value, (dict, list)) else value
    if value.data is None:
        return Result(tuple(_part(part, fields) for part in value.parts))
    # The text says the same as the data, in words that may not be JSON.
    data = _data(value.data, fields)
    others = [p for p in value.parts if isinstance(p, Note) or not isinstance(p, str)]
    return Result((msgspec.json.encode(data).decode(), *others), data)


def _part(part: Part, fields: Fields) -> Part:
    if isinstance(part, Note) or not isinstance(part, str) or not part.strip():
        return part
    data = json_in(part)
    if data is None:
        return _NOT_JSON
    return msgspec.json.encode(_data(data, fields)).decode()


def _data(value: Any, fields: Fields | None) -> Any:
    if fields is None:
        return value
    if isinstance(value, list):
        return [_data(item, fields) for item in value]
    if isinstance(value, dict):
        return {k: _data(item, fields[k]) for k, item in value.items() if k in fields}
    return value
