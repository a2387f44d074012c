"""Spread independent work over the machine's cores, with progress on a terminal."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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
    work: Callable[[T], R],
    jobs: Sequence[T],
    label: str,
    long: bool,
    meanwhile: Callable[[], object] | None = None,
) -> list[R]:
    """The results in order. Only `long` work is worth starting processes for.

    `meanwhile` is work that this process will need anyway, done early if it has to wait.
    """
    cores = os.cpu_count() or 1
    if not long or cores < 2:
        return list(progress(map(work, jobs), len(jobs), label, long))
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(min(cores, len(jobs), 8)) as pool:
        results = pool.map(work, jobs)
        if meanwhile:
            meanwhile()
        return list(progress(results, len(jobs), label))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Compiling keeps nearly all that it allocates, so looking for garbage is wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
