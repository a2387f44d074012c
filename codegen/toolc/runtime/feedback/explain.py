"""Find every fault in an invalid value.

jsonschema-rs judges each part. This module only descends to the parts that fail, because
asking for all errors at once takes exponential time on recursive unions and has no limit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from ..outcomes import Problem
from ..schema.descriptions import CLEAN_LINE, expected, limit_words, listing
from ..schema.field_types import UNCLEAN
from ..schema.nodes import Node, Schema, Steps, is_annotation, subschemas
from ..schema.patterns import budget
from ..schema.unions import closest, plausible, shared_tag
from .problems import (
    Fault,
    broken_rule,
    missing,
    needless_null,
    unknown_key,
    unmet,
    wrong_value,
)

_CONTAINERS = (dict, list, tuple)
# Keywords whose errors could be countless, so each is judged as a whole.
_WHOLE = ("propertyNames", "dependentSchemas")
_COMBINING = frozenset({"$ref", "allOf", "anyOf", "oneOf", "if", *_WHOLE})
_NOT_OWN = (
    _COMBINING
    | {"$defs", "then", "else", "items", "prefixItems", "unevaluatedItems"}
    | {"properties", "required", "additionalProperties", "patternProperties"}
    | {"unevaluatedProperties"}
)
_PLAIN_OBJECT = {"type", "properties", "required", "additionalProperties", "$defs"}
# A value gets one fault from its own keywords: that of the first code that it breaks.
_KEYWORDS = {
    "type": ("type",),
    "enum": ("enum", "const"),
    "line": ("not",),
    "format": ("format",),
    "pattern": ("pattern",),
    "range": ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"),
    "multiple": ("multipleOf",),
    "length": ("minLength", "maxLength"),
    "size": ("minItems", "maxItems", "minProperties", "maxProperties"),
    "repeated_item": ("uniqueItems",),
    "requires": ("dependentRequired",),
}


class _Plan:
    """A node's own keywords in groups, each with its code and its validator."""

    def __init__(self, node: Node) -> None:
        self.combines = not _COMBINING.isdisjoint(node.schema)
        judging = {keyword for keyword in node.schema if not is_annotation(keyword)}
        self.only_fields = judging <= _PLAIN_OBJECT and "object" in node.types
        own = {
            keyword: setting
            for keyword, setting in node.schema.items()
            if keyword not in _NOT_OWN and not is_annotation(keyword)
        }
        groups = {
            code: {keyword: own.pop(keyword) for keyword in keywords if keyword in own}
            for code, keywords in _KEYWORDS.items()
            if code != "line" or own.get("not") == UNCLEAN
        }
        self.groups: list[tuple[str, Schema, Callable[[Any], bool]]] = [
            (code, schema, node.compile(schema).is_valid)
            for code, schema in {**groups, "schema": own}.items()
            if schema
        ]


def _plan(node: Node) -> _Plan:
    plan: _Plan = node.notes.get("plan") or node.notes.setdefault("plan", _Plan(node))
    return plan


def faults(node: Node, value: Any, steps: Steps = ()) -> Iterator[Fault]:
    """The faults of a value that a whole schema refuses. There is always at least one."""
    if "has_secrets" not in node.notes:
        parts = subschemas(node.schema)
        node.notes["has_secrets"] = any(part.get("x-sensitive") for part in parts)
    for fault in _field_faults(node, value, steps):
        if fault.quoting_step and not node.notes["has_secrets"]:
            fault.next_step = fault.quoting_step
        yield fault


def first_problem(node: Node, value: Any) -> Problem | None:
    """What is wrong with a value, or None if it is valid."""
    budget.reset()
    return None if node.is_valid(value) else next(faults(node, value)).problem()


def first_problem_in_text(node: Node, text: str) -> Problem | None:
    return first_problem(node, msgspec.json.decode(text))


def _field_faults(field: Node, value: Any, steps: Steps) -> Iterable[Fault]:
    plan = _plan(field)
    # The usual cases, a plain value or a plain object, cannot give a fault twice.
    if plan.only_fields and isinstance(value, dict):
        return _object_faults(field, value, steps)
    if not (plan.combines or isinstance(value, _CONTAINERS)) and (
        fault := _own_fault(field, field, plan, value, steps)
    ):
        return (fault,)
    return _distinct_faults(field, value, steps)


def _distinct_faults(field: Node, value: Any, steps: Steps) -> Iterator[Fault]:
    seen = set()
    for fault in _faults(field, field, value, steps):
        key = fault.steps, fault.expected
        if key not in seen:
            seen.add(key)
            yield fault
    if not seen:
        yield unmet(field, field.schema, value, steps)


def _faults(field: Node, node: Node, value: Any, steps: Steps) -> Iterator[Fault]:
    """`field` is where the value stands; `node` is the part of its schema that fails."""
    if "x-rule" in node.schema:
        yield broken_rule(node.schema["x-rule"], value, steps)
        return
    plan = _plan(node)
    if fault := _own_fault(field, node, plan, value, steps):
        yield fault
        if fault.code == "type":
            return
    if isinstance(value, dict):
        yield from _object_faults(node, value, steps)
    elif isinstance(value, (list, tuple)):
        prefix, rest = node.members("prefixItems"), node.keyword("items")
        for index, item in enumerate(value):
            inner = prefix[index] if index < len(prefix) else rest
            if inner and not inner.is_valid(item):
                yield from _field_faults(inner, item, (*steps, index))
    if plan.combines:
        yield from _combined_faults(field, node, value, steps)


