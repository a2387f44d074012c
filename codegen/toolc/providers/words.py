"""The few words that stand for what a provider's schema cannot show."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..runtime.schema.descriptions import compact, limit_words, listing, rule_words
from ..runtime.schema.nodes import Schema, is_annotation
from ..runtime.schema.patterns import MAX_BACKTRACKED_LENGTH, backtracks
from ..spec.language import BOUND_KEYS

ONE_LINE = "one trimmed line of visible text"
_KINDS = {
    "string": ONE_LINE,
    "date": "YYYY-MM-DD",
    "datetime": "RFC 3339 with offset, at most 6 decimals, no leap second",
    "time": "HH:MM or HH:MM:SS, 24-hour",
    "duration": "ISO 8601 duration in days and below, e.g. P1DT2H",
    "url": "http(s) URL",
}
_FORMATS = {
    "date": "YYYY-MM-DD",
    "uri": "a URI",
    "email": "an email address",
    "uuid": "a UUID",
}
# The words that take a capital at the start of a sentence.
_OPENERS = frozenset(
    {"a", "above", "an", "at", "below", "default", "exactly", "from", "matching"}
    | {"must", "no", "one", "relative", "required"}
)


def described(description: str | None, phrases: list[str]) -> str:
    """A description followed by one sentence of phrases."""
    text = (description or "").strip()
    if not phrases:
        return text
    words = "; ".join(dict.fromkeys(phrases))
    names_a_field = " <= " in phrases[0] or " requires " in phrases[0]
    if words.partition(" ")[0] in _OPENERS and not names_a_field:
        words = words[0].upper() + words[1:]
    if text and text[-1] not in ".!?。！？:":
        text += "."
    # A full stop would read as part of a pattern.
    stop = "" if phrases[-1].startswith("matching") else "."
    return f"{text} {words}{stop}".lstrip()


def enforced_words(
    schema: Schema, tool_name: Callable[[str], str], changes: bool
) -> list[str]:
    """Phrases for what no provider's schema can say."""
    kind = schema.get("x-type")
    words = [_KINDS[kind]] if kind in _KINDS else []
    if kind == "path":
        root = f" inside {schema['x-root']}" if "x-root" in schema else ""
        words.append(
            f"relative path{root}{', not the folder itself or a link' if changes else ''}"
        )
        words.append(ONE_LINE)
    if sources := schema.get("x-from"):
        origins = dict.fromkeys(
            f"a {tool_name(source['tool'])} result" if "tool" in source else "the user"
            for source in sources
        )
        words.append(f"must come from {listing(origins, 'or')}")
    members = [m for m in schema.get("allOf", ()) if isinstance(m, dict)]
    rules = [member["x-rule"] for member in members if "x-rule" in member]
    words += map(rule_words, [*rules, *schema.get("x-rules", ())])
    longest = schema.get("maxLength", MAX_BACKTRACKED_LENGTH + 1)
    patterns = [part["pattern"] for part in (schema, *members) if "pattern" in part]
    if longest > MAX_BACKTRACKED_LENGTH and any(map(backtracks, patterns)):
        words.append(f"at most {MAX_BACKTRACKED_LENGTH} characters")
    return words


def keyword_words(dropped: Schema) -> list[str]:
    """Phrases for keywords that were left out."""
    rest = {
        k: v for k, v in dropped.items() if k not in BOUND_KEYS and not is_annotation(k)
    }
    words = []
    if "format" in dropped:
        words.append(_FORMATS.get(dropped["format"], f"{dropped['format']} format"))
    for key, name in ("oneOf", "exactly_one"), ("anyOf", "at_least_one"):
        if groups := _required_groups(rest.get(key)):
            words.append(rule_words({name: groups}))
            del rest[key]
    if "dependentRequired" in rest:
        words += filter(None, [rule_words({"requires": rest.pop("dependentRequired")})])
    if rest.get("not") in ({}, True):
        return ["must be absent"]
    if "enum" in rest:
        choices = " or ".join(map(compact, rest.pop("enum")))
        words.append(f"must be {choices or 'absent'}")
    if "const" in rest:
        words.append(f"must be {compact(rest.pop('const'))}")
    if rest:
        words.append(f"must satisfy {compact(rest)}")
    if "default" in dropped and dropped["default"] is not None:
        words.append(f"default {compact(dropped['default'])}")
    if "examples" in dropped:
        words.append(f"e.g. {compact(dropped['examples'][0])}")
    return words + limit_words(dropped)


def _required_groups(branches: Any) -> list[str]:
    if not branches or not all(
        isinstance(b, dict) and b.keys() == {"required"} for b in branches
    ):
        return []
    return [" with ".join(branch["required"]) for branch in branches]
