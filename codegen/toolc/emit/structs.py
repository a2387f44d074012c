"""Write the Struct classes with datamodel-code-generator.

It is given stand-in names and only the constraints that msgspec holds exactly, since it
renames or drops the rest in silence. Its template then puts the real names back.
"""

from __future__ import annotations

import re
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..runtime.schema.nodes import Node, Schema
from ..runtime.schema.patterns import budget
from ..runtime.validation.structs import Builder
from ..workers import run_all
from .live import live_fields
from .plan import Plan
from .shapes import Record, Shape, Slot, is_awkward
from .source import Code, docstring, fit, literal, quote
from .templating import TEMPLATES

_BATCH = 40
_PYTHON_NAMES = {
    "date": "dt.date",
    "datetime": "dt.datetime",
    "time": "dt.time",
    "timedelta": "dt.timedelta",
}
_FORMATS = {
    "date": "date",
    "datetime": "date-time",
    "time": "time",
    "duration": "duration",
    "uuid": "uuid",
    "path": "path",
}
_HELD = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "integer": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}


def held(slot: Slot) -> Schema:
    """The keywords of a field that its `Meta` holds exactly."""
    shape = slot.shape.present
    leaves = [leaf for leaf in slot.node.leaves if leaf.types != ("null",)]
    if len(leaves) != 1:
        return {}
    schema = leaves[0].schema
    kinds = (int, float) if shape.kind == "number" else (int,)
    found = {
        key: schema[key]
        for key in _HELD.get(shape.kind, ())
        if type(schema.get(key)) in kinds
        and abs(schema[key]) < (2**31 if key[3:] in ("Length", "Items") else 2**53)
    }
    for inclusive, exclusive in (
        ("minimum", "exclusiveMinimum"),
        ("maximum", "exclusiveMaximum"),
    ):
        if exclusive in found:  # Meta takes one of each pair.
            found.pop(inclusive, None)
    return found


@dataclass
class _Layout:
    """What the template needs to finish one class."""

    header: str
    preamble: list[str]
    attributes: list[str]
    endings: list[str]
    docs: list[str]
    stand_ins: dict[str, str]
    postscript: list[str]

    def declare(self, index: int, hint: str) -> str:
        hint = re.sub(
            r"(?<![\w.])[A-Za-z]\w*(?![\w=])",
            lambda m: self.stand_ins.get(m[0], m[0]),
            hint,
        )
        lines = fit(f"{self.attributes[index]}: {hint}{self.endings[index]}", 4)
        return "\n".join(
            [*lines, f"    {self.docs[index]}"] if self.docs[index] else lines
        )


def write_structs(plan: Plan, meanwhile: Callable[[], object]) -> dict[Record, str]:
    """The source of every class."""
    records = [record for listed in plan.records.values() for record in listed]
    by_name = {record.name: record for record in records}
    prepared = [_prepare(record, by_name) for record in records]
    batches = [
        prepared[start : start + _BATCH] for start in range(0, len(prepared), _BATCH)
    ]
    long = len(records) > 200
    texts = run_all(_generate, batches, "Writing Structs", long, meanwhile)
    return dict(zip(records, (text for batch in texts for text in batch), strict=True))


def _prepare(record: Record, by_name: dict[str, Record]) -> tuple[Schema, _Layout]:
    stand_ins = dict(_PYTHON_NAMES)

    def stand_in(text: str) -> Schema:
        name = f"StandIn{len(stand_ins)}"
        stand_ins[name] = text
        return {"type": "object", "customTypePath": f"stand_ins.{name}"}

    def schema(shape: Shape) -> Schema:
        match shape.kind:
            case "struct" if shape.record:
                return stand_in(shape.record.name)
            case "literal":
                return stand_in(f"Literal[{', '.join(map(literal, shape.choices))}]")
            case "array":
                return {"type": "array", "items": schema(shape.members[0])}
            case "map":
                return {
                    "type": "object",
                    "additionalProperties": schema(shape.members[0]) or True,
                }
            case "union":
                return {"anyOf": [schema(member) for member in shape.members]}
            case kind if kind in _FORMATS:
                return {"type": "string", "format": _FORMATS[kind]}
            case kind:
                return {} if kind == "any" else {"type": kind}

    fields = record.fields
    properties = {
        f"f{i}": schema(slot.shape.present) | held(slot)
        for i, slot in enumerate(fields)
    }
    layout = _Layout(
        header="\n".join(fit(f"class {record.name}(Struct, {_options(record)}):", 0)),
        preamble=_preamble(record),
        attributes=[slot.attribute for slot in fields],
        endings=[_ending(slot, by_name) for slot in fields],
        docs=[
            docstring(text, 4) if (text := _description(slot)) else ""
            for slot in fields
        ],
        stand_ins=stand_ins,
        postscript=live_fields(record)
        if record.extra is None
        else fit(_extras_field(record), 4),
    )
    if not (layout.preamble or layout.postscript or fields):
        layout.postscript = ["    pass"]
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }, layout


