"""A tool as a strict Pydantic model, and the text that its errors make."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, create_model

_STRICT = ConfigDict(strict=True, extra="forbid")
_TYPES = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "object": dict,
}


def _annotation(schema: dict[str, Any]) -> Any:
    """The requests' tools use only types, enums, items, properties and `required`."""
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema.get("type") == "array":
        return list[_annotation(schema.get("items", {}))]  # type: ignore[misc]
    if "properties" not in schema:
        return _TYPES.get(schema.get("type", ""), Any)
    required = schema.get("required", ())
    # A key such as `_from` cannot be a field's name.
    fields: dict[str, Any] = {
        f"field_{key}": (
            _annotation(field),
            Field(... if key in required else None, alias=key),
        )
        for key, field in schema["properties"].items()
    }
    return create_model("Arguments", __config__=_STRICT, **fields)


def refusal(schema: dict[str, Any], arguments: str) -> str | None:
    """The errors as indented JSON and an order to retry; None if Pydantic accepts the call."""
    try:
        TypeAdapter(_annotation(schema)).validate_json(arguments)
    except ValidationError as error:
        listed = error.json(indent=2, include_url=False, include_context=False)
        count = error.error_count()
        heading = f"{count} validation error{'s' if count > 1 else ''}"
        return f"{heading}:\n```json\n{listed}\n```\n\nFix the errors and try again."
    return None
