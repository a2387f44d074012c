"""Approval of irreversible calls: asked last, bound to exact arguments, and used once."""

from __future__ import annotations

import inspect
import uuid
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct

from ..feedback import messages
from ..outcomes import Denied, NeedsApproval, Rejected
from ..schema.descriptions import compact
from ..validation.tool import Tool
from .admission import Admission, Admitted
from .running import Invoke
from .state import Pending

Approve: TypeAlias = Callable[[str, Any], bool | Awaitable[bool]]
Claim: TypeAlias = Callable[[str], bool | Awaitable[bool]]


class Approval(Struct, frozen=True):
    """The user's yes to one call."""

    id: str
    pending: Pending


class Approvals:
    def __init__(
        self, admission: Admission, approve: Approve | None, claim: Claim | None
    ) -> None:
        self._admission = admission
        self._memory = admission.memory
        self._approve = approve
        self._claim = claim

    async def obtain(
        self, tool: Tool, admitted: Admitted, given: Approval | None, invoke: Invoke
    ) -> tuple[Any, str] | Rejected | Denied | NeedsApproval:
        """The approved arguments and the approval's id, asking unless one is `given`."""
        if given is None:
            final = self._final(tool, admitted.args)
            pending = Pending(tool.name, compact(admitted.value), final)
            if self._approve is None:
                return self.waiting(tool, admitted.args, self._memory.hold(pending))
            if not await _says_yes(invoke, self._approve, tool.name, admitted.args):
                return not_approved("the user did not approve it")
            given = Approval(uuid.uuid4().hex, pending)
        # Admit the call afresh, since links can change while the user decides.
        again = self._admission.admit(tool, given.pending.arguments, None)
        if not isinstance(again, Admitted):
            return again
        if self._final(tool, again.args) != given.pending.final:
            return not_approved("its arguments no longer mean what was approved")
        return again.args, given.id

    def take(self, approval_id: str, approved: bool) -> Pending | Denied:
        """Remove a pending call from this gate, so that only one caller can answer it."""
        pending = self._memory.take(
            approval_id, self._claim is not None or not approved
        )
        if pending:
            return pending
        if approval_id in self._memory.waiting():
            return not_approved("a saved approval needs the application's claim")
        return not_approved("no such approval is pending; it may already have run")

    async def claim(self, approval_id: str, pending: Pending, invoke: Invoke) -> bool:
        """Whether no copy of this gate's state has answered the approval."""
        try:
            return self._claim is None or await _says_yes(
                invoke, self._claim, approval_id
            )
        except BaseException:
            self._memory.put_back(approval_id, pending)
            raise

    def waiting(self, tool: Tool, args: Any, approval_id: str) -> NeedsApproval:
        arguments = self._admission.plain(tool, args)
        return NeedsApproval(
            messages.waiting(tool.name), approval_id, tool.name, args, arguments
        )

    def _final(self, tool: Tool, args: Any) -> str:
        return msgspec.json.encode(
            self._admission.plain(tool, args), order="sorted"
        ).decode()


async def _says_yes(invoke: Invoke, function: Callable[..., Any], *args: Any) -> bool:
    """Only True is a yes, since an answer such as "no" is truthy too."""
    return await invoke(function, inspect.iscoroutinefunction(function), *args) is True


def not_approved(reason: str) -> Denied:
    step = "Do not call it again unless the user asks."
    return Denied(messages.denied(reason, step), reason, "approval")
