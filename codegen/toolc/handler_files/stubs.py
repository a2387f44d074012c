"""The function that toolc writes for each tool or check that has none."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct

from ..config import Config
from ..emit.package import Package
from ..emit.source import docstring, fit
from ..emit.templating import render
from .editing import FileEditor
from .python_file import PythonFile


class Stub(Struct, frozen=True):
    symbol: str
    tool: str
    module: str
    """The spec's module inside the generated package."""
    description: str
    struct: str
    result_struct: str | None = None
    is_check: bool = False
    optional: bool = False
    """The tool is forwarded, so it works without a handler."""


def all_stubs(package: Package) -> dict[str, Stub]:
    """A stub for every tool and check, by its symbol."""
    stubs = []
    for name, entry in package.entries.items():
        tool = package.project.tools[name]
        stubs.append(
            Stub(
                entry.symbol,
                name,
                entry.module,
                tool.description,
                entry.struct,
                package.plan.results[name].name if entry.returns else None,
                optional=tool.forward is not None,
            )
        )
        stubs += [
            Stub(symbol, name, entry.module, sentence, entry.struct, is_check=True)
            for symbol, (_, sentence) in entry.checks.items()
        ]
    return {stub.symbol: stub for stub in stubs}


def stub_path(config: Config, module: str) -> Path:
    """The file for a spec's stubs. A new file never hides one of the user's."""
    place = config.handlers.parent
    for part in config.handlers.name, *module.split("."):
        place /= part
        if place.with_suffix(".py").is_file() and not (place / "__init__.py").is_file():
            return place.with_suffix(".py")
    is_package = any(place.rglob("*.py"))
    return place / "__init__.py" if is_package else place.with_suffix(".py")


def with_stubs(file: PythonFile, path: Path, stubs: list[Stub], package: str) -> bytes:
    """The file with these stubs at its end, and the imports that they need."""
    editor = FileEditor(file)
    if path.name == "__init__.py":  # Importing a submodule binds its name here.
        editor.taken |= {sibling.stem for sibling in path.parent.iterdir()}
    gate = editor.name_for(package, "Gate")
    typed = []
    for stub in stubs:
        module = f"{package}.{stub.module}"
        result = "object"
        if stub.is_check:
            result = f"{editor.name_for(package, 'Problem')} | None"
        elif stub.result_struct:
            result = editor.name_for(module, stub.result_struct)
        types = (
            f"(args: {editor.name_for(module, stub.struct)}, gate: {gate}) -> {result}"
        )
        typed.append((stub, editor.name_for(module, "implements"), types))
    functions = [
        {
            "decorator": f"{implements}.{stub.symbol}",
            "signature": "\n".join(
                fit(f"def {editor.new_name(stub.symbol, '_handler')}{types}:", 0)
            ),
            "docstring": stub.description.strip() and docstring(stub.description, 4),
        }
        for stub, implements, types in typed
    ]
    return editor.with_ending(render("stubs.py.jinja", functions=functions))
