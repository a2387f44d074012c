"""Spread independent work over the machine's cores, with progress on a terminal."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import click

T = TypeVar("T")
R = TypeVar("R")


def progress(
    items: Iterable[T], length: int, label: str, long: bool = True
) -> Iterator[T]:
    hidden = not (long and sys.stderr.isatty())
    with click.progressbar(items, length, label, hidden=hidden, file=sys.stderr) as bar:
        yield from bar


def run_all(
    work: Callable[[T], R], jobs: Sequence[T], label: str, long: bool
) -> list[R]:
    """The results in order. Only `long` work is worth starting processes for."""
    count = min(os.cpu_count() or 1, len(jobs), 8)
    if not long or count < 2:
        return list(progress(map(work, jobs), len(jobs), label, long))
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(count) as pool:
        return list(progress(pool.map(work, jobs), len(jobs), label))
