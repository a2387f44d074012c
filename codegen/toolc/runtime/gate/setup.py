"""Check what the application gives a gate, so that a mistake shows when it is built."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from typing import Any

import msgspec

from ..feedback.explain import faults
from ..outcomes import SetupError
from ..schema import patterns
from ..schema.descriptions import listing
from ..schema.nodes import Node, path_text
from ..validation import package_data
from ..validation.entries import Entry
from ..validation.structs import unbuild


@cache
def _schema(package: str) -> Node:
    return Node.root(
        package_data.load(package, "schemas/_context.json"), backtracking=True
    )


def require_complete(
    entries: list[Entry], bindings: Collection[str], roots: Collection[str]
) -> None:
    """Every tool needs its handler, its checks and its roots."""
    wanted = [symbol for entry in entries for symbol in (entry.symbol, *entry.checks)]
    if missing := [symbol for symbol in wanted if symbol not in bindings]:
        raise SetupError(
            f"No handler or check implements {listing(missing)}. "
            "Run `toolc generate` to add stubs."
        )
    needed = {root for entry in entries for root in (*entry.roots, *entry.result_roots)}
    if absent := sorted(needed.difference(roots)):
        example = ", ".join(f"{root!r}: folder" for root in absent)
        raise SetupError(f"This gate needs roots={{{example}}}.")


def checked_context(package: str, cls: type[Any], context: object) -> tuple[Any, bytes]:
    """The context, and the bytes that identify it in saved state."""
    node = _schema(package)
    if context is None:
        if node.required:
            needed = ", ".join(f"{key}=..." for key in node.schema["required"])
            raise SetupError(f"This gate needs context=Context({needed}).")
        context = cls()
    if not isinstance(context, cls):
        raise SetupError(f"context must be a Context, not a {type(context).__name__}.")
    # A field of type `any` may hold a live object, such as a database connection.
    live = {key for key, field in node.properties.items() if not field.leaves[0].types}
    plain = unbuild(context, str)
    value = {key: None if key in live else item for key, item in plain.items()}
    patterns.budget.reset()
    try:
        fault = None if node.is_valid(value) else next(faults(node, value))
    except ValueError as error:
        raise SetupError(
            f"The context holds a value of the wrong type: {error}"
        ) from None
    if fault:
        raise SetupError(f"context.{path_text(fault.steps)} must be {fault.expected}.")
    # Defaults are left out so that state survives a new optional field.
    identity = {
        key: item
        for key, item in value.items()
        if key not in live and item != node.properties[key].schema.get("default")
    }
    return context, msgspec.json.encode(identity, order="sorted")
