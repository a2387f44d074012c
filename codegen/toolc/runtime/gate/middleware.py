"""Run the application's middleware around the stages."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any

from ..outcomes import Failed, Outcome, adopted
from .call import Call, CallState, Middleware, running
from .conversation import Conversation
from .failures import failure
from .reporting import announce, record
from .stages import run_stages
from .threads import (
    loop_is_running,
    on_background_loop,
    result_of,
    run_blocking,
    run_to_end,
    running_future,
    settle,
)

_Proceed = Callable[[], Awaitable[Outcome]]


async def run_with_middleware(
    chain: Sequence[Middleware], conversation: Conversation, call: CallState
) -> Outcome:
    """The stages run at most once, and a call that never reaches them is recorded too."""
    call.began = time.perf_counter()
    call.tool = conversation.find(call.name, call.provider)
    stages = partial(run_stages, conversation, call)
    proceeded = False

    async def through(stages: _Proceed) -> Outcome:
        first = running_future()

        async def once() -> Outcome:
            nonlocal proceeded
            if proceeded or call.recorded:
                return first.result() if first.done() else await result_of(first)  # type: ignore[no-any-return]
            proceeded = True
            try:
                outcome = await stages()
            except BaseException as error:
                first.set_exception(error)
                raise
            first.set_result(outcome)
            return outcome

        proceed: _Proceed = once
        for middleware in reversed(chain):
            proceed = partial(_step, middleware, Call(call), proceed)
        try:
            return await proceed()
        finally:
            if not proceeded:
                first.set_exception(RuntimeError("The call has already been answered."))

    token = running.set(call)
    try:
        if call.run is run_blocking and not loop_is_running():
            outcome = _blocking(through, stages)
        else:
            outcome = await through(stages)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - kept from the model
        outcome = failure(conversation, call, error)
        if proceeded:
            announce(conversation, call, outcome)
    except BaseException as error:
        if not proceeded:
            call.interrupted = "cancelled"
            record(conversation, call, Failed("Error: the call was cancelled.", error))
        raise
    finally:
        running.reset(token)
    return outcome if proceeded else record(conversation, call, outcome)


async def _step(middleware: Middleware, call: Call, proceed: _Proceed) -> Outcome:
    outcome = adopted(await middleware(call, proceed))
    if not isinstance(outcome, Outcome):
        raise TypeError(
            f"Middleware must return an outcome, not {type(outcome).__name__}."
        )
    return outcome


def _blocking(
    through: Callable[[_Proceed], Awaitable[Outcome]], stages: Callable[[], Any]
) -> Outcome:
    """Middleware may wait, so it gets the background loop. The stages keep this thread."""
    jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def stages_here() -> Awaitable[Outcome]:
        job: Future[Outcome] = running_future()
        jobs.put(partial(settle, job, copy_context().run, _run_here, stages))
        return result_of(job)

    done = on_background_loop(through(stages_here))
    done.add_done_callback(lambda _: jobs.put(None))
    try:
        while job := jobs.get():
            job()
        return done.result().result()
    finally:
        done.cancel()


def _run_here(stages: Callable[[], Any]) -> Any:
    return run_to_end(stages())
