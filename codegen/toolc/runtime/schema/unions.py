"""Tell the object branches of a union apart."""

from __future__ import annotations

from typing import Any

from .descriptions import compact
from .nodes import Node


def shared_tag(cores: list[Node]) -> str | None:
    """The required key whose one fixed value tells these objects apart."""
    for key in cores[0].properties:
        choices = [
            core.properties[key].core.choices
            if key in core.required & core.properties.keys()
            else None
            for core in cores
        ]
        tags = {compact(choice) for choice in choices if choice and len(choice) == 1}
        if len(tags) == len(cores):
            return key
    return None


def likeness(branch: Node, value: dict[str, Any]) -> int:
    """A score that is highest for the branch that this invalid object was meant for."""
    best = -len(value) * 100
    for core in branch.leaves:
        score = -len(core.required - value.keys())
        for key, field in core.properties.items():
            if key in value:
                valid = field.is_valid(value[key])
                fixed = len(field.core.choices or ()) == 1
                score += (50 if valid else -50) if fixed else 2 + valid
        best = max(best, score)
    return best
