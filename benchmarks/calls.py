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
from .timing import awaited, duration, plain, race, ratio, row, table

ToolPath = Callable[[str], Awaitable[Any]]
Handler = Callable[..., Any]
WRONG = {
    "out of range": {**SMALL, "days": 50},
    "wrong type, with the corrected call": {**SMALL, "days": "three"},
    "missing field": {"city": "Oslo", "days": 3},
    "misspelt key": {"city": "Oslo", "date": "2027-03-01", "dayz": 3},
    "impossible date": {**SMALL, "date": "2027-13-45"},
}


async def small(
    city: Annotated[str, Field(min_length=1, max_length=50)],
    date: dt.date,
    days: Annotated[int, Field(ge=1, le=14)],
) -> str:
    """Get a forecast."""
    return "ok"


def _small(
    city: Annotated[str, Field(min_length=1, max_length=50)],
    date: dt.date,
    days: Annotated[int, Field(ge=1, le=14)],
) -> str:
    """Get a forecast."""
    return "ok"


async def _openai_agents(handler: Handler) -> ToolPath:
    from agents import function_tool, set_tracing_disabled
    from agents.tool_context import ToolContext

    set_tracing_disabled(True)
    tool = function_tool(handler, name_override="small")
    return lambda text: tool.on_invoke_tool(
        ToolContext(None, tool_name="small", tool_call_id="1", tool_arguments=text),
        text,
    )


async def _pydantic_ai(handler: Handler) -> ToolPath:
    from pydantic_ai import FunctionToolset, RunContext, RunUsage, Tool, ToolCallPart
    from pydantic_ai.exceptions import ToolRetryError
    from pydantic_ai.models.test import TestModel
    from pydantic_ai.tool_manager import ToolManager

    context = RunContext(deps=None, model=TestModel(), usage=RunUsage())
    toolset = FunctionToolset([Tool(handler, name="small")], max_retries=10)
    manager = await ToolManager(toolset).for_run_step(context)

    async def call(text: str) -> Any:
        try:
            return await manager.handle_call(ToolCallPart("small", text, "1"))
        except ToolRetryError as error:
            return error.tool_retry.content

    return call


async def _mcp(handler: Handler) -> ToolPath:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    server = MCPServer("peer")
    server.add_tool(handler, name="small")

    async def call(text: str) -> Any:
        try:
            return await server.call_tool("small", _PARSED[text])
        except ToolError as error:
            return str(error)

    return call


async def _langchain(handler: Handler) -> ToolPath:
    from langchain_core.tools import StructuredTool

    function, coroutine = (None, handler) if handler is small else (handler, None)
    tool = StructuredTool.from_function(
        function, coroutine, "small", handle_validation_error=str
    )
    return lambda text: tool.ainvoke(_PARSED[text])


_PEERS = {
    "OpenAI Agents": _openai_agents,
    "Pydantic AI": _pydantic_ai,
    "MCP SDK": _mcp,
    "LangChain": _langchain,
}
# The last two take parsed arguments, so the parsing is not charged to them.
_PARSED = {json.dumps(value): value for value in (SMALL, *WRONG.values())}


def run(folder: Path) -> None:
    package = workloads(folder / "calls")
    gate, async_gate = idle_gate(package), idle_gate(package, asynchronous=True)
    table(["Call", "`call`", "`acall`", *_PEERS, "Ratio to the fastest"])
    cases: list[tuple[str, dict[str, Any], Handler]] = [
        ("valid", SMALL, small),
        ("valid, handler not async", SMALL, _small),
    ]
    cases += [(label, value, small) for label, value in WRONG.items()]
    with asyncio.Runner() as runner:
        for label, value, handler in cases:
            text = json.dumps(value)
            assert (gate.call("small", text).status == "ok") == (value is SMALL)
            ours_on_loop = async_gate if handler is small else gate
            paths: list[ToolPath] = [partial(ours_on_loop.acall, "small")]
            paths += [runner.run(peer(handler)) for peer in _PEERS.values()]
            timers = [plain(gate.call, "small", text)]
            timers += [awaited(partial(path, text), runner.run) for path in paths]
            ours, ours_async, *theirs = race(dict(enumerate(timers))).values()
            both = f"{ratio(min(theirs), ours)}, {ratio(min(theirs), ours_async)}"
            row(label, *map(duration, (ours, ours_async, *theirs)), both)
