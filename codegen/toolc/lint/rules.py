"""The table of lint rules. Findings and the reference page both come from it."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

Severity = Literal["error", "warning"]


class Rule(Struct, frozen=True):
    severity: Severity
    finds: str
    reason: str
    fix: str


RULES = {
    "identity-parameter": Rule(
        "error",
        "A parameter that holds the caller's identity, credentials or environment, such as `tenant_id`, `userId`, `api_key` or `env`.",
        "Whatever the model supplies, a prompt can change, so a call could act as someone else or somewhere else.",
        "Move it to `context`, and read it from `gate.context`.",
    ),
    "untyped-path": Rule(
        "error",
        "A string that names a file or folder, such as `path` or `output_dir`, and is not `type: path`.",
        "Nothing keeps `../` or an absolute path from reaching the handler.",
        "Use `type: path` with a `root`.",
    ),
    "raw-sql": Rule(
        "error",
        "A free string that holds SQL, such as `sql`, or a `query` described as SQL.",
        "A schema cannot limit what a statement reads or changes.",
        "Offer a tool for each query, with typed parameters for its values.",
    ),
    "raw-command": Rule(
        "error",
        "A free string that holds a shell command, such as `command` or `cmd`.",
        "A schema cannot limit what a command does.",
        "Offer a tool for each action, or list the commands in an `enum`.",
    ),
    "understated-effect": Rule(
        "error",
        "A tool whose name or opening words say that it deletes, overwrites, pays or publishes, and which is not `irreversible`.",
        "It would run without approval, and a wrong call cannot be taken back.",
        "Use `effect: irreversible`.",
    ),
    "bad-allow": Rule(
        "error",
        "An `allow` entry that names no rule, or whose reason is blank.",
        "It does not record the decision that its author meant.",
        "Give a rule's id, and the reason why the finding is acceptable.",
    ),
    "unbounded-number": Rule(
        "warning",
        "A number without both bounds.",
        "A negative or huge value reaches the handler.",
        "Give it `minimum` and `maximum`.",
    ),
    "unbounded-length": Rule(
        "warning",
        "A string or array without a maximum. Dates, UUIDs and patterns that limit the length pass.",
        "The model cannot tell how much is too much.",
        "Give a string `maxLength`, and an array `maxItems`.",
    ),
    "open-object": Rule(
        "warning",
        "An object that takes unlisted keys, or a value of any type. A `map` with `items` and `maxProperties` passes.",
        "A misspelt or invented key is accepted, and the model is never told.",
        "List its `fields` and remove `additionalProperties`, or give a map `items` and `maxProperties`.",
    ),
    "missing-unit": Rule(
        "warning",
        "A number for time or money with no unit in its name, such as `timeout` or `price`.",
        "The model has to guess between seconds and milliseconds, or dollars and cents.",
        "Name the unit, as in `timeout_seconds` or `price_cents`, or use `type: duration`.",
    ),
    "float-money": Rule(
        "warning",
        "Money as `type: number`.",
        "Binary floats cannot hold most decimal amounts exactly.",
        "Use an integer of the smallest unit, as in `amount_cents`.",
    ),
    "prose-enum": Rule(
        "warning",
        "A description that lists the choices of a field with no `enum`.",
        "The choices are shown but not enforced.",
        "List them in `enum`.",
    ),
    "unchecked-id": Rule(
        "warning",
        "An ID with no `pattern`, `format`, `from` or `hint`.",
        "Models invent IDs, and nothing refuses one or says where to get it.",
        "Add `from` to tie it to an earlier result, or a `pattern` or a `hint`.",
    ),
    "missing-description": Rule(
        "warning",
        "A tool or field with no description. A named type's description counts.",
        "The model has only the name to go by.",
        "Add a `description` that says what it is for.",
    ),
    "tangled-fields": Rule(
        "warning",
        "Five or more fields of one object that rules tie together.",
        "The model must get every relation right at once.",
        "Split the tool, or give each valid combination a branch of a `oneOf`.",
    ),
    "not-strict": Rule(
        "warning",
        "A tool that cannot be strict for OpenAI, or for a provider named in the `strict` setting.",
        "The provider does not hold the model to the schema, so more calls are refused.",
        "Change what the message names, or allow this to keep the tool as it is.",
    ),
    "unused-allow": Rule(
        "warning",
        "An `allow` entry that allows no finding.",
        "It would hide a later finding that nobody has judged.",
        "Remove it.",
    ),
}


def reference() -> str:
    """The rules as Markdown, for docs/lint.md."""
    lines = []
    for severity in "error", "warning":
        lines += [f"### {severity.title()}s", "", "| Rule | Finds | Why | Fix |"]
        lines.append("|---|---|---|---|")
        lines += [
            f"| `{name}` | {rule.finds} | {rule.reason} | {rule.fix} |"
            for name, rule in RULES.items()
            if rule.severity == severity
        ]
        lines.append("")
    return "\n".join(lines)
