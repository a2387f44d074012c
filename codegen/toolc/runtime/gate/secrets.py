"""Hide the secrets that a call's code may have met: its own, other calls' and the context's."""

from __future__ import annotations

import traceback
from typing import Any

from msgspec import UNSET

from ..feedback.masking import MASK, Masking
from .call import CallState, outermost


def own_masking(call: CallState) -> Masking | None:
    """What hides this call's own sensitive fields, if its tool has any."""
    if not call.tool.entry.sensitive:
        return None
    reading = call.as_sent()
    return Masking(call.tool.node, None if reading.value is UNSET else reading.value)


def other_maskings(call: CallState) -> list[Masking]:
    """What hides the context's secrets, and those of the calls around and inside this one."""
    first = outermost(call)
    found = [own_masking(c) for c in (first, *first.inner_calls) if c is not call]
    found.append(call.conversation.context.masking)
    if first.conversation is not call.conversation:
        found.append(first.conversation.context.masking)
    return list(filter(None, found))


def maskings(call: CallState) -> list[Masking]:
    """What hides every secret that the call's code may have met."""
    return [*other_maskings(call), *filter(None, [own_masking(call)])]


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
