"""Names as words, whatever their case style."""

from __future__ import annotations

import re
from functools import cache

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@cache
def phrase(name: str) -> str:
    """`userIDs`, `user-ids` and `user_ids2` all give `user ids`."""
    return " ".join(_WORD.findall(name)).lower()


class Names:
    """The names whose whole phrase fits a pattern."""

    def __init__(self, *alternatives: str) -> None:
        self._fits = re.compile("|".join(alternatives)).fullmatch
        self._known: dict[str, bool] = {}

    def __contains__(self, name: str) -> bool:
        if name not in self._known:
            self._known[name] = self._fits(phrase(name)) is not None
        return self._known[name]


def prose(*alternatives: str) -> re.Pattern[str]:
    """A pattern that finds any of these as whole words, in any case."""
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b", re.IGNORECASE)
