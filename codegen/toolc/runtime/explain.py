"""Find every fault in an invalid value, and say what to do about each.

jsonschema-rs judges each part. This module only descends to the parts that fail, because
asking for all errors at once takes exponential time on recursive unions and has no limit.
"""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from msgspec import UNSET, Struct

from .corrections import LEAVE_OUT, Rename, certain_value, same_name
from .kinds import UNCLEAN
from .outcomes import Problem
from .schema import Node, Steps, is_annotation, json_type, path_text, without
from .wording import (
    CLEAN_LINE,
    clip,
    compact,
    expected,
    field_words,
    limit_words,
    listing,
    rule_words,
    show,
)

# Keywords that this module descends into; the rest are judged where they stand.
_DESCENDED = frozenset(
    {"$ref", "$defs", "allOf", "anyOf", "oneOf", "if", "then", "else"}
    | {"properties", "required", "additionalProperties", "patternProperties"}
    | {"items", "prefixItems"}
)
# Keywords whose errors could be countless, so each is judged as a whole.
_WHOLE = ("propertyNames", "dependentSchemas")
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
_CODES = {
    "const": "enum",
    **dict.fromkeys(
        ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"), "range"
    ),
    **dict.fromkeys(("minLength", "maxLength"), "length"),
    **dict.fromkeys(("minItems", "maxItems", "minProperties", "maxProperties"), "size"),
    "multipleOf": "multiple",
    "uniqueItems": "repeated_item",
}
_NEXT_STEPS = {
    "type": "Send it as that type.",
    "enum": "Use one of those values, exactly as written.",
    "range": "Choose a value in that range.",
    "length": "Send text of that length.",
    "size": "Send that many.",
    "multiple": "Round it to such a multiple.",
    "repeated_item": "List each item once.",
    "format": "Write it in that form.",
    "pattern": "Write it in that form.",
    "line": "Remove the line breaks, outer spaces and invisible characters.",
}
_PRIORITY = ("type", "enum", "line", "format", "pattern")


class Fault(Struct):
    """A problem before it is shown: where it is, and the certain fix if there is one."""

    steps: Steps
    code: str
    received: Any
    expected: str
    next_step: str
    fix: Any = UNSET

    def problem(self) -> Problem:
        return Problem(
            path=path_text(self.steps),
            code=self.code,
            received=self.received,
            expected=self.expected,
            next_step=self.next_step,
        )


def source_advice(node: Node) -> str | None:
    """The author's next step for this field, or the tool that supplies its value."""
    if "advice" not in node.notes:
        advice = node.mark("x-hint")
        if advice is None and (sources := node.mark("x-from")):
            tools = listing(dict.fromkeys(source["tool"] for source in sources), "or")
            advice = f"Call {tools} first, and use a value from its result."
        node.notes["advice"] = advice
    words: str | None = node.notes["advice"]
    return words


def faults(node: Node, value: Any, steps: Steps = ()) -> Iterator[Fault]:
    """The faults of a value that `node` refuses. There is always at least one."""
    seen = set()
    for fault in _faults(node, node, value, steps):
        key = fault.steps, fault.expected
        if key not in seen:
            seen.add(key)
            yield fault
    if not seen:
        yield _unmet(node, node.schema, value, steps)


def _faults(field: Node, node: Node, value: Any, steps: Steps) -> Iterator[Fault]:
    """`field` is where the value stands; `node` is the part of its schema that fails."""
    schema = node.schema
    if "x-rule" in schema:
        yield _broken_rule(schema["x-rule"], value, steps)
        return
    if "own" not in node.notes:
        own = {
            k: v
            for k, v in schema.items()
            if k not in _DESCENDED and k not in _WHOLE and k not in _UNEVALUATED
        }
        node.notes["own"] = node.compile(own)
        node.notes["more"] = not schema.keys().isdisjoint(_COMBINING)
    if not node.notes["own"].is_valid(value):
        fault = _own_fault(field, node, value, steps)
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
                yield from faults(inner, item, (*steps, index))
    if node.notes["more"]:
        yield from _combined_faults(field, node, value, steps)


