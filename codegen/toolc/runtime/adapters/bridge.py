"""What the framework adapters share: finding the gate, and approvals that outlive a run.

A framework pauses its run for an approval and later replays the call. Sending that call
through the gate again would only ask again, so the gate remembers which pending approval
belongs to which of the framework's calls. It does so in its state, which can be saved.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Struct

from ..decoding.arguments import inspect, read
from ..decoding.errors import Unreadable
from ..gate.approvals import not_approved
from ..gate.reporting import Call, Turn
from ..gate.responding import RespondingGate
from ..gate.running import Invoke
from ..gate.state import digest
from ..outcomes import NeedsApproval, Outcome, Problem, SetupError
from ..providers.responses import Json, check_replies
from ..validation.catalog import DEFAULT_LIMITS, Catalog, Provider

Gate: TypeAlias = RespondingGate[Any]
FindGate: TypeAlias = Callable[[Any], Gate]
"""Takes the run's own context, as the application gave it to the framework."""

_ASKED = "framework approvals"
_encode = msgspec.json.Encoder(order="sorted", decimal_format="number").encode
_turns: WeakKeyDictionary[Gate, tuple[object, Turn]] = WeakKeyDictionary()


def find_gate(context: Any) -> Gate:
    """The run's context if it is a gate, else its `gate` attribute or key."""
    if isinstance(context, Mapping):
        gate = context.get("gate")
    else:
        gate = getattr(context, "gate", context)
    if not isinstance(gate, RespondingGate):
        raise SetupError(
            f"The run's context ({type(context).__name__}) holds no gate. Pass this "
            "conversation's Gate as the context, or as its `gate` attribute or key."
        )
    return gate


def own_catalog() -> Catalog:
    """The catalog of the package that this adapter was copied into."""
    catalog: Catalog = import_module(__name__.rsplit(".", 3)[0]).Gate.catalog
    return catalog


def turn_of(gate: Gate, response: object) -> Turn:
    """One turn for all the calls of a response, which reach an adapter one by one."""
    if gate not in _turns or _turns[gate][0] != response:
        _turns[gate] = response, Turn()
    return _turns[gate][1]


class Offer(Struct, frozen=True):
    """A provider's definition of one tool, out of its envelope."""

    tool: str
    """The name in the spec."""
    name: str
    description: str
    schema: Json
    strict: bool


def offers(catalog: Catalog, provider: Provider) -> list[Offer]:
    check_replies(provider)
    found = []
    for tool, definition in catalog.definitions_by_tool(provider).items():
        inner = definition.get("function") or definition.get("toolSpec") or definition
        schema = (
            inner.get("parameters")
            or inner.get("input_schema")
            or inner.get("parametersJsonSchema")
            or inner["inputSchema"]["json"]
        )
        description, strict = inner.get("description", ""), inner.get("strict", False)
        found.append(Offer(tool, inner["name"], description, schema, strict))
    return found


class FrameworkCall(Struct, frozen=True):
    """One of a framework's calls, with the rawest arguments that it gives."""

    gate: Gate
    provider: Provider
    id: str | None
    name: str
    arguments: object
    turn: Turn | None = None
    doubt: Problem | None = None

    @property
    def asks(self) -> bool:
        """Whether the gate leaves this tool's approval to the framework."""
        gate = self.gate
        tool = gate.catalog.find(self.name, self.provider)
        return (
            tool is not None
            and tool.entry.effect == "irreversible"
            and tool.name in gate.tools
            and gate._approvals._approve is None
        )

    async def send(self, invoke: Invoke) -> Outcome:
        return await self.gate._call_unless(self.doubt, self._call(), invoke)

    def bind(self, approval: NeedsApproval) -> None:
        """Let this call, and no other, answer the approval."""
        key = self._key()
        self.gate._memory.remember(_ASKED, [key, f"{key} {approval.id}"])

    def was_bound(self) -> bool:
        return self.gate._memory.has_seen([_ASKED], self._key())

    def waiting(self) -> str | None:
        """The id of the approval that is bound to this call, while it is pending."""
        memory = self.gate._memory
        if pending := memory.waiting():
            key = self._key()
            for approval_id in pending:
                if memory.has_seen([_ASKED], f"{key} {approval_id}"):
                    return approval_id
        return None

    async def decide(self, approved: bool, invoke: Invoke) -> Outcome:
        """Pass on the user's decision. It counts once, for the call that was shown."""
        if approval_id := self.waiting():
            return await self.gate._resume(approval_id, approved, invoke)
        reason = "no approval is pending for this exact call; it may already have run"
        call = self._call()
        call.tool = self.gate.catalog.find(self.name, self.provider)
        return self.gate._settle(call, not_approved(reason))

    async def drop(self, invoke: Invoke) -> None:
        """Drop the call's approval, if it has one pending."""
        if approval_id := self.waiting():
            await self.gate._resume(approval_id, False, invoke)

    def forget(self, approval_id: str) -> None:
        """Remove an approval for a call that is being refused on other grounds."""
        self.gate._memory.take(approval_id, True)

    def refuse_unrepaired(self) -> Outcome | None:
        """The refusal for this call when nothing may be repaired, if there is one."""
        call, gate = self._call(), self.gate
        call.tool = tool = gate.catalog.find(self.name, self.provider)
        assert tool is not None
        call.dialect = tool.dialect(self.provider)
        reading = tool.examine(self.arguments, gate._admission.limits, call.dialect)
        if not reading.faults:
            return None
        return gate._settle(call, tool.reject(reading, call.dialect))

    def _call(self) -> Call:
        now = time.perf_counter()
        return Call(self.name, self.arguments, self.provider, now, self.turn)

    def _key(self) -> str:
        """The same for the call's text and for what a framework parses from it."""
        try:
            value = read(self.arguments, self.gate._admission.limits, [])
        except Unreadable:
            value = None
        return digest(_encode([self.id, self.name, value]))


def parsed(text: str) -> Json | None:
    """The arguments as a dict, if that loses nothing that the gate would see."""
    try:
        value = read(text, DEFAULT_LIMITS)
        inspect(value, DEFAULT_LIMITS)
    except Unreadable:
        return None
    return value if isinstance(value, dict) else None
