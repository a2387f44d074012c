"""Propose values for a schema: a plain one first, then those at its edges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, combinations, filterfalse, islice, product
from typing import Any

from ..runtime.schema.descriptions import compact
from ..runtime.schema.keywords import X_RULES
from ..runtime.schema.nodes import Node, Schema
from ..spec.combining import combine
from ..spec.values import value_fault
from .narrowing import Trail, unlisted_key
from .strings import MAX_LENGTH, matching

_TYPES = ("string", "integer", "number", "boolean", "object", "array", "null")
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
_MAX_ITEMS = 20_000
_MAX_TRIES = 400
"""For one schema."""
_MAX_WORK = 20_000
"""For one search, since failures multiply with depth."""
_MAX_DEPTH = 40
_MAX_FILLER = 20_000
"""Characters in a value that only fills a call. Named types can double it at each level."""


class Sampler:
    """One search for example values, with a bound on its work."""

    def __init__(self) -> None:
        self._work = 0
        self._open: list[str] = []
        self._plain: dict[str, list[Any]] = {}

    def values(self, node: Node, rival: Node | None = None) -> Iterator[Any]:
        """Valid values for `node`, among them some just past the limits of `rival`."""
        limits = [_merged(leaf) for leaf in rival.leaves] if rival else []
        proposals = (
            value
            for shape in islice(_shapes(node), _MAX_TRIES)
            for value in self._proposals(shape, limits)
        )
        return self._valid(node, proposals)

    def varied(self, node: Node, rival: Node, depth: int = 3) -> Iterator[Any]:
        """Objects and arrays for `node`, each with one inner value that a rival refuses."""
        for old in node.leaves if depth else ():
            steps: list[str | int] = [*old.properties, unlisted_key(old), 0]
            for step, new in product(steps, rival.leaves):
                inner, other = old.inside(step), new.inside(step)
                if inner and other:
                    values = chain(
                        self.values(inner, other), self.varied(inner, other, depth - 1)
                    )
                    for value in islice(filterfalse(other.is_valid, values), 5):
                        yield from self.calls(((old, step),), value)

    def _valid(self, node: Node, proposals: Iterable[Any]) -> Iterator[Any]:
        for value in islice(proposals, _MAX_TRIES):
            self._work += 1 + _nested_size(value) // 20
            if self._work > _MAX_WORK:
                return
            if value_fault(node, value) is None:
                yield value

    def plain(self, node: Node) -> list[Any]:
        """One valid value, or none."""
        key = compact(node.schema)
        if key not in self._plain:
            if key in self._open or len(self._open) > _MAX_DEPTH:
                return []
            self._open.append(key)
            first = islice(self.values(node), 1)
            self._plain[key] = [v for v in first if len(compact(v)) <= _MAX_FILLER]
            self._open.pop()
        return self._plain[key]

    def calls(self, trail: Trail, value: Any) -> Iterator[Any]:
        """Arguments that hold `value` at the end of `trail`."""
        if not trail:
            yield value
            return
        node, step = trail[-1]
        shape = node.child(_merged(node))
        holders: Iterator[Any]
        if isinstance(step, str):
            holders = self.objects(shape, {step: value})
        else:
            holders = self._arrays(shape, [], [value])
        # Alternatives multiply along the trail, so only the outer levels get them.
        tries = 2 if len(trail) <= 4 else 1
        for holder in islice(self._valid(node, holders), tries):
            yield from self.calls(trail[:-1], holder)

    def _proposals(self, shape: Node, limits: list[Schema]) -> Iterator[Any]:
        schema = shape.schema
        yield from schema.get("examples", ())
        if shape.choices is not None:
            yield from _past_first(shape.choices, limits)
            return
        for kind in sorted(shape.types or _TYPES, key=_TYPES.index):
            if kind == "string":
                yield from _strings(schema, limits)
            elif kind in ("integer", "number"):
                yield from _numbers(schema, limits)
            elif kind == "object":
                yield from self.objects(shape, {}, limits)
            elif kind == "array":
                yield from self._arrays(shape, limits, [])
            else:
                yield from (True, False) if kind == "boolean" else (None,)
        if "default" in schema:
            yield schema["default"]

    def objects(
        self, shape: Node, fixed: dict[str, Any], limits: Iterable[Schema] = ()
    ) -> Iterator[dict[str, Any]]:
        """The fewest keys first, and then more of the optional ones."""
        limits = list(limits)
        required = shape.schema.get("required", [])
        optional = [k for k in shape.properties if k not in required and k not in fixed]
        listed = [key for limit in limits for key in limit.get("properties", ())]
        if limits:
            optional.sort(key=listed.__contains__)
        other = unlisted_key(shape)
        if not shape.closed:
            optional += [k for k in listed if k not in shape.properties] + [other]
        sizes = _sizes("Properties", [shape.schema, *limits], _MAX_ITEMS)
        for extra in chain(
            [()],
            combinations(optional, 1),
            [optional],
            ([*optional, *(f"{other}{n}" for n in range(k))][:k] for k in sizes),
            combinations(optional, 2),
            combinations(optional, 3),
        ):
            keys = [*required, *extra, *fixed]
            keys += [
                needed
                for key, needs in shape.schema.get("dependentRequired", {}).items()
                if key in keys
                for needed in needs
            ]
            if (made := self._filled(shape, keys, fixed)) is not None:
                yield made
                yield from self._reordered(shape, made, fixed)

    def _filled(
        self, shape: Node, keys: list[str], fixed: dict[str, Any]
    ) -> dict[str, Any] | None:
        made = {}
        for key in keys:
            inner = shape.inside(key)
            found = (
                [fixed[key]] if key in fixed else self.plain(inner) if inner else [1]
            )
            if not found:
                return None
            made[str(key)] = found[0]
        return made

    def _reordered(
        self, shape: Node, made: dict[str, Any], fixed: dict[str, Any]
    ) -> Iterator[dict[str, Any]]:
        """Fields that hold one value meet any `ordered` rule."""
        for rule in shape.schema.get(X_RULES, ()):
            free = [key for key in rule["ordered"] if key not in fixed]
            for key in rule["ordered"]:
                if key in made:
                    yield made | dict.fromkeys(free, made[key])

    def _arrays(
        self, shape: Node, limits: list[Schema], start: list[Any]
    ) -> Iterator[list[Any]]:
        first = [v for n in shape.members("prefixItems") for v in self.plain(n)]
        contained = shape.keyword("contains")
        start = start + first + (self.plain(contained) if contained else [])
        item = shape.keyword("items") or shape.child(True)
        sizes = _sizes("Items", [shape.schema, *limits], _MAX_ITEMS)
        for size in dict.fromkeys([shape.schema.get("minItems", 0), 1, 2, *sizes]):
            more = size - len(start)
            if more <= 0:
                yield start
            elif more <= _MAX_ITEMS and (plain := self.plain(item)):
                if shape.schema.get("uniqueItems"):
                    yield start + self._distinct(item, more, start)
                else:
                    yield start + plain * more

    def _distinct(self, item: Node, count: int, taken: list[Any]) -> list[Any]:
        series = (v for n in range(count + 1) for v in (n + 1, f"a{n}"))
        found = dict.fromkeys(map(repr, taken))
        for value in chain(filter(item.is_valid, series), self.values(item)):
            found.setdefault(repr(value), value)
            if len(found) == len(taken) + count:
                break
        return list(found.values())[len(taken) :]


def _nested_size(value: Any) -> int:
    """Roughly how many values a validator visits."""
    return compact(value).count(",") if isinstance(value, (dict, list)) else 0


def _merged(node: Node) -> Schema:
    """Roughly what the node, its reference and its `allOf` say together."""
    schema = {
        k: v for k, v in node.schema.items() if k not in ("$ref", "allOf", "$defs")
    }
    for inner in filter(None, (node.ref, *node.members("allOf"))):
        schema = _joined(schema, _merged(inner))
    return schema


def _joined(one: Schema, other: Schema) -> Schema:
    """Where the two clash, the first wins."""
    both = combine(one, other)
    both.pop("allOf", None)
    if "properties" in both:
        both["properties"] = other.get("properties", {}) | one.get("properties", {})
    return both


def _shapes(node: Node) -> Iterator[Node]:
    """One merged node for each alternative."""
    schema = _merged(node)
    branches = schema.pop("oneOf", None) or schema.pop("anyOf", ())
    if not branches or "type" in schema:
        yield node.child(schema)
    for branch in branches:
        yield from _shapes(node.child(_joined(schema, _merged(node.child(branch)))))


def _past_first(choices: list[Any], limits: list[Schema]) -> list[Any]:
    kept = {repr(value) for limit in limits for value in limit.get("enum", ())}
    return sorted(choices, key=lambda value: repr(value) in kept)


def _sizes(suffix: str, schemas: list[Schema], most: int) -> list[int]:
    """The sizes at and just past each limit."""
    sizes = {
        int(schema[key]) + step
        for schema in schemas
        for key, steps in ((f"min{suffix}", (-1, 0)), (f"max{suffix}", (0, 1)))
        if key in schema
        for step in steps
    }
    return sorted(size for size in sizes if 0 <= size <= most)


def _strings(schema: Schema, limits: list[Schema]) -> Iterator[str]:
    lengths = _sizes("Length", [schema, *limits], MAX_LENGTH)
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


def _numbers(schema: Schema, limits: list[Schema]) -> Iterator[int | float]:
    bounds = [Fraction(str(s[k])) for s in (schema, *limits) for k in _BOUNDS if k in s]
    steps = _STEPS
    if "multipleOf" in schema:
        steps = Fraction(str(schema["multipleOf"])), *steps
    near = (
        (anchor // step + offset) * step
        for step in steps
        for anchor in (1, *bounds)
        for offset in (0, 1, -1, 2)
    )
    between = ((low + high) / 2 for low, high in combinations(bounds[:8], 2))
    seen = set()
    for number in chain(near, bounds, between, (-1, 10**6)):
        whole = number.denominator == 1 or abs(number) > 2**53
        value = int(number) if whole else float(number)
        if value not in seen:
            seen.add(value)
            yield value
