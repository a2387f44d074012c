"""Listen for `toolc serve --http`."""

from __future__ import annotations

import socket
from contextlib import suppress
from hmac import compare_digest
from typing import Any

import click
import uvicorn
from mcp.server import Server
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl

from ..findings import CannotRun


class _Verifier:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = [token.encode() for token in tokens]

    async def verify_token(self, token: str) -> AccessToken | None:
        for number, known in enumerate(self._tokens):
            if compare_digest(token.encode(), known):
                return AccessToken(token=token, client_id=str(number), scopes=[])
        return None


def _in_url(host: str) -> str:
    return f"[{host}]" if host.count(":") > 1 and "[" not in host else host


def serve_http(
    server: Server[Any],
    host: str,
    port: int,
    allowed: tuple[str, ...],
    tokens: list[str],
) -> None:
    # The SDK turns its checks on by itself only for three spellings of loopback.
    names = map(_in_url, ("127.0.0.1", "localhost", "::1", host, *allowed))
    hosts = [name + any_port for name in names for any_port in ("", ":*")]
    origins = [f"{scheme}://{name}" for name in hosts for scheme in ("http", "https")]
    app = server.streamable_http_app(
        transport_security=TransportSecuritySettings(
            allowed_hosts=hosts, allowed_origins=origins
        ),
        # The SDK wants an issuer, which it publishes only with a resource's URL.
        auth=AuthSettings(
            issuer_url=AnyHttpUrl("http://localhost"), resource_server_url=None
        ),
        token_verifier=_Verifier(tokens) if tokens else None,
    )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise CannotRun(f"Cannot listen on port {port}: {error.strerror}") from None
    # asyncio leaves Nagle's algorithm on for this socket, which adds 40 ms to a call.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    click.echo(f"Serving MCP at http://{_in_url(host)}:{port}/mcp", err=True)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
