"""The other things that users wait for. They have no peer, so these are plain times."""

import asyncio
import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from .parsing import SMALL
from .projects import definitions, idle_gate, many_tools, toolc, workloads
from .timing import duration, elapsed, plain, race, row, table


def write_log(package: Any, file: Path, lines: int) -> None:
    """A log of real calls, one in five of them wrong, repeated to this length."""
    gate = idle_gate(package, log=file)
    for number in range(1000):
        gate.call(
            "small",
            json.dumps({**SMALL, "days": 15 + number if number % 5 == 0 else 3}),
        )
    file.write_bytes(file.read_bytes() * (lines // 1000))


def run(folder: Path) -> None:
    table(["Work", "Time"])
    calls = folder / "commands"
    package = workloads(calls)
    gate = idle_gate(package)
    function = {"name": "small", "arguments": json.dumps(SMALL)}
    made = [
        {"id": f"call_{i}", "type": "function", "function": function} for i in range(3)
    ]
    message = {"role": "assistant", "content": None, "tool_calls": made}
    response = {
        "choices": [{"index": 0, "finish_reason": "tool_calls", "message": message}]
    }
    logged = idle_gate(package, log=calls / "timed.jsonl")
    in_process = {
        "`respond` to three calls": plain(
            partial(gate.respond, "openai-chat", response)
        ),
        "`call` with a call log": plain(
            partial(logged.call, "small", function["arguments"])
        ),
    }
    for label, seconds in race(in_process).items():
        row(label, duration(seconds))
    row(
        "A call over MCP on stdio, there and back",
        duration(asyncio.run(_over_mcp(folder / "served"))),
    )

    large, imports = folder / "large", folder / "imports"
    many_tools(large, 1000)
    for command in (
        "init",
        "add .",
        "-c user.name=toolc -c user.email=toolc@example.com commit -m specs",
    ):
        subprocess.run(
            ["git", *command.split()], cwd=large, capture_output=True, check=True
        )
    for spec in (large / "specs").iterdir():
        spec.write_text(spec.read_text().replace("minimum: 0", "minimum: 1"))
    imports.mkdir()
    (imports / "tools.json").write_text(json.dumps(definitions(1000)))
    write_log(package, calls / "calls.jsonl", 100_000)
    for label, project, command in [
        ("`import` of 1,000 tools", imports, "import tools.json"),
        ("`lint` of 1,000 tools", large, "lint"),
        ("`diff` of 1,000 tools, with a bound changed in most", large, "diff HEAD"),
        ("`report` on 100,000 lines", calls, "report calls.jsonl"),
        ("`replay` of 100,000 lines", calls, "replay calls.jsonl"),
    ]:
        row(
            label,
            duration(
                elapsed(partial(toolc, project, *command.split(), statuses=(0, 1)))(1)
            ),
        )


async def _over_mcp(project: Path) -> float:
    from mcp import Client, StdioServerParameters

    project.mkdir()
    toolc(project, "init")
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "toolc", "serve"], cwd=project
    )
    taken = []
    async with Client(server) as client:
        for _ in range(201):
            started = time.perf_counter()
            result = await client.call_tool("add_note", {"title": "Tea"})
            taken.append(time.perf_counter() - started)
            assert not result.is_error
    return sorted(taken)[100]
