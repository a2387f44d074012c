"""The run stage: call the handler, within its `timeout`, and pass on its progress."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import wait
from functools import partial
from inspect import isawaitable, iscoroutinefunction
from typing import Any, TypeAlias

from ..outcomes import ToolError
from .call import Binding, Call, CallState, Progress, outermost
from .call_log import logger
from .conversation import Conversation, Route
from .failures import HandlerTimeout, maskings, scrub
from .threads import (
    NeedsLoop,
    in_thread,
    loop_is_running,
    result_of,
    run_blocking,
    run_to_end,
    wait_for,
)

OnProgress: TypeAlias = Callable[[Call, float, float | None, str | None], object]
"""Takes the call, how much is done, the total and a message."""

MAX_ABANDONED = 64
"""Threads cannot be stopped, so one gate may leave only so many behind."""


def check_runnable(conversation: Conversation, call: CallState, route: Route) -> None:
    """Raise if the handler cannot be started now."""
    handler = call.handler or route.handler
    if call.run is run_blocking and handler.is_async and loop_is_running():
        raise NeedsLoop
    if len(conversation.abandoned) >= MAX_ABANDONED:
        raise ToolError("Too many earlier calls are still running. Try again later.")


def run_handler(conversation: Conversation, call: CallState, route: Route) -> Any:
    """What the handler returns, or something to await for it."""
    call.handler = handler = call.handler or route.handler
    seconds = route.tool.entry.timeout
    if conversation.abandoned or (handler.is_async and call.run is run_blocking):
        check_runnable(conversation, call, route)
    call.started = True
    if call.run is not run_blocking:
        if seconds is not None:
            return _timed(conversation, call, handler, seconds)
        if handler.is_async and handler.inner is None:
            return handler.function(call.args, call.gate)
        return _on_loop(conversation, call, handler)
    if seconds is None:
        value = handler.function(call.args, call.gate)
        return wait_for(value) if hasattr(value, "__await__") else value
    if handler.is_async:
        return wait_for(_timed(conversation, call, handler, seconds))
    work = run_blocking(handler.function, call.args, call.gate)
    thread = call.thread = in_thread(run_to_end, work)
    if not wait([thread], seconds).done:
        conversation.abandon(thread)
        raise HandlerTimeout
    return thread.result()


async def _on_loop(
    conversation: Conversation, call: CallState, handler: Binding
) -> Any:
    if iscoroutinefunction(handler.function):
        return await handler.function(call.args, call.gate)
    thread = call.thread = in_thread(handler.function, call.args, call.gate)
    try:
        result = await result_of(thread)
    finally:
        conversation.abandon(thread)
    if isawaitable(result):
        call.thread = None
        result = await result
    return result


async def _timed(
    conversation: Conversation, call: CallState, handler: Binding, seconds: float
) -> Any:
    import asyncio

    limit = asyncio.timeout(seconds)
    try:
        async with limit:
            return await _on_loop(conversation, call, handler)
    except TimeoutError:
        if limit.expired():
            raise HandlerTimeout from None
        raise


def report_progress(
    conversation: Conversation,
    call: CallState,
    on_progress: OnProgress | None,
    done: float,
    total: float | None,
    message: str | None,
) -> None:
    """A listener that fails does not fail the call."""
    message = message and scrub(maskings(conversation, call), message)
    listeners: list[Progress | None] = [outermost(call).origin.on_progress]
    listeners.append(partial(on_progress, Call(call)) if on_progress else None)
    for listener in filter(None, listeners):
        try:
            listener(done, total, message)
        except Exception:  # noqa: BLE001 - logged
            logger.exception("A progress listener failed")
