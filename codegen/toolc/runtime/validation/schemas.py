"""Load a tool's canonical schemas, and find the Struct that each object in them becomes."""

from __future__ import annotations

from decimal import Decimal
from functools import cache
from importlib import import_module
from typing import Any

import msgspec

from ..schema.nodes import Document, Node
from . import package_data
from .decimals import FLOAT_DIGITS
from .entries import SHARED_MODULE, ModuleNames
from .structs import Maker, construct


def exact_number(text: str) -> float | Decimal:
    """A float, unless that would change the number."""
    number = float(text)
    if len(text) <= FLOAT_DIGITS and "e" not in text and "E" not in text:
        return number
    return number if Decimal(repr(number)) == Decimal(text) else Decimal(text)


decode_exactly = msgspec.json.Decoder(float_hook=exact_number).decode


def load_schema(
    package: str, name: str, backtracking: bool, location: str = ""
) -> Node:
    """`name` is a tool's symbol, that with `.result`, or `_context`."""
    text = package_data.load(package, f"_schemas/{name}.json", msgspec.Raw)
    schema = decode_exactly(text)
    return Node(schema, Document(schema.get("$defs", {}), backtracking), location)


@cache
def _class_names(package: str, module: str) -> dict[str, str]:
    file: ModuleNames = package_data.load(
        package, f"_catalog/{module}.json", ModuleNames
    )
    return file.names.get("classes", {})


def struct_maker(package: str, module: str) -> Maker:
    """Makes the Structs of one module's tools. An object that has none stays a dict."""

    @cache
    def class_at(location: str) -> Any:
        for home in module, SHARED_MODULE:
            if name := _class_names(package, home).get(location):
                return getattr(import_module(f"{package}.{home}"), name)
        return None

    def make(node: Node, fields: dict[str, Any]) -> Any:
        cls = class_at(node.location)
        return construct(cls, fields) if cls else fields

    return make
