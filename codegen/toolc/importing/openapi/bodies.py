"""Choose an operation's media type, and say what its body holds."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from ...runtime.schema.nodes import is_annotation
from ...runtime.upstreams.http_route import FORM, bare_type, is_json
from ...spec.plain_schema import KEYWORDS
from ..source import FIELD_KEYWORD
from .composition import listed, properties
from .document import Object
from .model import FieldEncoding, MediaType, RequestBody
from .prose import plain
from .schemas import Schemas

UPLOAD_ROOT = "uploads"
_RULES = ("oneOf", "anyOf", "not", "if", "then", "else", "dependentRequired")
_MERGED = ("type", "properties", "required", "additionalProperties", "$ref", "allOf")


class Body(Struct, kw_only=True):
    content: str
    required: bool
    whole: Any
    """The schema of the body as one value. None if it can hold nothing."""
    fields: Object | None = None
    """The same as an object whose fields may stand among other parameters, if they can."""
    encoding: dict[str, FieldEncoding] = {}
    notes: list[str] = []


def read_body(request: RequestBody, schemas: Schemas) -> Body | None:
    if not request.content:
        return None
    stated = min(request.content, key=_preference)
    media = request.content[stated] or MediaType()
    parts = schemas.request_parts(media.schema)
    is_object = any("properties" in p or _is_type(p, "object") for p in parts)
    is_file = _is_file(media.schema, schemas)
    content, kind = stated, bare_type(stated)
    if kind == "multipart/*":
        content = kind = "multipart/form-data"
    elif "*" in kind or "/" not in kind:
        anything = kind in ("*/*", "application/*") and not is_file and bool(parts)
        content = kind = (
            "application/json"
            if anything or is_json(kind)
            else "text/plain"
            if kind == "text/*"
            else "application/octet-stream"
        )
    multipart = kind.startswith("multipart/")
    body = Body(content=content, required=request.required, whole=None)
    if is_json(kind) or kind == FORM or multipart:
        body.encoding = {} if is_json(kind) else media.encoding or {}
        body.fields = _fields(media.schema, schemas, multipart) if is_object else None
        body.whole = _whole(media.schema, schemas, multipart)
        if multipart and not is_object and body.whole.keys().isdisjoint(_RULES):
            body.content, body.whole = "application/octet-stream", _upload("")
    elif is_file or not (
        _is_textual(kind) or any(_is_type(p, "string") for p in parts)
    ):
        body.whole = _upload(schemas.composition.keyword(media.schema, "description"))
    elif any(_is_type(part, "string") for part in parts):
        body.whole = schemas.convert(media.schema)
    else:
        body.whole = {"type": "string", "description": f"The whole body, as {kind}."}
        body.notes += [f"Made a body text, with no schema, as it is {kind}"] * bool(
            parts
        )
    if isinstance(body.whole, dict) and (description := plain(request.description)):
        body.whole = body.whole | {"description": description}
    if not multipart and any(
        _takes_files(m, schemas) for m in request.content.values()
    ):
        body.notes.append("Left out the files that only a multipart body can carry")
    return body


def _preference(media_type: str) -> int:
    kind = bare_type(media_type)
    wishes = [
        kind == "application/json",
        is_json(kind),
        kind == FORM,
        kind.startswith("multipart/"),
        kind.startswith("text/"),
        "*" not in kind,
        True,
    ]
    return wishes.index(True)


def _is_textual(kind: str) -> bool:
    endings = ("xml", "yaml", "ndjson", "jsonl", "graphql", "sql", "javascript")
    return kind.startswith("text/") or kind.endswith(endings)


def _is_type(schema: Object, name: str) -> bool:
    return name in (listed(schema, "type") or [schema.get("type")])


def _is_file(schema: Any, schemas: Schemas) -> bool:
    return any(
        part.get("type") == "file"
        or "binary" in (part.get("format"), part.get("contentEncoding"))
        or (
            "contentEncoding" not in part
            and not _is_textual(
                kind := bare_type(str(part.get("contentMediaType", "text/")))
            )
            and not is_json(kind)
        )
        for part in schemas.composition.parts(schema)
    )


def _upload(description: Any) -> Object:
    return {
        "type": "string",
        "description": plain(description) or "The file to upload.",
        FIELD_KEYWORD: {"type": "path", "root": UPLOAD_ROOT},
    }


def _file_field(schema: Any, schemas: Schemas) -> Object | None:
    """A multipart field as a path or a list of them, if it is for files."""
    keyword = schemas.composition.keyword
    union = keyword(schema, "anyOf") or keyword(schema, "oneOf")
    for option in [schema, *(union if isinstance(union, list) else ())]:
        if _is_file(option, schemas):
            return _upload(keyword(schema, "description"))
        items = keyword(option, "items")
        if items == {} or _is_file(items, schemas):
            kept = {k: keyword(option, k) for k in ("minItems", "maxItems")}
            kept["description"] = keyword(schema, "description")
            array: Object = schemas.convert(kept | {"type": "array"})
            return array | {"items": _upload("")}
    return _upload("") if schema == {} else None


def _takes_files(media: MediaType | None, schemas: Schemas) -> bool:
    parts = schemas.composition.parts(media and media.schema)
    return any(_is_file(f, schemas) for p in parts for f in properties(p).values())


def _whole(source: Any, schemas: Schemas, multipart: bool) -> Any:
    """In a multipart body, the fields that are files become paths."""
    if multipart:
        parts = schemas.composition.parts(source)
        if any(map(properties, parts)) and (fields := _fields(source, schemas, True)):
            return fields
        for part in parts:
            if branches := listed(part, "oneOf") or listed(part, "anyOf"):
                return {"anyOf": [_whole(branch, schemas, True) for branch in branches]}
    schema = schemas.convert(source)
    return schema if isinstance(schema, dict) else {}


def _fields(source: Any, schemas: Schemas, multipart: bool) -> Object | None:
    """An object body as one flat schema. None if it says more than its fields can."""
    parts = schemas.request_parts(source)
    composition = schemas.composition
    whole = [p for p in composition.parts(source) if composition.choices(p)]
    if whole and sum(bool(properties(p)) for p in parts) < 2:
        return None  # A union, and not merely an heir of one.
    hidden = composition.read_only(parts)
    sources: dict[str, list[Any]] = {}
    for part in parts:
        for name, field in properties(part).items():
            if name not in hidden:
                sources.setdefault(name, []).append(field)
    extras = [p["additionalProperties"] for p in parts if "additionalProperties" in p]
    if not sources and not hidden and False not in extras:
        return None
    rules = [_rules(part, list(sources), hidden) for part in parts]
    if None in rules:
        return None
    rules = [rule for rule in rules if rule]
    flat: Object = schemas.convert(rules[0] if len(rules) == 1 else {})
    if len(rules) > 1:
        flat["allOf"] = [schemas.convert(rule) for rule in rules]
    required = [str(name) for part in parts for name in listed(part, "required")]
    required += [
        name
        for name, fields in sources.items()
        if any(isinstance(f, dict) and f.get("required") is True for f in fields)
    ]
    flat |= {"type": "object", "properties": {}}
    for name, fields in sources.items():
        field = fields[0] if len(fields) == 1 else {"allOf": fields}
        upload = _file_field(field, schemas) if multipart else None
        flat["properties"][name] = upload or schemas.convert(field)
    flat["required"] = [name for name in dict.fromkeys(required) if name not in hidden]
    if extras:
        flat["additionalProperties"] = False not in extras and schemas.convert(
            extras[-1]
        )
    return flat


def _rules(part: Object, names: list[str], hidden: set[str]) -> Object | None:
    """What a part says of its fields together. None if other parameters would upset it."""
    rules = {
        key: item
        for key, item in part.items()
        if key in KEYWORDS and key not in _MERGED and not is_annotation(key)
    }
    least = rules.get("minProperties")
    if isinstance(least, int) and least <= len(listed(part, "required")):
        del rules["minProperties"]
    elif least == 1 and "anyOf" not in rules:
        del rules["minProperties"]
        rules["anyOf"] = [{"required": [name]} for name in names]
    most = rules.get("maxProperties")
    if (
        isinstance(most, int)
        and most >= len(names)
        and not part.get("additionalProperties")
    ):
        del rules["maxProperties"]
    return rules if _only_relates(rules, {*names} - hidden) else None


def _only_relates(schema: Any, names: set[str]) -> bool:
    """Whether a schema speaks only of these fields, and not of the object as a whole."""
    if not isinstance(schema, dict):
        return False
    for key, item in schema.items():
        if key in ("properties", "required"):
            fine = isinstance(item, dict | list) and names.issuperset(map(str, item))
        elif key in (*_RULES, "allOf") and key != "dependentRequired":
            members = item if isinstance(item, list) else [item]
            fine = all(_only_relates(member, names) for member in members)
        else:
            harmless = key in ("type", "dependentRequired") or is_annotation(key)
            is_open = key == "additionalProperties" and item is True
            fine = harmless or is_open or key not in KEYWORDS
        if not fine:
            return False
    return True