_COMBINING = frozenset({"$ref", "allOf", "anyOf", "oneOf", "if", *_WHOLE})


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
        if branches := node.members(keyword):
            matches = sum(branch.is_valid(value) for branch in branches)
            if not matches:
                yield from _union_faults(field, branches, value, steps)
            elif matches > 1 and keyword == "oneOf":
                yield _unmet(field, {keyword: node.schema[keyword]}, value, steps)
    for keyword in _WHOLE:
        if keyword in node.schema:
            if keyword not in node.notes:
                node.notes[keyword] = node.child({keyword: node.schema[keyword]})
            if not node.notes[keyword].is_valid(value):
                yield _unmet(field, node.notes[keyword].schema, value, steps)


def _own_fault(field: Node, node: Node, value: Any, steps: Steps) -> Fault:
    schema = node.schema
    keywords = [error.schema_path[0] for error in node.notes["own"].iter_errors(value)]
    codes = [
        "line" if k == "not" and schema[k] == UNCLEAN else _CODES.get(k, k)
        for k in keywords
    ]
    code = codes[0]
    if len(codes) > 1:
        code = next((c for c in _PRIORITY if c in codes), code)
    if code == "dependentRequired":
        return _broken_rule({"requires": schema[code]}, value, steps)
    if code not in _NEXT_STEPS:
        return _unmet(
            field, {code: schema[code]} if code in schema else schema, value, steps
        )
    words = expected(field)
    if code == "line":
        words = f"{words}, on {CLEAN_LINE}"
    elif node not in field.leaves:
        words = (
            expected(node) if node.types else ", ".join(limit_words(schema)) or words
        )
    return _wrong_value(field, value, steps, code, words)


def _wrong_value(field: Node, value: Any, steps: Steps, code: str, words: str) -> Fault:
    fix = certain_value(field, value)
    if fix is not UNSET:
        step = f"Send {show(fix, 200)} instead."
    else:
        step = source_advice(field) or _NEXT_STEPS[code]
    return Fault(steps, code, value, words, step, fix)


def _unmet(field: Node, schema: dict[str, Any], value: Any, steps: Steps) -> Fault:
    if schema == {"not": {}}:
        return Fault(steps, "not_allowed", value, "no value here", "Leave it out.")
    rules = without(schema, lambda key: key == "$defs" or is_annotation(key))
    words = f"a value that satisfies {clip(compact(rules), 400)}"
    return Fault(
        steps, "schema", value, words, source_advice(field) or "Change it to fit."
    )


def _broken_rule(rule: dict[str, Any], value: dict[str, Any], steps: Steps) -> Fault:
    ((name, keys),) = rule.items()
    if name == "requires":
        key = next(k for k in keys if k in value and not value.keys() >= set(keys[k]))
        absent = [k for k in keys[key] if k not in value]
        step = f"Add {listing(absent)}, or leave {key} out."
        return Fault((*steps, absent[0]), name, None, rule_words(rule), step)
    given = [key for key in keys if key in value]
    step = (
        f"Keep only one of {listing(given)}."
        if given
        else f"Add {listing(keys, 'or')}."
    )
    return Fault(steps, name, given, rule_words(rule), step)


def _object_faults(node: Node, value: dict[str, Any], steps: Steps) -> Iterator[Fault]:
    fields = node.properties
    missing = [key for key in node.schema.get("required", ()) if key not in value]
    for key, item in value.items():
        field = fields.get(key)
        if field is None or "patternProperties" in node.schema:
            yield from _unlisted_faults(node, key, value, missing, steps)
        if field is None or field.is_valid(item):
            continue
        if item is None and key not in node.required:
            step = "Leave it out instead of sending null."
            yield Fault((*steps, key), "type", None, expected(field), step, LEAVE_OUT)
        else:
            yield from faults(field, item, (*steps, key))
    for key in missing:
        field = fields.get(key)
        advice = source_advice(field) if field else None
        words = expected(field) if field else "a value"
        yield Fault((*steps, key), "missing", None, words, advice or "Add it.")


