"""The tools for Pydantic AI: `Agent(..., toolsets=[GateToolset()])`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from pydantic_ai import ApprovalRequired, RunContext, ToolDefinition, ToolFailed
from pydantic_ai.messages import ModelResponse, ToolCallPart, ToolReturnPart
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool

from ..gate.reporting import Turn
from ..gate.responding import result_text
from ..gate.running import on_loop
from ..outcomes import NeedsApproval, Ok, Problem
from ..providers.stop_reasons import doubt
from ..validation.catalog import Provider
from .bridge import FindGate, FrameworkCall, Gate, find_gate, offers, parsed

__all__ = ["GateToolset"]

_PROVIDERS: dict[str, Provider] = {
    "openai": "openai-chat",
    "azure": "openai-chat",
    "anthropic": "anthropic",
    "google": "gemini",
    "google-cloud": "gemini",
    "bedrock": "bedrock",
}
_UNPARSED = "unparsed"


class _Text(str):
    """Arguments that only the gate may read. No JSON value has this type."""


class _Unjudged:
    """Stands in for Pydantic's validator, and leaves every verdict to the gate."""

    def validate_json(self, input: str | bytes | bytearray, **_: Any) -> Any:
        text = input if isinstance(input, str) else input.decode(errors="replace")
        arguments = parsed(text)
        return {_UNPARSED: _Text(text)} if arguments is None else arguments

    def validate_python(self, input: Any, **_: Any) -> Any:
        return input


@dataclass(kw_only=True)
class _Tool(ToolsetTool[Any]):
    provider: Provider
    turn: Turn


class GateToolset(AbstractToolset[Any]):
    """The tools that the run's gate offers, as the run's model should be shown them."""

    def __init__(
        self,
        provider: Provider | None = None,
        *,
        gate: FindGate = find_gate,
        id: str | None = None,
    ) -> None:
        self._provider: Provider | None = provider
        self._find_gate = gate
        self._id = id

    @property
    def id(self) -> str | None:
        return self._id

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        gate = self._find_gate(ctx.deps)
        known = self._provider or _PROVIDERS.get(ctx.model.system)
        provider, turn = known or "openai-chat", Turn()
        await _drop_denied(gate, provider, ctx)
        tools: dict[str, ToolsetTool[Any]] = {}
        for offer in offers(gate.catalog, provider):
            if offer.tool not in gate.tools:
                continue
            entry = gate.catalog.entries[offer.tool]
            definition = ToolDefinition(
                name=offer.name,
                description=offer.description or None,
                parameters_json_schema=offer.schema,
                # Never None, which would let Pydantic AI turn strict mode on.
                strict=offer.strict and known is not None,
                sequential=entry.effect != "read" or bool(entry.needs),
            )
            tools[offer.name] = _Tool(
                toolset=self,
                tool_def=definition,
                max_retries=ctx.max_retries,
                args_validator=_Unjudged(),
                provider=provider,
                turn=turn,
            )
        return tools

    async def call_tool(
        self,
        name: str,
        tool_args: dict[str, Any],
        ctx: RunContext[Any],
        tool: ToolsetTool[Any],
    ) -> str:
        assert isinstance(tool, _Tool)
        text = tool_args.get(_UNPARSED)
        call = FrameworkCall(
            self._find_gate(ctx.deps),
            tool.provider,
            ctx.tool_call_id,
            name,
            str(text) if isinstance(text, _Text) else tool_args,
            tool.turn,
            _doubt(ctx),
        )
        if ctx.tool_call_approved and call.asks:
            outcome = await call.decide(True, on_loop)
        else:
            outcome = await call.send(on_loop)
        if isinstance(outcome, NeedsApproval):
            call.bind(outcome)
            raise ApprovalRequired({"arguments": outcome.arguments})
        if not isinstance(outcome, Ok):
            # ModelRetry would end the run at the second refusal.
            raise ToolFailed(outcome.text)
        return result_text(outcome)


def _doubt(ctx: RunContext[Any]) -> Problem | None:
    for message in reversed(ctx.messages):
        if isinstance(message, ModelResponse):
            calls = message.tool_calls
            last = bool(calls) and calls[-1].tool_call_id == ctx.tool_call_id
            return doubt(message.finish_reason, last)
    return None


async def _drop_denied(gate: Gate, provider: Provider, ctx: RunContext[Any]) -> None:
    """A toolset is not told of a denial, but finds it in the history afterwards."""
    calls: dict[str, ToolCallPart] = {}
    denied: set[str] = set()
    for message in ctx.messages:
        for part in message.parts:
            if isinstance(part, ToolCallPart):
                calls[part.tool_call_id] = part
                denied.discard(part.tool_call_id)  # Some servers use an id again.
            elif isinstance(part, ToolReturnPart) and part.outcome == "denied":
                denied.add(part.tool_call_id)
    for call_id in denied & calls.keys():
        name, arguments = calls[call_id].tool_name, calls[call_id].args
        await FrameworkCall(gate, provider, call_id, name, arguments).drop(on_loop)
