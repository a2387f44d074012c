"""A whole call with an idle handler, beside each framework's own tool path."""

import asyncio
import datetime as dt
import json
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from .parsing import SMALL
from .projects import idle_gate, workloads
from .timing import Timer, awaited, duration, plain, race, ratio, row, table

ToolPath = Callable[[str], Awaitable[Any]]
WRONG = {
    "out of range": {**SMALL, "days": 50},
    "wrong type, with the corrected call": {**SMALL, "days": "three"},
    "missing field": {"city": "Oslo", "days": 3},
}


async def small(
    city: Annotated[str, Field(min_length=1, max_length=50)],
    date: dt.date,
    days: Annotated[int, Field(ge=1, le=14)],
) -> str:
    """Get a forecast."""
    return "ok"


def _openai_agents() -> ToolPath:
    from agents import function_tool, set_tracing_disabled
    from agents.tool_context import ToolContext

    set_tracing_disabled(True)
    tool = function_tool(small)
    context = ToolContext(None, tool_name="small", tool_call_id="1", tool_arguments="")
    return lambda text: tool.on_invoke_tool(context, text)


def _pydantic_ai(run: Callable[..., Any]) -> ToolPath:
    from pydantic_ai import FunctionToolset, RunContext, RunUsage, ToolCallPart
    from pydantic_ai.exceptions import ToolRetryError
    from pydantic_ai.models.test import TestModel
    from pydantic_ai.tool_manager import ToolManager

    context = RunContext(deps=None, model=TestModel(), usage=RunUsage())
    manager = run(
        ToolManager(FunctionToolset([small], max_retries=10)).for_run_step(context)
    )

    async def call(text: str) -> Any:
        try:
            return await manager.handle_call(ToolCallPart("small", text, "1"))
        except ToolRetryError as error:
            return error.tool_retry.model_response_str()

    return call


def _mcp() -> ToolPath:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    server = MCPServer("peer")
    server.add_tool(small)

    async def call(text: str) -> Any:
        try:
            return await server.call_tool("small", _PARSED[text])
        except ToolError as error:
            return str(error)

    return call


def _langchain() -> ToolPath:
    from langchain_core.tools import StructuredTool

    tool = StructuredTool.from_function(coroutine=small, handle_validation_error=str)
    return lambda text: tool.ainvoke(_PARSED[text])


# These two take parsed arguments, so the parsing is not charged to them.
_PARSED = {json.dumps(value): value for value in (SMALL, *WRONG.values())}


def run(folder: Path) -> None:
    package = workloads(folder / "calls")
    gate, async_gate = idle_gate(package), idle_gate(package, asynchronous=True)
    with asyncio.Runner() as runner:
        peers = {
            "OpenAI Agents": _openai_agents(),
            "Pydantic AI": _pydantic_ai(runner.run),
            "MCP SDK": _mcp(),
            "LangChain": _langchain(),
        }
        )  # Some peers log each refusal; that is not timed.
        table(["Call", "`call`", "`acall`", *peers, "Ratio to the fastest"])
        for label, value in {"valid": SMALL, **WRONG}.items():
            text = json.dumps(value)
            assert (gate.call("small", text).status == "ok") == (value is SMALL)
            ours, ours_async, *theirs = race(
                _timers(gate, async_gate, peers, text, runner.run)
            ).values()
            both = f"{ratio(min(theirs), ours)}, {ratio(min(theirs), ours_async)}"
            row(label, *map(duration, (ours, ours_async, *theirs)), both)


def _timers(
    gate: Any,
    async_gate: Any,
    peers: dict[str, ToolPath],
    text: str,
    run: Callable[..., Any],
) -> dict[str, Timer]:
    return {
        "call": plain(partial(gate.call, "small", text)),
        "acall": awaited(partial(async_gate.acall, "small", text), run),
        **{name: awaited(partial(peer, text), run) for name, peer in peers.items()},
    }
