"""One call's way through the gate.

    route, read, validate, paths, from, budgets, checks, approval, run, render, record

A stage that refuses the call returns the outcome. However a call ends, it is recorded.
"""

from __future__ import annotations

import atexit
import time
from concurrent.futures import Future, wait
from typing import Any

from ..outcomes import Denied, Failed, Outcome, Refusal, Rejected, adopted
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
    if conversation.log and not call.began:
        call.began = time.perf_counter()
    token = running.set(call)
    try:
        route: Route | Rejected | Denied
        try:
            route = conversation.routes[call.name, call.provider]
            call.tool = route.tool
        except (KeyError, TypeError):  # It is the first call by this name.
            route = admission.route(conversation, call)
        outcome: Outcome | None
        if call.answer is not None:
            outcome = await _resumed(conversation, call, route)
        elif not isinstance(route, Route):
            outcome = route
        else:
            outcome = admission.admit(conversation, call, route)
            guarded = route.is_guarded or call.reading or conversation.state.pending
            if outcome is None and guarded:
                outcome = await _guard_and_run(conversation, call, route)
            elif outcome is None:
                value = run_handler(conversation, call, route)
                outcome = render(
                    conversation,
                    call,
                    value if call.run is run_blocking else await value,
                )
    except (Exception, SystemExit) as error:  # noqa: BLE001 - kept from the model
        outcome = failure(conversation, call, error)
    except BaseException as error:
        _cancelled(conversation, call, error)
        raise
    finally:
        running.reset(token)
    return record(conversation, call, outcome)


async def _guard(
    conversation: Conversation, call: CallState, route: Route
) -> Outcome | None:
    """The stages between validation and the handler."""
    entry = route.tool.entry
    if entry.roots and (denied := admission.resolve_paths(conversation, call)):
        return denied
    if (
        entry.needs
        and call.reading
        and (rejected := check_sources(conversation, call, route))
    ):
        return rejected
    if entry.max_calls and (denied := check_budget(conversation, call)):
        return denied
    if call.origin.turn and (denied := approvals.check_order(conversation, call)):
        return denied
    if entry.checks:
        await run_checks(conversation, call)
    asks = entry.effect == "irreversible" or call.approval_id
    if call.approval_id or conversation.approve or not asks:
        check_runnable(conversation, call, route)  # Before anything is used up.
    if asks and (unapproved := await approvals.approve(conversation, call)):
        return unapproved
    return check_budget(conversation, call, spend=True)


async def _guard_and_run(
    conversation: Conversation, call: CallState, route: Route
) -> Outcome:
    """With live objects in the context, no other call runs meanwhile but those it makes."""
    release = None
    if conversation.one_at_a_time:
        outer = running_on(call.gate, call.caller)
        if outer is None or outer.args is None:
            release = await conversation.one_at_a_time.acquire(call.run is run_blocking)
    try:
        if refusal := await _guard(conversation, call, route):
            return refusal
        value = run_handler(conversation, call, route)
        return render(
            conversation, call, value if call.run is run_blocking else await value
        )
    finally:
        if release and call.thread and route.tool.entry.timeout is None:
            call.thread.add_done_callback(release)
        elif release:
            release()


async def _resumed(
    conversation: Conversation, call: CallState, route: Route | Rejected | Denied
) -> Outcome:
    """A call that has waited passes every stage again. It waits on if it could not be tried."""
    if refused := await approvals.check_answer(conversation, call):
        return refused
    if not isinstance(route, Route):
        return route
    try:
        refusal = admission.admit(conversation, call, route)
        outcome = refusal or await _guard_and_run(conversation, call, route)
    except Exception as error:
        if not isinstance(adopted(error), Refusal):
            raise
        outcome = failure(conversation, call, error)
    if not call.started:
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
