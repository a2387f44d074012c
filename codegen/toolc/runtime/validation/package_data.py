"""Read the JSON files of a generated package."""

from __future__ import annotations

import pkgutil
from typing import Any

import msgspec


def load(package: str, name: str, kind: Any = Any) -> Any:
    return msgspec.json.decode(pkgutil.get_data(package, name) or b"", type=kind)
