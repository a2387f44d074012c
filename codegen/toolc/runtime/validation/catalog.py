"""A generated package's tools by name, and their definitions for each provider."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

from ..decoding.arguments import Limits
from ..feedback import messages
from ..feedback.masking import MASK, like_a_tool
from ..feedback.spelling import nearest
from ..outcomes import Problem, Rejected
from ..schema.descriptions import listing
from . import package_data
from .entries import Entry
from .fast_path import Accept
from .tool import Tool

if TYPE_CHECKING:
    from ..search.index import Index

Provider: TypeAlias = Literal[
    "openai-chat", "openai-responses", "anthropic", "gemini", "bedrock", "mcp"
]
PROVIDERS: tuple[Provider, ...] = get_args(Provider)
DEFAULT_LIMITS = Limits()


def check_provider(provider: str) -> None:
    if provider not in PROVIDERS:
        raise ValueError(
            f"Unknown provider {provider!r}. Use {listing(PROVIDERS, 'or')}."
        )


def tool_list(provider: Provider, tools: list[Any]) -> list[Any]:
    """Definitions as the list that the provider's SDK takes."""
    return (
        [{"functionDeclarations": tools}] if provider == "gemini" and tools else tools
    )


class Catalog:
    """Reads the package's data files. A tool's own module is imported on its first call."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.entries: dict[str, Entry] = package_data.load(
            package, "catalog.json", dict[str, Entry]
        )
        self._tools: dict[str, Tool] = {}
        self._acceptors: dict[str, Accept] = {}
        self._aliases = {
            (provider, dialect.name): name
            for name, entry in self.entries.items()
            for provider, dialect in entry.dialects.items()
            if dialect.name
        }

    def find(self, name: object, provider: str | None = None) -> Tool | None:
        """The tool that has this name, in the spec or in the provider's definitions."""
        if provider is not None:
            check_provider(provider)
        if not isinstance(name, str):
            return None
        if provider is not None:
            name = self._aliases.get((provider, name), name)
        tool = self._tools.get(name)
        if tool is None and name in self.entries:
            tool = self._tools[name] = Tool(self.package, name, self.entries[name])
        return tool

    def shown_name(self, name: str, provider: str | None) -> str:
        dialect = self.entries[name].dialects.get(provider or "")
        return dialect.name if dialect and dialect.name else name

    @cached_property
    def index(self) -> Index:
        """The search index, which only a search or an unknown name builds."""
        from ..search.index import Index

        listed = package_data.load(self.package, "definitions/mcp.json")
        return Index(dict(zip(self.entries, listed, strict=True)))

    def unknown(
        self, name: object, provider: str | None, offered: Collection[str]
    ) -> Rejected:
        """The refusal for a tool that does not exist."""
        names = {self.shown_name(known, provider): known for known in offered}
        text = name.encode(errors="replace").decode() if isinstance(name, str) else None
        misspelt = names.get(nearest(text or "", list(names)) or "")
        similar = self.index.suggest(text or "", set(offered), misspelt)
        near = " or ".join(self.shown_name(known, provider) for known in similar)
        # A model may write a whole call, secrets and all, where the name belongs.
        odd = text and not like_a_tool(text)
        if odd and any(entry.sensitive for entry in self.entries.values()):
            text = MASK
        problem = Problem(
            code="unknown_tool",
            received=text,
            expected=f"the name of a tool: {listing(list(names), 'or', 400) or 'none is offered'}",
            next_step=f"Did you mean {near}?" if near else "Choose one of those tools.",
        )
        return Rejected(messages.rejected(None, [problem]), (problem,))

    def parse(
        self,
        name: str,
        arguments: object,
        provider: Provider | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> Any:
        """The tool's Struct for a valid call, else a `Rejected`.

        This checks the schema and the rules. It repairs nothing and runs no handler.
        """
        tried = provider is None and limits is DEFAULT_LIMITS
        if tried:
            try:
                args = self._acceptors[name](arguments)
                if args is not None:
                    return args
            except (KeyError, TypeError):
                tried = False
        tool = self.find(name, provider)
        if tool is None:
            return self.unknown(name, provider, self.entries)
        dialect = tool.dialect(provider)
        if not tried:
            accept = tool.acceptor(limits, dialect)
            if provider is None and limits is DEFAULT_LIMITS:
                self._acceptors[tool.name] = accept
            args = accept(arguments)
            if args is not None:
                return args
        reading = tool.examine(arguments, limits, dialect)
        return tool.reject(reading, dialect) if reading.faults else reading.args

    def definitions(self, provider: Provider) -> list[Any]:
        """The list that this provider's SDK takes as its tools: a new copy each time."""
        check_provider(provider)
        return list(package_data.load(self.package, f"definitions/{provider}.json"))

    def definitions_by_tool(self, provider: Provider) -> dict[str, Any]:
        """Each tool's own definition, by its name in the spec."""
        listed = self.definitions(provider)
        if provider == "gemini" and listed:
            listed = listed[0]["functionDeclarations"]
        return dict(zip(self.entries, listed, strict=True))

    def some_definitions(self, provider: Provider, names: Collection[str]) -> list[Any]:
        by_tool = self.definitions_by_tool(provider)
        return tool_list(provider, [d for name, d in by_tool.items() if name in names])
