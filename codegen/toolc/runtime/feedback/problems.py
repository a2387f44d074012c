"""Each kind of problem in words: what was expected, and what to do next."""

from __future__ import annotations

import re
from typing import Any

from msgspec import UNSET, structs

from ..outcomes import Fix, Problem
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
from ..schema.keywords import X_FROM, X_HINT
from ..schema.nodes import (
    Node,
    Schema,
    Steps,
    is_annotation,
    json_type,
    per_node,
    problem_at,
    without,
)
from ..schema.unions import plausible
from .corrections import PLACEHOLDERS, certain_value, valid_or_certain
from .guesses import likely_key, likely_value
from .spelling import same_name

Fault = problem_at

PRESENCE_RULES = frozenset({"exactly_one", "at_least_one", "at_most_one"})
"""The codes whose `received` is the list of the keys that were sent."""
_ASK = "If the user did not say, ask them."
_ONLY_WHOLE = (
    "Only whole numbers fit. Do not round it: if one will not do, tell the user."
)
_NEXT_STEPS = {
    "type": "Send what the user asked for as that type. If it has no such form, tell the user.",
    "enum": "Choose the one that means the same. If none does, tell the user.",
    "range": "Send the value that the user asked for. If that is out of range, tell the user.",
    "length": "Send text of that length. If the user's own text does not fit, tell the user.",
    "size": "Send that many, in several calls if there are more. If there are too few, ask the user.",
    "multiple": "Do not round it. If the user's value is no such multiple, tell the user.",
    "repeated_item": "List each item once.",
    "format": "Rewrite it in that form. If you lack a part of it, ask the user.",
    "pattern": "Rewrite it in that form. If you lack a part of it, ask the user.",
    "line": "Remove the line breaks, outer spaces and invisible characters.",
}
_LIMITS = frozenset({"range", "length", "size", "multiple"})
_WRAPPERS = frozenset(
    {"args", "arguments", "input", "kwargs", "parameters", "params", "properties"}
)
_CALL = re.compile(r"[$<{ ]*[A-Za-z_][\w.:-]*\(.*\)[\w.\[\]'\"}> ]*", re.DOTALL)
_CALL_KEYS = frozenset({"name", "function", "func_name", "tool", "tool_name"})
_MAX_QUOTED_LENGTH = 200


@per_node
def source_advice(node: Node) -> str | None:
    """The author's next step for this field, or where its value comes from."""
    hint: str | None = node.mark(X_HINT)
    sources = node.mark(X_FROM)
    if hint or not sources:
        return hint
    tools = dict.fromkeys(source["tool"] for source in sources if "tool" in source)
    if not tools:
        return f"Use the value exactly as the user wrote it. {_ASK}"
    return (
        f"Call {listing(tools, 'or')} first to look up what the user named, "
        "and use a value from its result."
    )


def wrong_value(
    field: Node, value: Any, steps: Steps, code: str, words: str
) -> Problem:
    if code in _LIMITS and not isinstance(value, str):
        step, fix = source_advice(field) or _NEXT_STEPS[code], None
    else:
        step, fix = _advice(field, value, steps, code)
    return problem_at(steps, code, value, words, step, fix)


def _advice(field: Node, value: Any, steps: Steps, code: str) -> tuple[str, Fix | None]:
    """The best next step: a certain fix, a known mistake, a source, or a guess."""
    certain = certain_value(field, value)
    if certain is not UNSET:
        written = _entry(steps, certain) or "it in that form"
        return f"Send {written} instead.", Fix("replace", certain)
    if not steps and not value:
        return "Send an object.", Fix("replace", {})
    if code != "length" and (mistake := _known_mistake(field, value, steps)):
        return mistake
    if advice := source_advice(field):
        return advice, None
    if is_placeholder(value):
        return f"Send the value from the user's request. {_ASK}", None
    if steps and code not in _LIMITS:
        guess = likely_value(field, value, str(steps[-1]))
        if guess is not UNSET and (entry := _entry(steps, guess)):
            step = f"If that is what the user means, send {entry} instead."
            return step, Fix("replace", guess, certain=False)
    if code == "type" and (outlines := outline(field)):
        return f"Send it as {outlines}.", None
    return _NEXT_STEPS[code], None


def _known_mistake(
    field: Node, value: Any, steps: Steps
) -> tuple[str, Fix | None] | None:
    """Advice for a value that no rewriting can make right."""
    if steps and _is_call(field, value):
        step = "Call that tool first, and use its result here."
        return (
            f"A call cannot be a value. {step} If it is no tool, send the value.",
            None,
        )
    if (
        isinstance(value, list)
        and len(value) > 1
        and not plausible(field.leaves, value)
    ):
        if all(item == value[0] for item in value) and field.is_valid(value[0]):
            return "Send it once.", Fix("replace", value[0], certain=not steps)
        if all(plausible(field.leaves, item) for item in value[:20]):
            in_list = any(isinstance(step, int) for step in steps)
            way = "Send a separate item" if in_list else "Make a separate call"
            return f"It takes one value. {way} for each.", None
    types = {name for leaf in field.leaves for name in leaf.types}
    if "integer" in types and "number" not in types and _is_fraction(value):
        return _ONLY_WHOLE, None
    return None


def _is_fraction(value: Any) -> bool:
    if isinstance(value, str):
        return bool(re.fullmatch(r"-?[0-9]+\.[0-9]*[1-9]", value))
    return json_type(value) == "number" and value != int(value)


