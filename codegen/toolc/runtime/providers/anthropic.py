"""Anthropic's Messages API."""

from __future__ import annotations

from ..outcomes import Ok, Outcome
from .envelopes import Envelope
from .responses import Response, ToolCall
from .stop_reasons import UNFINISHED, stop_problem
from .wire import Json, arguments_object, as_objects, is_blank, only, without


class AnthropicResponse(Response):
    def __init__(self, body: Json) -> None:
        super().__init__(body)
        self._blocks = [
            self.with_id(block, "id") if block.get("type") == "tool_use" else block
            for block in _not_withdrawn(as_objects(body["content"]))
            if not is_blank(block)
        ]
        reason = body.get("stop_reason", "tool_use") or UNFINISHED
        for block in self._blocks:
            if block.get("type") == "tool_use":
                problem = stop_problem(reason, block is self._blocks[-1])
                name, arguments = block.get("name"), block.get("input")
                self.calls.append(
                    ToolCall(block["id"], name, arguments, problem, block)
                )

    @staticmethod
    def recognises(body: Json) -> bool:
        return isinstance(body.get("content"), list) and (
            "stop_reason" in body or body.get("type") == "message"
        )

    def result_block(self, call: ToolCall, outcome: Outcome) -> Json:
        return {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": self.content(call, outcome),
            "is_error": not isinstance(outcome, Ok),
            **only(call.block, "toolset_name"),
        }

    def assistant_turn(self) -> list[Json]:
        content = [without(block, "parsed_output") for block in self._blocks]
        for block in content:
            if block.get("type") == "tool_use":
                block["input"] = arguments_object(block.get("input"))
        return [{"role": "assistant", "content": content}] if content else []


def _not_withdrawn(blocks: list[Json]) -> list[Json]:
    """A `fallback` block hands the turn to another model, and ends the open calls."""
    kept: list[Json] = []
    answered = [block.get("tool_use_id") for block in blocks]
    for block in blocks:
        if block.get("type") == "fallback":
            kept = [
                earlier
                for earlier in kept
                if not str(earlier.get("type")).endswith("tool_use")
                or earlier.get("id", "") in answered
            ]
        kept.append(block)
    return kept


ENVELOPE = Envelope(schema_keys=("input_schema",))
RESPONSE = AnthropicResponse
