"""The tools for the OpenAI Agents SDK: `Agent(..., tools=tools())`."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

from agents import AgentBase, FunctionTool, RunContextWrapper, Tool
from agents.tool_context import ToolContext
from msgspec import Struct, field

from ..gate.reporting import Turn
from ..gate.responding import result_text
from ..gate.running import on_loop
from ..outcomes import NeedsApproval, Outcome
from ..validation.catalog import Provider
from .bridge import (
    FindGate,
    FrameworkCall,
    Gate,
    Offer,
    find_gate,
    offers,
    own_catalog,
    parsed,
)

__all__ = ["tools"]


class _Notes(Struct):
    """What one gate's calls pass between the SDK's separate hooks."""

    turn: Turn = field(default_factory=Turn)
    refused: dict[str, Outcome] = {}
    """The calls that were refused before any approval, by call id."""
    asked: dict[str, tuple[str, str]] = {}
    """The tool's name and the approval's id for each interruption, by call id."""


_notes: WeakKeyDictionary[Gate, _Notes] = WeakKeyDictionary()


def tools(
    provider: Provider = "openai-responses", *, gate: FindGate = find_gate
) -> list[Tool]:
    """Every tool, as `provider` is shown it. A run offers those that its gate offers."""
    return [
        _Hooks(offer, provider, gate).tool()
        for offer in offers(own_catalog(), provider)
    ]


class _Hooks:
    def __init__(self, offer: Offer, provider: Provider, gate: FindGate) -> None:
        self._offer = offer
        self._provider: Provider = provider
        self._find_gate = gate

    def tool(self) -> FunctionTool:
        offer = self._offer
        irreversible = own_catalog().entries[offer.tool].effect == "irreversible"
        tool = FunctionTool(
            offer.name,
            offer.description,
            offer.schema,
            self._invoke,
            strict_json_schema=False,
            is_enabled=self._is_enabled,
            # A callable makes the SDK ask about arguments that it cannot parse.
            needs_approval=self._needs_approval if irreversible else False,
        )
        # Set afterwards, because the constructor would rewrite a strict schema.
        tool.strict_json_schema = offer.strict
        return tool

    def _call(
        self, run: RunContextWrapper[Any], call_id: str, arguments: object
    ) -> tuple[FrameworkCall, _Notes]:
        gate = self._find_gate(run.context)
        notes = _notes.setdefault(gate, _Notes())
        name = self._offer.name
        call = FrameworkCall(gate, self._provider, call_id, name, arguments, notes.turn)
        return call, notes

    async def _is_enabled(self, run: RunContextWrapper[Any], _: AgentBase[Any]) -> bool:
        """Runs between responses, and is the only hook that follows a rejection."""
        gate = self._find_gate(run.context)
        notes = _notes.setdefault(gate, _Notes())
        notes.turn = Turn()
        for call_id, (name, approval_id) in list(notes.asked.items()):
            if run.is_tool_approved(name, call_id) is False:
                # Identical calls share an approval, which another may still answer.
                asked = notes.asked.pop(call_id, None)
                if asked and asked not in notes.asked.values():
                    await gate.aresume(approval_id, approved=False)
        return self._offer.tool in gate.tools

    async def _needs_approval(
        self, run: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        """Ask the user only about a call that has passed every other check."""
        call, notes = self._call(run, call_id, arguments)
        notes.refused.pop(call_id, None)
        if not call.asks:
            return False
        if call.waiting():
            return True
        outcome = await call.send(on_loop)
        if not isinstance(outcome, NeedsApproval):
            notes.refused[call_id] = outcome
            return False
        call.bind(outcome)
        notes.asked[call_id] = call.name, outcome.id
        return True

    async def _invoke(self, run: ToolContext[Any], text: str) -> str:
        call, notes = self._call(run, run.tool_call_id, text)
        asked = notes.asked.pop(run.tool_call_id, None)
        if refused := notes.refused.pop(run.tool_call_id, None):
            return refused.text
        if not call.asks:
            return result_text(await call.send(on_loop))
        if not call.was_bound():
            if asked:
                call.forget(asked[1])
            # The SDK skips `_needs_approval` after `always_approve`, and for text that
            # it cannot parse. It may also have parsed away a fault, such as a repeated key.
            standing = run.is_tool_approved(call.name, f"not {call.id}")
            if standing or not text.strip():
                outcome = await call.send(on_loop)
                if not isinstance(outcome, NeedsApproval):
                    return outcome.text
                call.bind(outcome)
            elif parsed(text) is None and (refusal := call.refuse_unrepaired()):
                return refusal.text
        return result_text(await call.decide(True, on_loop))
