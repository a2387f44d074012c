"""What a run would lose or mix up without a word, because of what was on disk before it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from .findings import Finding, Position
from .handler_files.handlers import Handlers
from .runtime.validation.entries import ModuleTools
from .spec.project import Project


def emptied_specs(project: Project, generated: Path) -> Iterator[Finding]:
    """Specs that had tools in the last output, and now hold no more than comments."""
    for module in (file.module for file in project.files.values() if file.is_blank):
        with suppress(OSError, ValueError):
            data = (generated / f"_catalog/{module}.json").read_bytes()
            if msgspec.json.decode(data, type=ModuleTools).tools:
                yield Finding(
                    Position(project.specs.modules[module]),
                    "empty-spec",
                    "this spec had tools and now has nothing, as after a failed save",
                    "Restore it or delete it. To keep it empty, write `tools: {}`.",
                )


def unsettled_names(project: Project, handlers: Handlers) -> Iterator[Finding]:
    """Names that the user's code has, and that may have passed to a newer tool.

    This is for a project with no output, where nothing says which tool came first.
    """
    missing, imported = handlers.missing_symbols(), handlers.imported_names()
    symbols = project.naming.scopes["handlers"].given

    def finding(holder: str, other: str, name: str) -> Finding:
        return Finding(
            project.tools[_tool(project, holder)].at,
            "unsettled-name",
            f"`{holder}` and `{other}` both want the name `{name}`, and there is no "
            "output to show which had it first",
            "Restore the generated folder. Or take the newer tool out, run "
            "`toolc generate`, and put it back.",
        )

    for holder, other, name in project.naming.contests("handlers"):
        # The one handler that is there could have been written for either.
        if (name in missing) != (symbols[other].name in missing):
            yield finding(holder, other, name)
    for holder, other, name in project.naming.contests("classes"):
        symbol = symbols.get(_tool(project, holder))
        if name in imported and symbol and symbol.name in missing:
            yield finding(holder, other, name)


def _tool(project: Project, key: str) -> str:
    """The tool in a name's key, such as `search#returns`."""
    return key if key in project.tools else key.rpartition("#")[0]
