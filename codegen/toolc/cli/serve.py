"""`toolc serve`."""

from __future__ import annotations

import ipaddress
import signal
import socket
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..config import find_config
from ..findings import CannotRun
from ..runtime.gate.state import digest
from .extras import require_mcp
from .gates import gate_factory, gate_options

if TYPE_CHECKING:
    from mcp.server import Server
    from starlette.requests import Request

_HTTP_OPTIONS = ("host", "port", "allow_host", "single_user")


@click.command()
@gate_options
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="The project's folder, for clients that start the server elsewhere.",
)
@click.option("--http", is_flag=True, help="Serve streamable HTTP at /mcp, not stdio.")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="The port to listen on; 0 picks a free one.",
)
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="Another name for this server in Host and Origin headers. May be repeated.",
)
@click.option(
    "--single-user",
    is_flag=True,
    help="Treat every HTTP request as the same caller. Loopback only.",
)
def serve(
    context: tuple[str, ...],
    roots: tuple[str, ...],
    project: Path,
    http: bool,
    host: str,
    port: int,
    allow_host: tuple[str, ...],
    single_user: bool,
) -> None:
    """Serve the tools over MCP, on stdio by default."""
    source = click.get_current_context().get_parameter_source
    for option in _HTTP_OPTIONS:
        if not http and source(option) is not ParameterSource.DEFAULT:
            raise CannotRun(f"--{option.replace('_', '-')} needs --http.")
    local = all(map(_is_loopback, (host, *allow_host)))
    if single_user and not local:
        raise CannotRun(
            "--single-user would let everyone who reaches this server share one "
            "conversation. Use it on loopback only."
        )
    require_mcp("toolc serve")
    from ..runtime.adapters.mcp import mcp_http_server, serve_stdio

    config = find_config(project)
    build = gate_factory(config, context, roots)
    if not http:
        # The SDK waits for input in a thread, which KeyboardInterrupt cannot stop.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        serve_stdio(build, name=config.root.name)
        return
    build()  # A fault in the set-up stops the command, not the first request.
    if not local:
        click.echo(
            "Warning: whoever reaches this server can run its tools. It checks no credentials.",
            err=True,
        )
    server = mcp_http_server(
        lambda _: build(),
        caller=(lambda _: "the user") if single_user else _credential,
        name=config.root.name,
    )
    _serve_http(server, host, port, allow_host)


def _credential(request: Request) -> str | None:
    """Nothing is verified: a token only keeps its holder apart from other callers."""
    header = request.headers.get("authorization", "")
    return digest(header.encode()) if header.partition(" ")[2].strip() else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _in_url(host: str) -> str:
    return f"[{host}]" if host.count(":") > 1 and "[" not in host else host


def _serve_http(
    server: Server[Any], host: str, port: int, allowed: tuple[str, ...]
) -> None:
    import uvicorn
    from mcp.server.transport_security import TransportSecuritySettings

    # The SDK turns its checks on by itself only for three spellings of loopback.
    names = map(_in_url, ("127.0.0.1", "localhost", "::1", host, *allowed))
    hosts = [name + any_port for name in names for any_port in ("", ":*")]
    origins = [f"{scheme}://{name}" for name in hosts for scheme in ("http", "https")]
    app = server.streamable_http_app(
        transport_security=TransportSecuritySettings(
            allowed_hosts=hosts, allowed_origins=origins
        )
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
