"""Turn the application's values into JSON, guided by the schema that they are for."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import Enum
from pathlib import Path, PurePath
from typing import Any, TypeAlias, cast

import msgspec
from msgspec import UNSET

from ..content import Media
from ..schema.keywords import X_ROOT
from ..schema.nodes import Node, Steps, path_text, problem_at
from ..schema.unions import closest, meant
from ..validation.structs import attributes, is_open

WritePath: TypeAlias = Callable[[PurePath, str | None], str | None]
"""A path's text, given its field's root if it has one. None if it is outside."""

_PACKAGE = __name__.rsplit(".", 3)[0] + "."
_VALUE_MODULES = frozenset({"builtins", "datetime", "uuid"})


class NotJson(ValueError):
    def __init__(self, steps: Steps, what: str) -> None:
        super().__init__(f"{path_text(steps) or 'the value'} is {what}")
        self.problem = problem_at(
            steps, "invalid_json", what, "a JSON value", "Send JSON."
        )


def to_json(
    value: Any, node: Node | None, write_path: WritePath, steps: Steps = ()
) -> Any:
    """Raises `NotJson`. Whether the JSON is valid is for the caller to check."""
    if isinstance(value, Enum):
        value = value.value
    elif getattr(type(value), "__pydantic_root_model__", False):
        value = value.root
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value)
    if isinstance(value, (float, Decimal)):
        return _number(value, node, steps)
    if isinstance(value, (str, PurePath)):
        return _text(value, node, write_path, steps)
    if isinstance(value, (bytes, bytearray, memoryview, Media)):
        raise NotJson(steps, "binary data. Return it beside the JSON as a File")
    fields = _fields(value, node)
    if fields is not None:
        leaf = node and meant(node, fields)
        keys = map(_key, fields)
        return {
            key: to_json(item, leaf and leaf.inside(key), write_path, (*steps, key))
            for key, item in zip(keys, fields.values(), strict=True)
        }
    if isinstance(value, (list, tuple, set, frozenset)):
        items = node and meant(node, list(value)).items
        return [
            to_json(item, items, write_path, (*steps, index))
            for index, item in enumerate(value)
        ]
    if type(value).__module__.startswith(("pydantic.", "ipaddress")):
        return str(value)  # URLs and addresses. A SecretStr gives stars.
    try:
        return msgspec.to_builtins(value)
    except TypeError:
        raise NotJson(steps, f"a {type(value).__name__}, which is not JSON") from None


def _key(key: object) -> str:
    return str(key.value if isinstance(key, Enum) else key)


def _number(number: float | Decimal, node: Node | None, steps: Steps) -> Any:
    if not (
        number.is_finite() if isinstance(number, Decimal) else math.isfinite(number)
    ):
        raise NotJson(steps, f"{number}, which is not JSON")
    if isinstance(number, float):
        return float(number)
    types = {name for leaf in node.leaves for name in leaf.types} if node else set()
    if node and any(leaf.field_type == "decimal" for leaf in node.leaves):
        return number  # It is judged as a number, and written as a string.
    if types.isdisjoint(("number", "integer")):
        return str(number)
    return int(number) if number == int(number) else float(number)


def _text(
    value: str | PurePath, node: Node | None, write_path: WritePath, steps: Steps
) -> str:
    text = value.as_posix() if isinstance(value, PurePath) else str.__str__(value)
    root = meant(node, text).schema.get(X_ROOT) if node else None
    if isinstance(value, str) and not (root and Path(value).is_absolute()):
        return text
    written = write_path(PurePath(value), root)
    if written is None:
        raise NotJson(steps, f"a path outside {root or 'every root'}: {value}")
    return written


def _fields(value: Any, node: Node | None) -> dict[Any, Any] | None:
    """An object's fields by their keys, or None for any other value.

    Of an object that toolc did not generate, only declared fields are read, if any are.
    """
    if isinstance(value, dict):
        return value
    declared = [leaf for leaf in node.leaves if leaf.properties] if node else []
    if isinstance(value, msgspec.Struct):
        fields = _struct_fields(value)
        if not declared or type(value).__module__.startswith(_PACKAGE):
            return fields
        return _declared_fields(
            declared, lambda key: fields.get(key, _read(value, key))
        )
    is_row = hasattr(value, "_fields") or hasattr(value, "keys")
    if declared and (is_row or type(value).__module__ not in _VALUE_MODULES):
        return _declared_fields(declared, lambda key: _read(value, key))
    if isinstance(value, Mapping) or (is_row and hasattr(value, "keys")):
        return dict(value)
    if hasattr(value, "_mapping"):  # A SQLAlchemy row.
        return dict(value._mapping)
    if hasattr(value, "model_dump"):
        return dict(value.model_dump(by_alias=True))
    if hasattr(value, "__mapper__"):  # A SQLAlchemy model.
        names = [column.key for column in value.__mapper__.column_attrs]
    elif dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    else:
        return None
    return {name: getattr(value, name) for name in names}


def _struct_fields(value: msgspec.Struct) -> dict[Any, Any]:
    config = value.__struct_config__
    fields: dict[str, Any] = {config.tag_field: config.tag} if config.tag_field else {}
    fields |= {key: getattr(value, n) for key, n in attributes(type(value)).items()}
    if is_open(type(value)):
        fields = {**getattr(value, "extras", {}), **fields}
    return {key: item for key, item in fields.items() if item is not UNSET}


def _declared_fields(leaves: list[Node], read: Callable[[str], Any]) -> dict[str, Any]:
    """The fields of the first alternative that the object has all that it takes for."""
    fields: dict[str, Any] = {}
    for leaf in leaves:
        fields = {}
        for key, field in leaf.properties.items():
            item = read(key)
            absent = item is None and key not in leaf.required and not field.nullable
            if item is not UNSET and not absent:
                fields[key] = item
        if leaf.required <= fields.keys() and closest(leaves, fields) is leaf:
            break
    return fields


def _read(value: Any, key: str) -> Any:
    keys: Any = getattr(value, "keys", None)
    if callable(keys):
        return value[key] if key in cast(Any, keys()) else UNSET
    for name, field in getattr(type(value), "model_fields", {}).items():
        if key in (field.serialization_alias, field.alias):
            return getattr(value, name)
    return getattr(value, key, UNSET)
