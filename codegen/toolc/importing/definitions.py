"""The names that `toolc import` used before `tool_lists`. They go once nothing imports them."""

from ..findings import Finding
from .provider_formats import find_definitions
from .source import Definition
from .tool_lists import MAX_BYTES, read_paths

__all__ = ["MAX_BYTES", "Definition", "find_definitions", "read_definitions"]


def read_definitions(file: str, data: bytes) -> list[Definition | Finding]:
    source = read_paths([file])
    return [*source.definitions, *source.skipped]
