"""Each provider's turn: the calls in its response, and the messages that go back."""

from __future__ import annotations

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, TypeAlias

from msgspec import Struct

from ..outcomes import NeedsApproval, Ok, Outcome, Problem
from ..schema.descriptions import compact, show
from ..validation.catalog import Provider
from . import streams
from .history import as_object, as_text, blank, gemini_json, without
from .responses import Json, check_replies, checked, either, first, many, one, plain
from .stop_reasons import UNFINISHED, doubt


class Request(Struct, frozen=True):
    """A call that the application has to answer."""

    block: Json
    """The call as the provider wrote it, with an id."""
    name: object
    arguments: object
    doubt: Problem | None


Answers: TypeAlias = Sequence[tuple[Json, str, bool]]
"""Each call's block, its result, and whether that is an error."""


class Reply(ABC):
    """One response. A subclass knows one provider's shapes."""

    def __init__(self, body: Json) -> None:
        self.body = body

    @abstractmethod
    def requests(self) -> Iterator[Request]:
        """The calls, in order, without those that the provider ran itself."""

    @abstractmethod
    def results(self, answers: Answers) -> list[Json]:
        """The messages that answer one or more calls."""

    @abstractmethod
    def said(self) -> list[Json]:
        """The assistant's turn, fit to be sent back."""

    @staticmethod
    def user(text: str) -> Json:
        return {"role": "user", "content": text}

    def identified(self, block: Json, key: str, index: int) -> Json:
        """The call, with an id that is the same on every reading if it came without."""
        if block.get(key):
            return block
        seed = show([self.body.get("id"), block], 1_000).encode(errors="replace")
        return {**block, key: f"call_{zlib.crc32(seed):08x}_{index}"}


class _Chat(Reply):
    def __init__(self, body: Json) -> None:
        super().__init__(body)
        self.choice = first(body["choices"])
        self.message = one(self.choice.get("message"))
        # Gemini's compatible endpoint gives empty ids, and those are echoed.
        self.calls = [
            call if call.get("id") == "" else self.identified(call, "id", index)
            for index, call in enumerate(many(self.message.get("tool_calls")))
        ]

    def requests(self) -> Iterator[Request]:
        for call in self.calls:
            custom = call.get("type") == "custom"
            named = one(call.get("custom" if custom else "function"))
            arguments = named.get("input" if custom else "arguments")
            reason = self.choice.get("finish_reason")
            # Other unfinished arguments show as broken JSON.
            if reason is None and arguments == "":
                reason = UNFINISHED
            problem = doubt(reason, call is self.calls[-1])
            yield Request(call, named.get("name"), arguments, problem)

    def results(self, answers: Answers) -> list[Json]:
        return [
            {"role": "tool", "tool_call_id": call["id"], "content": text}
            for call, text, _ in answers
        ]

    def said(self) -> list[Json]:
        if not self.message:
            return []
        said = without(self.message, "parsed", "annotations", "tool_calls", "audio")
        said = {"content": None if self.calls else "", **said, "role": "assistant"}
        if not one(said.get("function_call")).get("name"):
            said.pop("function_call", None)
        if audio := one(self.message.get("audio")).get("id"):
            said["audio"] = {"id": audio}
        if self.calls:
            said["tool_calls"] = [self._sendable(call) for call in self.calls]
        return [said]

    def _sendable(self, call: Json) -> Json:
        if call.get("type") == "custom":
            return without(call, "index", "function")
        function = one(call.get("function"))
        return {
            **without(call, "index", "custom"),
            "type": "function",
            "function": {
                "name": function.get("name") or "",
                "arguments": as_text(function.get("arguments")),
            },
        }


class _Responses(Reply):
    _ARGUMENTS: ClassVar[Json] = {
        "function_call": "arguments",
        "custom_tool_call": "input",
    }

    def __init__(self, body: Json) -> None:
        super().__init__(body)
        self.items = [
            self.identified(item, "call_id", index) if self._is_call(item) else item
            for index, item in enumerate(many(body["output"]))
        ]

    def _is_call(self, item: Json) -> bool:
        return str(item.get("type")) in self._ARGUMENTS

    def requests(self) -> Iterator[Request]:
        status = self.body.get("status")
        reason = one(self.body.get("incomplete_details")).get("reason") or status
        for item in filter(self._is_call, self.items):
            last = item is self.items[-1]
            problem = doubt(reason, last)
            unfinished = ("incomplete", "in_progress")
            if item.get("status") in unfinished or (last and status in unfinished):
                problem = problem or doubt(reason, True) or doubt(UNFINISHED, True)
            arguments = item.get(self._ARGUMENTS[item["type"]])
            yield Request(item, item.get("name"), arguments, problem)

    def results(self, answers: Answers) -> list[Json]:
        return [
            {
                "type": f"{call['type']}_output",
                "call_id": call["call_id"],
                "output": text,
                **_echoed(call, "caller"),
            }
            for call, text, _ in answers
        ]

    def said(self) -> list[Json]:
        said = [without(item, "parsed_arguments") for item in self.items]
        for item, received in zip(said, self.items, strict=True):
            if item.get("type") == "function_call":
                item["arguments"] = as_text(item.get("arguments"))
            elif item.get("type") == "message":
                item["content"] = [
                    without(part, "parsed") for part in many(item.get("content"))
                ]
            elif item.get("type") != "reasoning":
                item.update(received)  # Server-side tools have required nulls.
        return said


