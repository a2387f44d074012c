"""Fit an upstream's result to its tool's `returns` and `keep`."""

from __future__ import annotations

from collections.abc import Collection

from ..content import Result
from ..schema.nodes import Node
from ..validation.tool import Tool
from .keep import json_in, keep, kept_fields


def as_declared(result: object, tool: Tool, kept: Collection[str]) -> object:
    if tool.entry.returns and _describes_a_list(tool.result_node):
        result = _named_list(result)
    if kept:
        result = keep(result, kept_fields(kept))
    return _with_data(result) if tool.entry.returns else result


def _with_data(result: object) -> object:
    """`returns` also describes JSON that comes as text."""
    if isinstance(result, str):
        result = Result((result,))
    if isinstance(result, Result) and result.data is None:
        found = (json_in(part) for part in result.parts if isinstance(part, str))
        return Result(result.parts, next((d for d in found if d is not None), None))
    return result


def _describes_a_list(returns: Node) -> bool:
    """`returns` lists fields, so a list goes under its one field `result`."""
    fields = returns.properties
    return fields.keys() == {"result"} and fields["result"].core.items is not None


def _named_list(result: object) -> object:
    if isinstance(result, list):
        return {"result": result}
    whole = Result((result,)) if isinstance(result, str) else result
    if not isinstance(whole, Result) or isinstance(whole.data, dict):
        return result
    # Python's MCP servers send each item of a list as a block of its own.
    found = (json_in(part) for part in whole.parts if isinstance(part, str))
    items = [item for item in found if item is not None]
    if len(items) == 1 and (isinstance(items[0], list) or "result" in items[0]):
        items = items[0]
    data = items if whole.data is None else whole.data
    return Result(whole.parts, data if isinstance(data, dict) else {"result": data})
