"""Keep each name with what had it first.

Names follow from the specs alone until two things want the same one. Only the last output
knows which came first, so that answer goes into `names.lock`, beside the specs.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import msgspec

from ..config import Settings
from ..names import NameTable
from ..runtime.validation.entries import ModuleNames
from ..spec.project import Project
from .package import Package


def earlier_names(generated: Path) -> NameTable:
    """The names in the output on disk. A damaged file has none."""
    table: NameTable = {}
    for file in sorted(generated.glob("_catalog/*.json")):
        with suppress(msgspec.MsgspecError, UnicodeDecodeError):
            listed = msgspec.json.decode(file.read_bytes(), type=ModuleNames)
            for scope, names in listed.names.items():
                table.setdefault(scope, {}).update(names)
    return table


def stable_package(project: Project, settings: Settings, earlier: NameTable) -> Package:
    """The package in which no earlier name has moved. Its project's `kept` is the new lock."""
    # Each name is tried once, and one that the lock already has is the user's choice.
    tried = _keys(project.naming.kept)
    while True:
        package = Package(project, settings)
        naming = project.naming
        kept = naming.honoured()
        for scope, names in naming.moved(earlier).items():
            for key in sorted(names):
                if (scope, key) not in tried:
                    tried.add((scope, key))
                    kept.setdefault(scope, {})[key] = names[key]
        if kept == naming.kept:
            return package
        project = project.keeping(kept)


def _keys(table: NameTable) -> set[tuple[str, str]]:
    return {(scope, key) for scope, names in table.items() for key in names}
