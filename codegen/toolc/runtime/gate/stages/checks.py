"""The stages that the spec's `max_calls` and `checks` ask for."""

from __future__ import annotations

from msgspec import structs

from ...outcomes import Denied, Problem, Refusal, adopted
from ..call import CallState
from ..conversation import denied


def check_budget(call: CallState, spend: bool = False) -> Denied | None:
    """Deny a tool that has had all its runs. With `spend`, count one more."""
    name, most = call.tool.name, call.tool.entry.max_calls
    if most is None or _continues_a_run(call):
        return None
    state = call.conversation.state
    with call.conversation.lock:
        runs = state.runs.get(name, 0)
        if runs < most:
            state.runs[name] = runs + spend
            return None
    times = "once" if most == 1 else f"{most} times"
    reason = f"{name} may run only {times} in a conversation, and has done so"
    return denied("max_calls", reason, "Do not call it again. Tell the user.")


def _continues_a_run(call: CallState) -> bool:
    """Whether a running handler or its decorator is passing changed arguments on."""
    caller = call.caller
    if not (caller and caller.tool is call.tool and caller.started):
        return False
    forwards = not call.handler.symbol and bool(caller.handler.symbol)
    passes_on = forwards or call.handler is caller.handler.inner
    return passes_on and caller.gate is call.gate and not caller.has_stopped


async def run_checks(call: CallState) -> None:
    """Raise one `Refusal` with the problems of every check that fails."""
    problems: list[Problem] = []
    for symbol, (name, sentence) in call.tool.entry.checks.items():
        check = call.conversation.bindings[symbol].function
        try:
            verdict = adopted(await call.run(check, call.args, call.gate))
        except Exception as error:
            verdict = adopted(error)
            if not isinstance(verdict, Refusal):
                raise
        if not call.admitted(call.args):
            raise TypeError(f"The check {symbol} must not change the arguments.")
        if verdict is False:
            verdict = Problem(
                expected=sentence, next_step="Change the call to meet this."
            )
        if isinstance(verdict, Problem):
            verdict = Refusal(verdict)
        if isinstance(verdict, Refusal):
            problems += [
                structs.replace(p, code=name) if p.code == "refused" else p
                for p in map(adopted, verdict.problems)
            ]
        elif verdict is not None and verdict is not True:
            raise TypeError(f"The check {symbol} must return a Problem or None.")
    if problems:
        raise Refusal(*problems)
