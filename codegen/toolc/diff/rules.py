"""The kinds of change that `toolc diff` reports."""

from __future__ import annotations

from msgspec import Struct

_ADD_BESIDE = (
    "Keep `{}` as it was, add a new tool beside it, and mark the old one `deprecated`."
)
_TELL_USERS = "Check that the applications that use `{}` expect this."


class ChangeRule(Struct, frozen=True):
    breaking: bool = True
    fix: str = _ADD_BESIDE
    """`{}` stands for the tool's name."""


CHANGE_RULES = {
    "call-refused": ChangeRule(),
    "undecided": ChangeRule(),
    "default-changed": ChangeRule(),
    "source-added": ChangeRule(),
    "root-changed": ChangeRule(),
    "check-added": ChangeRule(),
    "calls-limited": ChangeRule(),
    "tag-removed": ChangeRule(fix="Keep the tag on `{}` until no gate selects by it."),
    "tool-removed": ChangeRule(
        fix="Keep `{}`, add the new tool beside it, and mark the old one `deprecated`."
    ),
    "effect-weaker": ChangeRule(),
    "result-lost": ChangeRule(),
    "result-changed": ChangeRule(),
    "effect-stronger": ChangeRule(False, _TELL_USERS),
    "limit-tighter": ChangeRule(False, _TELL_USERS),
    "forward-changed": ChangeRule(False, _TELL_USERS),
}
