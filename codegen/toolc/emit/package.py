"""Compile a project into the generated package, as a map of paths to text."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import msgspec

from ..config import Settings
from ..names import Namespace, snake
from ..providers.definitions import Definitions, result_schema
from ..runtime.schema.nodes import Schema, subschemas
from ..runtime.validation.catalog import PROVIDERS
from ..runtime.validation.entries import MAX_RESULT_CHARS, Dialect, Entry
from ..spec.language import editor_schema
from ..spec.project import CONTEXT_MODULE, Project, backtracking
from ..spec.sources import source_steps
from .checks import CheckWriter
from .fast_path import fast_path
from .modules import MARK, checks_module, header, structs_module
from .plan import SHARED_MODULE, Plan
from .runtime_copy import runtime_files
from .shapes import reach
from .structs import write_structs
from .templating import render
from .upstreams import forwarding_plan, upstream_kinds

_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_encode = msgspec.json.Encoder().encode


def json_text(value: Any) -> str:
    return msgspec.json.format(_encode(value), indent=2).decode() + "\n"


class Package:
    """What a project compiles to. `files` does the slow part."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self.project = project
        self.settings = settings
        self.plan = Plan(project)
        self.definitions = Definitions(project, settings.strict)
        # Stubs are functions, so these would hide what they use.
        self._symbols = Namespace(("implements", "object", "annotations"))
        self._supplies: dict[str, dict[str, tuple[str | None, ...]]] = {}
        for schema in (*project.parameters.values(), *project.defs.values()):
            for source in _sources(schema):
                if tool := source.get("tool"):
                    steps = source_steps(tool, source["source"])
                    self._supplies.setdefault(tool, {})[source["source"]] = steps

    @cached_property
    def entries(self) -> dict[str, Entry]:
        project = self.project
        symbols = self._symbols.assign(
            {name: snake(name, "tool") for name in project.tools}
        )
        return {
            name: self._entry(name, symbols[name], project.whole(schema))
            for name, schema in project.parameters.items()
        }

    def _entry(self, name: str, symbol: str, whole: Schema) -> Entry:
        tool = self.project.tools[name]
        parts = subschemas(whole)
        result = self.plan.results.get(name)
        returned = self.project.whole(self.project.returns[name]) if result else {}
        backtracks = backtracking(whole)
        dialects = {
            provider: self.definitions.shown(provider)[name].dialect
            for provider in PROVIDERS
        }
        return Entry(
            module=tool.module,
            symbol=symbol,
            effect=tool.effect,
            struct=self.plan.arguments[name].name,
            fast=None if backtracks else fast_path(self.plan.arguments[name]),
            returns=result is not None,
            plain_result=not result
            or not any(r.awkward or r.extra for r in reach(result)),
            checks={
                self._symbols.claim(f"{symbol.rstrip('_')}_{snake(check, 'check')}"): (
                    check,
                    sentence.strip(),
                )
                for check, sentence in tool.checks.items()
            },
            roots=_roots(whole),
            result_roots=_roots(returned),
            needs=tuple(dict.fromkeys(source["source"] for source in _sources(whole))),
            supplies=self._supplies.get(name, {}),
            rules=any("x-rules" in part for part in parts),
            sensitive=any("x-sensitive" in part for part in parts),
            backtracks=backtracks or backtracking(returned),
            dialects={
                provider: d for provider, d in dialects.items() if d != Dialect()
            },
            tags=tool.tags,
            timeout=tool.timeout.total_seconds() if tool.timeout else None,
            max_calls=tool.max_calls,
            max_result_chars=tool.max_result_chars or MAX_RESULT_CHARS,
        )

    def files(self) -> dict[str, str]:
        runtime = runtime_files(self.settings.adapters, upstream_kinds(self.project))
        files = self._python() | self._data | runtime
        return dict(sorted(files.items()))

    def _python(self) -> dict[str, str]:
        plan, specs = self.plan, self.project.specs
        classes = write_structs(plan, meanwhile=lambda: self._data)
        by_name = {record.name: record for record in classes}
        by_module: dict[str, dict[str, Entry]] = {module: {} for module in plan.records}
        for name, entry in self.entries.items():
            by_module[entry.module][name] = entry
        files = {
            "__init__.py": render(
                "package.py.jinja",
                header=header(),
                forwards=bool(upstream_kinds(self.project)),
            ),
            "_checks/__init__.py": header(),
        }
        for module, entries in by_module.items():
            if module == SHARED_MODULE and not plan.records[module]:
                continue
            path = module.replace(".", "/")
            spec = specs.modules.get(module)
            files[f"{path}.py"] = structs_module(plan, module, spec, classes, entries)
            writer = CheckWriter(by_name)
            for name, entry in entries.items():
                if entry.fast:
                    writer.add_tool(entry.symbol, plan.arguments[name])
            if writer.functions:
                files[f"_checks/{path}.py"] = checks_module(
                    module, spec, writer, by_name
                )
        for path in list(files):
            folders = path.split("/")[:-1]
            for depth in range(1, len(folders) + 1):
                files.setdefault(f"{'/'.join(folders[:depth])}/__init__.py", header())
        return files

    @cached_property
    def _data(self) -> dict[str, str]:
        project = self.project
        schemas = {
            CONTEXT_MODULE: project.whole(project.context),
            "_spec": editor_schema(),
        }
        for name, entry in self.entries.items():
            schemas[entry.symbol] = project.whole(project.parameters[name])
            if entry.returns:
                schemas[f"{entry.symbol}.result"] = result_schema(project, name)
        files = {
            f"schemas/{name}.json": json_text(
                {"$schema": _DRAFT, "$comment": f"{MARK}. Do not edit.", **schema}
            )
            for name, schema in schemas.items()
        }
        for provider in PROVIDERS:
            files[f"definitions/{provider}.json"] = json_text(
                self.definitions.listed(provider)
            )
        files["catalog.json"] = json_text(self.entries)
        if upstream_kinds(project):
            files["forwards.json"] = json_text(forwarding_plan(project, self.settings))
        return files


def _sources(whole: Schema) -> list[dict[str, str]]:
    return [source for part in subschemas(whole) for source in part.get("x-from", ())]


def _roots(whole: Schema) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(part["x-root"] for part in subschemas(whole) if "x-root" in part)
    )
