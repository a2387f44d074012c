"""Call user functions, sync or async, from `call` and from `acall`.

The gate's steps are written once, as a coroutine that awaits an `Invoke`. With `here` it
never suspends, so `finish` runs it without an event loop.
"""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Invoke: TypeAlias = Callable[..., Awaitable[Any]]
"""Takes a function, whether it is async, and its arguments."""


class NeedsLoop(RuntimeError):
    """An async function was reached from `call` while an event loop was running."""


def finish(steps: Coroutine[Any, Any, T]) -> T:
    try:
        steps.send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    raise AssertionError("a synchronous call suspended")


async def here(function: Callable[..., Any], is_async: bool, *args: Any) -> Any:
    """Run the function in this thread, on a new event loop if it needs one."""
    result = function(*args)
    return _wait(result) if hasattr(result, "__await__") else result


def _wait(awaitable: Awaitable[T]) -> T:
    import asyncio  # Slow to import, and many programs never need it.

    async def wait() -> T:
        return await awaitable

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        if inspect.iscoroutine(awaitable):
            awaitable.close()
        raise NeedsLoop(
            "An async function cannot run here. Use `await gate.acall(...)`."
        )
    return asyncio.run(wait())


def on_loop(function: Callable[..., Any], is_async: bool, *args: Any) -> Any:
    """Await the function, in a worker thread if it could block the loop."""
    return function(*args) if is_async else _in_thread(function, *args)


async def _in_thread(function: Callable[..., Any], *args: Any) -> Any:
    import asyncio

    result = await asyncio.to_thread(_without_stop_iteration, function, *args)
    return await result if inspect.isawaitable(result) else result


def _without_stop_iteration(function: Callable[..., Any], *args: Any) -> Any:
    # A future cannot carry StopIteration, and would never complete.
    try:
        return function(*args)
    except StopIteration as error:
        raise RuntimeError("the function raised StopIteration") from error
