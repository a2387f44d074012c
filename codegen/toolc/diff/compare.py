"""Compare two versions of a project, tool by tool."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, get_args

from msgspec import Struct

from ..findings import Finding, Position
from ..runtime.schema.nodes import Node, Schema, Steps, path_text, subschemas, without
from ..spec.model import Effect, Field, Tool
from ..spec.project import Project, backtracking
from ..workers import progress
from .arguments import Arguments
from .change import Change
from .proofs import same
from .results import result_changes

_EFFECTS = get_args(Effect)
_ADD_BESIDE = (
    "Keep `{}` as it was, add a new tool beside it, and mark the old one `deprecated`."
)
_FIXES = {
    "tool-removed": "Keep `{}`, add the new tool beside it, and mark the old one `deprecated`.",
    "effect-stronger": "Check that the applications that use `{}` expect this.",
}


class Difference(Struct, frozen=True):
    finding: Finding
    tool: str
    example: dict[str, Any] | None

    @property
    def breaking(self) -> bool:
        return self.finding.rule != "effect-stronger"


def compare(old: Project, new: Project) -> list[Difference]:
    found: dict[Finding, Difference] = {}
    count = len(old.tools)
    for name in progress(old.tools, count, "Comparing", count > 200):
        for change in _changes(old, new, name):
            finding = _finding(new if name in new.tools else old, name, change)
            found.setdefault(finding, Difference(finding, name, change.example))
    return [found[finding] for finding in sorted(found)]


def _changes(old: Project, new: Project, name: str) -> Iterator[Change]:
    before = _node(old, old.parameters[name])
    if name not in new.tools:
        call = Arguments(before, before).any_call()
        yield Change("tool-removed", (), "was removed", call)
        return
    after = _node(new, new.parameters[name])
    arguments = Arguments(before, after)
    for rule, words in _declared(old.tools[name], new.tools[name]):
        yield Change(rule, (), words, arguments.any_call())
    if not same(before.schema, after.schema):
        yield from arguments.changes()
    if name in old.returns:
        before = _node(old, old.returns[name])
        after = _node(new, new.returns.get(name, {"type": "object"}))
        if not same(before.schema, after.schema):
            yield from result_changes(before, after)


def _node(project: Project, schema: Schema) -> Node:
    """A copy without prose, in which the builder applies each object's defaults and rules."""
    whole = without(project.whole(schema), ("description", "x-hint").__contains__)
    for part in subschemas(whole):
        if "properties" in part:
            part["x-struct"] = ""
    return Node.root(whole, backtracking(whole))


def _declared(old: Tool, new: Tool) -> Iterator[tuple[str, str]]:
    moved = f"was `{old.effect}`, and is now `{new.effect}`"
    approval = "irreversible" in (old.effect, new.effect)
    reading = "read" in (old.effect, new.effect)
    if _EFFECTS.index(new.effect) < _EFFECTS.index(old.effect):
        results = ["runs without approval"] * approval
        results += ["is let through a read-only gate"] * reading
        yield "effect-weaker", f"{moved}: it {' and '.join(results)}"
    elif new.effect != old.effect:
        results = ["waits for approval"] * approval
        results += ["is denied by a read-only gate"] * reading
        yield "effect-stronger", f"{moved}: it {' and '.join(results)}"
    for check in new.checks:
        if check not in old.checks:
            yield (
                "check-added",
                f"has the new check `{check}`, which may refuse any call",
            )


def _finding(project: Project, name: str, change: Change) -> Finding:
    tool = project.tools[name]
    path = path_text(change.steps).replace("[0]", "[]")
    if change.rule.startswith("result"):
        subject = f"`{path}` in the result of `{name}`"
        at = _position(project, tool.returns, change.steps) if tool.returns else tool.at
    else:
        subject = f"`{name}.{path}`" if path else f"`{name}`"
        at = _position(project, tool.parameters, change.steps)
    key = {"effect": "effect", "check": "checks"}.get(change.rule.partition("-")[0])
    fix = _FIXES.get(change.rule, _ADD_BESIDE).format(name)
    at = tool.parameters.place(key) if key else at
    return Finding(at, change.rule, f"{subject} {change.words}", fix)


def _position(project: Project, field: Field, steps: Steps) -> Position:
    """Where the innermost field on the way is written."""
    for step in steps:
        holders = [field]
        for holder in holders:
            named = project.specs.types.get(holder.type or "")
            holders += [named.field] if named else holder.branches
        inner = (
            h.fields.get(step) if isinstance(step, str) else h.items for h in holders
        )
        if (found := next(filter(None, inner), None)) is None:
            break
        field = found
    return field.at
