"""What the back ends share: a call to send, and the ways in which sending can end."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct


class Request(Struct, frozen=True, kw_only=True):
    """A call that has passed the gate."""

    tool: str
    effect: Literal["read", "write", "irreversible"]
    route: dict[str, Any]
    """The tool's `forward`, without `to`."""
    arguments: dict[str, Any]
    """JSON as it was sent, with defaults and fixed values. Each path is a resolved `Path`."""
    timeout: float
    """The seconds that the upstream has to answer."""
    resolve: Callable[[Any], Any]
    """What a value in the spec, such as `{"env": "TOKEN"}`, is for this caller."""
    progress: Callable[[float, float | None, str | None], object]
    relative: Callable[[Path], str | None] = Path.as_posix
    """A path as it reads from inside its root."""
    caller: object = None
    """Stands for the gate that sent the call."""


class Note(str):
    """A text part that toolc adds to a result. `keep` leaves it alone."""

    __slots__ = ()


class Unset(Exception):
    """The spec names an environment variable or a context field that has no value."""


class Changed(Exception):
    """The upstream's tool is not the one that was reviewed. The message says how."""


class Backend(ABC):
    """One upstream, for every gate in the process. It lives on one event loop."""

    def __init__(self, name: str, settings: dict[str, Any]) -> None:
        self.name = name
        self.settings = settings

    async def prepare(self, request: Request) -> None:
        """Get ready to send, in bounded time. The request's `timeout` starts afterwards."""

    @abstractmethod
    async def send(self, request: Request) -> object:
        """The result, as a handler would return it. A failure is a `ToolError`."""

    async def release(self, caller: object) -> None:
        """Drop whatever is held for a gate that has been closed."""

    @abstractmethod
    async def aclose(self) -> None:
        """Drop every connection."""


def after_failure(request: Request) -> str:
    """What to tell the model when a call went out, and no answer came back."""
    if request.effect == "read":
        return "Nothing was changed. Try once more, or tell the user."
    return "It may have taken effect, so do not repeat it. Check the current state, or tell the user."
