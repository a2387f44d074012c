"""A tool's definition, and the envelope that a provider wants it in."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

TOOL_SEARCH = "<tool_search>"
"""The name of a call to the provider's own search tool, which has none on the wire."""


class LoadedTools(Struct, frozen=True):
    """A search's result for a provider that loads deferred tools: their definitions."""

    tools: list[dict[str, Any]]


class ToolDefinition(Struct, frozen=True):
    """What one provider is shown of one tool."""

    name: str
    description: str
    schema: dict[str, Any]
    strict: bool = False


class Envelope(Struct, frozen=True, kw_only=True):
    """Where the parts of a definition go."""

    schema_keys: tuple[str, ...]
    """The keys that lead to the schema."""
    type: str | None = None
    inner_key: str | None = None
    """The key that the whole definition stands under."""
    list_key: str | None = None
    """The key that all the definitions stand under together."""
    always_says_strict: bool = False
    max_tools: int | None = None
    deferred: Literal["listed", "unlisted"] | None = None
    """If the provider can load tools late: whether each request must list them all."""

    def wrap(self, tool: ToolDefinition) -> dict[str, Any]:
        inner: dict[str, Any] = {"name": tool.name}
        if tool.description:  # Bedrock refuses an empty one.
            inner["description"] = tool.description
        schema = tool.schema
        for key in reversed(self.schema_keys):
            schema = {key: schema}
        inner |= schema
        if tool.strict or self.always_says_strict:
            inner["strict"] = tool.strict
        outer = {self.inner_key: inner} if self.inner_key else inner
        return {"type": self.type, **outer} if self.type else outer

    def unwrap(self, wrapped: dict[str, Any]) -> ToolDefinition:
        schema = inner = wrapped[self.inner_key] if self.inner_key else wrapped
        for key in self.schema_keys:
            schema = schema[key]
        description, strict = inner.get("description", ""), inner.get("strict", False)
        return ToolDefinition(inner["name"], description, schema, strict)

    def tool_list(self, wrapped: list[Any]) -> list[Any]:
        """Wrapped definitions as the list that the provider's SDK takes."""
        return [{self.list_key: wrapped}] if self.list_key and wrapped else wrapped
