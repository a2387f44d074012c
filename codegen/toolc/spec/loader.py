"""Read spec documents into the model: their tools, types, context and upstreams."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Any

from ..findings import Position
from ..names import module_name
from ..runtime.schema.descriptions import show
from ..runtime.schema.field_types import FIELD_TYPES
from .field_loader import FieldLoader, entries_of, plain_copy
from .language import TYPES
from .model import Field, Forward, NamedType, Specs, ToolSpec, Upstream
from .numbers import rounded
from .yaml_tree import key_at, value_at

# A project may have its own type named `decimal`, which then stands for the built-in one.
_RESERVED_TYPES = frozenset({*TYPES, "object", "null"}) - {"decimal"}


class Loader(FieldLoader):
    """Gathers the documents of one project."""

    def __init__(self) -> None:
        super().__init__()
        self._modules: dict[str, str] = {}
        self._tools: dict[str, ToolSpec] = {}
        self._types: dict[str, NamedType] = {}
        self._context: dict[str, Field] = {}
        self._upstreams: dict[str, Upstream] = {}
        self._defined: dict[tuple[str, str], Position] = {}

    def specs(self) -> Specs:
        context = Field(at=Position("context"), type="object", fields=self._context)
        return Specs(self._modules, self._tools, self._types, context, self._upstreams)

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
        for name, body, at in entries_of(keys.get("types"), start):
            if name in _RESERVED_TYPES:
                self._report(
                    at, "repeated-name", f"`{name}` is a built-in type", "Rename it."
                )
            elif self._is_new("type", name, at):
                self._types[name] = NamedType(
                    module, self._field(body, at, named=False)
                )
        for name, body, at in entries_of(keys.get("context"), start):
            is_live = isinstance(body, dict) and "python" in body
            field = self._live_field(body, at) if is_live else self._field(body, at)
            if self._is_new("context field", name, at):
                self._context[name] = field
        for name, body, at in entries_of(keys.get("upstreams"), start):
            upstream = self._upstream(name, body, at)
            if self._is_new("upstream", name, at):
                self._upstreams[name] = upstream
        for name, body, at in entries_of(keys.get("tools"), start):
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

    def _upstream(self, name: str, body: Any, at: Position) -> Upstream:
        keys = self._keys("upstream", body, at)
        return Upstream(
            name=name,
            at=at,
            places={key: value_at(body, key, at) for key in keys},
            settings=plain_copy(keys),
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
            schema=plain_copy(keys.get("schema")),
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
            icons=tuple(plain_copy(keys.get("icons", ()))),
            idempotent=keys.get("idempotent"),
            destructive=keys.get("destructive"),
            open_world=keys.get("open_world"),
        )


def _forward(tool: dict[str, Any]) -> Forward:
    given = tool["forward"]
    route = {"to": given} if isinstance(given, str) else plain_copy(given)
    fixed, keep = rounded(tool.get("fixed", {})), tuple(tool.get("keep", ()))
    return Forward(route.pop("to"), route, fixed, keep)
