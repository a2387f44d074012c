"""Copy the runtime into the package. An optional part is copied only where it is used."""

from __future__ import annotations

from collections.abc import Collection

from .modules import header
from .templating import RUNTIME

# The files of each optional part, by the folder that holds them.
_OPTIONAL = {
    "adapters": {
        "mcp": ["mcp*.py"],
        "openai-agents": ["openai_agents*.py", "bridge*.py"],
        "pydantic-ai": ["pydantic_ai*.py", "bridge*.py"],
        "langchain": ["langchain*.py", "bridge*.py"],
        "python": ["python*.py"],
        "opentelemetry": ["opentelemetry*.py"],
    },
    "upstreams": {
        "mcp": ["mcp*.py"],
        "http": ["http*.py"],
    },
}


def runtime_files(
    adapters: Collection[str], upstreams: Collection[str] = ()
) -> dict[str, str]:
    """The files of `_runtime`, and a public module for each adapter."""
    copied = {f for f in RUNTIME.rglob("*.py") if f.parent.name not in _OPTIONAL}
    for name, used in ("adapters", adapters), ("upstreams", upstreams):
        folder, parts = RUNTIME / name, _OPTIONAL[name]
        owned = {
            part: {file for pattern in patterns for file in folder.glob(pattern)}
            for part, patterns in parts.items()
        }
        # A file that belongs to no one part serves them all.
        common = set(folder.glob("*.py")).difference(*owned.values())
        for part in used:
            copied |= common | owned[part]
    if "python" in adapters:  # It reads the results of an MCP server in the process.
        copied |= {RUNTIME / "upstreams" / f for f in ("__init__.py", "mcp_content.py")}
    files = {
        f"_runtime/{f.relative_to(RUNTIME).as_posix()}": header() + f.read_text("utf-8")
        for f in copied
    }
    for adapter in adapters:
        name = adapter.replace("-", "_")
        files["adapters/__init__.py"] = header()
        files[f"adapters/{name}.py"] = (
            f"{header()}from .._runtime.adapters.{name} import *"
            "  # noqa: F403, RUF100\n"
        )
    return files
