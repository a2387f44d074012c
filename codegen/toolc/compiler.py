"""The whole pipeline: from a project's specs to its files on disk."""

from __future__ import annotations

from importlib import import_module

from .config import Config
from .emit.package import Package
from .findings import Finding, counted
from .handler_files.handlers import Handlers
from .output import Output, replace
from .spec.project import load
from .workers import collector_paused


class Build:
    """A project compiled in memory. Nothing on disk changes until `write`."""

    @collector_paused()
    def __init__(self, config: Config) -> None:
        self.config = config
        self.project = load(config, meanwhile=_import_generator)
        self.package = Package(self.project, config.settings)
        files = self.package.files()
        self.output = Output(config, files)
        self.handlers = Handlers(config, self.package, files)

    def differences(self) -> list[Finding]:
        """Every way in which the disk does not match the specs."""
        return [
            *self.output.differences(),
            *self.handlers.missing(),
            *self.handlers.broken(),
        ]

    def write(self) -> str:
        """Bring the disk up to date, and say what that took."""
        self.output.require_ownership()
        stubs, additions = len(self.handlers.missing()), self.handlers.additions()
        written, removed = self.output.write()
        for file, data in additions.items():
            replace(file, data, follow_link=True)
        counts = (
            (written, "file", "written"),
            (removed, "file", "removed"),
            (stubs, "stub", "added"),
        )
        done = ", ".join(f"{counted(n, noun)} {verb}" for n, noun, verb in counts if n)
        return f"{counted(len(self.project.tools), 'tool')}: {done or 'up to date'}."


def _import_generator() -> None:
    import_module("datamodel_code_generator.parser.jsonschema")
