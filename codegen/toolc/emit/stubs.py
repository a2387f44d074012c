"""Handler files belong to the user. toolc only adds lines to them, for what is missing."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from ..config import Config
from ..findings import Finding, Findings, Position
from .package import Package
from .source import docstring, fit, import_order, natural
from .templating import render


class Stub(Struct, frozen=True):
    symbol: str
    tool: str
    module: str
    about: str
    struct: str
    result: str
    """The return annotation."""


class Handlers:
    """What the handler files implement, read without running them."""

    def __init__(self, config: Config, package: Package) -> None:
        self._config = config
        self._package = package
        self._generated = config.importable(config.generated)[1]
        self._trees: dict[Path, ast.Module] = {}
        self._found: list[tuple[str, Position]] = []
        broken = []
        for file in sorted(config.handlers.rglob("*.py")):
            if any(
                part.startswith(".") for part in file.relative_to(config.handlers).parts
            ):
                continue
            try:
                self._trees[file] = tree = ast.parse(file.read_bytes())
            except (SyntaxError, ValueError) as error:
                at = Position(
                    config.shown(file),
                    getattr(error, "lineno", 1) or 1,
                    getattr(error, "offset", 1) or 1,
                )
                broken.append(
                    Finding(
                        at,
                        "bad-handler",
                        f"this is not valid Python: {error.args[0]}",
                        "Correct it.",
                    )
                )
                continue
            self._found += [
                (n.attr, Position(config.shown(file), n.lineno, n.col_offset + 1))
                for n in _uses(tree)
            ]
        if broken:
            raise Findings(broken)
        self._wanted = _wanted(package)
        implemented = {symbol for symbol, _ in self._found}
        self._missing = [
            stub for stub in self._wanted.values() if stub.symbol not in implemented
        ]

    def orphaned(self) -> list[Finding]:
        fix = "Delete it, or restore its spec. Until then, the file cannot be imported."
        return [
            Finding(
                at, "orphaned-handler", f"no spec has a tool or check `{symbol}`", fix
            )
            for symbol, at in self._found
            if symbol not in self._wanted
        ]

    def missing(self) -> list[Finding]:
        tools = self._package.project.tools
        return [
            Finding(
                tools[stub.tool].at,
                "missing-handler",
                f"nothing implements `{stub.symbol}`",
                "Run `toolc generate` to add a stub.",
            )
            for stub in self._missing
        ]

    def additions(self) -> dict[Path, bytes]:
        """The new contents of each file that gains a stub."""
        by_file: dict[Path, list[Stub]] = {}
        for stub in self._missing:
            by_file.setdefault(
                self._config.handlers.joinpath(*stub.module.split(".")).with_suffix(
                    ".py"
                ),
                [],
            ).append(stub)
        changed = {
            file: self._with_stubs(file, stubs) for file, stubs in by_file.items()
        }
        folders = {self._config.handlers}
        folders |= {
            f
            for file in by_file
            for f in file.parents
            if f.is_relative_to(self._config.handlers)
        }
        return changed | {
            f / "__init__.py": b"" for f in folders if not (f / "__init__.py").exists()
        }

    def _with_stubs(self, file: Path, stubs: list[Stub]) -> bytes:
        classes = {name for s in stubs for name in (s.struct, s.result)} - {
            "object",
            "Problem | None",
        }
        needed = {
            self._generated: {"Gate"}
            | (
                {"Problem"}
                if any(s.result.startswith("Problem |") for s in stubs)
                else set()
            ),
            f"{self._generated}.{stubs[0].module}": classes | {"implements"},
        }
        old = file.read_bytes() if file in self._trees else b""
        newline = b"\r\n" if b"\r\n" in old else b"\n"
        lines = old.splitlines(keepends=True)
        tree = self._trees.get(file) or ast.Module([], [])
        defined = {
            n.name
            for n in tree.body
            if isinstance(n, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
        }
        defined |= {
            a.asname or a.name
            for n in tree.body
            if isinstance(n, (ast.Import, ast.ImportFrom))
            for a in n.names
        }
        if lines and not lines[-1].endswith((b"\n", b"\r")):
            lines[-1] += newline
        for index, added in sorted(
            _import_edits(tree, needed, lines), key=lambda edit: edit[0]
        )[::-1]:
            lines[index:index] = [line.encode() + newline for line in added]
        functions = []
        for stub in stubs:
            name = stub.symbol
            while name in defined:
                name += "_handler"
            signature = fit(
                f"def {name}(args: {stub.struct}, gate: Gate) -> {stub.result}:", 0
            )
            about = docstring(stub.about, 4) if stub.about.strip() else ""
            functions.append(
                {
                    "symbol": stub.symbol,
                    "signature": "\n".join(signature),
                    "docstring": about,
                }
            )
        text = render("stubs.py.jinja", functions=functions)
        # In a file with another encoding, text that is not ASCII is written as escapes.
        declared = re.search(
            rb"coding[:=]\s*(?!utf-?8)", b"".join(lines[:2]), re.IGNORECASE
        )
        return b"".join(lines) + text.encode(
            "ascii" if declared else "utf-8", "backslashreplace"
        ).replace(b"\n", newline)


def _wanted(package: Package) -> dict[str, Stub]:
    stubs = []
    for name, entry in package.entries.items():
        result = package.plan.results[name].name if entry.returns else "object"
        about = package.project.tools[name].description
        stubs.append(
            Stub(entry.symbol, name, entry.module, about, entry.struct, result)
        )
        stubs += [
            Stub(symbol, name, entry.module, sentence, entry.struct, "Problem | None")
            for symbol, (_, sentence) in entry.checks.items()
        ]
    return {stub.symbol: stub for stub in stubs}


def _uses(tree: ast.Module) -> list[ast.Attribute]:
    """Each `implements.something`, under any name that it is imported as."""
    nodes = list(ast.walk(tree))
    names = {"implements"} | {
        n.asname for n in nodes if isinstance(n, ast.alias) and n.name == "implements"
    }
    return [
        node
        for node in nodes
        if isinstance(node, ast.Attribute)
        and (
            getattr(node.value, "id", "") in names
            or getattr(node.value, "attr", "") == "implements"
        )
    ]


def _imports_end(tree: ast.Module, length: int) -> int:
    """The number of the last line of the docstring and the imports that open a file."""
    end = 0
    for index, node in enumerate(tree.body):
        is_docstring = not index and isinstance(node, ast.Expr)
        if not is_docstring and not isinstance(node, (ast.Import, ast.ImportFrom)):
            decorators = getattr(node, "decorator_list", ())
            return end or min([node.lineno, *(d.lineno for d in decorators)]) - 1
        end = node.end_lineno or node.lineno
    return end or length


def _import_edits(
    tree: ast.Module, needed: dict[str, set[str]], lines: list[bytes]
) -> Iterator[tuple[int, list[str]]]:
    """The lines to insert, each after the line with that number."""
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
    bound = {alias.asname or alias.name for node in imports for alias in node.names}
    for module in sorted(needed, key=natural):
        names = sorted(needed[module] - bound, key=import_order)
        same = next((n for n in imports if n.module == module and not n.level), None)
        if same and _one_name_a_line(same, lines):
            for name in names:
                before = [
                    a for a in same.names if import_order(a.name) < import_order(name)
                ]
                yield (before[-1] if before else same).lineno, [f"    {name},"]
        elif names:  # One name a line, so that later names can be added as lines.
            block = [f"from {module} import (", *(f"    {n}," for n in names), ")"]
            yield _imports_end(tree, len(lines)), block


def _one_name_a_line(node: ast.ImportFrom, lines: list[bytes]) -> bool:
    alone = re.compile(rb"\s*[^\s,()]+( as \w+)?,\s*(#.*)?", re.DOTALL).fullmatch
    return all(alone(lines[alias.lineno - 1]) for alias in node.names)
