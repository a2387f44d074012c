"""The optional libraries that some commands need."""

from __future__ import annotations

from importlib import import_module

from ..findings import CannotRun


def require_mcp(command: str) -> None:
    try:
        # The SDK's first version has no such module.
        import_module("mcp.types.version")
    except ImportError:
        raise CannotRun(
            f"`{command}` needs version 2 of the MCP SDK. "
            "Install it with: pip install 'toolc[mcp]'"
        ) from None
