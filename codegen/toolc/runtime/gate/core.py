"""The gate: the only way from a model's call to a handler."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import msgspec

from ..decoding.arguments import DEFAULT_LIMITS, Limits
from ..outcomes import NeedsApproval, Outcome, SetupError
from ..providers.catalog import ProviderCatalog, request_tools
from ..providers.registry import Provider
from ..schema.descriptions import compact, listing
from ..validation.paths import Roots
from ..validation.tool import Tool
from . import approvals, offering, sources
from .call import (
    NO_ORIGIN,
    Binding,
    Call,
    CallState,
    Middleware,
    Origin,
    running,
    running_on,
)
from .context import check_context
from .conversation import Approve, Claim, Conversation
from .execution import OnProgress, report_progress
from .failures import maskings
from .handlers import call_directly, discover
from .middleware import run_with_middleware
from .refusals import is_stuck
from .reporting import loggable_arguments
from .search import Search, Searcher, best_tools
from .stages import run_stages
from .state import State, restore
from .threads import FairLock, Run, run_blocking, run_on_loop, run_to_end
from .to_json import NotJson

ContextT = TypeVar("ContextT")


class Forwarding(Protocol):
    """Sends one gate's calls on to the upstreams that its specs name."""

    @property
    def tools(self) -> Collection[str]: ...

    def handler(self, args: Any, gate: Any) -> Coroutine[Any, Any, Any]: ...

    def close(self) -> None: ...


