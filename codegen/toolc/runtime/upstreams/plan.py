"""The format of `forwards.json`: what the compiler tells the runtime about upstreams."""

from __future__ import annotations

from typing import Any

from msgspec import Struct


class Forwarded(Struct, frozen=True, omit_defaults=True):
    """How one tool reaches its upstream."""

    to: str
    route: dict[str, Any]
    fixed: dict[str, Any] = {}
    keep: tuple[str, ...] = ()


class Plan(Struct, frozen=True):
    folder: str
    """The project's folder, from the generated package."""
    upstreams: dict[str, dict[str, Any]]
    tools: dict[str, Forwarded]
