"""Each provider's tool definitions, and how calls made against them map back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from copy import deepcopy
from typing import Any

from msgspec import Struct

from ..runtime.schema.field_types import UNCLEAN
from ..runtime.schema.nodes import Schema, subschemas
from ..runtime.validation import entries as runtime
from ..runtime.validation.catalog import Provider, tool_list
from ..spec.model import Tool
from ..spec.project import Project
from .abilities import DIALECTS, MCP_RESULTS, Abilities, Dialect
from .inlining import inlined
from .lowering import Lowering
from .naming import legal_names
from .strictness import NotStrict, spend
from .words import described


class Shown(Struct, frozen=True):
    """One tool as one provider sees it."""

    name: str
    description: str
    schema: Schema
    strict: bool
    not_strict: str | None
    """Why it is not strict, where strict was wanted."""
    dialect: runtime.Dialect


def result_schema(project: Project, name: str) -> Schema:
    """In a result, a `string` is any string, and nothing has a source."""
    schema = deepcopy(project.whole(project.returns[name]))
    for part in subschemas(schema):
        part.pop("x-from", None)
        part.pop("x-rules", None)
        if part.get("x-type") in ("string", "path") and part.get("not") == UNCLEAN:
            del part["not"]
            if part["x-type"] == "string":
                del part["x-type"]
    return schema


class Definitions:
    """Lowers a project for each provider. Providers with the same abilities share the work."""

    def __init__(self, project: Project, strict: Collection[str] = ()) -> None:
        self._project = project
        self._strict = strict
        self._schemas = {
            name: inlined(project.whole(s)) for name, s in project.parameters.items()
        }
        self._shown: dict[Provider, dict[str, Shown]] = {}
        self._lowered: dict[tuple[str, int, tuple[str, ...]], Lowering] = {}
        self._sources = {
            name: [
                s["tool"] for part in subschemas(schema) for s in part.get("x-from", ())
            ]
            for name, schema in self._schemas.items()
        }

    def shown(self, provider: Provider) -> dict[str, Shown]:
        if provider not in self._shown:
            dialect = DIALECTS[provider]
            names = legal_names(
                self._project.tools,
                dialect.name_characters,
                dialect.name_length,
                dialect.name_start,
            )
            wanted = (
                dialect.strict
                if dialect.strict_by_default or provider in self._strict
                else None
            )
            used: Counter[str] = Counter()
            self._shown[provider] = {
                name: self._show(tool, dialect, wanted, names, used)
                for name, tool in self._project.tools.items()
            }
        return self._shown[provider]

    def _lower(self, tool: Tool, can: Abilities, names: dict[str, str]) -> Lowering:
        key = (
            tool.name,
            id(can),
            tuple(names[source] for source in self._sources[tool.name]),
        )
        if key not in self._lowered:
            self._lowered[key] = Lowering(
                self._schemas[tool.name], can, names.__getitem__, tool.effect != "read"
            )
        return self._lowered[key]

    def _show(
        self,
        tool: Tool,
        dialect: Dialect,
        strict: Abilities | None,
        names: dict[str, str],
        used: Counter[str],
    ) -> Shown:
        lowering = why = None
        if strict:
            try:
                lowering = self._lower(tool, strict, names)
                spend(strict, lowering.schema, used)
            except NotStrict as reason:
                lowering, why = None, str(reason)
        is_strict = lowering is not None
        lowering = lowering or self._lower(tool, dialect.plain, names)
        name = names[tool.name]
        return Shown(
            name=name,
            description=self._description(tool, lowering.words, names),
            schema=lowering.schema,
            strict=is_strict,
            not_strict=why,
            dialect=runtime.Dialect(
                None if name == tool.name else name, lowering.nulls, lowering.aliases
            ),
        )

    def _description(self, tool: Tool, words: list[str], names: dict[str, str]) -> str:
        own = tool.description or self._schemas[tool.name].get("description")
        sentences = [described(own, words), *map(str.strip, tool.checks.values())]
        if tool.effect == "irreversible":
            sentences.append("Runs only after the user approves.")
        if tool.deprecated:
            sentences.insert(0, f"Deprecated: use {names[tool.deprecated]} instead.")
        return " ".join(filter(None, sentences))

    def listed(self, provider: Provider) -> list[Any]:
        """The list that the provider's SDK takes as its tools."""
        tools = [
            self._envelope(provider, name, shown)
            for name, shown in self.shown(provider).items()
        ]
        return tool_list(provider, tools)

    def _envelope(self, provider: Provider, name: str, shown: Shown) -> dict[str, Any]:
        head: dict[str, Any] = {"name": shown.name}
        if shown.description:  # Bedrock refuses an empty one.
            head["description"] = shown.description
        opted_in = {"strict": True} if shown.strict else {}
        match provider:
            case "openai-chat" | "openai-responses":
                function = {**head, "parameters": shown.schema, "strict": shown.strict}
                body = {"function": function} if provider == "openai-chat" else function
                return {"type": "function", **body}
            case "anthropic":
                return {**head, "input_schema": shown.schema, **opted_in}
            case "gemini":
                return {**head, "parametersJsonSchema": shown.schema}
            case "bedrock":
                spec = {**head, "inputSchema": {"json": shown.schema}, **opted_in}
                return {"toolSpec": spec}
            case "mcp":
                head["inputSchema"] = shown.schema
                if name in self._project.returns:
                    result = inlined(result_schema(self._project, name))
                    head["outputSchema"] = Lowering(result, MCP_RESULTS, str).schema
                effect = self._project.tools[name].effect
                hints = {
                    "readOnlyHint": effect == "read",
                    "destructiveHint": effect == "irreversible",
                }
                return {**head, "annotations": hints}
