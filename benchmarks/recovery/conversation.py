"""What a model is shown, what it answers, and the answers kept from earlier runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

import msgspec
from msgspec import Struct


class ToolCall(Struct, frozen=True):
    name: str
    arguments: str


class Conversation(Struct, frozen=True):
    """A request, the model's wrong call and the refusal that it got."""

    tools: list[dict[str, Any]]
    request: str
    call: ToolCall
    refusal: str


class Model(Protocol):
    unit: str
    """What `size` counts."""

    def size(self, text: str) -> int: ...

    def prompt(self, conversation: Conversation) -> str:
        """Everything that decides the answer, the model's name included."""

    def retries(
        self, conversations: Sequence[Conversation]
    ) -> Iterator[ToolCall | None]:
        """The model's next call in each conversation, if it makes one."""


class _Answer(Struct):
    key: str
    retry: ToolCall | None


class Answers:
    """Asks a model only for the prompts that are not yet in a file."""

    def __init__(self, model: Model, file: Path) -> None:
        self._model = model
        self._file = file
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        kept = msgspec.json.Decoder(_Answer).decode_lines(file.read_bytes())
        self._known = {answer.key: answer.retry for answer in kept}

    def retries(self, conversations: Sequence[Conversation]) -> list[ToolCall | None]:
        keys = [
            sha256(self._model.prompt(c).encode()).hexdigest() for c in conversations
        ]
        new = {
            key: conversation
            for key, conversation in zip(keys, conversations, strict=True)
            if key not in self._known
        }
        for key, retry in zip(new, self._model.retries([*new.values()]), strict=True):
            self._known[key] = retry
            with self._file.open("ab") as lines:
                lines.write(msgspec.json.encode(_Answer(key, retry)) + b"\n")
        return [self._known[key] for key in keys]
