"""Time contenders in turns, so that whatever else the machine does hits them all."""

import statistics
import time
import timeit
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import TypeVar

Key = TypeVar("Key")
Timer = Callable[[int], float]
"""Does its work this many times, and returns the seconds that took."""

_ROUND_SECONDS = 0.01


def plain(work: Callable[..., object], *arguments: object) -> Timer:
    """Processor time, for work in this process. It is called with no wrapper."""
    names = {f"a{index}": argument for index, argument in enumerate(arguments)}
    call, setup = f"work({', '.join(names)})", "import gc; gc.enable()"
    return timeit.Timer(call, setup, time.process_time, {"work": work, **names}).timeit


def elapsed(work: Callable[[], object]) -> Timer:
    """Time on the clock, for work that waits for other processes."""
    return timeit.Timer(work).timeit


def awaited(work: Callable[[], Awaitable[object]], run: Callable[..., float]) -> Timer:
    async def repeat(times: int) -> float:
        started = time.process_time()
        for _ in range(times):
            await work()
        return time.process_time() - started

    return lambda times: run(repeat(times))


def race(timers: Mapping[Key, Timer], rounds: int = 21) -> dict[Key, float]:
    """The median seconds that each contender takes to do its work once."""
    times = {}
    for name, timer in timers.items():
        first = timer(1)
        times[name] = 1 if first > 0.2 else max(1, int(_ROUND_SECONDS / (timer(3) / 3)))
    taken: dict[Key, list[float]] = {name: [] for name in timers}
    for _ in range(rounds):
        for name, timer in timers.items():
            taken[name].append(timer(times[name]) / times[name])
    return {name: statistics.median(seconds) for name, seconds in taken.items()}


def duration(seconds: float) -> str:
    for unit, size in ("s", 1.0), ("ms", 1e-3):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def ratio(theirs: float, ours: float) -> str:
    return f"{theirs / ours:.1f}x" if theirs >= ours else f"{theirs / ours:.2f}x"


def table(headings: Iterable[str]) -> None:
    cells = list(headings)
    row(*cells)
    print("|" + "---|" * len(cells))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
