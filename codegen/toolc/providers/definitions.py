"""Each provider's tool definitions, and how calls made against them map back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import Any

from ..runtime.providers.envelopes import ToolDefinition
from ..runtime.providers.registry import Provider, envelope
from ..runtime.providers.wire import only, without
from ..runtime.schema.field_types import FIELD_TYPES
from ..runtime.schema.keywords import X_FROM, X_TYPE
from ..runtime.schema.nodes import map_subschemas, subschemas
from ..runtime.validation.entries import Dialect
from ..spec.model import ToolSpec
from ..spec.project import Project
from .abilities import MCP_RESULTS, PROVIDER_RULES, Abilities, ProviderRules
from .inlining import inlined
from .lowering import Lowering
from .naming import legal_spellings
from .strictness import NotStrict, spend
from .words import Wording, all_strings_are_lines, described, tool_words


class Shown(ToolDefinition, frozen=True, kw_only=True):
    """One tool as one provider sees it."""

    not_strict: str | None
    """Why it is not strict, where strict was wanted."""
    dialect: Dialect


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
        self._all_lines = {
            name for name, s in self._schemas.items() if all_strings_are_lines(s)
        }
        self._sources = {
            name: [
                s["tool"]
                for part in subschemas(schema)
                for s in part.get(X_FROM, ())
                if "tool" in s
            ]
            for name, schema in self._schemas.items()
        }

    @property
    def strict_providers(self) -> list[Provider]:
        """Those for which strict definitions are wanted."""
        return [
            provider
            for provider, rules in PROVIDER_RULES.items()
            if rules.strict and (rules.strict_by_default or provider in self._strict)
        ]

    def shown(self, provider: Provider) -> dict[str, Shown]:
        if provider not in self._shown:
            rules = PROVIDER_RULES[provider]
            spellings = legal_spellings(
                self._project.tools,
                rules.name_characters,
                rules.name_length,
                rules.name_start,
            )
            scope = self._project.naming.scope(provider, length=rules.name_length)
            names = scope.assign(spellings, lambda n: self._project.tools[n].module)
            wanted = rules.strict if provider in self.strict_providers else None
            used: Counter[str] = Counter()
            self._shown[provider] = {
                name: self._show(tool, rules, wanted, names, used)
                for name, tool in self._project.tools.items()
            }
        return self._shown[provider]

    def _lower(self, tool: ToolSpec, can: Abilities, names: dict[str, str]) -> Lowering:
        key = (
            tool.name,
            id(can),
            tuple(names[source] for source in self._sources[tool.name]),
        )
        if key not in self._lowered:
            schema = self._schemas[tool.name]
            self._lowered[key] = Lowering(schema, can, self._wording(tool, names))
        return self._lowered[key]

    def _wording(self, tool: ToolSpec, names: dict[str, str]) -> Wording:
        once = tool.name in self._all_lines
        return Wording(names.__getitem__, tool.effect != "read", once)

    def _show(
        self,
        tool: ToolSpec,
        rules: ProviderRules,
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
        lowering = lowering or self._lower(tool, rules.plain, names)
        name = names[tool.name]
        return Shown(
            name=name,
            description=self._description(tool, lowering.words, names),
            schema=lowering.schema,
            strict=is_strict,
            not_strict=why,
            dialect=Dialect(
                None if name == tool.name else name, lowering.nulls, lowering.aliases
            ),
        )

    def _description(
        self, tool: ToolSpec, words: list[str], names: dict[str, str]
    ) -> str:
        own = tool.description or self._schemas[tool.name].get("description")
        sentences = [own or "", *tool.checks.values()]
        if tool.deprecated:
            sentences.insert(0, f"Deprecated: use {names[tool.deprecated]} instead.")
        text = " ".join(filter(None, map(str.strip, sentences)))
        # The schema's words come last, since they may end in a pattern.
        return described(text, tool_words(tool, self._wording(tool, names)) + words)

    def listed(self, provider: Provider) -> list[Any]:
        """The list that the provider's SDK takes as its tools."""
        wrapping, tools = envelope(provider), []
        for name, shown in self.shown(provider).items():
            tool = wrapping.wrap(shown)
            tools.append(tool | self._mcp_keys(name) if provider == "mcp" else tool)
        return wrapping.tool_list(tools)

    def _mcp_keys(self, name: str) -> dict[str, Any]:
        """What MCP's definitions say beyond the others. A hint claims only what the spec does."""
        tool = self._project.tools[name]
        keys: dict[str, Any] = {"title": tool.title}
        if name in self._project.returns:
            result = _as_written(inlined(self._project.result(name)))
            wording = Wording(lines_said_once=True)  # That rule binds only arguments.
            keys["outputSchema"] = Lowering(result, MCP_RESULTS, wording).schema
        by_effect = {"read": False, "irreversible": True}.get(tool.effect)
        hints = {
            "readOnlyHint": tool.effect == "read",
            "destructiveHint": by_effect
            if tool.destructive is None
            else tool.destructive,
            "idempotentHint": tool.idempotent,
            "openWorldHint": tool.open_world,
        }
        keys |= {"annotations": without(hints), "icons": list(tool.icons) or None}
        return without(keys)


def _as_written(schema: Any) -> Any:
    """A result's schema. A decimal is written as a string, which no listed number equals."""
    if isinstance(schema, bool):
        return schema
    schema = map_subschemas(schema, _as_written)
    if X_TYPE in schema and FIELD_TYPES[schema[X_TYPE]].numeric:
        types = ["number", "string"] + (["null"] if "null" in schema["type"] else [])
        return {"type": types, **only(schema, "description")}
    return schema
