"""The run stage: call the handler, within its `timeout`, and pass on its progress."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import wait
from functools import partial
from inspect import isawaitable, iscoroutinefunction
from typing import Any, TypeAlias

from ..outcomes import ToolError
from .call import Call, CallState, outermost
from .call_log import logger
from .conversation import Conversation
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


def check_runnable(conversation: Conversation, call: CallState) -> None:
    """Raise if the handler cannot be started now."""
    assert call.handler
    if call.handler.is_async and call.run is run_blocking and loop_is_running():
        raise NeedsLoop
    if len(conversation.abandoned) >= MAX_ABANDONED:
        raise ToolError("Too many earlier calls are still running. Try again later.")


async def run_handler(conversation: Conversation, call: CallState) -> Any:
    assert call.tool and call.handler
    function, seconds = call.handler.function, call.tool.entry.timeout
    try:
        if call.run is not run_blocking:
            return await (_on_loop(call) if seconds is None else _timed(call, seconds))
        if seconds is None:
            return await run_blocking(function, call.args, call.gate)
        if call.handler.is_async:
            return wait_for(_timed(call, seconds))
        call.thread = in_thread(
            run_to_end, run_blocking(function, call.args, call.gate)
        )
        if not wait([call.thread], seconds).done:
            raise HandlerTimeout
        return call.thread.result()
    finally:
        if call.thread and not call.thread.done():
            conversation.abandoned.add(call.thread)
            call.thread.add_done_callback(conversation.abandoned.discard)


async def _on_loop(call: CallState) -> Any:
    handler = call.handler
    assert handler
    if handler.is_async and (
        not handler.inner or iscoroutinefunction(handler.function)
    ):
        return await handler.function(call.args, call.gate)
    call.thread = in_thread(handler.function, call.args, call.gate)
    result = await result_of(call.thread)
    call.thread = None
    return await result if isawaitable(result) else result


async def _timed(call: CallState, seconds: float) -> Any:
    import asyncio

    try:
        async with asyncio.timeout(seconds) as limit:
            return await _on_loop(call)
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
    to_application = partial(on_progress, Call(call)) if on_progress else None
    for listener in filter(None, (outermost(call).origin.on_progress, to_application)):
        try:
            listener(done, total, message)
        except Exception:  # noqa: BLE001 - logged
            logger.exception("A progress listener failed")
