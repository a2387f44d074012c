"""List a description's operations, and make a tool's definition of each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ...findings import Position
from ...names import Namespace, snake
from ...runtime.upstreams.http_route import PLACEHOLDER, Route
from ...spec.http_routes import CLIENT_HEADERS, METHODS, route_problems
from ..source import Definition
from . import swagger
from .arguments import arguments
from .bodies import read_body
from .composition import listed
from .document import Document, Object, Unreadable
from .keywords import marked_deprecated
from .model import Operation, Parameter, RequestBody, read
from .prose import tool_description
from .schemas import Schemas
from .security import Security
from .servers import server_url

_EFFECTS: dict[str, Literal["read", "write", "irreversible"]] = {
    "GET": "read",
    "HEAD": "read",
    "DELETE": "irreversible",
}


class Entry(Struct):
    """An operation, as it stands in the description."""

    method: str
    path: str
    source: Any
    path_item: Object
    name: str = ""

    @property
    def tags(self) -> list[str]:
        return [str(tag) for tag in listed(self.source, "tags")]


class Draft(Struct):
    """A tool, but for what depends on the other tools: its `auth` and its server."""

    definition: Definition
    route: Object
    choices: list[list[str]]
    server: str
    """Its own server, if it names one."""


def entries(document: Document, broken: dict[str, str]) -> list[Entry]:
    """Every operation, named. `broken` gets the reason for each path that cannot be read."""
    found = list(_entries(document, broken))
    stated = [str(entry.source.get("operationId") or "").strip() for entry in found]
    first = {
        name: entry for name, entry in reversed([*zip(stated, found, strict=True)])
    }
    names = Namespace(stated)
    for name, entry in zip(stated, found, strict=True):
        words = PLACEHOLDER.sub(r" by \1 ", entry.path)
        made = snake(f"{entry.method} {words}", "call")
        if not name:
            entry.name = names.claim(made)
        else:  # A repeated id is told apart by its request, which reordering cannot change.
            entry.name = name if first[name] is entry else names.claim(f"{name}_{made}")
    return found


def _entries(document: Document, broken: dict[str, str]) -> Iterator[Entry]:
    paths = document.follow(document.root.get("paths")) or {}
    if not isinstance(paths, dict):
        raise Unreadable("`paths` is not an object")
    for path, value in paths.items():
        if path.startswith("x-"):
            continue
        try:
            item = read(document, value or {}, dict[str, Any], "it")
        except Unreadable as error:
            broken[path] = str(error)
            continue
        for key, operation in item.items():
            if key.upper() in METHODS:
                try:
                    source = read(document, operation, dict[str, Any], "it")
                except Unreadable as error:
                    broken[f"{key.upper()} {path}"] = str(error)
                else:
                    yield Entry(key.upper(), path, source, item)


def stated_parameters(document: Document, entry: Entry) -> list[Object]:
    """The path's parameters and the operation's, which replace those of the same name."""
    found = {}
    for holder in entry.path_item, entry.source:
        for value in read(
            document, holder.get("parameters", []), list[Any], "`parameters`"
        ):
            parameter = read(document, value, dict[str, Any], "a parameter")
            name, location = str(parameter.get("name")), str(parameter.get("in"))
            if "name" in parameter:
                parameter["name"] = name
            found[location, name.lower() if location == "header" else name] = parameter
    return list(found.values())


def draft(
    entry: Entry,
    schemas: Schemas,
    security: Security,
    needs: list[Object],
    at: Position,
) -> Draft:
    """`needs` is the security of an operation that states none."""
    document = schemas.document
    stated = stated_parameters(document, entry)
    source = (
        {"servers": entry.path_item.get("servers")}
        | entry.source
        | {"parameters": stated}
    )
    if "swagger" in document.root:
        source = swagger.operation(document, source, stated)
    operation = read(document, source, Operation, "it")
    notes: list[str] = []
    choices = security.choices(
        needs if operation.security is None else operation.security, notes
    )
    parameters = []
    for value in operation.parameters:
        parameter = read(
            document, value, Parameter, f"the parameter `{value.get('name')}`"
        )
        by_client = (
            parameter.location == "header" and parameter.name.lower() in CLIENT_HEADERS
        )
        if security.takes(parameter, choices):
            notes.append(
                f"Took `{parameter.name}` for a credential, and not a parameter"
            )
        elif not by_client:
            parameters.append(parameter)
    path, parameters = _path(entry.path, parameters, notes)
    body = None
    if operation.request_body is not None:
        request = read(document, operation.request_body, RequestBody, "its body")
        body = read_body(request, schemas, notes)
    if body and body.fields and body.content != "application/json":
        for name in [
            n for n in body.fields["properties"] if security.carries(n, choices)
        ]:
            del body.fields["properties"][name]
            body.fields["required"] = [n for n in body.fields["required"] if n != name]
            body.whole = body.fields
            notes.append(f"Took `{name}` for a credential, and not a parameter")
    schema, route = arguments(parameters, body, schemas)
    schemas.finish(schema)
    description = tool_description(operation.summary, operation.description)
    description = description or f"{entry.method} {path}"
    definition = Definition(
        name=entry.name,
        at=at,
        description=marked_deprecated(description)
        if operation.deprecated
        else description,
        schema=schema
        if schema["properties"] or schema.get("additionalProperties")
        else None,
        effect=_EFFECTS.get(entry.method, "write"),
        review=entry.method not in _EFFECTS,
        tags=entry.tags,
        notes=list(dict.fromkeys(notes)),
    )
    route = {"request": f"{entry.method} {path}"} | route
    for problem in route_problems(
        msgspec.convert(route, Route), set(schema["properties"]), ()
    ):
        raise Unreadable(problem)
    return Draft(definition, route, choices, server_url(operation.servers))


def _path(
    path: str, parameters: list[Parameter], notes: list[str]
) -> tuple[str, list[Parameter]]:
    """Make the path's placeholders and its parameters agree."""
    declared = {p.name for p in parameters if p.location == "path"}

    def bare(found: re.Match[str]) -> str:
        """Some write `{+name}`, `{name+}` or `{name:pattern}`."""
        name = (
            found[1]
            if found[1] in declared
            else re.split("[:=]", found[1])[0].strip("+* ")
        )
        return f"{{{name}}}"

    path = PLACEHOLDER.sub(bare, "/" + path.strip().removeprefix("/"))
    names = dict.fromkeys(PLACEHOLDER.findall(path.partition("#")[0]))
    if declared - names.keys():
        notes.append("Dropped a path parameter that the path has no place for")
    kept = [p for p in parameters if p.location != "path" or p.name in names]
    return path, kept + [
        Parameter(name=n, location="path") for n in names if n not in declared
    ]
