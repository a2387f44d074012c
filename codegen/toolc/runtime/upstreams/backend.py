"""What the back ends share: a call to send, and the ways in which sending can end."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Collection
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from ..outcomes import ToolError
from .values import Values


class Request(Struct, frozen=True, kw_only=True):
    """A call that has passed the gate."""

    tool: str
    effect: Literal["read", "write", "irreversible"]
    route: dict[str, Any]
    """The tool's `forward`, without `to`."""
    arguments: dict[str, Any]
    """JSON as it was sent, with defaults and fixed values. Each path is a resolved `Path`."""
    parameters: Collection[str]
    """The names of those that the model can send."""
    fixed: Collection[str]
    """The names of the arguments that the model must not see."""
    timeout: float
    """The seconds that the upstream has to answer."""
    values: Values
    progress: Callable[[float, float | None, str | None], object]
    relative: Callable[[Path], str | None]
    """A path as it reads from inside its root."""
    caller: object
    """Stands for the gate that sent the call."""


class Note(str):
    """A text part that toolc adds to a result. `keep` leaves it alone."""

    __slots__ = ()


CREDENTIAL_HIDDEN = Note("[The response repeated a credential, which is hidden above.]")


class Unsendable(Exception):
    """An argument cannot be written in its place in the request."""

    def __init__(self, name: str, expected: str) -> None:
        self.name = name
        self.expected = expected


class Changed(Exception):
    """The upstream's tool is not the one that was reviewed. The message says how."""


class Backend(ABC):
    """One upstream, for every gate in the process. It lives on one event loop."""

    def __init__(self, name: str, settings: dict[str, Any]) -> None:
        self.name = name
        self.settings = settings

    @abstractmethod
    async def send(self, request: Request) -> object:
        """The result, as a handler would return it, or a `ToolError`, in bounded time."""

    async def release(self, caller: object) -> None:
        """Drop whatever is held for a gate that has been closed."""

    @abstractmethod
    async def aclose(self) -> None:
        """Drop every connection."""


@asynccontextmanager
async def time_limit(
    request: Request, remark: Callable[[], str] = str
) -> AsyncGenerator[None]:
    """`remark` adds what the back end knows to the failure."""
    try:
        async with asyncio.timeout(request.timeout):
            yield
    except TimeoutError:
        what = f"{request.tool} got no answer in {request.timeout:g} seconds"
        raise ToolError(f"{what}{remark()}. {after_failure(request)}") from None


def after_failure(request: Request) -> str:
    """What to tell the model when a call went out, and no answer came back."""
    if request.effect == "read":
        return "Nothing was changed. Try once more, or tell the user."
    return "It may have taken effect, so do not repeat it. Check the current state, or tell the user."
