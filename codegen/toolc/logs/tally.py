"""Count without running out of memory."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from typing import TypeVar

from ..runtime.schema.descriptions import clip

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
_INDEX = re.compile(r"\[[0-9]+\]")


class Commonest(dict[K, V]):
    """A `defaultdict` that forgets its lighter half whenever it is full.

    Everything is exact until then. After it, a rare key may be gone or undercounted.
    """

    def __init__(
        self, room: int, new: Callable[[], V], weight: Callable[[V], int]
    ) -> None:
        super().__init__()
        self._room, self._new, self._weight = room, new, weight
        self.exact = True

    def __missing__(self, key: K) -> V:
        if len(self) >= self._room:
            self.exact = False
            kept = self.ranked()[: self._room // 2]
            self.clear()
            self.update(kept)
        value = self[key] = self._new()
        return value

    def ranked(self) -> list[tuple[K, V]]:
        """Heaviest first, then oldest first."""
        items, weights = list(self.items()), list(map(self._weight, self.values()))
        order = sorted(range(len(items)), key=weights.__getitem__, reverse=True)
        return [items[index] for index in order]


class Tally(Commonest[K, int]):
    def __init__(self, room: int) -> None:
        super().__init__(room, int, int)


def key(text: str) -> str:
    """Text from a log, short enough to keep many of."""
    return clip(text, 200)


def field_of(path: str) -> str:
    """`lines[].quantity` for `lines[2].quantity`."""
    path = clip(path, 200)
    return _INDEX.sub("[]", path) if "[" in path else path
