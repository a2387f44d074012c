"""The gate: the only way from a model's call to a handler."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Struct, structs

from ..decoding.arguments import Limits
from ..feedback import messages
from ..outcomes import (
    Denied,
    Failed,
    NeedsApproval,
    Ok,
    Outcome,
    Refusal,
    Rejected,
    SetupError,
)
from ..schema.descriptions import listing
from ..validation.catalog import DEFAULT_LIMITS, Catalog, Provider
from ..validation.entries import Dialect
from ..validation.fast_path import Accept
from ..validation.paths import Roots
from ..validation.tool import Tool
from . import results, setup
from .admission import Admission, Admitted
from .approvals import Approval, Approvals, Approve, Claim, not_approved
from .checks import presentable, run_checks
from .handlers import Binding, discover
from .reporting import Call, Reporter
from .running import Invoke, NeedsLoop, finish, here, on_loop
from .state import Memory, fingerprint, values_at

ContextT = TypeVar("ContextT")
_approval_id: ContextVar[tuple[object, str] | None] = ContextVar(
    "approval", default=None
)


class _Route(Struct, frozen=True):
    """What a gate has worked out for one tool's name under one provider."""

    tool: Tool
    dialect: Dialect | None
    shortcut: Accept
    handler: Binding


class BaseGate(Generic[ContextT]):
    """One conversation's gate. The generated `Gate` ties it to a package's tools."""

    catalog: ClassVar[Catalog]
    context_type: ClassVar[type[Any]]

    def __init__(
        self,
        handlers: object,
        *,
        context: ContextT | None = None,
        roots: Mapping[str, str | os.PathLike[str]] | None = None,
        approve: Approve | None = None,
        read_only: bool = False,
        tools: Iterable[str] | None = None,
        convert: bool = False,
        limits: Limits = DEFAULT_LIMITS,
        max_refusals: int = 3,
        state: str | bytes | None = None,
        claim: Claim | None = None,
        log: str | os.PathLike[str] | None = None,
        debug: bool = False,
    ) -> None:
        entries = self.catalog.entries
        self._served = dict.fromkeys(entries if tools is None else tools)
        if unknown := [name for name in self._served if name not in entries]:
            raise SetupError(f"There is no tool named {listing(unknown, 'or')}.")
        self.tools = tuple(
            name
            for name in self._served
            if not read_only or entries[name].effect == "read"
        )
        """The tools that this gate offers to the model."""
        self.read_only = read_only
        self._bindings = discover(handlers)
        self._roots = Roots(roots or {})
        offered = [entries[name] for name in self.tools]
        setup.require_complete(offered, self._bindings, self._roots.folders)
        checked, identity = setup.checked_context(
            self.catalog.package, self.context_type, context
        )
        self.context: ContextT = checked
        self._debug = debug
        self._max_refusals = max_refusals
        self._routes: dict[tuple[object, str | None], _Route] = {}
        self._memory = Memory(identity, state)
        self._admission = Admission(self._roots, self._memory, limits, convert)
        self._approvals = Approvals(self._admission, approve, claim)
        secrets = any(entry.sensitive for entry in entries.values())
        self._reporter = Reporter(log, self._admission, secrets)

    @property
    def roots(self) -> dict[str, Path]:
        """The resolved folder of each root."""
        return dict(self._roots.folders)

    @property
    def refusals(self) -> int:
        """How many calls in a row have been rejected or denied."""
        return self._memory.state.refusals

    @property
    def stuck(self) -> bool:
        """Whether the model has been told to stop and ask the user."""
        return self.refusals >= self._max_refusals

    @property
    def approval_id(self) -> str | None:
        """Inside an approved handler, a key that makes its work idempotent."""
        current = _approval_id.get()
        return current[1] if current and current[0] is self else None

    @property
    def pending(self) -> list[NeedsApproval]:
        """The calls that wait for approval and could still run, oldest first."""
        found = []
        for approval_id, pending in self._memory.waiting().items():
            tool = self.catalog.find(pending.tool)
            admitted = tool and self._admission.admit(tool, pending.arguments, None)
            if tool and isinstance(admitted, Admitted):
                found.append(self._approvals.waiting(tool, admitted.args, approval_id))
        return found

    def definitions(self, provider: Provider) -> list[Any]:
        """The provider's definitions of the tools that this gate offers."""
        return self.catalog.some_definitions(provider, set(self.tools))

    def trust(self, source: str, *values: object) -> None:
        """Accept these values wherever a spec says `from: source`."""
        sources = {
            name for entry in self.catalog.entries.values() for name in entry.needs
        }
        if source not in sources:
            known = listing(sorted(sources), "or") or "none"
            raise ValueError(
                f"No field has `from: {source}`. The sources are: {known}."
            )
        self._memory.remember(source, values, trusted=True)

    def save(self) -> str:
        """This conversation's state as JSON, for `Gate(..., state=...)`. Keep it secret."""
        return self._memory.save()

    def call(
        self, name: str, arguments: object = None, provider: Provider | None = None
    ) -> Outcome:
        """Send one call through the gate. Bad input never raises."""
        return finish(
            self._call(Call(name, arguments, provider, time.perf_counter()), here)
        )

    async def acall(
        self, name: str, arguments: object = None, provider: Provider | None = None
    ) -> Outcome:
        """`call` on an event loop. Functions that are not async run in a thread."""
        return await self._call(
            Call(name, arguments, provider, time.perf_counter()), on_loop
        )

    def resume(self, approval: NeedsApproval | str, approved: bool = True) -> Outcome:
        """Run a pending call, once, or drop it with `approved=False`."""
        return finish(self._resume(approval, approved, here))

    async def aresume(
        self, approval: NeedsApproval | str, approved: bool = True
    ) -> Outcome:
        return await self._resume(approval, approved, on_loop)

    def _route(self, call: Call) -> _Route | Rejected | Denied:
        tool = call.tool = self.catalog.find(call.name, call.provider)
        if tool is None or tool.name not in self._served:
            return self.catalog.unknown(call.name, call.provider, self.tools)
        call.dialect = tool.dialect(call.provider)
        if tool.name not in self.tools:
            reason = f"{tool.name} changes things, and this conversation is read-only"
            step = "Tell the user that it cannot be done here."
            return Denied(messages.denied(reason, step), reason, "read_only")
        shortcut = self._admission.shortcut(tool, call.dialect)
        route = _Route(tool, call.dialect, shortcut, self._bindings[tool.entry.symbol])
        self._routes[call.name, call.provider] = route
        return route

    async def _call(
        self,
        call: Call,
        invoke: Invoke,
        handler: Binding | None = None,
        approval: Approval | None = None,
    ) -> Outcome:
        """The gate's steps, in order."""
        try:
            route = self._routes[call.name, call.provider]
        except (KeyError, TypeError):
            found = self._route(call)
            if not isinstance(found, _Route):
                return self._settle(call, found)
            route = found
        tool = call.tool = route.tool
        entry, call.dialect = tool.entry, route.dialect
        handler = handler or route.handler
        token = admitted = None
        started = False
        outcome: Outcome
        try:
            args = route.shortcut(call.arguments)
            if args is None:
                admitted = self._admission.admit(tool, call.arguments, call.dialect)
                if not isinstance(admitted, Admitted):
                    return self._settle(call, admitted)
                args, call.repairs = admitted.args, admitted.repairs
            call.parsed = True
            if entry.checks:
                await run_checks(tool, self._bindings, args, self, invoke)
            if entry.effect == "irreversible":
                assert isinstance(admitted, Admitted), (
                    "an irreversible tool has no shortcut"
                )
                approved = await self._approvals.obtain(
                    tool, admitted, approval, invoke
                )
                if not isinstance(approved, tuple):
                    return self._settle(call, approved)
                args, approval_id = approved
                token = _approval_id.set((self, approval_id))
            started = True
            value = await invoke(handler.function, handler.is_async, args, self)
            outcome = Ok(results.render(tool, value, self._roots), value, call.repairs)
            if entry.supplies:
                result = msgspec.json.decode(outcome.text)
                for source, steps in entry.supplies.items():
                    self._memory.remember(source, values_at(result, steps))
        except Refusal as refusal:
            masking = self._reporter.masking(call)
            problems = [presentable(p, self._roots, masking) for p in refusal.problems]
            outcome = tool.refuse(problems, call.dialect)
        except Exception as error:  # noqa: BLE001 - reported, and kept from the model
            detail = self._reporter.traceback(call, error) if self._debug else None
            ran = started and not (isinstance(error, NeedsLoop) and handler.is_async)
            outcome = Failed(
                messages.failed(tool.name, ran and entry.effect != "read", detail),
                error,
            )
        finally:
            if token:
                _approval_id.reset(token)
        return self._settle(call, outcome)

    async def _resume(
        self, approval: NeedsApproval | str, approved: bool, invoke: Invoke
    ) -> Outcome:
        approval_id = approval if isinstance(approval, str) else approval.id
        pending = self._approvals.take(approval_id, approved is True)
        if isinstance(pending, Denied):
            return pending
        call = Call(pending.tool, pending.arguments, None, time.perf_counter())
        call.tool, call.parsed, call.resumed = (
            self.catalog.find(pending.tool),
            True,
            True,
        )
        try:
            # A refusal is claimed too, so that no copy of the state can approve it later.
            claimed = await self._approvals.claim(approval_id, pending, invoke)
        except Exception as error:  # noqa: BLE001 - reported, and kept from the model
            return self._settle(
                call, Failed(messages.failed(pending.tool, False, None), error)
            )
        if not claimed:
            return self._settle(
                call, not_approved("this approval was already answered")
            )
        if approved is not True:
            return self._settle(call, not_approved("the user did not approve it"))
        return await self._call(call, invoke, approval=Approval(approval_id, pending))

    async def _direct(
        self, name: str, args: Any, handler: Binding, invoke: Invoke
    ) -> Outcome:
        """A call that user code makes to a handler, with a Struct of its own making."""
        tool = self.catalog.find(name)
        if tool is None or not isinstance(args, tool.struct):
            raise TypeError(f"{name} takes its own Struct, not {type(args).__name__}.")
        call = Call(
            name, self._admission.as_sent(tool, args), None, time.perf_counter()
        )
        return await self._call(call, invoke, handler)

    def _settle(self, call: Call, outcome: Outcome) -> Outcome:
        """Count the outcome, warn a model that is going in circles, and report it."""
        if type(outcome) is Ok or type(outcome) is NeedsApproval:
            self._memory.state.refusals = 0
        elif isinstance(outcome, (Rejected, Denied)):
            counts = True
            if call.turn:
                counts, call.turn.counted = not call.turn.counted, True
            mark = fingerprint(call.name, call.arguments)
            call.repeated, count = self._memory.count_refusal(mark, counts)
            stuck = count >= self._max_refusals
            if call.repeated or stuck:
                text = messages.with_warnings(outcome.text, call.repeated, stuck)
                outcome = structs.replace(outcome, text=text)
        self._reporter.report(call, outcome)
        return outcome
