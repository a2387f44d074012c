"""Start an MCP server on stdio and read its tool definitions."""

from __future__ import annotations

import logging
import os
import tempfile
from collections.abc import Sequence
from typing import Any, Literal, TextIO

import anyio
import msgspec
from mcp import Client, ConnectionClosedError, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from pydantic import ValidationError

from ..findings import CannotRun
from ..runtime.schema.descriptions import clip, visible
from ..runtime.schema.nodes import path_text
from .definitions import MAX_BYTES

MAX_PAGES = 10_000
_LOG_BYTES = 2_000
_LOG_LINES = 10

Listing = tuple[str, list[dict[str, Any]]]
"""The server's name, which may be empty, and its tools."""


def list_tools(command: Sequence[str], timeout: float) -> Listing:
    # The SDK logs a traceback for each line of a server's output that is not JSON.
    quiet = logging.NullHandler()
    logging.getLogger("mcp").addHandler(quiet)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
        try:
            return anyio.run(_connect, command, timeout, log)
        except (
            ExceptionGroup,
            CannotRun,
            MCPError,
            OSError,
            RuntimeError,
            ValueError,
        ) as error:
            reason = visible(clip(_reason(error, timeout), 500))
            raise CannotRun(
                f"Cannot read the tools of `{visible(command[0])}`: {reason}{_last_lines(log)}"
            ) from None
        finally:
            logging.getLogger("mcp").removeHandler(quiet)


async def _connect(command: Sequence[str], timeout: float, log: TextIO) -> Listing:
    # The user typed this command, so it gets their environment, as it would in a shell.
    server = StdioServerParameters(
        command=command[0], args=list(command[1:]), env=dict(os.environ)
    )
    with anyio.fail_after(timeout):
        try:
            return await _read(server, "auto", log)
        except* ConnectionClosedError:
            pass
        # Servers on early SDKs exit when they are probed for the current protocol.
        log.seek(0)
        log.truncate()
        return await _read(server, "legacy", log)


async def _read(
    server: StdioServerParameters, mode: Literal["auto", "legacy"], log: TextIO
) -> Listing:
    async with Client(stdio_client(server, log), mode=mode, cache=None) as client:
        name = client.server_info.name if client.server_info else ""
        return name, await _pages(client)


async def _pages(client: Client) -> list[dict[str, Any]]:
    tools: list[dict[str, Any]] = []
    cursors: set[str] = set()
    cursor, size = None, 0
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        listed = [
            tool.model_dump(mode="json", by_alias=True, exclude_unset=True)
            for tool in page.tools
        ]
        tools += listed
        cursor = page.next_cursor
        size += len(msgspec.json.encode([listed, cursor]))
        if size > MAX_BYTES:
            raise CannotRun("its list is over 64 MiB.")
        if cursor is None:
            return tools
        if cursor in cursors:
            raise CannotRun("it repeats a cursor, so its list would never end.")
        cursors.add(cursor)
    raise CannotRun(f"its list has not ended after {MAX_PAGES:,} pages.")


def _reason(error: Exception, timeout: float) -> str:
    match error:
        case ExceptionGroup():
            return _reason(error.exceptions[0], timeout)
        case TimeoutError():
            return (
                f"it did not list them in {timeout:g} s. Allow longer with --timeout."
            )
        case OSError():
            return f"it could not be started: {error.strerror}."
        case ConnectionClosedError():
            return "it exited before it had listed them."
        case MCPError():
            return f"it answered with error {error.code}: {error.message}"
        case ValidationError():
            first = error.errors()[0]
            return f"its answer breaks the protocol at {path_text(first['loc'])}: {first['msg']}."
    return str(error)


def _last_lines(log: TextIO) -> str:
    log.buffer.seek(max(0, log.buffer.seek(0, os.SEEK_END) - _LOG_BYTES))
    lines = log.buffer.read().decode(errors="replace").splitlines()[-_LOG_LINES:]
    shown = "".join(f"\n  {visible(line)}" for line in lines)
    return shown and f"\nIts standard error ended with:{shown}"
