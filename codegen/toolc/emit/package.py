"""Compile a project into the generated package, as a map of paths to text."""

from __future__ import annotations

from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

import msgspec

from ..config import Settings
from ..providers.definitions import Definitions
from ..runtime.providers.registry import PROVIDERS
from ..runtime.validation.entries import SHARED_MODULE, Entry
from ..spec.language import editor_schema
from ..spec.project import CONTEXT_MODULE, Project
from ..workers import run_all
from .checks import CheckWriter
from .entries import catalog_entries
from .modules import MARK, checks_module, header, structs_module
from .plan import StructPlan
from .runtime_copy import runtime_files
from .standard_schema import standard
from .structs import batches, write_classes
from .templating import render
from .upstreams import forwarding_plan, upstream_kinds

_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_COMMENT = {"$comment": f"{MARK}. Do not edit."}
_encode = msgspec.json.Encoder(decimal_format="number").encode


def json_text(value: Any) -> str:
    return msgspec.json.format(_encode(value), indent=2).decode() + "\n"


class Package:
    """What a project compiles to. `files` does the slow part."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self.project = project
        self.settings = settings
        self.plan = StructPlan(project)
        self.definitions = Definitions(project, settings.strict)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return catalog_entries(self.plan, self.definitions)

    @cached_property
    def _modules(self) -> dict[str, dict[str, Entry]]:
        """The tools of each module."""
        modules: dict[str, dict[str, Entry]] = {name: {} for name in self.plan.records}
        for name, entry in self.entries.items():
            modules[entry.module][name] = entry
        return modules

    def files(self) -> dict[str, str]:
        runtime = runtime_files(self.settings.adapters, upstream_kinds(self.project))
        files = self._struct_modules() | self._other_files | runtime
        for path in list(files):
            if path.endswith(".py"):
                for folder in PurePosixPath(path).parents[:-1]:
                    files.setdefault(f"{folder}/__init__.py", header())
        return dict(sorted(files.items()))

    def _struct_modules(self) -> dict[str, str]:
        plan = self.plan
        work = {
            m: batches(records, plan.classes) for m, records in plan.records.items()
        }
        jobs = [batch for listed in work.values() for batch in listed]
        long = len(plan.classes) > 200
        texts = iter(
            run_all(
                write_classes, jobs, "Writing Structs", long, lambda: self._other_files
            )
        )
        files = {}
        for module, entries in self._modules.items():
            if module == SHARED_MODULE and not work[module]:
                continue
            classes = list(islice(texts, len(work[module])))
            used = {name for batch in work[module] for name in batch.imports}
            text = structs_module(plan, module, classes, used, entries)
            files[f"{module.replace('.', '/')}.py"] = text
        return files

    @cached_property
    def _other_files(self) -> dict[str, str]:
        project = self.project
        forwards = bool(upstream_kinds(project))
        data: dict[str, Any] = {
            **self._schemas(),
            **self._catalog(),
            **{f"definitions/{p}.json": self.definitions.listed(p) for p in PROVIDERS},
        }
        if forwards:
            data["forwards.json"] = forwarding_plan(project, self.settings)
        return {
            "__init__.py": render(
                "package.py.jinja", header=header(), forwards=forwards
            ),
            **self._checks(),
            **{path: json_text(value) for path, value in data.items()},
        }

    def _checks(self) -> dict[str, str]:
        files = {"_checks/__init__.py": header()}
        classes = {record.name for record in self.plan.classes.values()}
        for module, entries in self._modules.items():
            writer = CheckWriter(self.plan.classes)
            for name, entry in entries.items():
                if entry.fast:
                    writer.add_tool(entry.symbol, self.plan.arguments[name])
            if writer.functions:
                spec = self.project.specs.modules[module]
                text = checks_module(module, spec, writer, classes)
                files[f"_checks/{module.replace('.', '/')}.py"] = text
        return files

    def _catalog(self) -> dict[str, Any]:
        """One file for each module, so that changes to two specs never meet in a merge."""
        modules = self._modules
        names, specs = self.project.naming.by_module(), self.project.specs.modules
        return {
            f"_catalog/{module}.json": {
                **_COMMENT,
                "spec": specs.get(module, "").split("/"),
                "tools": entries,
                "names": names.get(module, {}),
            }
            for module, entries in modules.items()
        }

    def _schemas(self) -> dict[str, Any]:
        """`_schemas` holds what the gate enforces, and `schemas` the same for other validators."""
        project = self.project
        wholes = {CONTEXT_MODULE: project.whole(project.context)}
        for name, entry in self.entries.items():
            wholes[entry.symbol] = project.whole(project.parameters[name])
            if entry.returns:
                wholes[f"{entry.symbol}.result"] = project.result(name)
        head = {"$schema": _DRAFT, **_COMMENT}
        files = {"schemas/_spec.json": head | editor_schema()}
        for name, whole in wholes.items():
            files[f"_schemas/{name}.json"] = head | whole
            files[f"schemas/{name}.json"] = head | standard(whole)
        return files
