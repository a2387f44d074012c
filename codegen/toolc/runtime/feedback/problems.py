"""Each kind of fault in words: what was expected, and what to do next."""

from __future__ import annotations

from typing import Any

from msgspec import UNSET, Struct

from ..outcomes import Problem
from ..schema.descriptions import (
    clip,
    compact,
    expected,
    field_words,
    listing,
    outline,
    rule_words,
    spaced,
)
from ..schema.nodes import Node, Schema, Steps, is_annotation, path_text, without
from .corrections import LEAVE_OUT, Rename, certain_value
from .guesses import likely_key, likely_value
from .spelling import same_name

_NEXT_STEPS = {
    "type": "Convert it to that type.",
    "enum": "Choose the one that is closest in meaning. If none fits, tell the user.",
    "range": "Replace it with the value in that range that the user asked for.",
    "length": "Replace it with text of that length, from the user's request.",
    "size": "Send that many.",
    "multiple": "Round it to such a multiple.",
    "repeated_item": "List each item once.",
    "format": "Rewrite it in that form.",
    "pattern": "Rewrite it in that form.",
    "line": "Remove the line breaks, outer spaces and invisible characters.",
}
_LIMITS = frozenset({"range", "length", "size", "multiple"})
_WRAPPERS = frozenset(
    {"args", "arguments", "input", "kwargs", "parameters", "params", "properties"}
)
_MAX_QUOTED_LENGTH = 200


class Fault(Struct):
    """A problem before it is shown: where it is, and the certain fix if there is one."""

    steps: Steps
    code: str
    received: Any
    expected: str
    next_step: str
    fix: Any = UNSET
    quoting_step: str | None = None
    """A better next step that quotes the call, and so is not for a tool with secrets."""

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
            advice = (
                f"Call {tools} first to look up what the user named, "
                "and use a value from its result."
            )
        node.notes["advice"] = advice
    words: str | None = node.notes["advice"]
    return words


def _entry(steps: Steps, value: Any) -> str | None:
    """A value with its key, ready to be copied into a call, unless it is too long."""
    if isinstance(value, (str, list, dict)) and len(value) > _MAX_QUOTED_LENGTH:
        return None
    text = spaced(value)
    if steps and isinstance(steps[-1], str):
        text = f"{compact(steps[-1])}: {text}"
    return text if len(text) <= _MAX_QUOTED_LENGTH else None


def _next_step(field: Node, code: str) -> str:
    if code == "type" and (outlines := outline(field)):
        return f"Send it as {outlines}."
    return _NEXT_STEPS[code]


def wrong_value(field: Node, value: Any, steps: Steps, code: str, words: str) -> Fault:
    advice = source_advice(field)
    fault = Fault(steps, code, value, words, advice or _next_step(field, code))
    if code in _LIMITS and not isinstance(value, str):
        return fault
    fault.fix = certain_value(field, value)
    if fault.fix is not UNSET:
        if entry := _entry(steps, fault.fix):
            fault.next_step = f"Send {entry} instead."
    elif steps and not advice and code not in _LIMITS:
        guess = likely_value(field, value)
        if guess is not UNSET and (entry := _entry(steps, guess)):
            fault.quoting_step = (
                f"If that is what the user means, send {entry} instead."
            )
    return fault


def needless_null(field: Node, steps: Steps) -> Fault:
    step = "Leave it out instead of sending null."
    return Fault(steps, "type", None, expected(field), step, LEAVE_OUT)


def missing(field: Node | None, steps: Steps) -> Fault:
    advice = field and source_advice(field)
    step = advice or f"Add {compact(steps[-1])} with its value from the user's request."
    return Fault(steps, "missing", None, expected(field) if field else "a value", step)


def unknown_key(
    node: Node, key: str, item: Any, free: list[str], steps: Steps
) -> Fault:
    """`free` holds the fields that were not sent. The one that this key stands for leaves it."""
    fault = Fault((*steps, key), "unknown_field", item, _allowed(node), "Remove it.")
    if not free:
        return fault
    twin = same_name(key, free)
    if not twin and isinstance(item, dict) and item and item.keys() <= set(free):
        unwrap = f"send {listing(item)} directly"
        # Any other name may carry meaning, as `exclude` would.
        if key in _WRAPPERS:
            fault.next_step = f"Remove this wrapper and {unwrap}."
            fault.fix = Rename(None)
        else:
            fault.next_step = f"If it is only a wrapper, remove it and {unwrap}."
    elif twin:
        free.remove(twin)
        fault.expected, fault.next_step = compact(twin), "Rename it."
        fault.fix = Rename(twin)
    elif near := likely_key(node, key, item, free):
        free.remove(near)
        fault.expected = compact(near)
        fault.next_step = "Rename it if that is what you meant, or else remove it."
        if entry := _entry((near,), item):
            fault.quoting_step = f"Replace it with {entry} if that is what you meant."
    return fault


def _allowed(node: Node) -> str:
    if "fields" not in node.notes:
        names = field_words(node)
        patterned = listing(node.schema.get("patternProperties", ()), "or")
        names += f" and keys matching {patterned}" if patterned else ""
        node.notes["fields"] = f"only {names}" if names else "no fields"
    words: str = node.notes["fields"]
    return words


def broken_rule(rule: dict[str, Any], value: dict[str, Any], steps: Steps) -> Fault:
    ((name, keys),) = rule.items()
    if name == "requires":
        key = next(k for k in keys if k in value and not value.keys() >= set(keys[k]))
        absent = [k for k in keys[key] if k not in value]
        step = f"Add {listing(absent)}, or leave {key} out."
        return Fault((*steps, absent[0]), name, None, rule_words(rule), step)
    given = [key for key in keys if key in value]
    if given:
        step = f"Keep only the one of {listing(given)} that the user asked for."
    else:
        step = f"Add whichever of {listing(keys, 'or')} the user asked for."
    return Fault(steps, name, given, rule_words(rule), step)


def unmet(field: Node, schema: Schema, value: Any, steps: Steps) -> Fault:
    """A fault against keywords that have no words of their own."""
    if schema == {"not": {}}:
        return Fault(steps, "not_allowed", value, "no value here", "Leave it out.")
    rules = without(schema, lambda key: key == "$defs" or is_annotation(key))
    words = f"a value that satisfies {clip(compact(rules), 400)}"
    step = source_advice(field) or "Change it to fit."
    return Fault(steps, "schema", value, words, step)
