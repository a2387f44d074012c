"""Build a gate: what it offers, and what it remembers."""

from __future__ import annotations

import os
from collections.abc import Collection, Coroutine, Iterable, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import msgspec

from ..decoding.arguments import DEFAULT_LIMITS, Limits
from ..outcomes import NeedsApproval, SetupError
from ..providers.catalog import ProviderCatalog, request_tools
from ..providers.registry import Provider
from ..schema.descriptions import listing
from ..validation.paths import Roots
from ..validation.tool import Tool
from . import memory, offering
from .call import Middleware
from .context import check_context
from .conversation import Approve, Binding, Claim, Conversation
from .handlers import discover
from .live_objects import TurnTaking
from .progress import OnProgress
from .search.settings import Search, best_tools
from .stages import approvals, sources
from .stages.middleware import run_with_middleware
from .stages.pipeline import run_stages
from .stages.retries import is_stuck
from .state import State, restore

ContextT = TypeVar("ContextT")


class Forwarding(Protocol):
    """Sends one gate's calls on to the upstreams that its specs name."""

    def __init__(self, conversation: Conversation) -> None: ...

    @property
    def tools(self) -> Mapping[str, Collection[str]]:
        """Each forwarded tool, with the roots that its fixed values and its upstream name."""
        ...

    def handler(self, args: Any, gate: Any) -> Coroutine[Any, Any, Any]: ...

    def close(self) -> None: ...


