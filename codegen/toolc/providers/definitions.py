"""Each provider's tool definitions, and how calls made against them map back."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from copy import deepcopy
from typing import Any

from msgspec import Struct

from ..runtime import tool as runtime
from ..runtime.catalog import Provider
from ..runtime.kinds import UNCLEAN
from ..runtime.schema import Schema, subschemas
from ..spec.model import Tool
from ..spec.project import Project
from .abilities import DIALECTS, MCP_RESULTS, Abilities, Dialect
from .lowering import Lowering, NotStrict, inlined, tally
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
                _spend(strict, tally(lowering.schema), used)
            except NotStrict as reason:
                lowering, why = None, str(reason)
        is_strict = lowering is not None
        lowering = lowering or self._lower(tool, dialect.plain, names)
        schema, words = lowering.schema, list(lowering.words)
        if lowering.nulls and words:
            words.append("null counts as not given")
        aliases = {}
        if dialect.key_characters:
            keys = legal_names(
                [*schema["properties"], *schema.get("required", ())],
                dialect.key_characters,
                64,
            )
            aliases = {alias: key for key, alias in keys.items() if alias != key}
            if aliases:
                schema = {
                    **schema,
                    "properties": {keys[k]: s for k, s in schema["properties"].items()},
                }
                if "required" in schema:
                    schema["required"] = [keys[key] for key in schema["required"]]
                if "dependentRequired" in schema:
                    needs = schema["dependentRequired"].items()
                    schema["dependentRequired"] = {
                        keys.get(k, k): [keys.get(n, n) for n in v] for k, v in needs
                    }
                words += (
                    [f"{alias} stands for {key}" for alias, key in aliases.items()]
                    if words
                    else []
                )
        sentences = [
            described(
                tool.description or self._schemas[tool.name].get("description"), words
            )
        ]
        sentences += [text.strip() for text in tool.checks.values()]
        if tool.effect == "irreversible":
            sentences.append("Runs only after the user approves.")
        if tool.deprecated:
            sentences.insert(0, f"Deprecated: use {names[tool.deprecated]} instead.")
        name = names[tool.name]
        mapping = runtime.Dialect(
            None if name == tool.name else name, lowering.nulls, aliases
        )
        return Shown(
            name, " ".join(filter(None, sentences)), schema, is_strict, why, mapping
        )

    def listed(self, provider: Provider) -> list[Any]:
        """The list that the provider's SDK takes as its tools."""
        tools = [
            self._envelope(provider, name, shown)
            for name, shown in self.shown(provider).items()
        ]
        return (
            [{"functionDeclarations": tools}]
            if provider == "gemini" and tools
            else tools
        )

    def _envelope(self, provider: Provider, name: str, shown: Shown) -> dict[str, Any]:
        head: dict[str, Any] = {"name": shown.name}
        if shown.description:  # Bedrock refuses an empty one.
            head["description"] = shown.description
        opted_in = {"strict": True} if shown.strict else {}
        match provider:
            case "openai-chat":
                return {
                    "type": "function",
                    "function": {
                        **head,
                        "parameters": shown.schema,
                        "strict": shown.strict,
                    },
                }
            case "openai-responses":
                return {
                    "type": "function",
                    **head,
                    "parameters": shown.schema,
                    "strict": shown.strict,
                }
            case "anthropic":
                return {**head, "input_schema": shown.schema, **opted_in}
            case "gemini":
                return {**head, "parametersJsonSchema": shown.schema}
            case "bedrock":
                return {
                    "toolSpec": {
                        **head,
                        "inputSchema": {"json": shown.schema},
                        **opted_in,
                    }
                }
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


def _spend(can: Abilities, needs: dict[str, int], used: Counter[str]) -> None:
    for what, most in can.limits.items():
        if needs[what] > most:
            raise NotStrict(f"it has over {most:,} {what}")
    for what, most in can.request_limits.items():
        if used[what] + needs[what] > most:
            raise NotStrict(f"a request's strict tools may total only {most} {what}")
    used.update(needs)
