"""A model from the Hugging Face hub, run greedily on this machine's CPU."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from .conversation import Conversation, ToolCall
from .decoding import continuations

_SYSTEM = """You are an expert in composing functions. Call one of these tools to do what the user asks:
<tools>{tools}</tools>

Answer in this format, with no other text:
<tool_call>[{{"name": "tool_name", "arguments": {{"argument": "value"}}}}]</tool_call>"""
_OPENING = '<tool_call>[{"name": "'
_CALL = re.compile(r'([^"]*)", *"arguments": *')
_MOST_TOKENS = 120


class LocalModel:
    unit = "tokens"

    def __init__(self, name: str, threads: int | None) -> None:
        if threads:
            torch.set_num_threads(threads)
        self._name = name
        self._tokenizer: Any = AutoTokenizer.from_pretrained(name)
        self._network: Any = AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.bfloat16
        )

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def size(self, text: str) -> int:
        return len(self._encode(text))

    def prompt(self, conversation: Conversation) -> str:
        return f"{self._name}\n{self._chat(conversation)}"

    def _chat(self, conversation: Conversation) -> str:
        """The chat up to the start of the next call, which the model has to make."""
        call = conversation.call
        tools = json.dumps(conversation.tools, ensure_ascii=False)
        sent = f'{_OPENING}{call.name}", "arguments": {call.arguments}}}]</tool_call>'
        messages = [
            {"role": "system", "content": _SYSTEM.format(tools=tools)},
            {"role": "user", "content": conversation.request},
            {"role": "assistant", "content": sent},
            # SmolLM2 has no role for a tool's result.
            {"role": "user", "content": conversation.refusal},
        ]
        chat = self._tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True
        )
        return f"{chat}{_OPENING}"

    def retries(
        self, conversations: Sequence[Conversation]
    ) -> Iterator[ToolCall | None]:
        prompts = [self._encode(self._chat(c)) for c in conversations]
        for answer in continuations(self._network, prompts, self._finished):
            yield _first_call(self._tokenizer.decode(answer))

    def _finished(self, answer: list[int]) -> bool:
        return (
            len(answer) >= _MOST_TOKENS
            or self._tokenizer.eos_token_id in answer
            or _first_call(self._tokenizer.decode(answer)) is not None
        )


def _first_call(text: str) -> ToolCall | None:
    """The call that this text finishes, once its arguments are whole."""
    if not (head := _CALL.match(text)):
        return None
    try:
        _, end = json.JSONDecoder().raw_decode(text, head.end())
    except json.JSONDecodeError:
        arguments, closed, _ = text[head.end() :].partition("}]</tool_call>")
        return ToolCall(head[1], arguments) if closed else None
    return ToolCall(head[1], text[head.end() : end])
