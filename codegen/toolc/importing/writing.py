"""Write an imported spec as the YAML that a person would have typed."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from .importer import Importer

TOOLS_PER_FILE = 250
"""pyright gives up on the module of a spec with thousands of tools."""
_LINE = 100
# What YAML 1.1 reads as something else is quoted too, for the sake of other tools.
_NEEDS_QUOTES = re.compile(r"(?i:y|n|yes|no|on|off|=|<<)$|[-+.]?\d|[-?:]")


def spec_texts(
    importer: Importer, editor_schema: str, per_file: int = TOOLS_PER_FILE
) -> Iterator[tuple[int, str]]:
    """Each spec file's number of tools and its text."""
    names = list(importer.tools)
    for start in range(0, len(names), per_file):
        some = names[start : start + per_file]
        yield len(some), _spec_text(importer, some, editor_schema)


def _spec_text(importer: Importer, names: list[str], editor_schema: str) -> str:
    types = {key: body for name in names for key, body in importer.types[name].items()}
    document = CommentedMap()
    for key, entries in (
        ("types", types),
        ("tools", {n: importer.tools[n] for n in names}),
    ):
        if entries:
            document[key] = CommentedMap(
                (_text(name), _block(body, 4)) for name, body in entries.items()
            )
    tools = document["tools"]
    for index, name in enumerate(tools):
        if index:
            tools.yaml_set_comment_before_after_key(name, before="\n")
        if name in importer.unreviewed:
            tools[name].yaml_add_eol_comment(
                "review: read, write or irreversible?", "effect", column=0
            )
    yaml = YAML()
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.ignore_aliases = lambda data: True
    yaml.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    stream = io.StringIO()
    yaml.dump(document, stream)
    return f"# yaml-language-server: $schema={editor_schema}\n{stream.getvalue()}"


def _text(text: str, in_block: bool = False) -> Any:
    if not text.isprintable():
        lines = text.split("\n")
        tidy = text == text.strip() and all(
            line.isprintable() and line == line.rstrip() for line in lines
        )
        return (
            LiteralScalarString(text)
            if in_block and tidy
            else DoubleQuotedScalarString(text)
        )
    return DoubleQuotedScalarString(text) if _NEEDS_QUOTES.match(text) else text


def _block(body: dict[str, Any], indent: int) -> CommentedMap:
    block = CommentedMap()
    for key, item in body.items():
        if (
            key in ("parameters", "returns", "fields")
            and item
            and isinstance(item, dict)
        ):
            block[key] = _block(item, indent + 2)  # One field a line, however short.
        else:
            block[_text(key)] = _styled(item, indent + len(key), indent + 2)
    return block


def _styled(value: Any, column: int, indent: int, flow: bool = False) -> Any:
    if isinstance(value, str):
        return _text(value, in_block=not flow)
    if not isinstance(value, (dict, list)):
        return value
    text = str(value)
    flow = flow or (column + len(text) - text.count("'") <= _LINE and "\\n" not in text)
    styled: Any
    if isinstance(value, list):
        styled = CommentedSeq(
            _styled(item, indent + 2, indent + 2, flow) for item in value
        )
    elif flow:
        styled = CommentedMap(
            (_text(key), _styled(item, 0, 0, True)) for key, item in value.items()
        )
    else:
        return _block(value, indent)
    if flow:
        styled.fa.set_flow_style()
    return styled
