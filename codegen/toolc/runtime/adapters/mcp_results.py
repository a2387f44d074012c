"""Send a call's outcome and its progress to an MCP client."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import AsyncGenerator
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import quote

import msgspec
from mcp import types
from mcp.server import ServerRequestContext

from ..content import Audio, File, Image, Link, Part
from ..gate.call import Progress
from ..outcomes import Outcome, adopted

_NO_MEMORY = (
    "This server keeps no earlier results for a client that sends no credentials, so "
    "calling again will not help. Tell the user to give the client a bearer token."
)


def call_result(
    outcome: Outcome, structured: bool, remembers: bool
) -> types.CallToolResult:
    """`structured` says that the tool's definition has an output schema."""
    text = outcome.text
    if outcome.status != "ok":
        problems = outcome.problems if outcome.status == "rejected" else ()
        if not remembers and any(problem.code == "unknown_id" for problem in problems):
            text = f"{text}\n{_NO_MEMORY}"
        return types.CallToolResult(
            content=[types.TextContent(text=text)], is_error=True
        )
    parts = map(adopted, outcome.parts or [text])
    result = types.CallToolResult(content=list(map(_block, parts)), is_error=False)
    if outcome.json is not None:
        result.structured_content = msgspec.json.decode(outcome.json)
    elif structured:
        with suppress(msgspec.DecodeError):
            result.structured_content = msgspec.json.decode(text)
        # Clients refuse a success that lacks it, as a result that was cut does.
        result.is_error = result.structured_content is None
    return result


def _block(part: Part) -> types.ContentBlock:
    if isinstance(part, str):
        return types.TextContent(text=part)
    if isinstance(part, Link):
        return types.ResourceLink(
            uri=part.uri,
            name=part.name,
            mime_type=part.media_type,
            description=part.description,
        )
    data = base64.b64encode(part.data).decode()
    if isinstance(part, Image):
        return types.ImageContent(data=data, mime_type=part.media_type)
    if isinstance(part, Audio):
        return types.AudioContent(data=data, mime_type=part.media_type)
    return types.EmbeddedResource(resource=_contents(part, data))


def _contents(
    file: File, data: str
) -> types.TextResourceContents | types.BlobResourceContents:
    uri = file.uri or f"attachment:///{quote(file.name or 'file')}"
    if file.media_type.startswith(("text/", "application/json")):
        with suppress(UnicodeDecodeError):
            return types.TextResourceContents(
                uri=uri, mime_type=file.media_type, text=file.data.decode()
            )
    return types.BlobResourceContents(uri=uri, mime_type=file.media_type, blob=data)


@asynccontextmanager
async def progress_sender(ctx: ServerRequestContext[Any]) -> AsyncGenerator[Progress]:
    """A listener for any thread. What it hears is sent in order, before the result."""
    loop, in_order = asyncio.get_running_loop(), asyncio.Lock()
    sending: list[Future[None]] = []

    async def send(*update: Any) -> None:
        async with in_order:
            await ctx.session.report_progress(*update)

    def listen(*update: Any) -> None:
        if is_open:
            sending[:] = [asyncio.run_coroutine_threadsafe(send(*update), loop)]

    is_open = True
    try:
        yield listen
        await asyncio.gather(*map(asyncio.wrap_future, sending), return_exceptions=True)
    finally:
        is_open = False
