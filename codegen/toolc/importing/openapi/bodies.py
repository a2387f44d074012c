"""Choose an operation's media type, and say what its body holds."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from ...runtime.upstreams.http_route import FORM, bare_type, is_json
from .body_fields import flat_fields
from .composition import branches, properties
from .document import Object
from .model import FieldEncoding, MediaType, RequestBody
from .prose import plain
from .schemas import Schemas
from .uploads import is_file, is_textual, upload

_BYTES = "application/octet-stream"


class Body(Struct):
    content: str
    required: bool
    whole: Object
    """The schema of the body as one value."""
    fields: Object | None = None
    """The same as an object whose fields may stand among other parameters, if they can."""
    encoding: dict[str, FieldEncoding] = {}


def read_body(request: RequestBody, schemas: Schemas, notes: list[str]) -> Body | None:
    if not request.content:
        return None
    composition = schemas.composition
    stated = min(request.content, key=_preference)
    media = request.content[stated] or MediaType()
    source, types = media.schema, composition.types(media.schema)
    holds_file = is_file(source, composition)
    content = _concrete(stated, has_schema=bool(source) and not holds_file)
    kind = bare_type(content)
    multipart = kind.startswith("multipart/")
    body = Body(content, request.required, {})
    if holds_file and not is_json(kind):
        body.content = _BYTES if multipart or kind == FORM else content
        body.whole = upload(composition.keyword(source, "description"))
    elif is_json(kind) or kind == FORM or multipart:
        body.encoding = {} if is_json(kind) else media.encoding or {}
        body.fields = flat_fields(source, schemas, multipart)
        body.whole = _whole(source, schemas, multipart)
        if not is_json(kind) and not source:
            body.whole = {"type": "object"}
    elif "string" in types:
        body.whole = schemas.convert(source)
    elif is_textual(kind):
        body.whole = {"type": "string", "description": f"The whole body, as {kind}."}
        if source:
            notes.append(f"Left out the schema of a body that is sent as {kind} text")
    else:
        body.whole = upload()
    if description := plain(request.description):
        body.whole = body.whole | {"description": description}
    if not multipart and any(
        is_file(field, composition)
        for other in request.content.values()
        if other and other is not media
        for part in composition.parts(other.schema)
        for field in properties(part).values()
    ):
        notes.append("Left out the files that only a multipart body can carry")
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


def _concrete(media_type: str, has_schema: bool) -> str:
    """A media type to send, for one that may be a range such as `*/*`."""
    kind = bare_type(media_type)
    if "*" not in kind and "/" in kind and media_type.isprintable():
        return media_type
    if is_json(kind) or (kind in ("*/*", "application/*") and has_schema):
        return "application/json"
    return {"multipart/*": "multipart/form-data", "text/*": "text/plain"}.get(
        kind, _BYTES
    )


def _whole(source: Any, schemas: Schemas, multipart: bool) -> Object:
    """In a multipart body, the fields that are files become paths."""
    if multipart:
        if fields := flat_fields(source, schemas, True):
            return fields
        parts = schemas.composition.parts(source)
        for options in filter(None, map(branches, parts)):
            common = {"allOf": [{"properties": properties(p)} for p in parts]}
            flat = [flat_fields({"allOf": [common, o]}, schemas, True) for o in options]
            if None not in flat:
                return {"anyOf": flat}
    schema = schemas.convert(source)
    return schema if isinstance(schema, dict) else {}
