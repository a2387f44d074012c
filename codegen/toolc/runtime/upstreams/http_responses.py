"""Turn a response into a tool's result, or into its failure."""

from __future__ import annotations

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import unquote_plus

import msgspec
from aiohttp import ClientResponse
from yarl import URL

from ..content import Audio, File, Image, Result
from ..outcomes import ToolError
from .backend import CREDENTIAL_HIDDEN, Note
from .http_credentials import Credentials
from .http_route import bare_type, is_json
from .values import SHORTEST_CREDENTIAL, masked

MAX_BYTES = 16 * 1024 * 1024
"""The most of a response that is read, after it has been decompressed."""
MAX_ERROR_CHARS = 2000
_DESCRIBING = ("Location", "Allow", "ETag", "Last-Modified")


async def read(response: ClientResponse) -> bytes:
    """The body, or a little more than the limit of it."""
    limit = MAX_BYTES if response.status < 300 else 32 * MAX_ERROR_CHARS
    chunks, size = [], 0
    while size <= limit and (chunk := await response.content.readany()):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def result(
    response: ClientResponse, body: bytes, is_read: bool, credentials: Credentials
) -> object:
    if len(body) > MAX_BYTES:
        words = (
            f"{_status(response)}, but the response is over 16 MiB and was not read."
        )
        if is_read:
            raise ToolError(f"{words} Ask for less: filter it, or take one page.")
        return Note(f"{words} The request succeeded.")
    if not body:
        sized = ("Content-Type", "Content-Length") if response.method == "HEAD" else ()
        lines = [
            f"{name}: {response.headers[name]}"
            for name in (*_DESCRIBING, *sized)
            if name in response.headers
        ]
        return Note(masked("\n".join([_status(response), *lines]), credentials.secrets))
    next_page = _next_page(response, credentials)
    kind = bare_type(response.headers.get("Content-Type", ""))
    if kind.startswith(("image/", "audio/")) and not kind.endswith("+xml"):
        return (Image if kind.startswith("image/") else Audio)(body, kind)
    text = _text(response, body)
    if text is None or kind == "application/pdf":
        stated = response.content_disposition
        name = stated.filename if stated else None
        return File(body, kind or "application/octet-stream", name)
    # Some APIs write the caller's token into their links to other pages.
    shown = masked(text, credentials.secrets, SHORTEST_CREDENTIAL)
    notes = [note for note in (shown != text and CREDENTIAL_HIDDEN, next_page) if note]
    data = None
    if is_json(kind) or not kind:
        with suppress(msgspec.DecodeError, RecursionError):
            data = msgspec.json.decode(shown)
    if notes:
        return Result((shown, *notes), data)
    return text if data is None else data


def failure(
    response: ClientResponse, body: bytes, credentials: Credentials
) -> ToolError:
    words = f"{_status(response)}."
    if response.status in (401, 403) and credentials.missing:
        words += (
            " The application has not set the credentials for this API; tell the user."
        )
    if (wait := retry_after(response)) is not None:
        words += f" The API asks to wait {wait:.0f} s before the next request."
    if response.status < 400:
        words += " The redirect was not followed."
    text = masked(_text(response, body, "replace") or "", credentials.secrets).strip()
    if len(text) > MAX_ERROR_CHARS:
        # A word that is cut in half could be a secret that nothing would then recognise.
        text = re.sub(
            r"[\w./+=~%-]{0,200}$", "… [cut]", text[:MAX_ERROR_CHARS], count=1
        )
    return ToolError(f"{words}\n{text}".strip())


def retry_after(response: ClientResponse) -> float | None:
    """The seconds that the server asks for, as a number or as a date."""
    value = response.headers.get("Retry-After", "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return None


def _status(response: ClientResponse) -> str:
    reason = response.reason or ""
    return (
        f"HTTP {response.status} {reason[:60] if reason.isprintable() else ''}".strip()
    )


def _text(response: ClientResponse, body: bytes, errors: str = "strict") -> str | None:
    """None for bytes that are not text."""
    header = response.headers.get("Content-Type", "").lower()
    charset = (
        response.charset if "charset" in header and "utf-8" not in header else None
    )
    try:
        text = body.decode(charset or "utf-8-sig", errors)
    except (UnicodeError, LookupError):
        if not header.startswith("text/"):
            return None
        text = body.decode(errors="replace")
    return None if "\0" in text else text


def _next_page(response: ClientResponse, credentials: Credentials) -> Note | None:
    if "Link" not in response.headers:
        return None
    with suppress(ValueError):
        for relations, link in response.links.items():
            if "next" in str(relations).lower().split():
                url = URL(link["url"])
                pairs = credentials.stripped(url.raw_query_string)
                sent = response.url.raw_query_string.split("&")
                address = f"{url.with_query(None)}?{'&'.join(pairs)}".removesuffix("?")
                words = f"Next page: {address}"
                if changed := [
                    unquote_plus(pair) for pair in pairs if pair not in sent
                ]:
                    words += f"\nTo get it, repeat this call with {', '.join(changed)}"
                return Note(masked(words, credentials.secrets))
    return None
