"""Read the application's Pydantic models as Pydantic would write them."""

from __future__ import annotations

import sys
from functools import cache, lru_cache
from typing import Any

from msgspec import UNSET


class ModelFields(dict[str, Any]):
    """A model as a dict. Fields that `returns` has no place for are left out, and fail nothing."""

    __slots__ = ()


def trimmable(value: Any) -> Any:
    """The same data, with each dict as `ModelFields`."""
    if isinstance(value, dict):
        return ModelFields({key: trimmable(item) for key, item in value.items()})
    return list(map(trimmable, value)) if isinstance(value, list) else value


def serialized_fields(model: Any, keys: set[str]) -> dict[str, Any]:
    """These attributes after the model's serializers, with UNSET for those that it excludes."""
    cls: Any = type(model)
    names = {key: _aliases(cls).get(key, key) for key in keys}
    fields = {key: getattr(model, name, UNSET) for key, name in names.items()}
    dumped = model.model_dump(
        include=set(names.values()), by_alias=False, warnings=False
    )
    for key, name in names.items():
        if not isinstance(dumped, dict) or name not in dumped:
            if name in cls.model_fields:  # Any other is a property, or a relationship.
                fields[key] = UNSET
        # An inner model that is written as usual stays one, for its aliases and properties.
        elif dumped[name] is not fields[key] and dumped[name] != _usual()(fields[key]):
            fields[key] = trimmable(dumped[name])
    return fields


@cache
def _usual() -> Any:
    """Writes a value as Pydantic does where no serializer applies to it."""
    return sys.modules["pydantic"].TypeAdapter(Any).dump_python


@lru_cache(maxsize=1024)
def _aliases(cls: Any) -> dict[str, str]:
    """A model's attributes, by the other names that it gives them."""
    return {
        alias: name
        for name, field in cls.model_fields.items()
        for alias in (field.alias, field.serialization_alias)
        if alias
    }
