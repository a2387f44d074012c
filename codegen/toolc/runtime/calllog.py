"""The call log: one line of JSON for each call, appended by any number of processes."""

from __future__ import annotations

import logging
import os
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from .envelope import Limits, Unreadable, read
from .masking import Masking
from .outcomes import Repair
from .tool import Tool

VERSION = 1
logger = logging.getLogger("toolc")
_encode = msgspec.json.Encoder(decimal_format="number").encode


class LoggedProblem(Struct, omit_defaults=True):
    path: str
    code: str
    received: str | None = None
    """As JSON, shortened."""


class Record(Struct, kw_only=True, omit_defaults=True):
    """One call. Fields at their defaults are not written."""

    version: int
    time: float
    """Seconds since the epoch."""
    conversation: str
    tool: str
    provider: str | None = None
    arguments: Any | UnsetType = UNSET
    """As they arrived: a string holds JSON text. Left out when they cannot be logged."""
    masked: list[str] = []
    """The paths in `arguments` whose values were hidden."""
    status: Literal["ok", "rejected", "denied", "needs_approval", "failed"]
    stage: Literal["parse", "gate"] = "gate"
    """`parse` when the tool's name, the envelope, the schema or a rule refused the call."""
    problems: list[LoggedProblem] = []
    repairs: list[Repair] = []
    denied: str | None = None
    """The guard that denied the call. `path` is a security event."""
    repeated: bool = False
    resumed: bool = False
    converts: bool = False
    """The gate had lossless conversions switched on."""
    duration_ms: float


def loggable(
    tool: Tool | None, arguments: Any, limits: Limits
) -> tuple[Any, list[str]]:
    """The arguments as the log may hold them, and the paths that were hidden."""
    secret = tool is not None and tool.entry.sensitive
    try:
        if isinstance(arguments, (bytes, bytearray)):
            arguments = arguments.decode()
        if isinstance(arguments, str) and not secret:
            return arguments if len(
                arguments.encode()
            ) <= limits.max_bytes else UNSET, []
        value = read(arguments, limits, [])
    except (Unreadable, UnicodeError):
        return UNSET, []
    if tool is None or not secret:
        return arguments, []
    masking = Masking(tool.node, value)
    if not isinstance(masking.value, dict):
        return UNSET, []
    return masking.value, masking.paths


def append(path: str | os.PathLike[str], record: Record) -> None:
    """Add a line with one write, so that lines from several processes do not mix."""
    line = _encode(record) + b"\n"
    with open(path, "a+b", buffering=0, opener=_private) as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # A crash tore the last line; do not join it.
                line = b"\n" + line
        file.write(line)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
