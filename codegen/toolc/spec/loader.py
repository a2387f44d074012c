"""Read spec documents into the model, reporting every key and value that is wrong."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Any

from ..findings import Finding, Position, suggestion
from ..names import is_class_path, module_name
from ..runtime.schema.descriptions import show
from ..runtime.schema.field_types import FIELD_TYPES
from .language import BOUND_KEYS, TABLES, TYPES, accepts
from .model import Field, FieldRule, Forward, NamedType, Specs, ToolSpec, Upstream
from .numbers import rounded
from .yaml_tree import key_at, value_at

_KEYWORDS = frozenset(
    {"enum", "const", "default", "examples", "description", *BOUND_KEYS}
)
_DESCENDED = frozenset(
    {"tools", "types", "context", "parameters", "returns", "fields", "items"}
)
_SHAPING = ("fields", "oneOf", "anyOf")
_LIVE_KEYS = ("python", "description", "optional", "nullable", "sensitive", "allow")
# A project may have its own type named `decimal`, which then stands for the built-in one.
_RESERVED_TYPES = frozenset({*TYPES, "object", "null"}) - {"decimal"}
_OTHER_WORDS = {
    "properties": "Use `fields` for a nested object, and `parameters` on a tool.",
    "required": "Remove it: a field is required unless it has `optional` or `default`.",
    "values": "Use `items` for the values of a map.",
    "min": "Use `minimum`, `minLength` or `minItems`.",
    "max": "Use `maximum`, `maxLength` or `maxItems`.",
}


class Loader:
    """Gathers the documents of one project."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._modules: dict[str, str] = {}
        self._tools: dict[str, ToolSpec] = {}
        self._types: dict[str, NamedType] = {}
        self._context: dict[str, Field] = {}
        self._upstreams: dict[str, Upstream] = {}
        self._defined: dict[tuple[str, str], Position] = {}

    def specs(self) -> Specs:
        context = Field(at=Position("context"), type="object", fields=self._context)
        return Specs(self._modules, self._tools, self._types, context, self._upstreams)

    def _report(self, at: Position, rule: str, message: str, fix: str) -> None:
        self.findings.append(Finding(at, rule, message, fix))

    def add(self, file: str, inside_specs: PurePosixPath, document: Any) -> None:
        start = Position(file)
        module = module_name(inside_specs)
        for other, other_file in self._modules.items():
            # Some file systems do not tell upper case from lower.
            shorter, longer = sorted([f"{module}.".casefold(), f"{other}.".casefold()])
            if longer.startswith(shorter):
                message = f"this file and {other_file} need the same Python name"
                self._report(start, "module-clash", message, "Rename one of them.")
        self._modules[module] = file
        keys = self._keys("file", document, start)
        for name, body, at in _entries(keys.get("types"), start):
            if name in _RESERVED_TYPES:
                self._report(
                    at, "repeated-name", f"`{name}` is a built-in type", "Rename it."
                )
            elif self._is_new("type", name, at):
                self._types[name] = NamedType(
                    module, self._field(body, at, named=False)
                )
        for name, body, at in _entries(keys.get("context"), start):
            is_live = isinstance(body, dict) and "python" in body
            field = self._live_field(body, at) if is_live else self._field(body, at)
            if self._is_new("context field", name, at):
                self._context[name] = field
        for name, body, at in _entries(keys.get("upstreams"), start):
            upstream = self._upstream(name, body, at)
            if self._is_new("upstream", name, at):
                self._upstreams[name] = upstream
        for name, body, at in _entries(keys.get("tools"), start):
            tool = self._tool(name, body, at, module)
            if self._is_new("tool", name, at):
                self._tools[name] = tool

    def _is_new(self, what: str, name: str, at: Position) -> bool:
        first = self._defined.setdefault((what, name), at)
        if first is not at:
            message = f"the {what} `{name}` is already defined at {first}"
            rule = "repeated-tool" if what == "tool" else "repeated-name"
            self._report(at, rule, message, "Keep one, or rename one.")
        return first is at

    def _keys(self, table: str, body: Any, at: Position) -> dict[str, Any]:
        """The entries of a mapping that are known and well-formed."""
        known = TABLES[table]
        if not isinstance(body, dict):
            example = ", ".join(list(known)[:3])
            message = f"a {table} is a mapping, not {show(body, 40)}"
            self._report(at, "bad-value", message, f"Give it keys such as {example}.")
            return {}
        good = {}
        for key, value in body.items():
            if key not in known:
                fix = _OTHER_WORDS.get(key) or suggestion(key, known)
                if value is None and " " in key:
                    fix = (
                        "Quote the text before it: inside braces, a comma ends a value."
                    )
                self._report(
                    key_at(body, key, at),
                    "unknown-key",
                    f"a {table} has no key `{key}`",
                    fix,
                )
            elif accepts(table, key)(
                value
                if key in _DESCENDED and isinstance(value, dict)
                else _plain(value)
            ):
                good[key] = value
            else:
                message = f"`{key}` cannot be {show(value, 40)}"
                self._report(
                    value_at(body, key, at),
                    "bad-value",
                    message,
                    f"Give it {known[key].takes}.",
                )
        return good

    def _upstream(self, name: str, body: Any, at: Position) -> Upstream:
        keys = self._keys("upstream", body, at)
        return Upstream(
            name=name,
            at=at,
            places={key: value_at(body, key, at) for key in keys},
            settings=_plain(keys),
            broken=not isinstance(body, dict) or len(keys) < len(body),
        )

    def _tool(self, name: str, body: Any, at: Position, module: str) -> ToolSpec:
        keys = self._keys("tool", body, at)
        places = {key: value_at(body, key, at) for key in keys}
        if not name.strip() or not name.isprintable():
            self._report(
                at,
                "bad-value",
                f"{show(name)} cannot name a tool",
                "Use visible characters.",
            )
        if isinstance(body, dict) and "effect" not in body:
            fix = "Add `effect: read`, `effect: write` or `effect: irreversible`."
            self._report(at, "missing-key", f"`{name}` has no `effect`", fix)
        if keys.get("destructive") and keys.get("effect") == "read":
            message = "a tool that only reads cannot be destructive"
            fix = "Remove it, or change the `effect`."
            self._report(places["destructive"], "misplaced-key", message, fix)
        # A tool that is given by its `schema` alone is as open as that schema says.
        bare = "schema" in keys and "parameters" not in keys
        parameters = Field(
            at=at,
            places=places,
            type="object",
            fields=self._fields(keys.get("parameters"), at),
            extras=self._extras(keys.get("additionalProperties", bare), places, at),
            rules=self._rules(keys.get("rules", ()), at),
            schema=_plain(keys.get("schema")),
            allow=keys.get("allow", {}),
            broken=not isinstance(body, dict) or len(keys) < len(body),
        )
        returns = None
        if "returns" in keys:
            fields = self._fields(keys["returns"], at)
            returns = Field(
                at=key_at(body, "returns", at), type="object", fields=fields
            )
        return ToolSpec(
            name=name,
            at=at,
            module=module,
            description=keys.get("description", "").strip(),
            effect=keys.get("effect", "write"),
            parameters=parameters,
            returns=returns,
            checks=dict(keys.get("checks", {})),
            deprecated=keys.get("deprecated"),
            forward=_forward(keys) if "forward" in keys else None,
            tags=tuple(dict.fromkeys(keys.get("tags", ()))),
            timeout=FIELD_TYPES["duration"].read(keys["timeout"])
            if "timeout" in keys
            else None,
            max_calls=int(keys.get("max_calls", 0)) or None,
            max_result_chars=int(keys.get("max_result_chars", 0)) or None,
            title=keys.get("title", "").strip() or None,
            icons=tuple(_plain(keys.get("icons", ()))),
            idempotent=keys.get("idempotent"),
            destructive=keys.get("destructive"),
            open_world=keys.get("open_world"),
        )

    def _live_field(self, body: Any, at: Position) -> Field:
        """A context field that holds an object of the application's, not data."""
        keys = self._keys("field", body, at)
        places = {key: value_at(body, key, at) for key in keys}
        if "python" in keys and not is_class_path(keys["python"]):
            message = f"{show(keys['python'])} cannot be imported"
            fix = f"Give it {TABLES['field']['python'].takes}."
            self._report(places["python"], "bad-value", message, fix)
        null_default = keys.get("nullable") and keys.get("default", False) is None
        for key in keys:
            if key not in _LIVE_KEYS and not (key == "default" and null_default):
                message = f"`{key}` does not apply to a live object"
                fix = "Remove it. To let the object be absent, use `optional: true`."
                self._report(key_at(body, key, at), "misplaced-key", message, fix)
        return Field(
            at=at,
            places=places,
            live=keys.get("python", "builtins:object"),
            keywords={k: keys[k] for k in ("description", "default") if k in keys},
            optional=keys.get("optional", False),
            nullable=keys.get("nullable", False),
        )

    def _fields(self, body: Any, at: Position) -> dict[str, Field]:
        return {
            name: self._field(item, place) for name, item, place in _entries(body, at)
        }

    def _extras(
        self, value: Any, places: dict[str, Position], at: Position
    ) -> Field | bool:
        if isinstance(value, bool):
            return value
        return self._field(value, places.get("additionalProperties", at), named=False)

    def _field(self, body: Any, at: Position, named: bool = True) -> Field:
        """`named` fields stand in an object, where they can be left out."""
        if isinstance(body, str):
            body = {"type": body}
        reported = len(self.findings)
        keys = self._keys("field", body, at)
        places = {key: value_at(body, key, at) for key in keys}
        if "python" in keys:
            message = "only a field directly under `context` can be a live object"
            fix = "Move it there, or give it a `type` instead."
            self._report(key_at(body, "python", at), "misplaced-key", message, fix)
        if keys.get("type") == "object" and "fields" not in body:
            fix = "List its `fields`, or use `type: map` for free keys."
            self._report(places["type"], "missing-key", "an object needs `fields`", fix)
        shaping = [key for key in _SHAPING if key in keys]
        if "type" in keys and (keys["type"], shaping) != ("object", ["fields"]):
            shaping.insert(0, "type")
        if len(shaping) > 1:
            message = f"`{shaping[0]}` and `{shaping[1]}` cannot stand together"
            self._report(
                key_at(body, shaping[1], at), "misplaced-key", message, "Keep one."
            )
        typed = shaping or not keys.keys().isdisjoint(("enum", "const", "schema"))
        if not typed and len(self.findings) == reported:
            fix = "Add `type`, `fields` or `enum`."
            self._report(at, "missing-key", "this field has no type", fix)
        if "optional" in keys and not named:
            fix = "Move it to the field that uses this, or use `nullable`."
            self._report(
                key_at(body, "optional", at),
                "misplaced-key",
                "only a field of an object can be optional",
                fix,
            )
        if keys.get("optional") is False and "default" in keys:
            self._report(
                places["optional"],
                "misplaced-key",
                "a field with a default is optional",
                "Remove one of the two.",
            )
        broken = len(self.findings) > reported
        union: Any = next((key for key in ("oneOf", "anyOf") if key in keys), None)
        members = keys.get(union, ())
        sources = keys.get("from", ())
        return Field(
            at=at,
            places=places,
            type="object" if "fields" in keys else keys.get("type"),
            keywords={
                key: _plain(value) for key, value in keys.items() if key in _KEYWORDS
            },
            fields=self._fields(keys.get("fields"), at),
            items=self._field(keys["items"], places["items"], False)
            if "items" in keys
            else None,
            extras=self._extras(keys.get("additionalProperties", False), places, at),
            union=union,
            branches=tuple(
                self._field(member, value_at(members, index, at), False)
                for index, member in enumerate(members)
            ),
            rules=self._rules(keys.get("rules", ()), at),
            optional=keys.get("optional", False),
            nullable=keys.get("nullable", False),
            root=keys.get("root"),
            allow_root=keys.get("allow_root"),
            sources=(sources,) if isinstance(sources, str) else tuple(sources),
            hint=keys.get("hint"),
            sensitive=keys.get("sensitive", False),
            schema=_plain(keys.get("schema")),
            allow=keys.get("allow", {}),
            broken=broken,
        )

    def _rules(self, listed: Any, start: Position) -> tuple[FieldRule, ...]:
        rules = []
        for index, body in enumerate(listed):
            at = value_at(listed, index, start)
            reported = len(self.findings)
            keys = rounded(self._keys("rule", body, at))
            if len(self.findings) > reported:
                continue
            if len(keys.keys() - {"within"}) != 1 or (
                "within" in keys and "ordered" not in keys
            ):
                fix = "Give each rule its own list item; `within` goes with `ordered`."
                self._report(at, "bad-rule", "a rule states one relation", fix)
                continue
            if "requires" in keys:
                needs = keys["requires"].items()
                keys["requires"] = {
                    k: [v] if isinstance(v, str) else list(dict.fromkeys(v))
                    for k, v in needs
                }
            rules.append(FieldRule(at, keys))
        return tuple(rules)


def _forward(tool: dict[str, Any]) -> Forward:
    given = tool["forward"]
    route = {"to": given} if isinstance(given, str) else _plain(given)
    fixed, keep = rounded(tool.get("fixed", {})), tuple(tool.get("keep", ()))
    return Forward(route.pop("to"), route, fixed, keep)


def _entries(body: Any, at: Position) -> list[tuple[str, Any, Position]]:
    return [(name, item, key_at(body, name, at)) for name, item in (body or {}).items()]


def _plain(value: Any) -> Any:
    """A copy without positions, which shares nothing with an alias."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
