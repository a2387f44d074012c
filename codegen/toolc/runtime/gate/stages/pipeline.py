"""One call's way through the gate.

    route, read, validate, paths, from, budgets, checks, approval, run, render, record

A stage that refuses the call returns the outcome. However a call ends, it is recorded.
"""

from __future__ import annotations

import time

from ...outcomes import Failed, Outcome, Refusal, adopted
from ..call import CallState, running, snapshot
from ..failures import failure
from ..progress import finish_progress
from ..threads import when_done
from . import approvals
from .admission import admit, hands_over_args, resolve_paths
from .checks import check_budget, run_checks
from .execution import check_runnable, run_handler
from .recording import record
from .rendering import render, render_lazy
from .sources import check_sources


async def run_stages(call: CallState) -> Outcome:
    if call.conversation.log and not call.began:
        call.began = time.perf_counter()
    token = running.set(call)
    try:
        if call.answer is not None:
            outcome = await _resume(call)
        elif refusal := admit(call):
            outcome = refusal
        elif call.is_guarded:
            outcome = await _guard_and_run(call)
        elif call.blocking:
            outcome = render(call, run_handler(call))
        else:
            value = await run_handler(call)
            outcome = (
                await render_lazy(call, value) if call.thread else render(call, value)
            )
    except (Exception, SystemExit) as error:  # noqa: BLE001 - kept from the model
        outcome = failure(call, error)
    except BaseException as error:
        record_cancelled(call, error)
        raise
    finally:
        running.reset(token)
    return record(call, outcome)


async def _guard_and_run(call: CallState) -> Outcome:
    turn_taking = call.conversation.turn_taking
    end_turn = await turn_taking.begin(call) if turn_taking else None
    try:
        if refusal := await _guard(call):
            return refusal
        value = run_handler(call)
        value = value if call.blocking else await value
        if call.thread or call.conversation.context.live:
            return await render_lazy(call, value)
        return render(call, value)
    finally:
        if end_turn:
            end_turn()
        if call.last_progress:
            await finish_progress(call)


async def _guard(call: CallState) -> Outcome | None:
    """The stages between validation and the handler."""
    entry, reading, turn = call.tool.entry, call.reading, call.origin.turn
    if entry.roots and (denied := resolve_paths(call)):
        return denied
    if entry.needs and reading and (rejected := check_sources(call, reading)):
        return rejected
    if entry.max_calls and (denied := check_budget(call)):
        return denied
    if turn and (denied := approvals.check_order(call, turn)):
        return denied
    if hands_over_args(call, call.handler):
        call.snapshot = snapshot(call.args)
    if entry.checks:
        await run_checks(call)
    if entry.effect == "irreversible" or call.approval_id:
        if call.approval_id or call.conversation.approve:
            check_runnable(call)  # Before the approval is used up.
        if unapproved := await approvals.approve(call):
            return unapproved
    if entry.max_calls:
        check_runnable(call)
        return check_budget(call, spend=True)
    return None


async def _resume(call: CallState) -> Outcome:
    """A call that has waited passes every stage again. It waits on if it could not be tried."""
    if refusal := await approvals.check_answer(call):
        return refusal
    try:
        outcome = admit(call) or await _guard_and_run(call)
    except Exception as error:
        if not isinstance(adopted(error), Refusal):
            raise
        outcome = failure(call, error)
    if not call.started and call.tool.name in call.conversation.offered:
        await approvals.use_up(call)
    return outcome


def record_cancelled(call: CallState, error: BaseException) -> None:
    """A write that goes on in its thread is recorded when it ends, with what it did."""
    thread, entry, call.interrupted = call.thread, call.tool.entry, "cancelled"
    if thread is None or entry.effect == "read" or entry.timeout:
        record(call, Failed("Error: the call was cancelled.", error))
        return

    def record_late() -> None:
        outcome: Outcome
        try:
            outcome = render(call, thread.result(), shown=False)
        except BaseException as late:  # noqa: BLE001 - nobody is left to raise it to
            outcome = failure(call, late)
        record(call, outcome)

    when_done(thread, record_late)
