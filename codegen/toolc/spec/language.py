"""The keys of the spec language. The loader checks them, and editors complete them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import jsonschema_rs
from msgspec import Struct

from ..runtime.schema.field_types import FIELD_TYPES
from ..runtime.schema.nodes import Schema
from ..runtime.schema.patterns import validator

_NUMERIC = {name for name, row in FIELD_TYPES.items() if row.numeric}
STRINGS = frozenset({"text", *FIELD_TYPES}) - _NUMERIC
NUMBERS = frozenset({"integer", "number", *_NUMERIC})
TYPES = (
    "string",
    "text",
    "integer",
    "number",
    "boolean",
    "array",
    "map",
    "any",
) + tuple(name for name in FIELD_TYPES if name != "string")
FORMATS = tuple(jsonschema_rs.known_formats(jsonschema_rs.Draft202012))


class Key(Struct, frozen=True):
    about: str
    takes: str
    """What a right value is, in words."""
    schema: Schema
    types: frozenset[str] | None = None
    """The field types that the key applies to, when not all. `object` is for `fields`."""
    holds: Schema | None = None
    """The rest of the value's schema, which the loader checks as it descends."""


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _text(about: str, types: frozenset[str] | None = None) -> Key:
    return Key(about, "text", {"type": "string"}, types)


def _flag(about: str, types: frozenset[str] | None = None) -> Key:
    return Key(about, "true or false", {"type": "boolean"}, types)


def _bound(about: str) -> Key:
    return Key(about, "a number", {"type": "number"}, NUMBERS)


def _count(about: str, *types: str) -> Key:
    schema = {"type": "integer", "minimum": 0, "maximum": 2**31}
    return Key(about, "a whole number, 0 or more", schema, frozenset(types))


def _limit(about: str) -> Key:
    schema = {"type": "integer", "minimum": 1, "maximum": 2**53}
    return Key(about, "a whole number, 1 or more", schema)


def _duration(about: str) -> Key:
    schema = {
        "type": "string",
        **FIELD_TYPES["duration"].keywords,
        "allOf": [{"pattern": "[1-9]"}],
    }
    return Key(about, "a duration above zero, such as PT20S or PT5M", schema)


def _named(about: str, what: str) -> Key:
    holds = {"additionalProperties": _ref(what)}
    return Key(
        about,
        f"a mapping of names to {what}s",
        {"type": ["object", "null"]},
        None,
        holds,
    )


def _union(about: str) -> Key:
    return Key(
        about,
        "a list of fields",
        {"type": "array", "minItems": 1},
        None,
        {"items": _ref("field")},
    )


def _names(about: str) -> Key:
    schema = {
        "type": "array",
        "items": {"type": "string"},
        "minItems": 2,
        "uniqueItems": True,
    }
    return Key(about, "a list of two or more different field names", schema)


_SENTENCES = {
    "type": "object",
    "additionalProperties": {"type": "string", "minLength": 1},
}
_ONE_OR_MORE = {"type": ["string", "array"], "items": {"type": "string"}, "minItems": 1}
_OBJECTS = frozenset({"object"})
_ICON = {
    "type": "object",
    "properties": {
        "src": {"type": "string", "minLength": 1},
        "mimeType": {"type": "string"},
        "sizes": {"type": "array", "items": {"type": "string"}},
        "theme": {"enum": ["light", "dark"]},
    },
    "required": ["src"],
    "additionalProperties": False,
}
_NAME = {"type": "string", "minLength": 1}
_REFERENCE = {
    "type": "object",
    "properties": dict.fromkeys(("env", "context", "root", "prefix"), _NAME),
    "oneOf": [{"required": [source]} for source in ("env", "context", "root")],
    "additionalProperties": False,
}
_CONSTANT = {"type": "object", "required": ["const"], "maxProperties": 1}
_SETTING = {"anyOf": [{"type": "string"}, _REFERENCE]}
_SETTING_WORDS = "quoted text, {env: NAME}, {context: field} or {root: name}"


def _settings(about: str) -> Key:
    schema = {"type": "object", "additionalProperties": _SETTING}
    return Key(about, f"a mapping of names to {_SETTING_WORDS}", schema)