class BaseGate(Generic[ContextT]):
    """One conversation's gate. The generated `Gate` ties it to a package's tools."""

    catalog: ClassVar[ProviderCatalog]
    context_type: ClassVar[type[Any]]
    forwarder: ClassVar[Callable[[Conversation], Forwarding] | None] = None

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
            one_at_a_time=FairLock() if checked.is_live and not concurrent else None,
            state=State(context=typed, untyped_context=untyped)
            if state is None
            else restore(state, typed, untyped),
        )
        make_forwarder = type(self).forwarder
        self._forwarding = make_forwarder(conversation) if make_forwarder else None
        forwarded = self._forwarding.tools if self._forwarding else ()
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
        self.context: ContextT = checked.value
        self.read_only = read_only
        self._on_progress = on_progress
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
    def current(self) -> Call:
        """Inside a handler, a check or middleware: the call that it is running for."""
        return Call(self._running())

    @property
    def approval_id(self) -> str | None:
        """Inside an approved handler, a key that makes its work idempotent."""
        call = running_on(self, running.get())
        while call and not (call.started and call.approval_id):
            call = running_on(self, call.caller)
        return call.approval_id if call else None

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
        sources.remember(self._conversation, source, values, trusted=True)

    def hear(self, text: str) -> None:
        """Note something that the user wrote, for the fields that have `from: user`."""
        if not isinstance(text, str):
            raise TypeError(f"hear takes the user's text, not a {type(text).__name__}.")
        if sources.listens(self.catalog):
            sources.remember_text(self._conversation, sources.USER, text)

    def progress(
        self, done: float, total: float | None = None, message: str | None = None
    ) -> None:
        """Inside a handler: tell the application and an MCP client how far it has come."""
        report_progress(
            self._conversation, self._running(), self._on_progress, done, total, message
        )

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

    def call(
        self,
        name: str,
        arguments: object = None,
        provider: Provider | None = None,
        origin: Origin = NO_ORIGIN,
    ) -> Outcome:
        """Send one call through the gate. Bad input never raises."""
        if self._conversation.search:
            name, arguments = self.unwrap(name, arguments, provider)
        call = CallState(
            self,
            name,
            arguments,
            provider,
            run_blocking,
            origin,
            running.get(),
        )
        return run_to_end(self._stages(self._conversation, call))

    async def acall(
        self,
        name: str,
        arguments: object = None,
        provider: Provider | None = None,
        origin: Origin = NO_ORIGIN,
    ) -> Outcome:
        """`call` on an event loop. Functions that are not async run in a thread."""
        if self._conversation.search:
            name, arguments = self.unwrap(name, arguments, provider)
        call = CallState(
            self,
            name,
            arguments,
            provider,
            run_on_loop,
            origin,
            running.get(),
        )
        return await self._stages(self._conversation, call)

    def resume(
        self,
        approval: NeedsApproval | str,
        approved: bool = True,
        origin: Origin = NO_ORIGIN,
    ) -> Outcome:
        """Run a pending call, once, or drop it with `approved=False`."""
        return run_to_end(self._resume(approval, approved, origin, run_blocking))

    async def aresume(
        self,
        approval: NeedsApproval | str,
        approved: bool = True,
        origin: Origin = NO_ORIGIN,
    ) -> Outcome:
        return await self._resume(approval, approved, origin, run_on_loop)

    def forward(self, args: Any) -> Any:
        """Inside a forwarded tool's own handler: send the call to its upstream."""
        return run_to_end(run_blocking(self.aforward, args))

    async def aforward(self, args: Any) -> Any:
        """Arguments other than the handler's own pass the gate first."""
        call = self._running()
        if not (
            call.tool and self._forwarding and call.tool.name in self._forwarding.tools
        ):
            raise SetupError(f"{Call(call).tool} has no `forward` in its spec.")
        if call.started and args is call.args:
            return await self._forwarding.handler(args, self)
        return await call_directly(
            self, call.tool.name, args, self._forwards(), run_on_loop
        )

    def close(self) -> None:
        """Let go of this gate's sessions with upstreams."""
        if self._forwarding:
            self._forwarding.close()

    def logged_arguments(self, call: Call) -> str | None:
        """A call's arguments as the call log holds them: without secrets, or not at all."""
        hiding = maskings(self._conversation, call._state)
        shown = loggable_arguments(self._conversation, call._state, hiding)[0]
        if shown is msgspec.UNSET:
            return None
        return shown if isinstance(shown, str) else compact(shown)

    # For adapters, whose frameworks pause a run for an approval and later replay the call.

    @property
    def has_approver(self) -> bool:
        """Whether the gate asks for approvals by itself."""
        return self._conversation.approve is not None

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
        return search.unwrap(name, arguments, provider) if search else (name, arguments)

    def waiting(self, key: str) -> str | None:
        """The id of the pending approval whose call had this `Origin.key`."""
        with self._conversation.lock:
            pending = self._conversation.state.pending.items()
            return next((known for known, p in pending if p.key == key), None)

    def has_waited(self, key: str) -> bool:
        """Whether a call with this key has waited for approval, answered or not."""
        return key in self._conversation.state.asked

    def _running(self) -> CallState:
        call = running_on(self, running.get())
        if call is None:
            raise LookupError("This code is not running for a call of this gate.")
        return call

    def _forwards(self) -> Binding:
        assert self._forwarding
        return Binding("", self._forwarding.handler, is_async=True)

    async def _resume(
        self, approval: NeedsApproval | str, approved: bool, origin: Origin, run: Run
    ) -> Outcome:
        approval_id = approval if isinstance(approval, str) else approval.id
        if pending := self._conversation.state.pending.get(approval_id):
            name, arguments = pending.tool, pending.arguments
        elif isinstance(approval, str):
            return approvals.NOT_PENDING
        else:
            name, arguments = approval.tool, approval.arguments  # type: ignore[assignment]
        call = CallState(self, name, arguments, None, run, origin, running.get())
        call.answer, call.approval_id = approved is True, approval_id
        call.id = pending.call_id if pending else None
        return await self._stages(self._conversation, call)

    async def _direct(
        self, name: str, args: Any, handler: Binding, run: Run
    ) -> Outcome:
        tool = self.catalog.find(name)
        if tool is None or not isinstance(args, tool.struct):
            raise TypeError(f"{name} takes its own Struct, not {type(args).__name__}.")
        call = CallState(self, name, None, None, run, NO_ORIGIN, running.get(), handler)
        try:
            call.arguments = self._conversation.as_sent(tool, args)
        except NotJson as error:
            call.origin = Origin(refusal=error.problem)
        return await self._stages(self._conversation, call)
