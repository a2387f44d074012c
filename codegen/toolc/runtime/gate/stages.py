"""One call's way through the gate.

    route, read, validate, paths, from, budgets, checks, approval, run, render, record

A stage that refuses the call returns the outcome. However a call ends, it is recorded.
"""

from __future__ import annotations

import atexit
from concurrent.futures import Future, wait
from typing import Any

from ..outcomes import Failed, Outcome, Refusal, adopted
from . import admission, approvals
from .call import CallState, running, running_on
from .checks import check_budget, run_checks
from .conversation import Conversation, Route
from .execution import check_runnable, run_handler
from .failures import failure
from .reporting import record
from .results import render
from .sources import check_sources
from .threads import run_blocking, running_future

_unrecorded: set[Future[Any]] = set()
"""The cancelled writes that still run. The process waits for them before it exits."""
atexit.register(lambda: wait(set(_unrecorded)))


async def run_stages(conversation: Conversation, call: CallState) -> Outcome:
    token = running.set(call)
    try:
        route = admission.route(conversation, call)
        outcome: Outcome | None
        if call.answer is not None:
            outcome = await _resumed(conversation, call, route)
        elif not isinstance(route, Route):
            outcome = route
        else:
            outcome = admission.admit(conversation, call, route)
            if outcome is None and conversation.one_at_a_time:
                outcome = await _alone(conversation, call, route)
            elif outcome is None:
                outcome = await _run(conversation, call, route)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - kept from the model
        outcome = failure(conversation, call, error)
    except BaseException as error:
        _cancelled(conversation, call, error)
        raise
    finally:
        running.reset(token)
    return record(conversation, call, outcome)


async def _run(conversation: Conversation, call: CallState, route: Route) -> Outcome:
    """The stages that a valid call still has to pass."""
    entry = route.tool.entry
    if entry.roots and (denied := admission.resolve_paths(conversation, call)):
        return denied
    if entry.needs and (rejected := check_sources(conversation, call, route)):
        return rejected
    if entry.max_calls and (denied := check_budget(conversation, call)):
        return denied
    if call.origin.turn and (denied := approvals.check_order(conversation, call)):
        return denied
    if entry.checks:
        await run_checks(conversation, call)
    asks = entry.effect == "irreversible" or call.approval_id
    if asks and (unapproved := await approvals.approve(conversation, call)):
        return unapproved
    check_runnable(conversation, call)
    if entry.max_calls and (denied := check_budget(conversation, call, spend=True)):
        return denied
    call.started = True
    return render(conversation, call, await run_handler(conversation, call))


async def _alone(conversation: Conversation, call: CallState, route: Route) -> Outcome:
    """The same, while no other call uses the context's live objects."""
    outer = running_on(call.gate, call.caller)
    if conversation.one_at_a_time is None or (outer and outer.args is not None):
        return await _run(conversation, call, route)
    release = await conversation.one_at_a_time.acquire(call.run is run_blocking)
    try:
        return await _run(conversation, call, route)
    finally:
        if call.thread and route.tool.entry.timeout is None:
            call.thread.add_done_callback(release)
        else:
            release()


async def _resumed(
    conversation: Conversation, call: CallState, route: Route | Outcome
) -> Outcome:
    """A call that has waited passes every stage again. It waits on if it could not be tried."""
    if refused := await approvals.check_answer(conversation, call):
        return refused
    if not isinstance(route, Route):
        return route
    try:
        refusal = admission.admit(conversation, call, route)
        outcome = refusal or await _alone(conversation, call, route)
    except Exception as error:
        if not isinstance(adopted(error), Refusal):
            raise
        outcome = failure(conversation, call, error)
    if not call.started and not isinstance(outcome, Failed):
        await approvals.use_up(conversation, call)
    return outcome


def _cancelled(
    conversation: Conversation, call: CallState, error: BaseException
) -> None:
    """A write that goes on in its thread is recorded when it ends, with what it did."""
    entry = call.tool.entry if call.tool else None
    if not (call.thread and entry and entry.effect != "read" and entry.timeout is None):
        call.interrupted = "cancelled"
        record(conversation, call, Failed("Error: the call was cancelled.", error))
        return
    recorded = running_future()
    _unrecorded.add(recorded)

    def record_late(thread: Future[Any]) -> None:
        outcome: Outcome
        try:
            outcome = render(conversation, call, thread.result(), shown=False)
        except BaseException as late:  # noqa: BLE001 - nobody is left to raise it to
            outcome = failure(conversation, call, late)
        call.interrupted = "cancelled"
        record(conversation, call, outcome)
        _unrecorded.discard(recorded)
        recorded.set_result(None)

    call.thread.add_done_callback(record_late)
