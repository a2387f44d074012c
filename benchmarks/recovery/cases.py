"""Public requests with their right tools and answers, split in two by tool."""

from __future__ import annotations

import re
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

HALVES = ("tuning", "held-out")


class Case(Struct, frozen=True):
    request: str
    tool: str
    answers: dict[str, list[Any]] | None = None
    """Each parameter's right values. `""` means that it may be left out."""


def _draw(text: str) -> bytes:
    return sha256(f"recovery:{text}".encode()).digest()


def load(data: Path, half: str) -> list[Case]:
    """One half's requests in a seeded order, so that the first few are a random sample."""
    cases = msgspec.json.Decoder(Case).decode_lines(
        (data / "requests.jsonl").read_bytes()
    )
    distinct: dict[tuple[str, str], Case] = {}
    for case in cases:  # Some requests are in two of the leaderboard's sets.
        if case.answers is not None and HALVES[_draw(case.tool)[0] % 2] == half:
            distinct.setdefault((case.tool, case.request), case)
    return sorted(distinct.values(), key=lambda case: _draw(case.request))


def definitions(data: Path, cases: list[Case]) -> dict[str, dict[str, Any]]:
    """The tools that these requests need, by name."""
    tools = msgspec.json.Decoder().decode_lines((data / "tools.jsonl").read_bytes())
    needed = {case.tool for case in cases}
    return {tool["name"]: tool for tool in tools if tool["name"] in needed}


def matches(value: Any, answer: Any) -> bool:
    """Whether a value is this answer. An object's answer lists the options for each key."""
    if isinstance(answer, dict):
        return (
            isinstance(value, dict)
            and value.keys() <= answer.keys()
            and all(
                any(matches(value.get(key, ""), option) for option in _listed(options))
                for key, options in answer.items()
            )
        )
    if isinstance(answer, list):
        return (
            isinstance(value, list)
            and len(value) == len(answer)
            and all(map(matches, value, answer))
        )
    if isinstance(answer, str):
        return isinstance(value, str) and _plain(value) == _plain(answer)
    return value == answer and isinstance(value, bool) == isinstance(answer, bool)


def _listed(options: Any) -> list[Any]:
    return options if isinstance(options, list) else [options]


def _plain(text: str) -> str:
    """The text without the case, spaces and punctuation that the leaderboard ignores."""
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