def _own_fault(
    field: Node, node: Node, plan: _Plan, value: Any, steps: Steps
) -> Fault | None:
    for code, broken, is_valid in plan.groups:
        if not is_valid(value):
            return _worded(field, node, code, broken, value, steps)
    return None


def _worded(
    field: Node, node: Node, code: str, broken: Schema, value: Any, steps: Steps
) -> Fault:
    if code == "requires":
        return broken_rule({code: broken["dependentRequired"]}, value, steps)
    if code == "schema":
        return unmet(field, broken, value, steps)
    words = expected(field)
    if code == "line":
        words = f"{words}, on {CLEAN_LINE}"
    elif node not in field.leaves:
        limits = expected(node) if node.types else ", ".join(limit_words(node.schema))
        words = limits or words
    return wrong_value(field, value, steps, code, words)


def _combined_faults(
    field: Node, node: Node, value: Any, steps: Steps
) -> Iterator[Fault]:
    parts = [node.ref, *node.members("allOf")]
    if condition := node.keyword("if"):
        parts.append(node.keyword("then" if condition.is_valid(value) else "else"))
    for part in parts:
        if part and not part.is_valid(value):
            yield from _faults(field, part, value, steps)
    for keyword in "anyOf", "oneOf":
        if keyword in node.schema:
            branches = node.members(keyword)
            matches = sum(branch.is_valid(value) for branch in branches)
            if not matches:
                yield from _union_faults(field, branches, value, steps)
            elif matches > 1 and keyword == "oneOf":
                yield unmet(field, {keyword: node.schema[keyword]}, value, steps)
    for keyword in _WHOLE:
        if keyword in node.schema:
            if keyword not in node.notes:
                node.notes[keyword] = node.child({keyword: node.schema[keyword]})
            if not node.notes[keyword].is_valid(value):
                yield unmet(field, node.notes[keyword].schema, value, steps)


def _object_faults(node: Node, value: dict[str, Any], steps: Steps) -> Iterator[Fault]:
    fields = node.properties
    patterned = "patternProperties" in node.schema
    free = None
    for key, item in value.items():
        field = fields.get(key)
        if field is None or patterned:
            covering = _covering(node, key)
            if covering is None:
                free = [k for k in fields if k not in value] if free is None else free
                yield unknown_key(node, key, item, free, steps)
            for inner in covering or ():
                if not inner.is_valid(item):
                    yield from _field_faults(inner, item, (*steps, key))
        if field is None or field.is_valid(item):
            continue
        if item is None and key not in node.required:
            yield needless_null(field, (*steps, key))
        else:
            yield from _field_faults(field, item, (*steps, key))
    for key in node.schema.get("required", ()):
        if key not in value:
            yield missing(fields.get(key), (*steps, key))


def _covering(node: Node, key: str) -> list[Node] | None:
    """The schemas that a key gets apart from `properties`; None if it is not allowed."""
    if node.closed:
        return None
    if "patterned" not in node.notes:
        node.notes["patterned"] = [
            (node.child({"pattern": pattern}), node.child(schema))
            for pattern, schema in node.schema.get("patternProperties", {}).items()
        ]
    covering = [inner for name, inner in node.notes["patterned"] if name.is_valid(key)]
    if covering or key in node.properties:
        return covering
    if node.schema.get("additionalProperties") is False:
        return None
    extra = node.keyword("additionalProperties")
    return [extra] if extra else []


def _union_faults(
    field: Node, branches: list[Node], value: Any, steps: Steps
) -> Iterator[Fault]:
    """The faults of the branch that the model meant."""
    leaves = plausible([leaf for b in branches for leaf in b.leaves], value)
    fitting = [b for b in branches if any(leaf in leaves for leaf in b.leaves)]
    if len(fitting) > 1 and isinstance(value, dict):
        if undecided := _undecided(field, fitting, value, steps):
            yield undecided
            return
        leaf = closest(leaves, value)
        fitting = [next(b for b in fitting if leaf in b.leaves)]
    if len(fitting) == 1:
        meant = fitting[0]
        whole = isinstance(value, _CONTAINERS)
        yield from _faults(meant if whole else field, meant, value, steps)
    else:
        words = "; or ".join(dict.fromkeys(map(expected, branches)))
        yield wrong_value(field, value, steps, "format" if fitting else "type", words)


def _undecided(
    field: Node, branches: list[Node], value: dict[str, Any], steps: Steps
) -> Fault | None:
    """The fault of an object that does not say which branch it is."""
    if all(branch.schema.keys() == {"required"} for branch in branches):
        options = [listing(branch.schema["required"]) for branch in branches]
        words, step = f"one of: {'; '.join(options)}", f"Add {listing(options, 'or')}."
        return Fault(steps, "at_least_one", [], words, step)
    tag = shared_tag([branch.core for branch in branches])
    if tag is None:
        return None
    tags = [branch.core.properties[tag] for branch in branches]
    if tag in value and any(node.is_valid(value[tag]) for node in tags):
        return None
    either = field.child(
        {"enum": [c for node in tags for c in node.core.choices or ()]}
    )
    if tag not in value:
        return missing(either, (*steps, tag))
    return wrong_value(either, value[tag], (*steps, tag), "enum", expected(either))
