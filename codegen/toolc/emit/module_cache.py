"""Keep what each module compiled to, under a digest of all that it was compiled from.

The whole project is still checked and planned on every run. Only the writing is skipped.
"""

from __future__ import annotations

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from ..providers.definitions import Shown
from ..runtime.providers.registry import Provider
from ..runtime.schema.descriptions import encode
from ..runtime.schema.traversal import REF
from ..runtime.validation.entries import SHARED_MODULE
from ..runtime.validation.plan import FastPath
from ..runtime.validation.schemas import exact_number
from ..spec.project import CONTEXT_MODULE
from .entries import Symbols
from .plan import StructPlan
from .shapes import Shape, StructClass
from .templating import RUNTIME, TEMPLATES

_LIBRARIES = "datamodel_code_generator", "jinja2", "jsonschema_rs", "msgspec", "regress"


class CompiledModule(msgspec.Struct, frozen=True):
    files: dict[str, str]
    fast: dict[str, FastPath | None]
    shown: dict[str, dict[Provider, Shown]]
    """Each tool's definitions, by provider."""


_decode = msgspec.json.Decoder(CompiledModule, float_hook=exact_number).decode


class ModuleCache:
    """A folder that may be deleted at any time. Nothing is written to it until `save`."""

    def __init__(self, generated: Path) -> None:
        # Version control and packaging tools already leave `__pycache__` out.
        self._folder = generated / "__pycache__" / "toolc"
        self._found: set[str] = set()
        self._new: dict[str, CompiledModule] = {}

    def get(self, key: str) -> CompiledModule | None:
        with suppress(OSError, ValueError):
            data = (self._folder / key).read_bytes()
            digest, _, body = data.partition(b"\n")
            if digest.decode() == _digest(body):
                compiled = _decode(body)
                self._found.add(key)
                return compiled
        return None

    def put(self, key: str, compiled: CompiledModule) -> None:
        self._new[key] = compiled

    def save(self) -> None:
        """Leave in the folder just what this run used. A failure costs only time."""
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            for name in set(os.listdir(self._folder)) - self._found:
                (self._folder / name).unlink()
            for key, compiled in self._new.items():
                body = encode(compiled)
                (self._folder / key).write_bytes(f"{_digest(body)}\n".encode() + body)


def module_keys(
    plan: StructPlan, symbols: dict[str, Symbols], common: object
) -> dict[str, str]:
    """A digest for each module. `common` is whatever else may bear on any of them."""
    project = plan.project
    inputs: dict[str, list[Any]] = {module: [] for module in plan.records}
    roots: dict[str, list[Any]] = {module: [] for module in plan.records}
    for name, tool in project.tools.items():
        inputs[tool.module] += tool, symbols[name]
        roots[tool.module] += project.parameters[name], project.returns.get(name, True)
    inputs[CONTEXT_MODULE].append(project.specs.context)
    roots[CONTEXT_MODULE].append(project.context)
    roots[SHARED_MODULE] += [{"$ref": REF + name} for name in plan.shared]
    for name, (module, _) in project.canonical.owners.items():
        roots[module].append({"$ref": REF + name})

    @cache
    def type_digest(name: str) -> str:
        classes = list(map(_class_facts, plan.shared.get(name, ())))
        return _digest(encode([name, project.defs[name], classes]))

    start = _digest(encode([_compiler_version(), common]))
    keys = {}
    for module, records in plan.records.items():
        needed = project.needs({"allOf": roots[module]})
        facts = [
            [start, module, project.specs.modules.get(module)],
            [inputs[module], roots[module]],
            list(map(type_digest, needed)),
            list(map(_class_facts, records)),
        ]
        keys[module] = _digest(encode(facts))
    return keys


def _class_facts(record: StructClass) -> list[Any]:
    """What the plan decided about a class, which other modules can influence."""
    return [
        [record.node.location, record.name, record.tag and record.tag.key],
        [(slot.attribute, _shape_facts(slot.shape)) for slot in record.slots],
        [record.extra and _shape_facts(record.extra), *record.live],
    ]


def _shape_facts(shape: Shape) -> list[Any]:
    name = shape.record.name if shape.record else shape.kind
    return [name, shape.opaque, *map(_shape_facts, shape.members)]


@cache
def _compiler_version() -> list[object]:
    """Changes when toolc or a library of its is upgraded, reinstalled or edited."""
    files = [
        *sorted(RUNTIME.parent.rglob("*.py")),
        *sorted(TEMPLATES.rglob("*.jinja*")),
    ]
    specs = filter(None, map(find_spec, _LIBRARIES))
    files += [Path(spec.origin) for spec in specs if spec.origin]
    stats = map(os.stat, files)
    return [sys.version, [(stat.st_mtime_ns, stat.st_size) for stat in stats]]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
