"""Match a word that is not known to the known word that it stands for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

# A hyphen before a digit may be a sign, so it separates nothing.
_BREAK = re.compile(r"[ _]|-(?![0-9])|(?<=[a-z])(?=[A-Z])")


def same_name(word: str, words: Iterable[str]) -> str | None:
    """The one name that differs from this one only in case and separators."""
    plain = _plain(word)
    twins = [other for other in words if _plain(other) == plain]
    return twins[0] if len(twins) == 1 else None


def _plain(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "").replace(" ", "")


class Members:
    """The strings of an enum. Unlike names, they can differ in meaning by a hyphen."""

    def __init__(self, choices: Iterable[object]) -> None:
        self._alike: dict[str, list[str]] = {}
        self._by_initial: dict[str, list[str]] = {}
        for choice in choices:
            if isinstance(choice, str):
                self._alike.setdefault(_plain(choice), []).append(choice)
        for plain in self._alike:
            self._by_initial.setdefault(plain[:1], []).append(plain)

    def same(self, text: str) -> str | None:
        """The one member with the same words: `In Progress`, but not `A-` for `A`."""
        twins = self._alike.get(_plain(text), ())
        if len(twins) != 1:
            return None
        (twin,) = twins
        if _is_symbol(text) or _is_symbol(twin) or _words(text) != _words(twin):
            return None
        return twin

    def likely(self, text: str) -> str | None:
        """The one member that this text shortens, spells out or misspells.

        The first letters must agree, which keeps `inactive` from becoming `active`.
        """
        plain = _plain(text)
        if not 0 < len(plain) <= 64 or plain[0] not in self._by_initial:
            return None
        others = self._by_initial[plain[0]][:200]
        found = (
            [other for other in others if other == plain]
            or [o for o in others if plain.startswith(o) or _abbreviates(plain, o)]
            or get_close_matches(plain, others, 2, 0.8)
        )
        members = [member for other in found for member in self._alike[other]]
        return members[0] if len(members) == 1 else None


def _is_symbol(text: str) -> bool:
    """Whether its case may carry meaning, as in mW and MW, or MBps and Mbps."""
    return len(text) < 3 or (text[:2].isupper() and not text.isupper())


def _words(text: str) -> list[str]:
    return [word.lower() for word in _BREAK.split(text)]


def _abbreviates(short: str, word: str) -> bool:
    letters = iter(word)
    return all(letter in letters for letter in short)


def nearest(word: str, words: Sequence[str], likeness: float = 0.6) -> str | None:
    """The word that this one is most likely a misspelling of."""
    if not words or len(word) > 128:
        return None
    if twin := same_name(word, words):
        return twin
    # difflib is slow, and a count of shared letters bounds its ratio.
    possible = [
        other
        for other in words
        if 2 * sum(map(other.__contains__, word)) >= likeness * (len(word) + len(other))
    ]
    close = possible and get_close_matches(word, possible, 1, likeness)
    return close[0] if close else None
