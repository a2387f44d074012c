"""Join an operation's parameters and body into a tool's arguments, and route each back."""

from __future__ import annotations

from typing import Any

from ...names import Namespace
from ...runtime.upstreams.http_route import is_json
from .bodies import Body
from .composition import Composition
from .document import Object
from .encodings import place, route_keys
from .keywords import marked_deprecated
from .model import MediaType, Parameter
from .prose import plain
from .schemas import Schemas


def arguments(
    parameters: list[Parameter], body: Body | None, schemas: Schemas
) -> tuple[Object, Object]:
    """The schema of the tool's arguments, and the keys of `forward` that place them."""
    if body and _is_needless(body):
        body = None
    own = {parameter.name for parameter in parameters}
    fields = body.fields if body else None
    if fields and not own.isdisjoint([*fields["properties"], *fields["required"]]):
        fields = None
    names = Namespace(own)
    places: dict[str, Object] = {}
    properties: Object = {}
    required = []
    for parameter in sorted(parameters, key=lambda p: p.location != "path"):
        name, where = parameter.name, place(parameter, schemas.composition)
        if name in places or (name == "body" and body and not fields):
            where["name"], name = name, names.claim(f"{name}_{parameter.location}")
        places[name] = where
        properties[name] = _field(parameter, parameters, schemas)
        if parameter.required or parameter.location == "path":
            required.append(name)
    route: Object = {"content": body.content} if body else {}
    if body and fields:
        properties |= fields["properties"]
        required += fields["required"]
        if is_json(body.content) and not (body.required or fields["required"]):
            route["optional_body"] = True
    elif body:
        properties["body"], places["body"] = body.whole, {"in": "body"}
        required += ["body"] if body.required else []
    schema = {
        **(fields or {}),
        "type": "object",
        "properties": properties,
        "required": required,
    }
    return schema, route | route_keys(places, body, schema)


def _is_needless(body: Body) -> bool:
    """An object that can hold nothing, as Stripe gives each GET, unless `{}` must be sent."""
    fields = body.fields
    if not fields or fields["properties"] or fields.get("additionalProperties"):
        return False
    return not (body.required and is_json(body.content))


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
        del field["required"]  # The parameter has said so itself.
    if _spreads_any_key(parameter, schemas.composition):
        # Its keys would otherwise get round the checks on the parameters beside it.
        beside = [p.name for p in others if p.location == parameter.location]
        beside.remove(parameter.name)
        if beside:
            field["propertyNames"] = {"not": {"enum": beside}}
    return field


def _spreads_any_key(parameter: Parameter, composition: Composition) -> bool:
    """Whether it is an open object whose keys are written as parameters of their own."""
    exploded = parameter.style in (None, "form") and parameter.explode is not False
    schema = parameter.schema
    options = [
        o for part in composition.parts(schema) for o in composition.options(part)
    ]
    return (
        exploded
        and parameter.location in ("query", "cookie")
        and any(
            composition.keyword(option, "additionalProperties") not in (None, False)
            or (
                "object" in composition.types(option)
                and not composition.field_names(option)
            )
            for option in (schema, *options)
        )
    )
