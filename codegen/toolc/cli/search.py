"""`toolc serve --search`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec import structs

from ..config import Config
from ..findings import CannotRun
from .gates import import_from


def searching(
    build: Callable[[], Any], config: Config, pinned: tuple[str, ...]
) -> Callable[[], Any]:
    """`build`, with search on. A configured gate keeps the search settings that it has."""

    def build_with_search() -> Any:
        gate, generated = build(), import_from(config, config.generated)
        own = gate.search_settings or generated.Search()
        try:
            gate.use_search(structs.replace(own, pinned=(*own.pinned, *pinned)))
        except generated.SetupError as error:
            raise CannotRun(str(error)) from None
        return gate

    return build_with_search