UPSTREAM_KEYS = {
    "command": Key(
        "Starts an MCP server on stdio. No shell runs it.",
        f"a list of words, each {_SETTING_WORDS}",
        {"type": "array", "items": _SETTING, "minItems": 1},
    ),
    "url": Key("An MCP server on streamable HTTP.", _SETTING_WORDS, _SETTING),
    "base_url": Key("A REST API.", _SETTING_WORDS, _SETTING),
    "env": _settings("The command's environment, besides HOME, PATH and the like."),
    "cwd": Key(
        "The folder that the command runs in, from the project's.",
        _SETTING_WORDS,
        _SETTING,
    ),
    "headers": _settings("Sent with every request."),
    "auth": Key(
        "The credentials of a REST API, by the name of their scheme.",
        "a mapping such as {token: {bearer: {env: API_TOKEN}}}",
        {"type": "object"},
    ),
    "timeout": _duration("The longest wait for an answer, unless the tool sets one."),
    "start_timeout": _duration("The longest wait for an MCP server to start."),
    "shared": _flag("All callers use one session, and so see each other's state."),
    "max_sessions": _limit("The most idle sessions to keep open."),
    "paths": Key(
        "How a `path` is sent: absolute for a command, relative for a URL, unless set.",
        "absolute or relative",
        {"enum": ["absolute", "relative"]},
    ),
}

RULE_KEYS = {
    "ordered": _names("Each field is at most the next."),
    "within": Key(
        "With `ordered`: the most that the first and last may differ.",
        "a number, or a duration such as P92D",
        {"type": ["string", "number"], "minimum": 0},
    ),
    "exactly_one": _names("Exactly one of these fields is given."),
    "at_least_one": _names("One or more of these fields is given."),
    "at_most_one": _names("No two of these fields are given together."),
    "requires": Key(
        "When a field is given, these others are too.",
        "a mapping such as {amount: [currency]}",
        {"type": "object", "additionalProperties": _ONE_OR_MORE, "minProperties": 1},
    ),
}

_COMMON = {
    "description": _text("For the model."),
    "rules": Key(
        "Relations between fields.",
        "a list of rules",
        {"type": "array"},
        _OBJECTS,
        {"items": _ref("rule")},
    ),
    "additionalProperties": Key(
        "Opens the object: true, or the field that every unlisted key must fit.",
        "true, false or a field",
        {"type": ["boolean", "object", "string"]},
        frozenset({"object", "map"}),
        {"anyOf": [{"type": "boolean"}, _ref("field")]},
    ),
    "schema": Key(
        "Plain JSON Schema, for what the other keys cannot say.",
        "a JSON Schema",
        {"type": ["object", "boolean"]},
    ),
    "allow": Key(
        "Lint findings to allow here, each with its reason.",
        "a mapping of lint rule ids to reasons",
        _SENTENCES,
    ),
}

BOUND_KEYS = {
    "minimum": _bound("The least value."),
    "maximum": _bound("The greatest value."),
    "exclusiveMinimum": _bound("The value is above this."),
    "exclusiveMaximum": _bound("The value is below this."),
    "multipleOf": Key(
        "The value is a multiple of this.",
        "a number above 0",
        {"type": "number", "exclusiveMinimum": 0},
        NUMBERS,
    ),
    "minLength": _count("The fewest characters.", *STRINGS),
    "maxLength": _count("The most characters.", *STRINGS),
    "pattern": _text(
        "An ECMA-262 regular expression. Anchor it with ^ and $.", STRINGS
    ),
    "format": Key(
        "A JSON Schema format, which is enforced.",
        f"one of {', '.join(FORMATS)}",
        {"enum": list(FORMATS)},
        STRINGS,
    ),
    "minItems": _count("The fewest items.", "array"),
    "maxItems": _count("The most items.", "array"),
    "uniqueItems": _flag("No item is repeated.", frozenset({"array"})),
    "minProperties": _count("The fewest keys.", "map", "object"),
    "maxProperties": _count("The most keys.", "map", "object"),
}

