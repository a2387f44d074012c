"""The providers by name. A provider's module is imported when it is first used."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Literal, TypeAlias, get_args

from ..schema.descriptions import listing
from .envelopes import Envelope

Provider: TypeAlias = Literal[
    "openai-chat",
    "openai-responses",
    "openai-compatible",
    "anthropic",
    "gemini",
    "bedrock",
    "mcp",
]
PROVIDERS: tuple[Provider, ...] = get_args(Provider)


def check_provider(provider: str) -> None:
    if provider not in PROVIDERS:
        raise ValueError(
            f"Unknown provider {provider!r}. Use {listing(PROVIDERS, 'or')}."
        )


@cache
def provider_module(provider: str) -> ModuleType:
    check_provider(provider)
    return import_module(f".{provider.replace('-', '_')}", __package__)


def envelope(provider: str) -> Envelope:
    found: Envelope = provider_module(provider).ENVELOPE
    return found
