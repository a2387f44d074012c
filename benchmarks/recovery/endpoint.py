"""A model behind an OpenAI-compatible chat completions endpoint."""

from __future__ import annotations

import json
import urllib.request
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from toolc.findings import CannotRun

from .conversation import Conversation, ToolCall


class _Call(Struct):
    function: ToolCall


class _Message(Struct):
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    message: _Message


class _Completion(Struct):
    choices: list[_Choice]


class Endpoint:
    unit = "characters"

    def __init__(self, base_url: str, name: str, api_key: str | None) -> None:
        self._url = f"{base_url.rstrip('/')}/chat/completions"
        self._name = name
        self._api_key = api_key

    def size(self, text: str) -> int:
        return len(text)

    def prompt(self, conversation: Conversation) -> str:
        return f"{self._url}\n{self._body(conversation)}"

    def _body(self, conversation: Conversation) -> str:
        function = msgspec.structs.asdict(conversation.call)
        call = {"id": "call_1", "type": "function", "function": function}
        messages = [
            {"role": "user", "content": conversation.request},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "call_1", "content": conversation.refusal},
        ]
        tools = [{"type": "function", "function": tool} for tool in conversation.tools]
        return json.dumps(
            {
                "model": self._name,
                "messages": messages,
                "tools": tools,
                "tool_choice": "required",
                "temperature": 0,
            }
        )

    def retries(
        self, conversations: Sequence[Conversation]
    ) -> Iterator[ToolCall | None]:
        return map(self._retry, conversations)

    def _retry(self, conversation: Conversation) -> ToolCall | None:
        try:
            request = urllib.request.Request(
                self._url,
                self._body(conversation).encode(),
                {"Content-Type": "application/json"},
            )
            if self._api_key:
                request.add_unredirected_header(
                    "Authorization", f"Bearer {self._api_key}"
                )
            with urllib.request.urlopen(request, timeout=300) as response:
                completion = msgspec.json.decode(response.read(), type=_Completion)
        except (OSError, ValueError) as error:
            raise CannotRun(f"No completion from {self._url}: {error}") from None
        calls = [
            call.function
            for choice in completion.choices
            for call in choice.message.tool_calls or ()
        ]
        return calls[0] if calls else None