FIELD_KEYS = {
    "type": Key(
        "A built-in type, or a name from `types`.",
        "the name of a type",
        {"type": "string"},
        holds={"anyOf": [{"enum": list(TYPES)}, {"type": "string"}]},
    ),
    "fields": _named("A nested object.", "field"),
    "items": Key(
        "Each item of an array, or each value of a map.",
        "a field",
        {"type": ["object", "string"]},
        frozenset({"array", "map"}),
        _ref("field"),
    ),
    "oneOf": _union("Exactly one of these fits."),
    "anyOf": _union("One or more of these fits."),
    "enum": Key(
        "The allowed values.",
        "a list of one or more values",
        {"type": "array", "minItems": 1},
    ),
    "const": Key("The only allowed value.", "any value", {}),
    "optional": _flag("The field may be left out."),
    "nullable": _flag("The field may be null."),
    "default": Key("The value when the field is left out.", "any value", {}),
    "examples": Key(
        "Valid values, shown to the model.",
        "a list of values",
        {"type": "array", "minItems": 1},
    ),
    **BOUND_KEYS,
    "root": _text("The named folder that the path stays inside.", frozenset({"path"})),
    "allow_root": _flag(
        "A tool that changes things may be given the root folder itself.",
        frozenset({"path"}),
    ),
    "from": Key(
        "Where this value must have appeared: the user's words or an earlier result.",
        "`user`, a tool, a place in a result such as 'search.items[].id', or a list of them",
        _ONE_OR_MORE,
    ),
    "python": Key(
        "For a context field: the class of a live object, which is never saved or shown.",
        "a module and a class, such as 'sqlalchemy.orm:Session'",
        {"type": "string", "pattern": r"^[^\s:]+:[^\s:.]+$"},
    ),
    "hint": _text("The next step to give the model when this field is refused."),
    "sensitive": _flag("Never echoed in feedback or logs."),
    **_COMMON,
}

TOOL_KEYS = {
    "effect": Key(
        "What the tool does. An irreversible tool runs only after approval.",
        "read, write or irreversible",
        {"enum": ["read", "write", "irreversible"]},
    ),
    "parameters": _named("What the model sends.", "field"),
    "returns": _named("What the handler returns. Without it, any JSON value.", "field"),
    "checks": Key(
        "Business checks, each with a sentence for the model.",
        "a mapping of names to sentences",
        _SENTENCES,
    ),
    "deprecated": _text("The tool that replaces this one."),
    "tags": Key(
        "Names by which a gate can offer this tool.",
        "a list of names, such as [billing]",
        {"type": "array", "items": {"type": "string", "pattern": r"\S"}},
    ),
    "timeout": _duration("The longest that the handler may run."),
    "forward": Key(
        "The upstream that runs this tool, so that it needs no handler.",
        "the name of an upstream, or a mapping such as {to: git, tool: git_log}",
        {"type": ["string", "object"], "required": ["to"], "properties": {"to": _NAME}},
    ),
    "fixed": Key(
        "Arguments that the upstream gets, and the model neither sees nor sends.",
        "a mapping of names to constants, {context: field}, {env: NAME}, {root: name} or {const: a mapping}",
        {
            "type": "object",
            "additionalProperties": {
                "anyOf": [{"not": {"type": "object"}}, _REFERENCE, _CONSTANT]
            },
        },
    ),
    "keep": Key(
        "The fields of the upstream's JSON result that the model sees.",
        "a list such as [id, 'items[].name']",
        {
            "type": "array",
            "items": {"type": "string", "pattern": r"[^.\[\]]"},
            "minItems": 1,
        },
    ),
    "max_calls": _limit("The most runs in one conversation."),
    "max_result_chars": _limit("A longer result is cut, and the model is told."),
    "title": _text("For people: the name that an MCP client shows."),
    "icons": Key(
        "The icons that an MCP client shows.",
        "a list such as [{src: 'https://example.com/a.png', mimeType: image/png, sizes: [48x48], theme: dark}]",
        {"type": "array", "items": _ICON},
    ),
    "idempotent": _flag("For MCP clients: a repeated call changes nothing more."),
    "destructive": _flag("For MCP clients: it may delete or overwrite, not only add."),
    "open_world": _flag(
        "For MCP clients: it reaches outside systems, such as the web."
    ),
    **_COMMON,
}

FILE_KEYS = {
    "tools": _named("The tools, by name.", "tool"),
    "upstreams": _named("The servers that tools forward to, by name.", "upstream"),
    "types": _named("Named types, shared by all files.", "field"),
    "context": _named(
        "What the application supplies. The model never sees it.", "field"
    ),
}

TABLES = {
    "file": FILE_KEYS,
    "tool": TOOL_KEYS,
    "field": FIELD_KEYS,
    "rule": RULE_KEYS,
    "upstream": UPSTREAM_KEYS,
}


@cache
def accepts(table: str, key: str) -> Callable[[Any], bool]:
    return validator(TABLES[table][key].schema).is_valid


def editor_schema() -> Schema:
    """The JSON Schema of a spec file."""
    defs: Schema = {
        name: {
            "type": "object",
            "properties": {
                key: {"description": about.about, **about.schema, **(about.holds or {})}
                for key, about in table.items()
            },
            "additionalProperties": False,
        }
        for name, table in TABLES.items()
    }
    defs["tool"]["required"] = ["effect"]
    defs["field"]["type"] = ["object", "string"]
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, "title": "toolc spec", **defs.pop("file"), "$defs": defs}
