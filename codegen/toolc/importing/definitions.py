"""Find the tool definitions in any provider's list, or in JSON Lines of them."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ..findings import CannotRun, Finding, Position
from ..runtime.schema.nodes import map_subschemas

MAX_BYTES = 64 * 1024 * 1024
_GEMINI_LISTS = ("functionDeclarations", "function_declarations")
_LISTS = ("tools", "functions", *_GEMINI_LISTS)
_WRAPPERS = ("result", "toolConfig", "toolSpec", "function")
_SCHEMAS = (
    "inputSchema",
    "input_schema",
    "parametersJsonSchema",
    "parameters_json_schema",
    "parameters",
)
_SIZES = (
    "minItems",
    "maxItems",
    "minLength",
    "maxLength",
    "minProperties",
    "maxProperties",
)


class Definition(Struct, frozen=True):
    at: Position
    name: str
    description: str
    schema: Any
    """None for a tool that takes no arguments."""
    result: Any
    annotations: dict[str, Any]


def read_definitions(file: str, data: bytes) -> list[Definition | Finding]:
    if len(data) > MAX_BYTES:
        raise CannotRun(f"{file} is over 64 MiB. Split it.")
    try:
        return list(find_definitions(json.loads(data), Position(file)))
    except UnicodeDecodeError:
        raise CannotRun(
            f"{file} is not text in a Unicode encoding. Save it as UTF-8."
        ) from None
    except RecursionError:
        raise CannotRun(f"{file} is nested too deeply.") from None
    except ValueError as error:
        whole_error = error
    found: list[Definition | Finding] = []
    lines = io.TextIOWrapper(
        io.BytesIO(data), json.detect_encoding(data), "surrogatepass"
    )
    for number, line in enumerate(lines, 1):
        at = Position(file, number)
        try:
            found += find_definitions(json.loads(line), at) if line.strip() else ()
        except (ValueError, RecursionError) as error:
            found.append(
                Finding(
                    at,
                    "bad-definition",
                    f"this line is not JSON: {error}",
                    "Correct or remove it.",
                )
            )
    broken = sum(isinstance(item, Finding) for item in found)
    if not found or broken > len(found) / 2:
        raise CannotRun(f"{file} is neither JSON nor JSON Lines: {whole_error}")
    return found


def find_definitions(
    value: Any, at: Position, gemini: bool = False
) -> Iterator[Definition | Finding]:
    if isinstance(value, list):
        for item in value:
            yield from find_definitions(item, at, gemini)
        return
    body = value if isinstance(value, dict) else {}
    for holder in (*_LISTS, *_WRAPPERS):
        if isinstance(body.get(holder), (list, dict)) and not any(
            k in body for k in _SCHEMAS
        ):
            yield from find_definitions(body[holder], at, holder in _GEMINI_LISTS)
            return
    if "cachePoint" in body:
        return
    name = body.get("name")
    key = next((key for key in _SCHEMAS if body.get(key) is not None), None)
    built_in = key is None and body.get("type") not in (None, "function")
    if not isinstance(name, str) or built_in:
        what = (
            f"`{name or body['type']}` is a provider's own tool"
            if built_in
            else "this entry has no tool name"
        )
        yield Finding(
            at,
            "bad-definition",
            f"{what}, so it was skipped",
            "Only function tools can be imported.",
        )
        return
    schema = body[key] if key else None
    if isinstance(schema, dict) and schema.keys() == {"json"}:
        schema = schema["json"]
    if (
        key == "parameters"
        and isinstance(schema, dict)
        and (gemini or str(schema.get("type")).isupper())
    ):
        try:
            schema = _from_openapi(schema)
        except (AttributeError, TypeError, ValueError):
            yield Finding(
                at,
                "bad-definition",
                f"`{name}` was skipped: its parameters are not a schema",
                "Correct them.",
            )
            return
    description, annotations = body.get("description"), body.get("annotations")
    yield Definition(
        at,
        name,
        description if isinstance(description, str) else "",
        schema,
        body.get("outputSchema", body.get("output_schema")),
        annotations if isinstance(annotations, dict) else {},
    )


def _from_openapi(source: Any) -> Any:
    """Gemini's `parameters` is a subset of OpenAPI 3.0, in camel case or in snake case."""
    if not isinstance(source, dict):
        return source
    schema: dict[Any, Any] = {}
    for key, item in source.items():
        first, *rest = key.split("_")
        key = first + "".join(map(str.title, rest))
        if item is not None:
            schema[{"ref": "$ref", "defs": "$defs"}.get(key, key)] = (
                int(item) if key in _SIZES else item
            )
    if "$ref" in schema:
        schema["$ref"] = schema["$ref"].replace("#/defs/", "#/$defs/")
    if isinstance(schema.get("type"), str):
        kind = schema.pop("type").lower()
        if kind != "type_unspecified":
            schema["type"] = kind
        if (
            kind in ("integer", "number") and "enum" in schema
        ):  # Always written as strings.
            schema["enum"] = [
                json.loads(m) if isinstance(m, str) else m for m in schema["enum"]
            ]
    if "example" in schema:
        schema["examples"] = [schema.pop("example")]
    schema = map_subschemas(schema, _from_openapi)
    if schema.pop("nullable", False):
        notes = {
            key: schema.pop(key)
            for key in ("description", "default", "$defs")
            if key in schema
        }
        return {"anyOf": [schema, {"type": "null"}], **notes}
    return schema
