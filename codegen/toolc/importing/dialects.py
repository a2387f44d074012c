"""Read JSON Schema as tools really publish it: with OpenAPI's words, and common slips."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from ..runtime.schema.nodes import Schema
from ..spec.combining import or_null
from ..spec.language import FORMATS
from ..spec.plain_schema import Normaliser
from .source import FIELD_KEYWORD

# Leaving these out loses nothing: they are read here or by `Normaliser`, or are only labels.
_UNREPORTED = frozenset(
    {"title", "id", "definitions", "additionalItems", "nullable", "propertyOrdering"}
    | {"discriminator", "xml", "externalDocs"}
)


class LenientNormaliser(Normaliser):
    """Changes its input, so give it a copy."""

    def __init__(
        self, root: Any, claim: Callable[[str], str], outside: Collection[str]
    ) -> None:
        super().__init__(root, claim, outside)
        self._formats: set[str] = set()

    @property
    def left_out(self) -> list[str]:
        """The keywords and formats that said something, which nothing would enforce."""
        keywords = self.ignored - _UNREPORTED - {FIELD_KEYWORD}
        return sorted(
            {key for key in keywords if not key.startswith(("$", "x-"))} | self._formats
        )

    def _rewrite(self, source: Any) -> Any:
        if not isinstance(source, dict):
            return super()._rewrite(source)
        _gather_required(source)
        if "example" in source:
            source.setdefault("examples", [source.pop("example")])
        if isinstance(name := source.get("format"), str) and name not in FORMATS:
            self._formats.add(f"format: {name}")
        schema = super()._rewrite(source)
        if FIELD_KEYWORD in source:
            schema[FIELD_KEYWORD] = source[FIELD_KEYWORD]
        if source.get("nullable") is True or source.get("x-nullable") is True:
            return or_null(schema)
        return schema


def _gather_required(schema: Schema) -> None:
    """Move each property's own `required: true` to the object's list, as draft 3 meant it."""
    if isinstance(schema.get("required"), bool):
        del schema["required"]
    properties = schema.get("properties")
    for key, inner in properties.items() if isinstance(properties, dict) else ():
        own = inner.get("required") if isinstance(inner, dict) else None
        if own is True and isinstance(listed := schema.get("required") or [], list):
            schema["required"] = [*listed, key]
