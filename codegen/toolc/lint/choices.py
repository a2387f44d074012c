"""Find the descriptions that list a field's choices in prose."""

from __future__ import annotations

import re

from .sites import ParameterSite
from .words import Names

_ITEM = r"""(?:'[^'\n]{1,40}'|"[^"\n]{1,40}"|`[^`\n]{1,40}`|[\w+./-]{1,30})(?: \([^()\n]{0,80}\))?"""
_QUOTED = r"""['"`][\w -]{1,30}['"`]"""
_MORE = rf"(?:(?:, (?:or |and )?|,| or | and | ?\| ?){_ITEM})+"
_CHOICES = re.compile(
    r"\b(?:one of(?: the following)?(?: values)?|either|choose (?:from|between)"
    r"|(?:(?:valid|possible|allowed|supported|accepted|available|permitted) (?:values|options|types)|options|choices)(?: are|(?=:))"
    rf"):? [\[(]?{_ITEM}{_MORE}(?=[.;)\]\n]|$|, default)"
    rf"|(?<!if )(?<!returned by )(?<!when ){_QUOTED}(?:, {_QUOTED}){{0,30}},? or {_QUOTED}(?! (?:is|are)\b)"
    rf"|(?:: |\(){_QUOTED}(?:, {_QUOTED}){{2,30}}(?=[.)]|$)",
    re.IGNORECASE,
)
# Bare words can also be kinds of value, as in "owner (user or organization)".
_BARE_CHOICES = re.compile(
    r"(?:^|: |\(|[Cc]an be |[Mm]ust be |, )[\w-]+(?:(?:, [\w-]+){0,30},? or [\w-]+|(?: ?\| ?[\w-]+){1,30})(?=[.)]|$)"
    r"|(?:: |\()[\w-]+(?:, [\w-]+){2,30}(?=[.)]|$)"
)
_CHOICE = Names(
    r"(?:\w+ )*(?:mode|type|kind|format|units?|status|state|level|priority|severity|order|sort|direction"
    r"|action|method|operation|size|colou?r|style|category|visibility|side|frequency|plan|tier|role|speed)"
)
_OPEN_ENDED = re.compile(
    r"\be\.?g\b|such as|example|for instance|\betc\b|\.\.\.|\blike\b|separated|\bformat of|in the format",
    re.IGNORECASE,
)
_MAX_PROSE = 2_000


def prose_enum(parameter: ParameterSite) -> str | None:
    text = parameter.description[:_MAX_PROSE]
    if "," not in text and " or " not in text and "|" not in text:
        return None
    if any(value.listed or "pattern" in value.schema for value in parameter.values):
        return None
    if not parameter.free_strings or _OPEN_ENDED.search(text):
        return None
    if _CHOICES.search(text) or (
        parameter.name in _CHOICE and _BARE_CHOICES.search(text)
    ):
        return "lists its choices in prose, with no `enum`"
    return None
