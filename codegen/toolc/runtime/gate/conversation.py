"""What the stages of one gate share."""

from __future__ import annotations

import os
import threading
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import Future
from datetime import timedelta
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import UNSET, Struct, field

from ..decoding.arguments import Limits
from ..outcomes import Denied
from ..providers.catalog import ProviderCatalog
from ..schema.descriptions import fitted
from ..validation.fast_path import Accept
from ..validation.paths import Roots
from ..validation.tool import Tool
from .context import CheckedContext
from .state import State
from .to_json import as_listed, to_json

if TYPE_CHECKING:
    from .live_objects import TurnTaking
    from .progress import OnProgress
    from .search.searcher import Searcher

Approve: TypeAlias = Callable[[str, Any], bool | Awaitable[bool]]
Claim: TypeAlias = Callable[[str], bool | Awaitable[bool]]


class Binding(Struct, frozen=True):
    """A handler or a check, as the gate calls it."""

    symbol: str
    function: Callable[..., Any]
    is_async: bool
    inner: Binding | None = None
    """What `implements` decorated, when `function` is a decorator around that."""


class Route(Struct, frozen=True):
    """What a gate has worked out for one tool's name under one provider."""

    tool: Tool
    handler: Binding
    accept: Accept
    is_guarded: bool
    """Some stage between validation and the handler applies even on the fast path."""


class Conversation(Struct, kw_only=True):
    """A gate's settings and memory. Hold `lock` to read or change `state`."""

    catalog: ProviderCatalog
    offered: dict[str, None]
    read_only: frozenset[str]
    """The tools that are hidden only because they are not reads."""
    bindings: dict[str, Binding]
    context: CheckedContext
    roots: Roots
    limits: Limits
    convert: bool
    approve: Approve | None
    claim: Claim | None
    approval_expiry: timedelta | None
    max_refusals: int
    debug: bool
    log: str | None
    on_progress: OnProgress | None
    turn_taking: TurnTaking | None
    state: State
    lock: threading.Lock = field(default_factory=threading.Lock)
    routes: dict[tuple[object, str | None], Route] = {}
    abandoned: set[Future[Any]] = set()
    """The threads of handlers that still run, though nobody waits for them."""
    forwarded: Collection[str] = ()
    search: Searcher | None = None
    trusts_every_value: bool = False
    log_is_failing: bool = False

    def abandon(self, thread: Future[Any]) -> None:
        if not thread.done():
            self.abandoned.add(thread)
            thread.add_done_callback(self.abandoned.discard)

    def find(self, name: object, provider: str | None) -> Tool | None:
        """The tool with this name: one of the project's, or one that search adds."""
        tool = self.catalog.find(name, provider)
        return tool or (self.search.own_tool(name, provider) if self.search else None)

    def as_json(self, tool: Tool, args: Any) -> Any:
        """A tool's Struct as JSON. A path outside its root stays absolute."""

        def write_path(path: PurePath, root: str | None) -> str:
            return self.roots.relative(path, root) or os.fspath(path)

        return to_json(args, tool.node, write_path)

    def as_sent(self, tool: Tool, args: Any) -> Any:
        """A hand-built Struct as the JSON that a model would have sent for it."""
        sent = self.as_json(tool, args)
        if not tool.node.is_valid(sent):
            sent = as_listed(sent, tool.node)
        # A Struct cannot tell a default from a given value, and rules count what is given.
        for key, node in tool.node.properties.items():
            default = node.schema.get("default", UNSET)
            same = type(sent.get(key)) is type(default) and sent.get(key) == default
            if same and not tool.node.is_valid(sent):
                del sent[key]
        return sent


def denied(code: str, reason: str, next_step: str) -> Denied:
    text = f"Error: the call was denied and did not run: {fitted(reason, 2_000)}."
    return Denied(f"{text}\n{next_step}", reason, code)
