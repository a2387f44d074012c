"""Values that a spec names and does not hold: `{env: NAME}`, `{context: field}`, `{root: name}`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..feedback.masking import MASK

_SOURCES = ("env", "context", "root")
_SHORTEST_SECRET = 4
"""Masking a shorter value would hit ordinary words and numbers."""


class Unset(Exception):
    """The spec names a variable, a context field or a root that has no value."""


def masked(text: str, secrets: Iterable[str], shortest: int = _SHORTEST_SECRET) -> str:
    """The text without the secrets, as they are or as a URL or JSON may write them."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            for spelling in secret, quote(secret, ""), secret.replace("/", "\\/"):
                text = text.replace(spelling, MASK)
    return text


def references(value: Any) -> Iterator[tuple[str, str]]:
    """The source and the name of each reference in some settings."""
    if isinstance(value, list):
        for item in value:
            yield from references(item)
    elif isinstance(value, dict) and "const" not in value:
        if reference := _reference(value):
            yield reference
        else:
            yield from references(list(value.values()))


def _reference(value: dict[str, Any]) -> tuple[str, str] | None:
    keys = [key for key in value if key != "prefix"]
    if len(keys) == 1 and keys[0] in _SOURCES and isinstance(value[keys[0]], str):
        return keys[0], value[keys[0]]
    return None


class Values:
    """Looks references up for one caller, and remembers which text must not be shown."""

    def __init__(
        self, context: Callable[[str], Any], roots: Mapping[str, Path]
    ) -> None:
        """`context` gives a field's value as JSON, or None."""
        self._context = context
        self._roots = roots
        self._secrets: frozenset[str] = frozenset()

    def resolve(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        reference = _reference(value)
        if reference is None:
            return value["const"]
        found = self._look_up(*reference)
        if isinstance(found, str):
            self._secrets |= {found.strip()}
        return f"{value['prefix']}{found}" if "prefix" in value else found

    def _look_up(self, source: str, name: str) -> Any:
        if source == "root":
            if name not in self._roots:
                raise Unset(f"the root `{name}` was not given")
            return self._roots[name]
        if source == "env":
            if not os.environ.get(name):
                raise Unset(f"the environment variable {name} is not set")
            return os.environ[name]
        found = self._context(name)
        if found is None:
            raise Unset(f"the context has no value for `{name}`")
        return found

    def mask(self, text: str) -> str:
        """The text without any value that came from the environment or the context."""
        return masked(text, self._secrets)
