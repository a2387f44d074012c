"""The gate: the only way from a model's call to a handler."""

from __future__ import annotations

import inspect
import os
import time
import uuid
import zlib
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextvars import ContextVar
from pathlib import PurePath
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import structs

from . import context as contexts
from . import feedback, results
from .admission import Admission, Admitted
from .build import unbuild
from .catalog import DEFAULT_LIMITS, Catalog, Provider
from .envelope import Limits
from .handlers import Binding, discover
from .invoking import Invoke, NeedsLoop, finish, here, on_loop
from .outcomes import (
    CallRefused,
    Denied,
    Failed,
    NeedsApproval,
    Ok,
    Outcome,
    Problem,
    Refusal,
    Rejected,
    SetupError,
)
from .paths import Roots
from .reporting import Call, Reporter
from .state import Memory, Pending, values_at
from .tool import Tool
from .wording import compact, listing

ContextT = TypeVar("ContextT")
_approval_id: ContextVar[tuple[object, str] | None] = ContextVar(
    "approval", default=None
)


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
        approve: Callable[[str, Any], bool | Awaitable[bool]] | None = None,
        read_only: bool = False,
        tools: Iterable[str] | None = None,
        convert: bool = False,
        limits: Limits = DEFAULT_LIMITS,
        max_refusals: int = 3,
        state: str | bytes | None = None,
        claim: Callable[[str], bool | Awaitable[bool]] | None = None,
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
        self._bindings = discover(handlers)
        self._roots = Roots(roots or {})
        self._check_setup()
        checked, identity = contexts.checked(
            self.catalog.package, self.context_type, context
        )
        self.context: ContextT = checked
        self.read_only = read_only
        self._approve = approve
        self._claim = claim
        self._debug = debug
        self._max_refusals = max_refusals
        self._memory = Memory(identity, state)
        self._admission = Admission(self._roots, self._memory, limits, convert)
        secrets = any(entry.sensitive for entry in entries.values())
        self._reporter = Reporter(log, self._admission, secrets)

    def _check_setup(self) -> None:
        entries = [self.catalog.entries[name] for name in self.tools]
        wanted = [
            symbol for entry in entries for symbol in (entry.symbol, *entry.checks)
        ]
        if missing := [symbol for symbol in wanted if symbol not in self._bindings]:
            raise SetupError(
                f"No handler or check implements {listing(missing)}. "
                "Run `toolc generate` to add stubs."
            )
        roots = {
            root for entry in entries for root in (*entry.roots, *entry.result_roots)
        }
        if absent := sorted(roots - self._roots.folders.keys()):
            example = ", ".join(f"{root!r}: folder" for root in absent)
            raise SetupError(f"This gate needs roots={{{example}}}.")

    @property
    def roots(self) -> Mapping[str, os.PathLike[str]]:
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
                found.append(self._waiting(tool, admitted.args, approval_id))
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

    async def _call(
        self,
        call: Call,
        invoke: Invoke,
        binding: Binding | None = None,
        approval: tuple[str, Pending] | None = None,
    ) -> Outcome:
        """The gate's steps, in order."""
        tool = self.catalog.find(call.name, call.provider)
        if tool is None or tool.name not in self._served:
            return self._settle(
                call, self.catalog.unknown(call.name, call.provider, self.tools)
            )
        call.tool, entry = tool, tool.entry
        if self.read_only and entry.effect != "read":
            reason = f"{tool.name} changes things, and this conversation is read-only"
            step = "Tell the user that it cannot be done here."
            return self._settle(
                call, Denied(feedback.denied(reason, step), reason, "read_only")
            )
        if call.provider:
            call.dialect = tool.dialect(call.provider)
        started = False
        outcome: Outcome | Admitted
        try:
            outcome = self._admission.admit(tool, call.arguments, call.dialect)
            if isinstance(outcome, Admitted):
                call.parsed, call.repairs = True, outcome.repairs
                if entry.checks:
                    await self._check(tool, outcome.args, invoke)
                if entry.effect == "irreversible":
                    approval_id = approval[0] if approval else uuid.uuid4().hex
                    outcome = await self._approved(tool, outcome, invoke, approval)
            if isinstance(outcome, Admitted):
                handler = binding or self._bindings[entry.symbol]
                started = True
                if entry.effect == "irreversible":
                    token = _approval_id.set((self, approval_id))
                    try:
                        value = await invoke(
                            handler.function, handler.is_async, outcome.args, self
                        )
                    finally:
                        _approval_id.reset(token)
                else:
                    value = await invoke(
                        handler.function, handler.is_async, outcome.args, self
                    )
                outcome = Ok(
                    results.render(tool, value, self._roots), value, call.repairs
                )
                if entry.supplies:
                    result = msgspec.json.decode(outcome.text)
                    for source, steps in entry.supplies.items():
                        self._memory.remember(source, values_at(result, steps))
        except Refusal as refusal:
            outcome = self._refused(call, tool, refusal.problems)
        except Exception as error:  # noqa: BLE001 - reported, and kept from the model
            detail = self._reporter.traceback(call, error) if self._debug else None
            wrote = (
                started and entry.effect != "read" and not isinstance(error, NeedsLoop)
            )
            outcome = Failed(feedback.failed(tool.name, wrote, detail), error)
        return self._settle(call, outcome)

    async def _check(self, tool: Tool, args: Any, invoke: Invoke) -> None:
        problems: list[Problem] = []
        for symbol, (name, sentence) in tool.entry.checks.items():
            check = self._bindings[symbol]
            try:
                verdict = await invoke(check.function, check.is_async, args, self)
            except Refusal as refusal:
                problems += refusal.problems
                continue
            if verdict is False:
                verdict = Problem(
                    expected=sentence, next_step="Change the call to meet this."
                )
            if isinstance(verdict, Problem):
                unnamed = verdict.code == "refused"
                problems.append(
                    structs.replace(verdict, code=name) if unnamed else verdict
                )
            elif verdict is not None and verdict is not True:
                raise TypeError(f"The check {symbol} must return a Problem or None.")
        if problems:
            raise Refusal(*problems)

    def _refused(self, call: Call, tool: Tool, problems: Iterable[Problem]) -> Rejected:
        """A refusal from user code, without the roots' locations or any secret."""
        masking = self._reporter.masking(call)
        conceal = self._roots.conceal
        shown = []
        for problem in problems:
            received = unbuild(problem.received, self._relative)
            problem = structs.replace(
                problem,
                received=conceal(received) if isinstance(received, str) else received,
                expected=conceal(problem.expected),
                next_step=conceal(problem.next_step),
            )
            shown.append(masking.problem(problem) if masking else problem)
        rejected = tool.refuse(shown, call.dialect)
        return structs.replace(rejected, text=conceal(rejected.text))

    def _relative(self, path: PurePath) -> str:
        return self._roots.relative(path) or path.name

    async def _approved(
        self,
        tool: Tool,
        admitted: Admitted,
        invoke: Invoke,
        approval: tuple[str, Pending] | None,
    ) -> Admitted | Rejected | Denied | NeedsApproval:
        asked = Pending(
            tool.name, compact(admitted.value), self._final(tool, admitted.args)
        )
        if approval is None:
            if self._approve is None:
                return self._waiting(tool, admitted.args, self._memory.hold(asked))
            is_async = inspect.iscoroutinefunction(self._approve)
            if (
                await invoke(self._approve, is_async, tool.name, admitted.args)
                is not True
            ):
                return _not_approved("the user did not approve it")
            # The approver may have taken a while, and links can change meanwhile.
            again = self._admission.admit(tool, asked.arguments, None)
            if not isinstance(again, Admitted):
                return again
            admitted = again
        else:
            asked = approval[1]
        if self._final(tool, admitted.args) != asked.final:
            return _not_approved("its arguments no longer mean what was approved")
        return admitted

    def _final(self, tool: Tool, args: Any) -> str:
        return msgspec.json.encode(self._plain(tool, args), order="sorted").decode()

    def _plain(self, tool: Tool, args: Any) -> Any:
        """Arguments as JSON. A path in no root stays absolute, and so will be denied."""
        return unbuild(
            args, lambda p: self._roots.relative(p, tool.entry.roots) or str(p)
        )

    def _waiting(self, tool: Tool, args: Any, approval_id: str) -> NeedsApproval:
        text = feedback.waiting(tool.name)
        return NeedsApproval(
            text, approval_id, tool.name, args, self._plain(tool, args)
        )

    async def _resume(
        self, approval: NeedsApproval | str, approved: bool, invoke: Invoke
    ) -> Outcome:
        approval_id = approval if isinstance(approval, str) else approval.id
        claim = self._claim
        pending = self._memory.take(
            approval_id, claim is not None or approved is not True
        )
        if pending is None:
            if approval_id in self._memory.waiting():
                return _not_approved("a saved approval needs the application's claim")
            return _not_approved("no such approval is pending; it may already have run")
        call = Call(
            pending.tool, pending.arguments, None, time.perf_counter(), resumed=True
        )
        call.tool, call.parsed = self.catalog.find(pending.tool), True
        try:
            # A refusal is claimed too, so that no copy of the state can approve it later.
            won = claim is None or await invoke(
                claim, inspect.iscoroutinefunction(claim), approval_id
            )
        except Exception as error:  # noqa: BLE001 - reported, and kept from the model
            self._memory.put_back(approval_id, pending)
            return self._settle(
                call, Failed(feedback.failed(pending.tool, False, None), error)
            )
        if won is not True:
            return self._settle(
                call, _not_approved("this approval was already answered")
            )
        if approved is not True:
            return self._settle(call, _not_approved("the user did not approve it"))
        return await self._call(call, invoke, approval=(approval_id, pending))

    def _direct(self, name: str, args: Any, binding: Binding) -> Any:
        return _value(finish(self._call(self._direct_call(name, args), here, binding)))

    async def _adirect(self, name: str, args: Any, binding: Binding) -> Any:
        return _value(await self._call(self._direct_call(name, args), on_loop, binding))

    def _direct_call(self, name: str, args: Any) -> Call:
        tool = self.catalog.find(name)
        if tool is None or not isinstance(args, tool.struct):
            raise TypeError(
                f"{name} takes its own arguments Struct, not {type(args).__name__}."
            )
        plain = self._plain(tool, args)
        # A Struct cannot tell a default from a given value, and rules count what is given.
        for key, field in tool.node.properties.items():
            default = field.schema.get("default", msgspec.UNSET)
            same = type(plain.get(key)) is type(default) and plain.get(key) == default
            if same and (not tool.node.is_valid(plain) or "x-from" in field.schema):
                del plain[key]
        return Call(name, plain, None, time.perf_counter())

    def _settle(self, call: Call, outcome: Outcome) -> Outcome:
        """Count the outcome, warn a model that is going in circles, and report it."""
        if isinstance(outcome, (Rejected, Denied)):
            counts = not (call.turn and call.turn.counted)
            if call.turn:
                call.turn.counted = True
            call.repeated, count = self._memory.count_refusal(
                _fingerprint(call), counts
            )
            stuck = count >= self._max_refusals
            if call.repeated or stuck:
                text = feedback.with_warnings(outcome.text, call.repeated, stuck)
                outcome = structs.replace(outcome, text=text)
        elif not isinstance(outcome, Failed):
            self._memory.state.refusals = 0
        self._reporter.report(call, outcome)
        return outcome


def _not_approved(reason: str) -> Denied:
    step = "Do not call it again unless the user asks."
    return Denied(feedback.denied(reason, step), reason, "approval")


def _value(outcome: Outcome) -> Any:
    if isinstance(outcome, Ok):
        return outcome.value
    raise outcome.exception if isinstance(outcome, Failed) else CallRefused(outcome)


def _fingerprint(call: Call) -> str:
    """The same for calls that differ only in spacing and in the order of keys."""
    arguments = call.arguments
    try:
        if isinstance(arguments, (str, bytes)) and len(arguments) < 100_000:
            arguments = msgspec.json.decode(arguments)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        pass
    try:
        data = msgspec.json.encode([call.name, arguments], order="sorted")
    except (TypeError, ValueError, RecursionError, OverflowError):
        return uuid.uuid4().hex
    return f"{zlib.crc32(data):x}.{len(data)}"
