"""The run stage: call the handler, within its `timeout`, and pass on its progress."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from functools import partial
from inspect import isawaitable, iscoroutine, iscoroutinefunction
from typing import Any, TypeAlias

from ..outcomes import ToolError
from .call import Call, CallState, Progress, outermost
from .call_log import logger
from .failures import HandlerTimeout, maskings, scrub
from .threads import (
    NeedsLoop,
    in_thread,
    loop_is_running,
    on_background_loop,
    result_of,
    run_blocking,
    run_to_end,
    running_loop,
    wait_for,
)

OnProgress: TypeAlias = Callable[[Call, float, float | None, str | None], object]
"""Takes the call, how much is done, the total and a message."""

MAX_ABANDONED = 64
"""Threads cannot be stopped, so one gate may leave only so many behind."""
_PROGRESS_PATIENCE = 5.0
"""How many seconds a call that has ended waits for an async listener."""


def check_runnable(call: CallState) -> None:
    """Raise if the handler cannot be started now."""
    if call.blocking and call.handler.is_async and loop_is_running():
        raise NeedsLoop
    if len(call.conversation.abandoned) >= MAX_ABANDONED:
        raise ToolError("Too many earlier calls are still running. Try again later.")


def run_handler(call: CallState) -> Any:
    """What the handler returns if the call is blocking, and else something to await for it."""
    handler, seconds = call.handler, call.tool.entry.timeout
    if call.conversation.abandoned or (call.blocking and handler.is_async):
        check_runnable(call)
    call.started = True
    if not call.blocking:
        if seconds is not None:
            return _timed(call, seconds)
        if handler.is_async and handler.inner is None:
            return handler.function(call.args, call.gate)
        return _on_loop(call)
    if seconds is None:
        value = handler.function(call.args, call.gate)
        return wait_for(value) if hasattr(value, "__await__") else value
    if handler.is_async:
        return wait_for(_timed(call, seconds))
    work = run_blocking(handler.function, call.args, call.gate)
    thread = call.thread = in_thread(run_to_end, work)
    try:
        if wait([thread], seconds).done:
            return thread.result()
        raise HandlerTimeout
    finally:
        call.conversation.abandon(thread)


async def _on_loop(call: CallState) -> Any:
    function = call.handler.function
    if iscoroutinefunction(function):
        return await function(call.args, call.gate)
    call.loop = running_loop()
    thread = call.thread = in_thread(function, call.args, call.gate)
    try:
        result = await result_of(thread)
    finally:
        call.conversation.abandon(thread)
    if isawaitable(result):
        call.thread = None
        result = await result
    return result


async def _timed(call: CallState, seconds: float) -> Any:
    import asyncio

    limit = asyncio.timeout(seconds)
    try:
        async with limit:
            return await _on_loop(call)
    except TimeoutError:
        if limit.expired():
            raise HandlerTimeout from None
        raise


def report_progress(
    call: CallState, done: float, total: float | None, message: str | None
) -> None:
    """A listener that fails does not fail the call."""
    message = message and scrub(maskings(call), message)
    on_progress = call.conversation.on_progress
    listeners: list[Progress | None] = [outermost(call).origin.on_progress]
    listeners.append(partial(on_progress, Call(call)) if on_progress else None)
    for listener in filter(None, listeners):
        try:
            if iscoroutine(report := listener(done, total, message)):
                in_order = _after(call.last_progress, report)
                loop = running_loop() or call.loop
                call.last_progress = on_background_loop(in_order, loop)
        except Exception:  # noqa: BLE001 - logged
            logger.exception("A progress listener failed")


async def _after(earlier: Future[Any] | None, report: Awaitable[object]) -> None:
    try:
        if earlier:
            await result_of(earlier)
        await report
    except Exception:  # noqa: BLE001 - logged
        logger.exception("A progress listener failed")


async def finish_progress(call: CallState) -> None:
    """Let an async listener hear the last report before the application gets the outcome."""
    if not (call.blocking and loop_is_running()):
        await call.run(wait, [call.last_progress], _PROGRESS_PATIENCE)
