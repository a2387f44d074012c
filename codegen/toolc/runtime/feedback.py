"""The text that a model reads when its call does not go through."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .outcomes import Problem
from .wording import clip, compact, show, visible

MAX_PROBLEM_TEXT = 2_600
MAX_CORRECTED_TEXT = 700
"""With the fixed sentences, these keep every text under 4,000 characters."""

REPEATED = "You already sent this exact call, and it was refused. Do not repeat it."
STOP = "Several calls in a row have been refused. Stop retrying and ask the user."
_NO_VALUE = frozenset(
    {"requires", "invalid_unicode", "too_large", "too_deep", "cut_off"}
)


def rejected(
    tool: str | None,
    problems: Sequence[Problem],
    corrected: dict[str, Any] | None = None,
) -> str:
    lines: list[str] = []
    room = MAX_PROBLEM_TEXT
    for problem in problems:
        line = _line(problem)
        room -= len(line) + 1
        if room < 0 and lines:
            lines.append(
                f"There are {len(problems) - len(lines)} or more further errors."
            )
            break
        lines.append(line)
    call = visible(compact(corrected)) if corrected is not None else ""
    if tool is None:
        lines.append("Call the right tool now.")
    elif call and len(call) <= MAX_CORRECTED_TEXT:
        lines.append(f"Call {tool} again with exactly these arguments: {call}")
    else:
        lines.append(f"Fix the errors and call {tool} again.")
    return "\n".join(lines)


def _line(problem: Problem) -> str:
    where = visible(clip(problem.path, 100)) or "the call"
    if problem.code == "missing":
        found = "it is missing"
    elif problem.code == "unknown_field":
        found = f"there is no such field (received {show(problem.received)})"
    elif problem.received is None and problem.code in _NO_VALUE:
        found = "it cannot be used"
    else:
        found = f"received {show(problem.received)}"
    return (
        f"Error in {where}: {found}. Expected {clip(problem.expected, 800).rstrip('.')}. "
        f"{clip(problem.next_step, 500)}"
    )


def with_warnings(text: str, repeated: bool, stuck: bool) -> str:
    """A refusal's text, for a model that repeats itself or keeps failing."""
    if stuck:
        # The order to call again is always the last line, and would contradict this.
        text = text.rpartition("\n")[0] or text
    return "\n".join([text] + [REPEATED] * repeated + [STOP] * stuck)


def denied(reason: str, next_step: str) -> str:
    return f"Error: the call was denied and did not run: {reason}.\n{next_step}"


def waiting(tool: str) -> str:
    return (
        f"Not run: {tool} needs the user's approval first. Nothing has been done yet. "
        "Do not call it again; tell the user that it is waiting for approval."
    )


def failed(tool: str, may_have_written: bool, detail: str | None) -> str:
    text = f"Error: {tool} failed on the server; your arguments were not the cause. "
    if may_have_written:
        text += (
            "It may have taken effect, so do not repeat it. Check the current state, "
            "or tell the user."
        )
    else:
        text += "Nothing was changed. Tell the user if it keeps failing."
    return text if detail is None else f"{text}\n{detail[-3000:]}"
