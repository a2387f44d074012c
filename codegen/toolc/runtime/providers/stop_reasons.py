"""Which calls of a response its stop reason puts in doubt."""

from __future__ import annotations

from ..outcomes import Problem

UNFINISHED = "unfinished"
"""The stop reason of a stream that ended before it gave one."""

# These end a sound response early, so they touch only what was being written.
_CUT = frozenset(
    {UNFINISHED, "length", "model_length", "max_tokens", "max_output_tokens"}
    | {"model_context_window_exceeded", "continuation"}
)
# These withdraw the response as a whole.
_VOID = frozenset(
    {"content_filter", "error", "failed", "cancelled", "insufficient_system_resource"}
    | {"refusal", "schema_enforcement_failed"}
    | {"guardrail_intervened", "content_filtered"}
    | {"malformed_tool_use", "malformed_model_output"}
    | {"malformed_function_call", "malformed_response", "unexpected_tool_call"}
    | {"too_many_tool_calls", "safety", "recitation", "blocklist", "prohibited_content"}
    | {"spii"}
)


def doubt(reason: object, last: bool) -> Problem | None:
    """Why a call must not run. `last` says that the model wrote nothing after it."""
    name = reason.lower() if isinstance(reason, str) else None
    if name in _VOID:
        return Problem(
            code="cut_off",
            expected=f"a call from a complete response, but this one was cut off ({name})",
            next_step="It did not run. Send it again if it is still needed.",
        )
    if name in _CUT and last:
        return Problem(
            code="cut_off",
            expected=f"a whole call, but the response was cut off during it ({name})",
            next_step="It did not run. Send the whole call again, shorter if it was long.",
        )
    return None