class GateSetup(Generic[ContextT]):
    """One conversation's settings and state. The generated `Gate` adds a package's tools."""

    catalog: ClassVar[ProviderCatalog]
    context_type: ClassVar[type[Any]]
    forwarder: ClassVar[type[Forwarding] | None] = None

    def __init__(
        self,
        handlers: object = (),
        *,
        context: ContextT | None = None,
        roots: Mapping[str, str | os.PathLike[str]] | None = None,
        approve: Approve | None = None,
        approval_expiry: timedelta | None = None,
        read_only: bool = False,
        tools: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        search: bool | Search = False,
        middleware: Iterable[Middleware] = (),
        on_progress: OnProgress | None = None,
        concurrent: bool = False,
        convert: bool = False,
        limits: Limits = DEFAULT_LIMITS,
        max_refusals: int = 3,
        state: str | bytes | None = None,
        claim: Claim | None = None,
        log: str | os.PathLike[str] | None = None,
        debug: bool = False,
    ) -> None:
        if not isinstance(approval_expiry, timedelta | None):
            raise SetupError("`approval_expiry` takes a timedelta.")
        entries = self.catalog.entries
        names = offering.chosen(entries, tools, tags)
        hidden = frozenset(
            n for n in names if read_only and entries[n].effect != "read"
        )
        checked = check_context(self.catalog.package, self.context_type, context)
        typed, untyped = checked.digests
        self._conversation = conversation = Conversation(
            catalog=self.catalog,
            offered={},
            read_only=hidden,
            bindings=discover(handlers),
            context=checked,
            roots=Roots(roots or {}),
            limits=limits,
            convert=convert,
            approve=approve,
            claim=claim,
            approval_expiry=approval_expiry,
            max_refusals=max_refusals,
            debug=debug,
            log=None if log is None else os.path.abspath(log),
            on_progress=on_progress,
            turn_taking=TurnTaking() if checked.live and not concurrent else None,
            state=State(context=typed, untyped_context=untyped)
            if state is None
            else restore(state, typed, untyped),
        )
        make_forwarder = type(self).forwarder
        self._forwarding = make_forwarder(conversation) if make_forwarder else None
        forwarded = self._forwarding.tools if self._forwarding else {}
        conversation.forwarded = forwarded
        for name in forwarded:
            conversation.bindings.setdefault(entries[name].symbol, self._forwards())
        wanted = {name: entries[name] for name in names if name not in hidden}
        self.tools = tuple(
            offering.runnable(
                wanted, conversation.bindings, conversation.roots.folders, forwarded
            )
        )
        """The tools that this gate offers to the model."""
        conversation.offered = dict.fromkeys(self.tools)
        self.read_only = read_only
        if callable(middleware):
            raise SetupError("`middleware` takes a list, even of one function.")
        chain = tuple(middleware)
        self._stages = partial(run_with_middleware, chain) if chain else run_stages
        if search:
            self.use_search(Search() if search is True else search)

    @classmethod
    def for_tests(cls, handlers: object, **options: Any) -> Self:
        """A gate for unit tests of these handlers: it approves, and every `from` passes."""
        bound, roots = discover(handlers), set(options.get("roots", ()))
        options.setdefault("approve", lambda name, args: True)
        entries = cls.catalog.entries.items()
        ready = [
            n
            for n, e in entries
            if e.symbol in bound and roots.issuperset((*e.roots, *e.result_roots))
        ]
        gate = cls(handlers, **{"tools": ready, **options})
        gate._conversation.trusts_every_value = True
        return gate

    @property
    def context(self) -> ContextT:
        """The application's `Context`."""
        if self._conversation.turn_taking:
            self._conversation.turn_taking.note_use(self)
        context: ContextT = self._conversation.context.value
        return context

    @property
    def roots(self) -> dict[str, Path]:
        """The resolved folder of each root."""
        return dict(self._conversation.roots.folders)

    @property
    def conversation_id(self) -> str:
        """A random id, which saved state keeps and the call log shows."""
        return self._conversation.state.conversation

    @property
    def refusals(self) -> int:
        """How many calls in a row have been rejected or denied."""
        return self._conversation.state.refusals

    @property
    def stuck(self) -> bool:
        """Whether the model has been told to stop and ask the user."""
        return is_stuck(self._conversation)

    @property
    def pending(self) -> list[NeedsApproval]:
        """The calls that wait for approval and could still run, oldest first."""
        return approvals.listed(self._conversation)

    def definitions(self, provider: Provider) -> list[Any]:
        """The provider's definitions for the next request. A search can add to them."""
        return request_tools(provider, list(self.shown(provider).values()))

    def search(self, query: str, limit: int = 5) -> list[str]:
        """The names of the offered tools that best fit the query, best first."""
        return best_tools(self._conversation, query, limit)

    def use_search(self, settings: Search) -> None:
        """What `search=` does, for a gate that other code has built."""
        from .search.searcher import Searcher  # Most gates never need it.

        self._conversation.routes.clear()
        self._conversation.search = Searcher(self._conversation, settings)

    def trust(self, source: str, *values: object) -> None:
        """Accept these values wherever a spec says `from: source`."""
        known = {
            name for entry in self.catalog.entries.values() for name in entry.needs
        }
        if source not in known:
            names = listing(sorted(known), "or") or "none"
            raise ValueError(
                f"No field has `from: {source}`. The sources are: {names}."
            )
        memory.remember(self._conversation, source, values, trusted=True)

    def hear(self, text: str) -> None:
        """Note something that the user wrote, for the fields that have `from: user`."""
        if not isinstance(text, str):
            raise TypeError(f"hear takes the user's text, not a {type(text).__name__}.")
        if sources.listens(self.catalog):
            memory.remember_text(self._conversation, sources.USER, text)

    def save(self) -> str:
        """This conversation's state as JSON, for `Gate(..., state=...)`. Keep it secret."""
        conversation = self._conversation
        if opaque := listing(conversation.context.opaque):
            raise SetupError(
                f"State is tied to its context, and {opaque} holds an object that cannot be "
                "compared. Declare a live object with `python:` in place of `type: any`."
            )
        with conversation.lock:
            for pending in conversation.state.pending.values():
                pending.saved = True
            return msgspec.json.encode(conversation.state).decode()

    def close(self) -> None:
        """Let go of this gate's sessions with upstreams."""
        if self._forwarding:
            self._forwarding.close()

    # The rest is for adapters.

    @property
    def has_approver(self) -> bool:
        """Whether the gate asks for approvals by itself."""
        return self._conversation.approve is not None

    def without_secrets(self, text: str) -> str:
        """The text, with the context's sensitive values hidden."""
        masking = self._conversation.context.masking
        return masking.scrub(text) if masking else text

    def only_forwards(self, tool: str) -> bool:
        """Whether the tool goes straight to its upstream, with no handler of the application's."""
        binding = self._conversation.bindings.get(self.catalog.entries[tool].symbol)
        return self._forwarding is not None and binding == self._forwards()

    @property
    def search_settings(self) -> Search | None:
        search = self._conversation.search
        return search.settings if search else None

    def shown(self, provider: Provider) -> dict[str, Any]:
        """Each definition for the next request, by its tool's name in the spec."""
        if self._conversation.search:
            return self._conversation.search.shown(provider)
        offered = self._conversation.offered
        return {n: d for n, d in self.catalog.wrapped(provider).items() if n in offered}

    def find_tool(self, name: object, provider: Provider | None = None) -> Tool | None:
        """The tool with this name, offered or not."""
        return self._conversation.find(name, provider)

    def unwrap(
        self, name: str, arguments: Any, provider: Provider | None
    ) -> tuple[str, Any]:
        """The call that this one stands for: itself, or the one inside a `call_tool`."""
        search = self._conversation.search
        return (
            search.unwrap(name, arguments, provider)[:2]
            if search
            else (name, arguments)
        )

    def waiting(self, key: str) -> str | None:
        """The id of the pending approval whose call had this `Origin.key`."""
        with self._conversation.lock:
            pending = self._conversation.state.pending.items()
            return next((known for known, p in pending if p.key == key), None)

    def has_waited(self, key: str) -> bool:
        """Whether a call with this key has waited for approval, answered or not."""
        return key in self._conversation.state.asked

    def _forwards(self) -> Binding:
        assert self._forwarding
        return Binding("", self._forwarding.handler, is_async=True)
