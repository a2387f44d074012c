"""The kinds of change that `toolc diff` reports."""

from __future__ import annotations

from msgspec import Struct

_ADD_BESIDE = (
    "Keep `{}` as it was, add a new tool beside it, and mark the old one `deprecated`."
)
_TELL_USERS = "Check that the applications that use `{}` expect this."


class ChangeRule(Struct, frozen=True):
    finds: str
    """For the reference page."""
    breaking: bool = True
    fix: str = _ADD_BESIDE
    """`{}` stands for the tool's name."""


CHANGE_RULES = {
    "call-refused": ChangeRule(
        "A valid call is now refused: a tighter type, bound, pattern, `enum` or rule, or a field that was removed or is now required."
    ),
    "undecided": ChangeRule(
        "Neither a refused call nor a proof that there is none was found."
    ),
    "default-changed": ChangeRule(
        "A field that can be left out gained, lost or changed its default."
    ),
    "source-added": ChangeRule("A field gained `from`, or lost one of its sources."),
    "root-changed": ChangeRule(
        "A path resolves inside another root, or lost `allow_root`."
    ),
    "check-added": ChangeRule(
        "A tool has a new business check, whose code toolc cannot judge."
    ),
    "calls-limited": ChangeRule("`max_calls` is new or lower."),
    "tag-removed": ChangeRule(
        "A tool lost a tag, so a gate that selects by it no longer offers the tool.",
        fix="Keep the tag on `{}` until no gate selects by it.",
    ),
    "tool-removed": ChangeRule(
        "A tool was removed or renamed.",
        fix="Keep `{}`, add the new tool beside it, and mark the old one `deprecated`.",
    ),
    "effect-weaker": ChangeRule(
        "`irreversible` became `write` or `read`, so the tool runs without approval; or a tool became `read`, so a read-only gate lets it through."
    ),
    "result-lost": ChangeRule(
        "A field of the result was removed or may now be absent, or `keep` shows less."
    ),
    "result-changed": ChangeRule(
        "A field of the result may now have another JSON type, or be null."
    ),
    "effect-stronger": ChangeRule(
        "Calls that ran now wait for approval, or are denied by a read-only gate.",
        breaking=False,
        fix=_TELL_USERS,
    ),
    "limit-tighter": ChangeRule(
        "`timeout` or `max_result_chars` is new or lower.",
        breaking=False,
        fix=_TELL_USERS,
    ),
    "root-added": ChangeRule(
        "A path has a root that no tool had, and a gate cannot be built without it.",
        breaking=False,
        fix="Give every gate that offers `{}` a folder for that root.",
    ),
    "root-removed": ChangeRule(
        "A path became plain text, which is not resolved and may lead anywhere.",
        breaking=False,
        fix="Check that the handler or the upstream of `{}` keeps it inside the folder.",
    ),
    "forward-changed": ChangeRule(
        "`forward`, `fixed` or the upstream's settings changed. The keys are named, and never their values.",
        breaking=False,
        fix=_TELL_USERS,
    ),
}