def _is_call(field: Node, value: Any) -> bool:
    """Whether the value is another tool's call, as code or as an object."""
    if isinstance(value, str):
        return len(value) < 2_000 and bool(_CALL.fullmatch(value))
    if not isinstance(value, dict) or plausible(field.leaves, value):
        return False
    if len(value) == 1:
        return isinstance(next(iter(value.values())), dict)
    return not (_CALL_KEYS.isdisjoint(value) or _WRAPPERS.isdisjoint(value))


def is_placeholder(value: Any) -> bool:
    """Whether the value is what a model writes when it has none."""
    if isinstance(value, str):
        word = value.strip().lower()
        return (
            word in PLACEHOLDERS
            or word[:1] + word[-1:] == "<>"
            and word.count("<") == 1
        )
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return all(isinstance(item, str) and is_placeholder(item) for item in items)
    return value is None


def in_optional_field(
    field: Node, value: Any, steps: Steps, problems: list[Problem]
) -> list[Problem]:
    """A field's problems, or better advice if its value only fills the place."""
    first = problems[0]
    if first.fix and first.fix.certain and first.steps == steps:
        return problems
    if first.code == "range" and value in (0, -1):
        step = f"{first.next_step} If they gave none, leave it out."
        return [structs.replace(first, next_step=step)]
    if not is_placeholder(value):
        return problems
    # Where null is allowed, an empty value may be meant to clear the field.
    certain = value in (None, "", "null", "undefined") and not field.nullable
    step = "Leave it out, unless the user gave a value for it."
    if certain:
        step = f"Leave it out instead of sending {compact(value)}."
    code = first.code if first.steps == steps else "empty"
    fix = Fix("remove", certain=certain)
    return [problem_at(steps, code, value, expected(field), step, fix)]


def missing(field: Node | None, steps: Steps) -> Problem:
    step = field and source_advice(field)
    step = step or f'Add "{steps[-1]}" with its value from the user\'s request. {_ASK}'
    words = expected(field) if field else "a value"
    return problem_at(steps, "missing", None, words, step)


def unknown_key(
    node: Node, key: str, item: Any, free: list[str], steps: Steps
) -> Problem:
    """`free` holds the fields that were not sent. The one that this key stands for leaves it."""
    words, fix = _allowed(node), None
    step = "Move its value to the field that is meant for it, or else remove it."
    twin = same_name(key, free)
    if not twin and isinstance(item, dict) and item.keys() <= set(free):
        unwrap = f" and send {listing(item)} directly" if item else ""
        # Another key may carry meaning, as `exclude` would, and beside a name it is a call.
        if key in _WRAPPERS and ("name" in free or "name" not in node.properties):
            step, fix = f"Remove this wrapper{unwrap}.", Fix("unwrap")
        else:
            step = f"If it is only a wrapper, remove it{unwrap}."
    elif not free:
        step = "Remove it. If the user asked for it, tell them that it is not offered."
    elif name := twin or likely_key(node, key, item, free):
        free.remove(name)
        words, fix = compact(name), Fix("rename", name, certain=bool(twin))
        step = "Rename it."
        if not twin:
            value = valid_or_certain(node.properties[name], item)
            entry = None if value is UNSET else _entry((name,), value)
            step = f"Replace it with {entry}" if entry else "Rename it"
            step += " if that is what you meant."
    return problem_at((*steps, key), "unknown_field", item, words, step, fix)


def without_values(problem: Problem) -> Problem:
    """The problem with a next step that quotes nothing of what was sent."""
    fix = problem.fix
    if fix is None or fix.action == "unwrap":
        return problem
    if fix.action == "rename":
        return structs.replace(
            problem, next_step="Rename it if that is what you meant."
        )
    if fix.action == "remove":
        return structs.replace(problem, next_step="Leave it out if there is no value.")
    step = _NEXT_STEPS.get(problem.code, problem.next_step)
    return structs.replace(problem, next_step=step, fix=None)


def _entry(steps: Steps, value: Any) -> str | None:
    """A value with its key, ready to be copied into a call, unless it is too long."""
    if isinstance(value, (str, list, dict)) and len(value) > _MAX_QUOTED_LENGTH:
        return None
    keyed = steps and isinstance(steps[-1], str)
    text = spaced({steps[-1]: value})[1:-1] if keyed else spaced(value)
    return text if len(text) <= _MAX_QUOTED_LENGTH else None


@per_node
def _allowed(node: Node) -> str:
    names = field_words(node)
    patterned = listing(node.schema.get("patternProperties", ()), "or")
    names += f" and keys matching {patterned}" if patterned else ""
    return f"only {names}" if names else "no fields"


def broken_rule(rule: dict[str, Any], value: dict[str, Any], steps: Steps) -> Problem:
    ((name, keys),) = rule.items()
    if name == "requires":
        key = next(k for k in keys if k in value and not value.keys() >= set(keys[k]))
        absent = [k for k in keys[key] if k not in value]
        step = f"Add {listing(absent)}, or leave {key} out. {_ASK}"
        return problem_at((*steps, absent[0]), name, None, rule_words(rule), step)
    given = [key for key in keys if key in value]
    if given:
        step = f"Keep only the one of {listing(given)} that the user asked for."
    else:
        step = f"Add whichever of {listing(keys, 'or')} the user asked for. {_ASK}"
    return problem_at(steps, name, given, rule_words(rule), step)


def unmet(field: Node, schema: Schema, value: Any, steps: Steps) -> Problem:
    """A problem with keywords that have no words of their own."""
    if schema == {"not": {}}:
        return problem_at(steps, "not_allowed", value, "no value here", "Leave it out.")
    rules = without(schema, lambda key: key == "$defs" or is_annotation(key))
    words = f"a value that satisfies {clip(compact(rules), 400)}"
    step = source_advice(field) or "Change it to fit, or tell the user if it cannot."
    return problem_at(steps, "schema", value, words, step)
