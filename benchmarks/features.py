"""What each of the gate's features adds to a call."""

import asyncio
import dataclasses
import json
from collections.abc import Awaitable, Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .projects import load, toolc
from .timing import awaited, duration, plain, race, row, table

SPEC = """
context:
  db: {python: "sqlite3:Connection", optional: true}
tools:
  bare: {effect: read, parameters: {id: string}}
  timed: {effect: read, timeout: PT20S, parameters: {id: string}}
  typed: {effect: read, parameters: {id: {type: string, from: user}}}
  priced: {effect: read, parameters: {id: decimal}}
  file: {effect: read, parameters: {id: {type: path, root: files}}}
  rows:
    effect: read
    parameters: {id: string}
    returns: {rows: {type: array, items: {fields: {id: integer, name: text}}}}
"""
RESPONSE = {
    "content": [
        {"type": "tool_use", "id": call_id, "name": "bare", "input": {"id": "ORD-99"}}
        for call_id in "abc"
    ],
    "stop_reason": "tool_use",
}


@dataclasses.dataclass
class Person:
    id: int
    name: str
    password: str


async def _pass_on(call: Any, proceed: Callable[[], Awaitable[Any]]) -> Any:
    return await proceed()


def _gate(
    package: Any, tool: str, result: object, asynchronous: bool, **options: Any
) -> Any:
    async def answer(args: Any, gate: Any) -> object:
        return result

    handler = answer if asynchronous else lambda args, gate: result
    bound = getattr(import_module(f"{package.__name__}.tools").implements, tool)(
        handler
    )
    gate = package.Gate(SimpleNamespace(handler=bound), tools=[tool], **options)
    for number in range(100):
        gate.hear(f"Where is my order ORD-{number}? " * 10)
    return gate


def run(folder: Path) -> None:
    (folder / "specs").mkdir()
    (folder / "specs/tools.yaml").write_text(SPEC)
    toolc(folder, "generate")
    package = load(folder)
    people = [Person(number, "Acme", "hash") for number in range(300)]
    dicts = [{"id": person.id, "name": person.name} for person in people]
    cases: dict[str, tuple[str, object, dict[str, Any]]] = {
        "none": ("bare", "ok", {}),
        "a JSON result": ("bare", {"id": 1, "name": "Acme"}, {}),
        "a path": ("file", "ok", {"roots": {"files": folder}}),
        "`log`": ("bare", "ok", {"log": folder / "calls.jsonl"}),
        "one middleware": ("bare", "ok", {"middleware": [_pass_on]}),
        "a live object": ("bare", "ok", {"context": package.Context(db=object())}),
        "`timeout`": ("timed", "ok", {}),
        "`from: user`, after 100 messages": ("typed", "ok", {}),
        "`decimal`": ("priced", "ok", {}),
        "`returns`, 300 dicts": ("rows", {"rows": dicts}, {}),
        "`returns`, 300 objects with a hidden field": ("rows", {"rows": people}, {}),
        "a 1 MB image": ("bare", package.Image(bytes(10**6), "image/png"), {}),
        "10 MB of text, cut": ("bare", "word " * 2_000_000, {}),
    }
    table(["Feature", "`call`", "`acall`"])
    with asyncio.Runner() as runner:
        for label, (tool, result, options) in cases.items():
            text = json.dumps({"id": 19.99 if tool == "priced" else "ORD-99"})
            gate, on_loop = (
                _gate(package, tool, result, a, **options) for a in (False, True)
            )
            assert gate.call(tool, text).status == "ok"
            timers = {
                "call": plain(gate.call, tool, text),
                "acall": awaited(partial(on_loop.acall, tool, text), runner.run),
            }
            row(label, *map(duration, race(timers, 9).values()))
        gate, on_loop = (_gate(package, "bare", "ok", a) for a in (False, True))
        timers = {
            "call": plain(gate.respond, "anthropic", RESPONSE),
            "acall": awaited(
                partial(on_loop.arespond, "anthropic", RESPONSE), runner.run
            ),
        }
        row("`respond` to three calls", *map(duration, race(timers, 9).values()))
