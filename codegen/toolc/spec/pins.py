"""Read the pins: files beside the specs that record what was imported from an upstream."""

from __future__ import annotations

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from ..findings import CannotRun
from .model import Specs

SUFFIX = ".pin.json"
T = TypeVar("T")


class _Digests(Struct):
    digests: dict[str, str] = {}


def read_pin(file: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(file.read_text("utf-8-sig"), type=kind)
    except ValueError as error:
        raise CannotRun(
            f"Cannot read {file}: {error}. toolc writes this file. If a merge broke it, "
            "restore either side and run `toolc sync`."
        ) from None


def pinned_digests(folder: Path, specs: Specs) -> dict[str, dict[str, str]]:
    """For each MCP server that has a pin, the digest of each tool as it was reviewed."""
    return {
        name: read_pin(file, _Digests).digests
        for name, upstream in specs.upstreams.items()
        if upstream.kind == "mcp" and (file := folder / f"{name}{SUFFIX}").is_file()
    }