def _unlisted_faults(
    node: Node, key: str, value: dict[str, Any], missing: list[str], steps: Steps
) -> Iterator[Fault]:
    if "patterned" not in node.notes:
        node.notes["patterned"] = [
            (node.child({"pattern": pattern}), node.child(schema))
            for pattern, schema in node.schema.get("patternProperties", {}).items()
        ]
    covering = [inner for name, inner in node.notes["patterned"] if name.is_valid(key)]
    if not covering and key not in node.properties:
        if node.schema.get("additionalProperties") is False:
            yield _unknown_key(node, key, value, missing, steps)
        elif extra := node.keyword("additionalProperties"):
            covering = [extra]
    for inner in covering:
        if not inner.is_valid(value[key]):
            yield from faults(inner, value[key], (*steps, key))


def _unknown_key(
    node: Node, key: str, value: dict[str, Any], missing: list[str], steps: Steps
) -> Fault:
    item = value[key]
    if "fields" not in node.notes:
        names = field_words(node)
        patterned = listing(node.schema.get("patternProperties", ()), "or")
        names += f" and keys matching {patterned}" if patterned else ""
        node.notes["fields"] = f"only {names}" if names else "no fields"
    free = [name for name in node.properties if name not in value]
    fix: Any = UNSET
    if twin := same_name(key, free):
        step, fix = f"Rename it to {twin}.", Rename(twin)
    elif isinstance(item, dict) and item and item.keys() <= set(free):
        step, fix = (
            f"Remove this wrapper and send {listing(item)} directly.",
            Rename(None),
        )
    elif near := nearest(key, free):
        step = f"If you meant {near}, rename it; otherwise remove it."
    elif len(missing) == 1:
        step = f"If you meant {missing[0]}, rename it; otherwise remove it."
    else:
        step = "Remove it."
    return Fault((*steps, key), "unknown_field", item, node.notes["fields"], step, fix)


def nearest(word: str, words: list[str], likeness: float = 0.6) -> str | None:
    """The word that this one is most likely a misspelling of."""
    if not words or len(word) > 128:
        return None
    close = get_close_matches(word, words, 1, likeness)
    return same_name(word, words) or (close[0] if close else None)


def _union_faults(
    field: Node, branches: list[Node], value: Any, steps: Steps
) -> Iterator[Fault]:
    """The faults of the branch that the model meant."""
    kind = json_type(value)
    kinds = {kind, "number"} if kind == "integer" else {kind}
    fitting = [
        branch
        for branch in branches
        if any(not leaf.types or kinds & set(leaf.types) for leaf in branch.leaves)
    ]
    if len(fitting) > 1 and isinstance(value, dict):
        if all(branch.schema.keys() == {"required"} for branch in fitting):
            options = [listing(branch.schema["required"]) for branch in fitting]
            words = f"one of: {'; '.join(options)}"
            yield Fault(
                steps, "at_least_one", [], words, f"Add {listing(options, 'or')}."
            )
            return
        if tag := shared_tag([branch.core for branch in fitting]):
            tags = [branch.core.properties[tag] for branch in fitting]
            if not any(t.is_valid(value.get(tag)) for t in tags):
                either = field.child(
                    {"enum": [(t.core.choices or [])[0] for t in tags]}
                )
                if tag in value:
                    yield from faults(either, value[tag], (*steps, tag))
                else:
                    yield Fault(
                        (*steps, tag), "missing", None, expected(either), "Add it."
                    )
                return
        fitting = [max(fitting, key=lambda branch: _likeness(branch, value))]
    if len(fitting) == 1:
        meant = fitting[0]
        whole = isinstance(value, (dict, list, tuple))
        yield from _faults(meant if whole else field, meant, value, steps)
    else:
        words = "; or ".join(dict.fromkeys(map(expected, branches)))
        yield _wrong_value(field, value, steps, "format" if fitting else "type", words)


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


def _likeness(branch: Node, value: dict[str, Any]) -> int:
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