def _description(slot: Slot) -> str:
    text: str = slot.node.schema.get("description", "")
    inner = slot.shape.present.record
    return "" if inner and inner.description == text else text.strip()


def _options(record: Record) -> str:
    options = "frozen=True, kw_only=True, forbid_unknown_fields=True"
    if record.tag:
        options += f", tag_field={quote(record.tag.key)}, tag={literal(record.tag.shape.choices[0])}"
    return options


def _preamble(record: Record) -> list[str]:
    lines = (
        [f"    {docstring(record.description, 4)}"]
        if record.description.strip()
        else []
    )
    statements = []
    if record.tag:
        tag = literal(record.tag.shape.choices[0])
        statements.append(f"{record.tag.attribute}: ClassVar[Literal[{tag}]] = {tag}")
    if record.awkward:
        keys = {slot.attribute: slot.key for slot in record.awkward}
        statements.append(f"_keys: ClassVar[dict[str, str]] = {literal(keys)}")
    if lines and (statements or record.fields or record.extra or record.live):
        lines.append("")
    return lines + [line for statement in statements for line in fit(statement, 4)]


def _extras_field(record: Record) -> str:
    key = "extras"
    while key in record.node.properties:
        key += "_"
    renamed = "" if key == "extras" else f", name={quote(key)}"
    return f"extras: Extras = msgspec.field(default_factory=Extras{renamed})"


def default_value(slot: Slot, by_name: dict[str, Record]) -> Any:
    """A field's default as the runtime builds it, with Structs as source text."""

    def make(node: Node, fields: dict[str, Any]) -> Code:
        record = by_name[node.schema["x-struct"]]
        given = [
            f"{s.attribute}={literal(fields[s.key])}"
            for s in record.fields
            if s.key in fields
        ]
        if extras := {
            key: item for key, item in fields.items() if key not in node.properties
        }:
            given.append(f"extras=Extras({literal(extras)})")
        return Code(f"{record.name}({', '.join(given)})")

    budget.reset()
    return Builder(make).build(slot.node, slot.node.schema["default"])


def _ending(slot: Slot, by_name: dict[str, Record]) -> str:
    """What follows the annotation: null, absence, the default and the key."""
    text = "" if slot.shape.present is slot.shape else " | None"
    options = {}
    if slot.has_default:
        value = default_value(slot, by_name)
        if isinstance(value, (list, dict, Code)):
            options["default_factory"] = _factory(value, slot.shape)
        else:
            options["default"] = literal(value)
    elif not slot.required:
        text = "" if slot.shape.kind == "any" else f" | UnsetType{text}"
        options["default"] = "UNSET"
    if slot.key != slot.attribute and not is_awkward(slot.key):
        options["name"] = quote(slot.key)
    if options.keys() == {"default"}:
        return f"{text} = {options['default']}"
    listed = ", ".join(f"{name}={item}" for name, item in options.items())
    return f"{text} = msgspec.field({listed})" if options else text


def _factory(value: list[Any] | dict[str, Any] | Code, shape: Shape) -> str:
    if not value:
        return type(value).__name__
    if shape.kind != "union" or isinstance(value, Code):
        return f"lambda: {literal(value)}"
    # Under a union, mypy would type the items from the literal alone.
    holder = "list[Any]" if isinstance(value, list) else "dict[str, Any]"
    return f"lambda: {holder}({literal(value)})"


def _generate(batch: list[tuple[Schema, _Layout]]) -> list[str]:
    import datamodel_code_generator as generator
    from datamodel_code_generator.format import DateClassType, DatetimeClassType

    # The extra that this warning asks for is already a dependency.
    warnings.filterwarnings("ignore", "Jinja2 will become optional", FutureWarning)
    # Arguments with such unions are built by the runtime, not decoded.
    warnings.filterwarnings("ignore", "msgspec cannot decode", UserWarning)
    names = [f"Model{index}" for index in range(len(batch))]
    text = generator.generate(
        {
            "$defs": {
                name: schema for name, (schema, _) in zip(names, batch, strict=True)
            }
        },
        input_file_type=generator.InputFileType.JsonSchema,
        output_model_type=generator.DataModelType.MsgspecStruct,
        target_python_version=generator.PythonVersion.PY_311,
        skip_root_model=True,
        use_annotated=True,
        field_constraints=True,
        use_standard_primitive_types=True,
        output_date_class=DateClassType.Date,
        output_datetime_class=DatetimeClassType.Datetime,
        custom_template_dir=TEMPLATES / "structs",
        extra_template_data=defaultdict(
            dict,
            {
                n: {"layout": layout}
                for n, (_, layout) in zip(names, batch, strict=True)
            },
        ),
        formatters=[],
    )
    # A spec's text cannot fake these marks: it is always indented, and has no line breaks of its own.
    found = dict(
        re.findall(
            r"^# start (\w+)\n(.*?)\n# end$", str(text), re.MULTILINE | re.DOTALL
        )
    )
    return [found[name] for name in names]
