"""The wrong calls, and their split into a half to tune on and a half to score."""

from __future__ import annotations

from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from ruamel.yaml import YAML

HALVES = ("tuning", "held-out")


class Case(Struct, frozen=True, forbid_unknown_fields=True):
    """A user's request, a wrong call for it, and the retry that would be right."""

    kind: str
    request: str
    tool: str
    sent: str
    right: dict[str, Any]
    right_tool: str | None = None
    holds: dict[str, str] = {}
    """Fields that may be worded freely, each with a word that it must hold."""

    @property
    def meant_tool(self) -> str:
        return self.right_tool or self.tool


def load(half: str) -> list[Case]:
    """Each kind's cases, ordered by a hash of the request, go to the halves in turn."""
    cases: list[Case] = []
    for file in sorted((Path(__file__).parent / "cases").glob("*.yaml")):
        rows = YAML(typ="safe", pure=True).load(file)
        rows.sort(key=lambda row: sha256(row["request"].encode()).digest())
        cases += [
            msgspec.convert({"kind": file.stem, **row}, Case)
            for row in rows[HALVES.index(half) :: 2]
        ]
    return cases
