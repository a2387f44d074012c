"""Anthropic's Messages API."""

from __future__ import annotations

from ..content import File, Media
from ..outcomes import Ok, Outcome
from .envelopes import Envelope, LoadedTools
from .media import IMAGE_TYPES, PDF, base64_text, media_type, plain_text
from .responses import Response, ToolCall, other_tool
from .stop_reasons import UNFINISHED, stop_problem
from .wire import Json, arguments_object, as_objects, is_blank, only, without


class AnthropicResponse(Response):
    def __init__(self, body: Json) -> None:
        super().__init__(body)
        self._blocks = [
            self.with_id(block, "id") if block.get("type") == "tool_use" else block
            for block in not_withdrawn(as_objects(body["content"]))
            if not is_blank(block)
        ]
        reason = body.get("stop_reason", "tool_use") or UNFINISHED
        for block in self._blocks:
            if block.get("type") == "tool_use":
                problem = stop_problem(reason, block is self._blocks[-1])
                if block.get("toolset_name"):
                    problem = other_tool("the toolset", block["toolset_name"])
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
        content = self.content(call, outcome)
        if isinstance(outcome, Ok) and isinstance(outcome.value, LoadedTools):
            content = [
                {"type": "tool_reference", "tool_name": tool["name"]}
                for tool in outcome.value.tools
            ]
        return {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": content,
            "is_error": not isinstance(outcome, Ok),
            **only(call.block, "toolset_name"),
        }

    @staticmethod
    def media_block(part: Media, label: str) -> Json | None:
        kind = media_type(part)
        if kind == PDF or kind in IMAGE_TYPES:
            data = base64_text(part.data)
            source = {"type": "base64", "media_type": kind, "data": data}
        elif text := plain_text(part):
            source = {"type": "text", "media_type": "text/plain", "data": text}
        else:
            return None
        if kind in IMAGE_TYPES:
            return {"type": "image", "source": source}
        title = part.name if isinstance(part, File) else None
        return without({"type": "document", "source": source, "title": title or None})

    def assistant_turn(self) -> list[Json]:
        content = [without(block, "parsed_output") for block in self._blocks]
        for block in content:
            if block.get("type") == "tool_use":
                block["input"] = arguments_object(block.get("input"))
        return [{"role": "assistant", "content": content}] if content else []


def not_withdrawn(blocks: list[Json]) -> list[Json]:
    """The blocks that stand, once a `fallback` block has handed the turn to another model.

    The first model's thinking is void, and so are its calls that have no result yet.
    """
    kinds = [str(block.get("type")) for block in blocks]
    if "fallback" not in kinds:
        return blocks
    end = max(number for number, kind in enumerate(kinds) if kind == "fallback")
    answered = [block.get("tool_use_id") for block in blocks]
    return [
        block
        for kind, block in zip(kinds[:end], blocks, strict=False)
        if kind not in ("thinking", "redacted_thinking", "connector_text")
        and (not kind.endswith("tool_use") or block.get("id", "") in answered)
    ] + blocks[end:]


ENVELOPE = Envelope(schema_keys=("input_schema",), deferred="listed")
RESPONSE = AnthropicResponse
