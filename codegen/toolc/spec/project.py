"""Load a project's specs: the model, its canonical schemas, and every finding at once."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from ..config import Config
from ..findings import CannotRun, Finding, Findings
from ..runtime.schema.nodes import Node, Schema, subschemas
from ..runtime.schema.patterns import backtracks
from ..workers import run_all
from . import yaml_tree
from .canonical import Canonical
from .loader import Loader
from .model import Specs
from .pins import pinned_digests
from .references import reachable
from .upstreams import upstream_findings
from .verify import verify

CONTEXT_MODULE = "_context"


class Project:
    """A project whose specs have been read. Schemas refer to the shared `defs`."""

    def __init__(self, specs: Specs) -> None:
        self.specs = specs
        self.tools = specs.tools
        self.canonical = canonical = Canonical(specs)
        self.parameters = {
            n: canonical.root(t.parameters, t.module) for n, t in self.tools.items()
        }
        self.returns = {
            n: canonical.root(t.returns, t.module)
            for n, t in self.tools.items()
            if t.returns
        }
        self.context = canonical.root(specs.context, CONTEXT_MODULE)
        self.defs = canonical.defs
        self.pins: dict[str, dict[str, str]] = {}
        """The digest of each reviewed tool, by its upstream. Only `load` reads them."""

    @cached_property
    def field_schemas(self) -> set[int]:
        """The ids of the schemas that were made from a field."""
        return {id(schema) for _, schema in self.canonical.built}

    def whole(self, schema: Schema) -> Schema:
        """The schema with the `$defs` that it needs, so that it stands alone."""
        defs = {name: self.defs[name] for name in sorted(reachable(schema, self.defs))}
        return {**schema, "$defs": defs} if defs else schema

    def node(self, schema: Schema) -> Node:
        whole = self.whole(schema)
        return Node.root(whole, backtracking(whole))


def backtracking(whole: Schema) -> bool:
    return any(backtracks(s["pattern"]) for s in subschemas(whole) if "pattern" in s)


def spec_files(folder: Path) -> list[Path]:
    """Every spec under a folder, hidden files and folders aside."""
    found = []
    for place, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(place, name) for name in files if is_spec(name)]
    return sorted(found, key=lambda path: path.parts)


def is_spec(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")


def load(config: Config, meanwhile: Callable[[], object] | None = None) -> Project:
    """The project on disk. Raises `Findings` if any spec is wrong."""
    if not config.specs.is_dir():
        raise CannotRun(
            f"There is no {config.specs}. Run `toolc init`, or set `specs` in [tool.toolc]."
        )
    files = {
        p.relative_to(config.specs).as_posix(): p.read_bytes()
        for p in spec_files(config.specs)
    }
    project = load_files(files, config.shown(config.specs), meanwhile)
    project.pins = pinned_digests(config.specs, project.specs)
    return project


def load_files(
    files: Mapping[str, bytes],
    folder: str = "specs",
    meanwhile: Callable[[], object] | None = None,
) -> Project:
    """The project in these files, by their paths inside the specs folder."""
    sources = [(f"{folder}/{name}", data) for name, data in files.items()]
    long = sum(map(len, files.values())) > 100_000
    documents = run_all(yaml_tree.read, sources, "Reading specs", long, meanwhile)
    return load_documents(
        {name: document for name, (document, _) in zip(files, documents, strict=True)},
        folder,
        [finding for _, found in documents for finding in found],
    )


def load_documents(
    documents: Mapping[str, Any], folder: str = "specs", earlier: Iterable[Finding] = ()
) -> Project:
    loader = Loader()
    for name, document in documents.items():
        if document is not None:
            loader.add(f"{folder}/{name}", PurePosixPath(name), document)
    project = Project(loader.specs())
    findings = [
        *earlier,
        *loader.findings,
        *project.canonical.findings,
        *verify(project),
        *upstream_findings(project),
    ]
    if None in documents.values():
        # A file that could not be read may define what these look for.
        findings = [
            f
            for f in findings
            if f.rule
            not in (
                "unknown-type",
                "unknown-source",
                "unknown-tool",
                "unknown-upstream",
            )
        ]
    if findings:
        raise Findings(findings)
    return project