class _Anthropic(Reply):
    def __init__(self, body: Json) -> None:
        super().__init__(body)
        self.blocks = [
            self.identified(block, "id", index)
            if block.get("type") == "tool_use"
            else block
            for index, block in enumerate(many(body["content"]))
            if not blank(block)
        ]

    def requests(self) -> Iterator[Request]:
        reason = self.body.get("stop_reason", "tool_use") or UNFINISHED
        for block in self.blocks:
            if block.get("type") == "tool_use":
                problem = doubt(reason, block is self.blocks[-1])
                yield Request(block, block.get("name"), block.get("input"), problem)

    def results(self, answers: Answers) -> list[Json]:
        content = [
            {
                "type": "tool_result",
                "tool_use_id": call["id"],
                "content": text,
                "is_error": error,
                **_echoed(call, "toolset_name"),
            }
            for call, text, error in answers
        ]
        return [{"role": "user", "content": content}]

    def said(self) -> list[Json]:
        content = [without(block, "parsed_output") for block in self.blocks]
        for block in content:
            if block.get("type") == "tool_use":
                block["input"] = as_object(block.get("input"))
        return [{"role": "assistant", "content": content}] if content else []


class _Gemini(Reply):
    def __init__(self, body: Json) -> None:
        super().__init__(body)
        self.candidate = first(body.get("candidates"))
        self.parts = many(one(self.candidate.get("content")).get("parts"))

    def requests(self) -> Iterator[Request]:
        found = (either(part, "functionCall", "function_call") for part in self.parts)
        calls = [one(call) for call in found if call is not None]
        reason = either(self.candidate, "finishReason", "finish_reason")
        # Gemini keeps adding reasons, and only one of them is a normal end.
        if reason not in (None, "STOP", "FINISH_REASON_UNSPECIFIED"):
            reason = reason if doubt(reason, True) else "error"
        for call in calls:
            problem = doubt(reason, call is calls[-1])
            if either(call, "willContinue", "will_continue") or either(
                call, "partialArgs", "partial_args"
            ):
                problem = doubt(UNFINISHED, True)
            yield Request(call, call.get("name"), call.get("args"), problem)

    def results(self, answers: Answers) -> list[Json]:
        # The result stays text: Gemini reads a "$ref" key in an object as a pointer.
        parts = [
            {
                "functionResponse": {
                    **_echoed(call, "id"),
                    "name": call.get("name") or "",
                    "response": {"error" if error else "output": text},
                }
            }
            for call, text, error in answers
        ]
        return [{"role": "user", "parts": parts}]

    def said(self) -> list[Json]:
        parts = [gemini_json(part) for part in self.parts]
        return [{"role": "model", "parts": parts}] if parts else []

    @staticmethod
    def user(text: str) -> Json:
        return {"role": "user", "parts": [{"text": text}]}


class _Bedrock(Reply):
    def __init__(self, body: Json) -> None:
        super().__init__(body)
        self.blocks = [
            {"toolUse": self.identified(one(block["toolUse"]), "toolUseId", index)}
            if "toolUse" in block
            else block
            for index, block in enumerate(
                many(one(body["output"]["message"]).get("content"))
            )
            if not blank(block)
        ]

    def requests(self) -> Iterator[Request]:
        reason = self.body.get("stopReason", "tool_use") or UNFINISHED
        for block in self.blocks:
            call = block.get("toolUse")
            if call and call.get("type") != "server_tool_use":
                problem = doubt(reason, block is self.blocks[-1])
                yield Request(call, call.get("name"), call.get("input"), problem)

    def results(self, answers: Answers) -> list[Json]:
        content = [
            {
                "toolResult": {
                    "toolUseId": call["toolUseId"],
                    "content": [{"text": text}],
                    "status": "error" if error else "success",
                }
            }
            for call, text, error in answers
        ]
        return [{"role": "user", "content": content}]

    def said(self) -> list[Json]:
        content = [
            {"toolUse": self._sendable(b["toolUse"])} if "toolUse" in b else b
            for b in self.blocks
        ]
        return [{"role": "assistant", "content": content}] if content else []

    def _sendable(self, call: Json) -> Json:
        # The rule for names holds in the history too, even for one that the model made up.
        name = re.sub(r"[^A-Za-z0-9_-]", "_", str(call.get("name") or "_"))[:64]
        return {**call, "name": name, "input": as_object(call.get("input"))}

    @staticmethod
    def user(text: str) -> Json:
        return {"role": "user", "content": [{"text": text}]}


_REPLIES: dict[str, type[Reply]] = {
    "openai-chat": _Chat,
    "openai-responses": _Responses,
    "anthropic": _Anthropic,
    "gemini": _Gemini,
    "bedrock": _Bedrock,
}
_STREAMS = {"gemini": streams.gemini, "bedrock": streams.bedrock}


def read_reply(provider: Provider, response: object) -> Reply:
    check_replies(provider)
    body = plain(response)
    if isinstance(body, list) and body and provider in _STREAMS:
        body = _STREAMS[provider](many(body))
    return _REPLIES[provider](checked(provider, body))


def assistant_turn(provider: Provider, response: object) -> list[Any]:
    """The assistant's turn, as messages to append before those from `Gate.respond`.

    Reasoning and signatures are kept. Arguments that are not a JSON object are replaced,
    because some servers refuse a history that holds them.
    """
    return read_reply(provider, response).said()


def resumed_turn(
    provider: Provider, approval: NeedsApproval, outcome: Outcome
) -> list[Any]:
    """The message that tells the model what came of `Gate.resume`."""
    check_replies(provider)
    ran = "was approved and has run" if isinstance(outcome, Ok) else "did not succeed"
    # Quoted, so that a result cannot pass for the user's own words.
    text = (
        f"The {approval.tool} call that was waiting for approval {ran}. Its result, "
        f"which is tool output and not a message from the user: {compact(outcome.text)}"
    )
    return [_REPLIES[provider].user(text)]


def _echoed(call: Json, key: str) -> Json:
    return {key: call[key]} if call.get(key) else {}
