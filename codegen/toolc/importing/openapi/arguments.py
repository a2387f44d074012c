"""Join an operation's parameters and body into a tool's arguments, and route each back."""

from __future__ import annotations

from typing import Any

import msgspec

from ...names import Namespace
from ...runtime.upstreams.http_route import is_json
from .bodies import Body
from .document import Object
from .keywords import marked_deprecated
from .model import FieldEncoding, MediaType, Parameter, Styled
from .prose import plain
from .schemas import Schemas

_PATH_STYLES = ("simple", "label", "matrix")


def arguments(
    parameters: list[Parameter], body: Body | None, schemas: Schemas
) -> tuple[Object, Object]:
    """The schema of the tool's arguments, and the keys of `forward` that place them."""
    if body and body.fields is not None and not body.fields["properties"]:
        # An object that can hold nothing, as Stripe gives each GET.
        keep = (body.required and is_json(body.content)) or body.fields.get(
            "additionalProperties"
        )
        body = body if keep else None
    names = Namespace(p.name for p in parameters)
    fields = body.fields if body else None
    own = {p.name for p in parameters}
    if fields and not own.isdisjoint([*fields["properties"], *fields["required"]]):
        fields = None
    schema: Object = {"type": "object", "properties": {}, "required": []}
    places: dict[str, Object] = {}
    for parameter in sorted(parameters, key=lambda p: p.location != "path"):
        name = parameter.name
        place = {"in": parameter.location} | _parameter_encoding(parameter, schemas)
        if name in places or (name == "body" and body and not fields):
            place["name"], name = name, names.claim(f"{name}_{parameter.location}")
        places[name] = place
        schema["properties"][name] = _field(parameter, parameters, schemas)
        if parameter.required or parameter.location == "path":
            schema["required"].append(name)
    route: Object = {"content": body.content} if body else {}
    if body and fields:
        schema = fields | {
            "properties": schema["properties"] | fields["properties"],
            "required": schema["required"] + fields["required"],
        }
        if not (body.required or fields["required"]) and is_json(body.content):
            route["optional_body"] = True
    elif body:
        schema["properties"]["body"] = body.whole
        schema["required"] += ["body"] * body.required
        places["body"] = {"in": "body"}
    encoding = {
        name: how
        for name, stated in (body.encoding if body else {}).items()
        if (how := _field_encoding(stated))
    }
    if _all_deep(places, encoding, schema, body):
        route["style"] = "deepObject"
        encoding = {}
        places = {
            name: {k: v for k, v in place.items() if v != "deepObject" or k == "name"}
            for name, place in places.items()
        }
    implied = [{"in": "path"}] + ([] if fields else [{"in": "query"}])
    send = {
        name: place["in"] if len(place) == 1 else place
        for name, place in places.items()
        if place not in implied
    }
    return schema, route | {
        k: v for k, v in [("send", send), ("encoding", encoding)] if v
    }


def _field(parameter: Parameter, others: list[Parameter], schemas: Schemas) -> Any:
    source = parameter.schema
    if parameter.content:
        source = (next(iter(parameter.content.values())) or MediaType()).schema
    field = schemas.convert({"type": "string"} if source is None else source)
    if not isinstance(field, dict):
        return field
    description = plain(parameter.description) or field.get("description", "")
    if parameter.deprecated:
        description = marked_deprecated(description)
    if description:
        field["description"] = description
    if parameter.example is not None:
        field["example"] = parameter.example
    if isinstance(field.get("required"), bool):
        del field["required"]
    exploded = parameter.style in (None, "form") and parameter.explode is not False
    if exploded and parameter.location in ("query", "cookie") and not parameter.content:
        keyword = schemas.composition.keyword
        is_open = keyword(source, "additionalProperties") not in (None, False) or (
            keyword(source, "type") == "object" and not keyword(source, "properties")
        )
        beside = [
            p.name
            for p in others
            if p.location == parameter.location and p is not parameter
        ]
        if (
            is_open and beside
        ):  # Its keys would otherwise get round those parameters' checks.
            field["propertyNames"] = {"not": {"enum": beside}}
    return field


def _parameter_encoding(parameter: Parameter, schemas: Schemas) -> Object:
    if parameter.content:
        return {"content": next(iter(parameter.content))}
    default = "simple" if parameter.location in ("path", "header") else "form"
    style = parameter.style
    # A style from the wrong family would write the value without its name, or with one.
    if style in (*_PATH_STYLES, "form", "deepObject") and (
        (style in _PATH_STYLES) != (default == "simple")
        or (parameter.location == "header" and style != "simple")
    ):
        explode = bool(parameter.explode) if style in _PATH_STYLES else False
        parameter = msgspec.structs.replace(parameter, style=None, explode=explode)
    how = _style(parameter, default)
    kind = schemas.composition.keyword(parameter.schema, "type")
    if kind in ("string", "integer", "number", "boolean"):
        how.pop("explode", None)
    return how


def _style(stated: Styled, default: str) -> Object:
    """What differs from the defaults."""
    style = stated.style or default
    how: Object = {"style": style} if style != default else {}
    if stated.explode not in (None, style == "form") and style != "deepObject":
        how["explode"] = stated.explode
    if stated.allow_reserved and default == "form":
        how["allowReserved"] = True
    return how


def _field_encoding(stated: FieldEncoding) -> Object:
    if stated.style in _PATH_STYLES:
        return {"explode": False}
    if stated.style or stated.explode is not None or stated.allow_reserved:
        # Naming any of these turns off the default, which writes an object as JSON.
        return _style(stated, "form") or {"style": "form"}
    exact = stated.content_type and not {"*", ","} & set(stated.content_type)
    return {"content": stated.content_type} if exact else {}


def _all_deep(
    places: dict[str, Object], encoding: Object, schema: Object, body: Body | None
) -> bool:
    """Whether `deepObject` can be said once: it writes a plain value as `form` does."""
    styled = {
        n: p for n, p in places.items() if p["in"] in ("query", "cookie")
    } | encoding
    deep = {name for name, how in styled.items() if how.get("style") == "deepObject"}
    others = {n for n, p in places.items() if p["in"] in ("query", "cookie", "body")}
    if body and not is_json(body.content):
        others |= schema["properties"].keys() - places.keys()
    plain_types = ("string", "integer", "number", "boolean")
    return (
        bool(deep)
        and encoding.keys() <= deep
        and not schema.get("additionalProperties")
        and all(
            isinstance(field := schema["properties"][name], dict)
            and field.get("type") in plain_types
            and places.get(name, {}).keys() <= {"in"}
            for name in others - deep
        )
    )
