"""Fit an upstream's result to its tool's `returns` and `keep`."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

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
        return Result(result.parts, next(_json_parts(result), None))
    return result


def _json_parts(result: Result) -> Iterator[Any]:
    found = (json_in(part) for part in result.parts if isinstance(part, str))
    return (data for data in found if data is not None)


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
    if whole.data is not None:
        return Result(whole.parts, {"result": whole.data})
    # Python's MCP servers send each item of a list as a block of its own.
    items = list(_json_parts(whole))
    is_whole = len(items) == 1 and (isinstance(items[0], list) or "result" in items[0])
    data = items[0] if is_whole else items
    return Result(whole.parts, data if isinstance(data, dict) else {"result": data})
