"""The gate: the only way from a model's call to a handler."""

from __future__ import annotations

from typing import Any

import msgspec

from ..feedback.masking import Masking
from ..outcomes import NeedsApproval, Outcome, SetupError
from ..providers.registry import Provider
from ..schema.descriptions import compact
from .call import (
    NO_ORIGIN,
    NO_TOOL,
    Call,
    CallState,
    Origin,
    outermost,
    running,
    running_on,
    snapshot,
)
from .call_log import logger
from .conversation import Binding
from .handlers import call_directly
from .progress import report_progress
from .secrets import maskings, package_maskings
from .setup import ContextT, GateSetup
from .stages.recording import loggable_arguments
from .threads import run_blocking, run_to_end
from .to_json import NotJson


class BaseGate(GateSetup[ContextT]):
    """Sends calls through the stages, and tells a handler about its own."""

    @property
    def current(self) -> Call:
        """Inside a handler, a check or middleware: the call that it is running for."""
        call = running.get()
        # Middleware goes on after the stages have ended.
        is_wrapped = call and call.gate is self and call.in_middleware
        return Call(call if call and is_wrapped else self._running())

    @property
    def approval_id(self) -> str | None:
        """Inside an approved handler, a key that makes its work idempotent."""
        call = running_on(self, running.get())
        while call and not (call.started and call.approval_id):
            call = running_on(self, call.caller)
        return call.approval_id if call else None

    def progress(
        self, done: float, total: float | None = None, message: str | None = None
    ) -> None:
        """Inside a handler: tell the application and an MCP client how far it has come."""
        # A report is not worth a failure, as from a thread that knows nothing of the call.
        if call := running_on(self, running.get()):
            report_progress(call, done, total, message)
        else:
            logger.info("Dropped a report of progress that was made outside any call")

    def call(
        self,
        name: str,
        arguments: object = None,
        provider: Provider | None = None,
        origin: Origin = NO_ORIGIN,
    ) -> Outcome:
        """Send one call through the gate. Bad input never raises."""
        conversation = self._conversation
        call = CallState(
            self, conversation, name, arguments, provider, True, origin, running.get()
        )
        if conversation.search:
            conversation.search.open(call)
        return run_to_end(self._stages(call))

    async def acall(
        self,
        name: str,
        arguments: object = None,
        provider: Provider | None = None,
        origin: Origin = NO_ORIGIN,
    ) -> Outcome:
        """`call` on an event loop. Functions that are not async run in a thread."""
        conversation = self._conversation
        call = CallState(
            self, conversation, name, arguments, provider, False, origin, running.get()
        )
        if conversation.search:
            conversation.search.open(call)
        return await self._stages(call)

    def resume(
        self,
        approval: NeedsApproval | str,
        approved: bool = True,
        origin: Origin = NO_ORIGIN,
    ) -> Outcome:
        """Run a pending call, once, or drop it with `approved=False`."""
        return run_to_end(self._resume(approval, approved, origin, blocking=True))

    async def aresume(
        self,
        approval: NeedsApproval | str,
        approved: bool = True,
        origin: Origin = NO_ORIGIN,
    ) -> Outcome:
        """`resume` on an event loop."""
        return await self._resume(approval, approved, origin, blocking=False)

    def forward(self, args: Any) -> Any:
        """Inside a forwarded tool's own handler: send the call to its upstream.

        Changed arguments pass the gate again.
        """
        return run_to_end(run_blocking(self.aforward, args))

    async def aforward(self, args: Any) -> Any:
        """`forward` on an event loop."""
        call = self._running()
        if not (self._forwarding and call.tool.name in self._forwarding.tools):
            raise SetupError(f"{Call(call).tool} has no `forward` in its spec.")
        # `==` would miss a change from 5 to 5.00, or of a time's zone.
        is_same = args is call.args or (
            type(args) is type(call.args) and snapshot(args) == call.snapshot
        )
        if call.started and call.admitted(call.args) and is_same:
            return await self._forwarding.handler(args, self)
        return await call_directly(
            self, call.tool.name, args, self._forwards(), blocking=False
        )

    def logged_arguments(self, call: Call) -> str | None:
        """A call's arguments as the call log holds them: without secrets, or not at all."""
        shown, _ = loggable_arguments(call._state, maskings(call._state))
        if shown is msgspec.UNSET:
            return None
        return shown if isinstance(shown, str) else compact(shown)

    def _running(self) -> CallState:
        call = running_on(self, running.get())
        if call is None:
            raise LookupError("This code is not running for a call of this gate.")
        return call

    # These two are for another generated package, whose gate a handler here has called.
    def _maskings(self) -> list[Masking]:
        call = running.get()
        return package_maskings(outermost(call)) if call else []

    def _add_maskings(self, theirs: list[Masking]) -> None:
        if call := running.get():
            outermost(call).inner_maskings += tuple(theirs)

    async def _resume(
        self,
        approval: NeedsApproval | str,
        approved: bool,
        origin: Origin,
        blocking: bool,
    ) -> Outcome:
        conversation = self._conversation
        call = CallState(
            self, conversation, "", None, None, blocking, origin, running.get()
        )
        call.approval_id = approval if isinstance(approval, str) else approval.id
        call.answer = approved is True
        known = conversation.state.pending.get(call.approval_id) or approval
        if not isinstance(known, str):
            call.name, call.arguments, call.id = (
                known.tool,
                known.arguments,
                known.call_id,
            )
            call.tool = self.catalog.find(known.tool) or NO_TOOL
        return await self._stages(call)

    async def _direct(
        self, name: str, args: Any, handler: Binding, blocking: bool
    ) -> Outcome:
        tool = self.catalog.find(name)
        if tool is None or not isinstance(args, tool.struct):
            raise TypeError(f"{name} takes its own Struct, not {type(args).__name__}.")
        call = CallState(self, self._conversation, name, None, None, blocking)
        call.caller, call.handler = running.get(), handler
        try:
            call.arguments = self._conversation.as_sent(tool, args)
        except NotJson as error:
            call.origin = Origin(refusal=error.problem)
        return await self._stages(call)
