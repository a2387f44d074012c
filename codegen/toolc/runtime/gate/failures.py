"""Turn what the application's code raised into an outcome, without its secrets."""

from __future__ import annotations

import traceback
from typing import Any

from msgspec import UNSET, structs

from ..feedback.masking import MASK, Masking
from ..outcomes import Denied, Failed, Outcome, Problem, Refusal, ToolError, adopted
from ..schema.descriptions import clip
from .call import CallState, outermost
from .conversation import Conversation
from .to_json import NotJson, to_json

_MAY_HAVE_RUN = (
    "It may have taken effect, so do not repeat it. Check the current state, "
    "or tell the user."
)
_NO_CHANGE = "Nothing was changed. Tell the user if it keeps failing."


class HandlerTimeout(TimeoutError):
    """A handler did not end within its tool's `timeout`."""


class Denial(Exception):
    """Raised by the runtime's own handlers when a call must not go out after all."""

    def __init__(self, outcome: Denied) -> None:
        self.outcome = outcome


def failure(
    conversation: Conversation, call: CallState, error: BaseException
) -> Outcome:
    tool, known = call.tool, adopted(error)
    if isinstance(error, Denial):
        return error.outcome
    if isinstance(known, Refusal) and tool:
        problems = [_shown(conversation, call, adopted(p)) for p in known.problems]
        return tool.refuse(problems, tool.dialect(call.provider))
    if isinstance(known, ToolError):
        text = scrub(maskings(conversation, call), str(error)).strip()
        most = tool.entry.max_result_chars if tool else 4_000
        text = clip(text, most).encode(errors="replace").decode()
        return Failed(f"Error: {text or 'the call failed.'}", error)
    what = "failed on the server"
    if isinstance(error, HandlerTimeout) and tool:
        call.interrupted = "timeout"
        what = f"timed out after {tool.entry.timeout:g} seconds"
    wrote = call.started and tool is not None and tool.entry.effect != "read"
    name = tool.name if tool else "the call"
    text = f"Error: {name} {what}. {_MAY_HAVE_RUN if wrote else _NO_CHANGE}"
    if conversation.debug:
        text += "\n" + traceback_text(maskings(conversation, call), error)[-3000:]
    return Failed(text, error)


def own_masking(conversation: Conversation, call: CallState) -> Masking | None:
    """What hides this call's own sensitive fields, if its tool has any."""
    tool = call.tool
    if tool is None or not tool.entry.sensitive:
        return None
    reading = call.reading or tool.read(
        call.arguments, conversation.limits, tool.dialect(call.provider), []
    )
    return Masking(tool.node, None if reading.value is UNSET else reading.value)


def maskings(conversation: Conversation, call: CallState) -> list[Masking]:
    """What hides every secret that the call's code may have met.

    Those are the context's, and those of each call that shares its outermost caller.
    """
    call = outermost(call)
    found = [own_masking(conversation, other) for other in (call, *call.inner_calls)]
    return list(filter(None, (conversation.context.masking, *found)))


def scrub(hiding: list[Masking], text: str) -> str:
    for masking in hiding:
        text = masking.scrub(text)
    return text


def scrub_value(hiding: list[Masking], value: Any) -> Any:
    """JSON data with each key or value hidden that quotes a secret."""
    if isinstance(value, dict):
        return {
            scrub_value(hiding, k): scrub_value(hiding, v) for k, v in value.items()
        }
    if isinstance(value, (list, tuple)):
        return [scrub_value(hiding, item) for item in value]
    public = value is None or isinstance(value, bool)
    return value if public or scrub(hiding, str(value)) == str(value) else MASK


def traceback_text(hiding: list[Masking], error: BaseException) -> str:
    text = scrub(hiding, "".join(traceback.format_exception(error)))
    if text != MASK:
        return text
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{frames}{type(error).__name__}: {MASK}\n"


def _shown(conversation: Conversation, call: CallState, problem: Problem) -> Problem:
    """The application's problem, with its `Path` values relative and no secret."""
    assert call.tool
    node = call.tool.node.properties.get(problem.path)
    try:
        received = to_json(
            problem.received,
            node if node and not node.core.properties else None,
            lambda path, root: conversation.roots.relative(path, root) or path.name,
        )
    except NotJson:
        received = f"a {type(problem.received).__name__}"
    problem = structs.replace(problem, received=received)
    if own := own_masking(conversation, call):
        problem = own.problem(problem)
    hiding = maskings(conversation, call)
    return structs.replace(
        problem,
        path=scrub(hiding, problem.path) if call.caller else problem.path,
        received=scrub_value(hiding, problem.received),
        expected=scrub(hiding, problem.expected),
        next_step=scrub(hiding, problem.next_step),
    )
