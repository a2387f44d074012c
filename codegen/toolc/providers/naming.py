"""Names that a provider takes, for tools and parameters that a spec names freely."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..runtime.schema.nodes import Schema


def legal_names(
    names: Iterable[str], characters: str, length: int, start: str | None = None
) -> dict[str, str]:
    """A distinct legal name for each. A name that is already legal stays."""
    first = f"(?=[{start}])" if start else ""
    legal = re.compile(f"{first}[{characters}]{{1,{length}}}").fullmatch
    chosen = {name: name if legal(name) else "" for name in names}
    taken = set(chosen.values())
    for name in sorted(name for name, alias in chosen.items() if not alias):
        stem = re.sub(f"[^{characters}]+", "_", name).strip("_") or "name"
        alias = stem = (stem if legal(stem[0]) else f"_{stem}")[:length]
        number = 1
        while alias in taken:
            number += 1
            alias = f"{stem[: length - 1 - len(str(number))]}_{number}"
        chosen[name] = alias
        taken.add(alias)
    return chosen


def with_keys(schema: Schema, keys: dict[str, str]) -> Schema:
    """An object's schema with each of its keys under the name that `keys` gives it."""
    fields = {keys[key]: field for key, field in schema["properties"].items()}
    renamed = {**schema, "properties": fields}
    if "required" in schema:
        renamed["required"] = [keys[key] for key in schema["required"]]
    return renamed
