"""The checks on a spec's meaning: what can be satisfied, and what each name refers to."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any

from ..findings import Finding, Position, suggestion
from ..names import snake
from ..runtime.build import Builder
from ..runtime.explain import faults
from ..runtime.kinds import KINDS
from ..runtime.patterns import budget, validator
from ..runtime.schema import REF, Document, Node, Schema, path_text, subschemas
from ..runtime.wording import show
from .guards import unreached_guards
from .model import Field, Rule

if TYPE_CHECKING:
    from .project import Project

MAX_ALTERNATIVES = 5_000
"""The most schemas that one value may have to be tried against."""
MAX_CHAIN = 50
_SCALARS = {"string", "integer", "number", "null"}
_ORDERED = {
    "date": "date",
    "datetime": "datetime",
    "time": "time",
    "duration": "duration",
}


def verify(project: Project) -> Iterator[Finding]:
    if tangled := tangled_references(project.defs):
        name, rule_id, message = tangled
        fix = "List each alternative once, and let a type hold itself only in `fields` or `items`."
        yield Finding(project.canonical.owners[name][1], rule_id, message, fix)
        return  # Nothing can be validated against these schemas.
    for field, schema in project.canonical.built:
        if not field.broken:
            yield from _bounds(field, schema)
            yield from _values(project, field, schema)
        for rule in field.rules:
            yield from _rule(project, rule, schema)
        for source in field.sources:
            yield from _source(project, field, schema, source)
    for name, (_, at) in project.canonical.owners.items():
        if id(project.defs[name]) not in project.field_schemas:
            yield from _plain_defaults(project, project.defs[name], at)
    yield from _tools(project)


def _in_place(schema: Any) -> tuple[int, list[str]]:
    """How many schemas judge the very same value here, and the `defs` among them."""
    count, names, stack = 0, [], [schema]
    while stack:
        if isinstance(current := stack.pop(), dict):
            count += 1
            names += [current["$ref"].removeprefix(REF)] if "$ref" in current else []
            stack += [
                m for key in ("allOf", "anyOf", "oneOf") for m in current.get(key, ())
            ]
            stack += [
                current[key] for key in ("not", "if", "then", "else") if key in current
            ]
            stack += current.get("dependentSchemas", {}).values()
    return count, names


def tangled_references(defs: dict[str, Any]) -> tuple[str, str, str] | None:
    """The name, rule and message for a type that would take endless time to check."""
    direct = {name: _in_place(schema) for name, schema in defs.items()}
    try:
        order = list(
            TopologicalSorter(
                {n: names for n, (_, names) in direct.items()}
            ).static_order()
        )
    except CycleError as error:
        name = error.args[1][0]
        return name, "bad-type", f"`{name}` is defined as itself"
    sizes: dict[str, int] = {}
    chains: dict[str, int] = {}
    for name in order:
        count, names = direct[name]
        sizes[name] = count + sum(sizes[other] for other in names)
        chains[name] = 1 + max((chains[other] for other in names), default=0)
        if sizes[name] > MAX_ALTERNATIVES or chains[name] > MAX_CHAIN:
            limits = f"{MAX_ALTERNATIVES:,} alternatives or {MAX_CHAIN} names in a row"
            return name, "too-large", f"`{name}` expands to over {limits}"
    return None


def empty_range(schema: Schema) -> str | None:
    """The keyword that leaves no value within this schema's bounds, if one does."""
    for suffix in "Length", "Items", "Properties":
        if schema.get(f"min{suffix}", 0) > schema.get(f"max{suffix}", math.inf):
            return f"max{suffix}"
    lows = [
        (Fraction(str(schema[k])), k != "minimum")
        for k in ("minimum", "exclusiveMinimum")
        if k in schema
    ]
    highs = [
        (Fraction(str(schema[k])), k == "maximum")
        for k in ("maximum", "exclusiveMaximum")
        if k in schema
    ]
    if not lows or not highs:
        return None
    (low, above), (high, reaches) = max(lows), min(highs)
    step = Fraction(str(schema.get("multipleOf", 0)))
    if "integer" in schema.get("type", ""):
        step = Fraction(step.numerator or 1)
    if step:
        low, above = (low // step + 1 if above else math.ceil(low / step)) * step, False
    if low < high or (low == high and reaches and not above):
        return None
    return "maximum" if reaches else "exclusiveMaximum"


def _bounds(field: Field, schema: Schema) -> Iterator[Finding]:
    if field.keywords and (key := empty_range(schema)):
        yield Finding(
            field.place(key),
            "empty-range",
            "no value satisfies these bounds",
            "Widen or swap them.",
        )


def value_fault(node: Node, value: Any) -> str | None:
    """Why a value that a spec holds could not be sent for this node, if it could not."""
    budget.reset()
    builder = Builder(lambda node, fields: fields)
    try:
        if node.is_valid(value):
            builder.build(node, value)
        else:
            builder.faults.append(next(faults(node, value)))
    except RecursionError:
        return "its defaults hold themselves without end"
    except StopIteration:
        return "a default inside it is wrong"
    if not builder.faults:
        return None
    fault = builder.faults[0]
    return f"{path_text(fault.steps) or 'it'} must be {fault.expected}"


def _values(project: Project, field: Field, schema: Schema) -> Iterator[Finding]:
    if field.schema is not None:
        yield from _plain_defaults(project, schema, field.place("schema"))
    keywords = field.keywords
    # A default from a named type must also fit what is added where the type is used.
    listed = [
        ("default", "bad-default", [schema["default"]] if "default" in schema else [])
    ]
    listed.append(("examples", "bad-example", keywords.get("examples", [])))
    if field.type or len(
        keywords.keys() - {"enum", "const", "default", "description", "examples"}
    ):
        members = keywords.get(
            "enum", [keywords["const"]] if "const" in keywords else []
        )
        listed.append(("enum" if "enum" in keywords else "const", "bad-enum", members))
    if not any(values for _, _, values in listed) or (
        field.keywords and empty_range(schema)
    ):
        return
    whole = project.node(schema)
    for key, rule, values in listed:
        node = whole
        if rule == "bad-enum" and not all(map(whole.is_valid, values)):
            node = project.node(
                {k: v for k, v in schema.items() if k not in ("enum", "const")}
            )
        for value in values:
            if fault := value_fault(node, value):
                fix = "Change the value, or the field."
                if value is None:
                    fix = "Add `nullable: true`, or remove it."
                elif (
                    not isinstance(value, (str, list, dict))
                    and "string" in node.core.types
                ):
                    fix = "Put it in quotes."
                yield Finding(
                    field.place(key),
                    rule,
                    f"{show(value)} breaks its own field: {fault}",
                    fix,
                )


def _plain_defaults(project: Project, schema: Any, at: Position) -> Iterator[Finding]:
    """Defaults written inside plain JSON Schema, which have no field of their own."""
    for inner in subschemas(schema):
        if "default" not in inner or id(inner) in project.field_schemas:
            continue
        if fault := value_fault(project.node(inner), inner["default"]):
            message = (
                f"the default {show(inner['default'])} breaks its own schema: {fault}"
            )
            yield Finding(at, "bad-default", message, "Change or remove it.")


def _object_of(project: Project, schema: Schema) -> Node:
    node = Node(schema, Document(project.defs))
    return next((leaf for leaf in node.leaves if "object" in leaf.types), node)


def _rule(project: Project, rule: Rule, schema: Schema) -> Iterator[Finding]:
    holder = _object_of(project, schema)
    fields = holder.properties
    if unknown := [name for name in rule.names if name not in fields]:
        for name in unknown:
            yield Finding(
                rule.at,
                "unknown-field",
                f"this rule names `{name}`, which is not a field here",
                suggestion(name, fields),
            )
        return
    if "ordered" not in rule.body:
        forced = [name for name in rule.names if name in holder.required]
        if len(forced) > 1 and not rule.body.keys().isdisjoint(
            ("exactly_one", "at_most_one")
        ):
            message = f"`{forced[0]}` and `{forced[1]}` are both required, so no call meets this rule"
            yield Finding(rule.at, "bad-rule", message, "Mark them `optional: true`.")
        return
    kinds = {
        _ORDERED.get(
            leaf.schema.get("x-type", ""), "number" if kind == "integer" else kind
        )
        for name in rule.names
        for leaf in fields[name].leaves
        for kind in leaf.types or ["any"]
        if kind != "null"
    }
    within = rule.body.get("within")
    if len(kinds) != 1 or not kinds <= {"number", *_ORDERED}:
        fix = (
            "Use numbers, or one of date, datetime, time and duration, for all of them."
        )
        yield Finding(rule.at, "bad-rule", "these fields cannot be put in order", fix)
    elif kinds == {"number"}:
        if isinstance(within, str):
            yield Finding(
                rule.at,
                "bad-rule",
                "`within` must be a number here",
                "Give the greatest difference.",
            )
    elif within is not None and not validator(
        {"type": "string", **KINDS["duration"].keywords}
    ).is_valid(within):
        fix = "Write it in days and below, such as P92D or PT30M."
        yield Finding(rule.at, "bad-rule", "`within` must be a duration here", fix)


def source_steps(tool: str, source: str) -> tuple[str | None, ...]:
    """`search.items[].id` gives `("items", None, "id")`."""
    parts = re.findall(r"\[\]|[^.\[]+|\[", source[len(tool) :])
    return tuple(None if part == "[]" else part for part in parts)


def resolve_source(
    project: Project, tool: str, source: str
) -> tuple[list[Node], tuple[str | None, ...]]:
    """The result's nodes that a `from` names, and the steps to them. Raises LookupError."""
    if tool not in project.tools:
        raise LookupError(f"there is no tool `{tool}`", suggestion(tool, project.tools))
    if tool not in project.returns:
        raise LookupError(
            f"`{tool}` has no `returns`", "Describe its result with `returns`."
        )
    nodes = Node(project.returns[tool], Document(project.defs)).leaves
    steps = source_steps(tool, source)
    for step in steps:
        inner = [
            node.items if step is None else node.properties.get(step) for node in nodes
        ]
        if not any(inner):
            keys = [key for node in nodes for key in node.properties]
            fix = (
                suggestion(step or "", keys)
                if keys
                else "Write `[]` after each array, and only there."
            )
            raise LookupError(
                f"the result of `{tool}` has no `{step or '[]'}` there", fix
            )
        nodes = list(
            dict.fromkeys(leaf for node in inner if node for leaf in node.leaves)
        )
    return nodes, steps


def _source(
    project: Project, field: Field, schema: Schema, source: str
) -> Iterator[Finding]:
    at = field.place("from")
    holder = next(s for s in subschemas(schema) if "x-from" in s)
    tool = next(s["tool"] for s in holder["x-from"] if s["source"] == source)
    try:
        nodes, _ = resolve_source(project, tool, source)
    except LookupError as error:
        yield Finding(
            at,
            "unknown-source",
            f"`{source}` names nothing: {error.args[0]}",
            error.args[1],
        )
        return
    given = {kind for node in nodes for kind in node.types}
    taken = {
        kind
        for leaf in Node(holder, Document(project.defs)).leaves
        for kind in leaf.types
    }
    numeric = {"integer", "number"}
    if not taken <= _SCALARS or not given <= _SCALARS:
        fix = "Put `from` on a string or a number, and end it at one; `[]` steps into an array."
        yield Finding(at, "bad-source", "`from` compares single values", fix)
    elif (
        given
        and taken
        and not (given & taken - {"null"} or (given & numeric and taken & numeric))
    ):
        yield Finding(
            at,
            "bad-source",
            f"`{source}` holds another type than this field",
            "Give both the same type.",
        )


def _tools(project: Project) -> Iterator[Finding]:
    context = {snake(name, "field"): name for name in project.specs.context.fields}
    rootless = {
        id(s): f.at
        for f, s in project.canonical.built
        if s.get("x-type") == "path" and "x-root" not in s
    }
    for name, tool in project.tools.items():
        parameters = tool.parameters
        if tool.deprecated is not None and (
            tool.deprecated == name or tool.deprecated not in project.tools
        ):
            message = f"`{tool.deprecated}` is not another tool"
            others = [other for other in project.tools if other != name]
            yield Finding(
                parameters.place("deprecated"),
                "unknown-tool",
                message,
                suggestion(tool.deprecated, others),
            )
        schema = project.parameters[name]
        for key in schema["properties"]:
            if context and snake(key, "field") in context:
                at = parameters.fields[key].at if key in parameters.fields else tool.at
                message = f"`{key}` is in `context`, so the model must not supply it"
                yield Finding(
                    at,
                    "context-parameter",
                    message,
                    "Remove it, and read it from `gate.context`.",
                )
        if any(
            "object" not in m.get("type", "object")
            for m in schema.get("allOf", ())
            if isinstance(m, dict)
        ):
            yield Finding(
                parameters.place("schema"),
                "bad-schema",
                "a tool's arguments are an object",
                "Use `type: object`.",
            )
        whole = project.whole(schema)
        yield from unreached_guards(whole, tool.at)
        for inner in subschemas(whole):
            if inner.get("x-type") == "path" and "x-root" not in inner:
                fix = "Add `root: workspace`, and give the gate that folder."
                yield Finding(
                    rootless.get(id(inner), tool.at),
                    "missing-key",
                    "a path parameter needs a `root`",
                    fix,
                )
