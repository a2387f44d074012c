"""Propose strings and numbers near the bounds of a schema, and of its other version."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Context
from fractions import Fraction
from itertools import chain, combinations

from ..runtime.schema.field_types import FIELD_TYPES
from ..runtime.schema.nodes import Node
from ..runtime.schema.traversal import Schema
from .strings import MAX_LENGTH, matching

_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_STRINGS = ("a", "b", "", "a b", " a", "a\nb", "../a", "A1", "é", '"a\tb"@example.com')
_FORMATS = {
    "date": ("2030-01-15", "2030-06-15", "2000-01-15"),
    "date-time": (
        "2030-01-15T09:00:00Z",
        "2030-06-15T09:00:00+01:00",
        "2030-01-15T09:00:00.123456789Z",
    ),
    "time": ("09:00:00Z",),
    "duration": ("P1D", "PT1H", "P1Y"),
    "email": ("a@example.com",),
    "idn-email": ("a@example.com",),
    "uuid": ("123e4567-e89b-42d3-a456-426614174000",),
    "ipv4": ("192.0.2.1",),
    "ipv6": ("2001:db8::1",),
    **dict.fromkeys(("uri", "iri"), ("https://example.com/a", "ftp://example.com/a")),
}
_STEPS: tuple[int | Fraction, ...] = 1, Fraction(1, 2), Fraction(1, 1000)


def edge_sizes(suffix: str, schemas: list[Schema], most: int) -> list[int]:
    """The sizes at and just past each limit."""
    sizes = {
        int(schema[key]) + step
        for schema in schemas
        for key, steps in ((f"min{suffix}", (-1, 0)), (f"max{suffix}", (0, 1)))
        if key in schema
        for step in steps
    }
    return sorted(size for size in sizes if 0 <= size <= most)


def sample_strings(schema: Schema, limits: list[Schema]) -> Iterator[str]:
    lengths = edge_sizes("Length", [schema, *limits], MAX_LENGTH)
    formatted = _FORMATS.get(schema.get("format", ""), ())
    yield from formatted
    if "pattern" in schema:
        yield from matching(schema["pattern"], lengths)
    least = min(schema.get("minLength", 0), MAX_LENGTH)
    yield "a" * (least or 1)
    for stem in *formatted[:1], "a":
        yield from (stem.replace("a", "a" * (n - len(stem) + 1), 1) for n in lengths)
    for stem in formatted[:1]:
        yield from (stem.ljust(length, "a") for length in lengths)
    yield from (text.ljust(least, "a") for text in _STRINGS)


def is_numeric_text(node: Node) -> bool:
    """Whether the node takes a number in quotes too, and holds it to a number's bounds."""
    return node.field_type is not None and FIELD_TYPES[node.field_type].numeric


def has_bounds(schema: Schema) -> bool:
    return not schema.keys().isdisjoint((*_BOUNDS, "multipleOf"))


def sample_numbers(schema: Schema, limits: list[Schema]) -> Iterator[int | float]:
    seen = set()
    for number in _exact_numbers(schema, limits):
        whole = number.denominator == 1 or not -(2**53) <= number <= 2**53
        value = int(number) if whole else float(number)
        if value not in seen:
            seen.add(value)
            yield value


def sample_quoted_numbers(schema: Schema, limits: list[Schema]) -> Iterator[str]:
    """Numbers as text, with all their digits."""
    context = Context(prec=100)
    for number in _exact_numbers(schema, limits):
        yield f"{context.divide(number.numerator, number.denominator):f}"


def _exact_numbers(schema: Schema, limits: list[Schema]) -> Iterator[int | Fraction]:
    bounds = [Fraction(str(s[k])) for s in (schema, *limits) for k in _BOUNDS if k in s]
    steps = _STEPS
    if "multipleOf" in schema:
        steps = Fraction(str(schema["multipleOf"])), *steps
    anchors: list[int | Fraction] = [1, *bounds]
    near = (
        (anchor // step + offset) * step
        for step in steps
        for anchor in anchors
        for offset in (0, 1, -1, 2)
    )
    between = ((low + high) / 2 for low, high in combinations(bounds[:8], 2))
    return chain(near, bounds, between, (-1, 10**6))
