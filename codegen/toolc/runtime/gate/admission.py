"""The part of the gate that needs no user code: envelope, schema, rules, paths and `from`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from ..decoding.arguments import Limits
from ..feedback import messages
from ..feedback.masking import MASK
from ..feedback.problems import Fault, source_advice
from ..outcomes import Denied, Rejected, Repair
from ..schema.descriptions import clip, listing, show, visible
from ..schema.nodes import Node, Steps, path_text
from ..validation.entries import Dialect
from ..validation.fast_path import Accept, never
from ..validation.paths import Escape, Roots
from ..validation.structs import put, unbuild
from ..validation.tool import MAX_PROBLEMS, Tool
from .state import Memory


class Admitted(Struct):
    """A call that may go on to its checks."""

    args: Any
    repairs: tuple[Repair, ...]
    value: Any
    """Its JSON, in the spec's names."""


class Admission:
    """Judges calls against one conversation's roots and memory."""

    def __init__(
        self, roots: Roots, memory: Memory, limits: Limits, convert: bool
    ) -> None:
        self.roots = roots
        self.memory = memory
        self.limits = limits
        self.convert = convert

    def shortcut(self, tool: Tool, dialect: Dialect | None) -> Accept:
        """A function that returns the Struct for a call that `admit` would certainly pass."""
        entry = tool.entry
        sourced = entry.fast.sourced if entry.fast else {}
        if entry.effect == "irreversible" or (entry.needs and not sourced):
            return never
        accept = tool.acceptor(self.limits, dialect)
        has_seen = self.memory.has_seen

        def accept_known(arguments: Any) -> Any:
            args = accept(arguments)
            if args is not None:
                for name, sources in sourced.items():
                    value = getattr(args, name)
                    if value is not UNSET and not has_seen(sources, value):
                        return None
            return args

        return accept_known if sourced else accept

    def admit(
        self, tool: Tool, arguments: object, dialect: Dialect | None
    ) -> Admitted | Rejected | Denied:
        repairs: list[Repair] = []
        reading = tool.read(arguments, self.limits, dialect, repairs, self.convert)
        if not reading.faults:
            reading = tool.validate(reading.value)
        if not reading.faults:
            guard = _Guard(tool, self)
            for steps, node, text in reading.paths:
                put(reading.args, steps, guard.path(node.schema["x-root"], text, steps))
            if guard.escape:
                return guard.escape
            for steps, node, value in reading.sourced:
                guard.sourced(node, value, steps)
            reading.faults = guard.unseen[:MAX_PROBLEMS]
        if reading.faults:
            return tool.reject(reading, dialect)
        return Admitted(reading.args, tuple(repairs), reading.value)

    def plain(self, tool: Tool, args: Any) -> Any:
        """Arguments as JSON. A path in no root stays absolute, and so will be denied."""
        return unbuild(
            args, lambda p: self.roots.relative(p, tool.entry.roots) or str(p)
        )

    def as_sent(self, tool: Tool, args: Any) -> Any:
        """A hand-built Struct as the JSON that a model would have sent for it."""
        plain = self.plain(tool, args)
        # A Struct cannot tell a default from a given value, and rules count what is given.
        for key, field in tool.node.properties.items():
            default = field.schema.get("default", UNSET)
            same = type(plain.get(key)) is type(default) and plain.get(key) == default
            if same and ("x-from" in field.schema or not _is_valid(tool.node, plain)):
                del plain[key]
        return plain


def _is_valid(node: Node, value: object) -> bool:
    try:
        return node.is_valid(value)
    except ValueError:  # It is not JSON, which `admit` will say.
        return False


class _Guard:
    def __init__(self, tool: Tool, admission: Admission) -> None:
        self._tool = tool
        self._admission = admission
        self.escape: Denied | None = None
        self.unseen: list[Fault] = []

    def path(self, root: str, text: str, steps: Steps) -> Path:
        entry = self._tool.entry
        try:
            return self._admission.roots.resolve(root, text, entry.effect != "read")
        except Escape as escape:
            if self.escape is None:
                shown = (
                    MASK
                    if entry.sensitive
                    else show(self._admission.roots.conceal(text))
                )
                where = visible(clip(path_text(steps), 100))
                reason = f"{where} ({shown}) {escape}"
                step = (
                    f"Use a relative path to something inside {root}, or tell the user."
                )
                self.escape = Denied(messages.denied(reason, step), reason, "path")
            return Path()

    def sourced(self, node: Node, value: object, steps: Steps) -> None:
        sources = node.schema["x-from"]
        if isinstance(value, Path):
            value = self._admission.roots.relative(value, [node.mark("x-root")])
        if not self._admission.memory.has_seen([s["source"] for s in sources], value):
            tools = listing(dict.fromkeys(source["tool"] for source in sources), "or")
            self.unseen.append(
                Fault(
                    steps,
                    "unknown_id",
                    msgspec.to_builtins(value),
                    f"a value that {tools} has returned in this conversation",
                    source_advice(node) or "",
                )
            )
