"""Keep a type's pinned name when the upstream renames it, so that the user's edits follow it."""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from ..importing.importer import Imported
from ..runtime.schema.traversal import REF
from .merging import HOLD_FIELDS
from .pin import Pin, identity

_HOLD_DATA = ("default", "examples", "const", "enum")


def with_pinned_names(imported: Imported, pin: Pin) -> Imported:
    names = _old_names(imported, pin)
    if not names:
        return imported
    return replace(
        imported,
        tools={name: _renamed(body, names) for name, body in imported.tools.items()},
        types={names.get(n, n): _renamed(b, names) for n, b in imported.types.items()},
        uses={t: [names.get(n, n) for n in used] for t, used in imported.uses.items()},
    )


def _old_names(imported: Imported, pin: Pin) -> dict[str, str]:
    """The old name of each new type that stands where one that has gone stood."""
    gone = pin.types.keys() - imported.types.keys()
    added = imported.types.keys() - pin.types.keys()
    before = {identity(name, body): body for name, body in pin.tools.items()}
    pairs: list[tuple[Any, Any]] = [
        (before.get(identity(name, body), pin.tools.get(name)), body)
        for name, body in imported.tools.items()
    ]
    pairs += [(pin.types.get(name), body) for name, body in imported.types.items()]
    names = {}
    for old, new in pairs:
        if isinstance(old, dict) and isinstance(new, dict):
            pairs += [(old[key], item) for key, item in new.items() if key in old]
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            pairs += zip(old, new, strict=True)
        elif isinstance(old, str) and isinstance(new, str):
            old, new = old.removeprefix(REF), new.removeprefix(REF)
            if old in gone and new in added:
                gone.remove(old)
                added.remove(new)
                names[new] = old
                pairs.append((pin.types[old], imported.types[new]))
    return names


def _renamed(body: Any, names: dict[str, str]) -> Any:
    if isinstance(body, list):
        return [_renamed(item, names) for item in body]
    if not isinstance(body, dict):
        return body
    copy = dict(body)
    for key, item in body.items():
        if key in (*HOLD_FIELDS, "properties") and isinstance(item, dict):
            copy[key] = {name: _renamed(field, names) for name, field in item.items()}
        elif key == "type" and isinstance(item, str):
            copy[key] = names.get(item, item)
        elif key == "$ref" and item.removeprefix(REF) in names:
            copy[key] = REF + names[item.removeprefix(REF)]
        elif key not in _HOLD_DATA:
            copy[key] = _renamed(item, names)
    return copy
