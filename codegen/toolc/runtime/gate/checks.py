"""Run a tool's named checks, and prepare the application's own refusals for the model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from ..feedback.masking import Masking
from ..outcomes import Problem, Refusal
from ..validation.paths import Roots
from ..validation.structs import unbuild
from ..validation.tool import Tool
from .handlers import Binding
from .running import Invoke


async def run_checks(
    tool: Tool, bindings: Mapping[str, Binding], args: Any, gate: object, invoke: Invoke
) -> None:
    """Raise one `Refusal` with the problems of every check that fails."""
    problems: list[Problem] = []
    for symbol, (name, sentence) in tool.entry.checks.items():
        check = bindings[symbol]
        try:
            verdict = await invoke(check.function, check.is_async, args, gate)
            if verdict is False:
                verdict = Problem(
                    expected=sentence, next_step="Change the call to meet this."
                )
            if isinstance(verdict, Problem):
                raise Refusal(verdict)
        except Refusal as refusal:
            problems += [
                structs.replace(problem, code=name)
                if problem.code == "refused"
                else problem
                for problem in refusal.problems
            ]
        else:
            if verdict is not None and verdict is not True:
                raise TypeError(f"The check {symbol} must return a Problem or None.")
    if problems:
        raise Refusal(*problems)


def presentable(problem: Problem, roots: Roots, masking: Masking | None) -> Problem:
    """The problem without a root's location or a sensitive value."""

    def conceal(value: Any) -> Any:
        if isinstance(value, dict):
            return {conceal(key): conceal(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(conceal, value))
        return roots.conceal(value) if isinstance(value, str) else value

    problem = structs.replace(
        problem,
        received=conceal(
            unbuild(problem.received, lambda p: roots.relative(p) or p.name)
        ),
        expected=roots.conceal(problem.expected),
        next_step=roots.conceal(problem.next_step),
    )
    return masking.problem(problem) if masking else problem
