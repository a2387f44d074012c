"""The optional libraries that some commands need."""

from __future__ import annotations

from importlib import import_module

from ..findings import CannotRun


def require_mcp(command: str) -> None:
    try:
        import_module(
            "mcp.types.version"
        )  # The SDK's first version has no such module.
    except ImportError:
        raise CannotRun(
            f"`{command}` needs version 2 of the MCP SDK. "
            "Install it with: pip install 'toolc[mcp]'"
        ) from None
