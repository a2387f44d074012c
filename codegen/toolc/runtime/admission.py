"""The part of the gate that needs no user code: envelope, schema, rules, paths and `from`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from . import feedback
from .build import Builder
from .envelope import Limits
from .explain import Fault, source_advice
from .masking import MASK
from .outcomes import Denied, Rejected, Repair
from .paths import Escape, Roots
from .schema import Node, Steps, path_text
from .state import Memory
from .tool import Dialect, Tool
from .wording import clip, listing, show, visible


class Admitted(Struct):
    """A call that may go on to its checks."""

    args: Any
    repairs: tuple[Repair, ...] = ()
    value: Any = UNSET
    """Its JSON in the spec's names, when the exact path read it."""


class Admission:
    """Judges calls against one conversation's roots and memory."""

    def __init__(
        self, roots: Roots, memory: Memory, limits: Limits, convert: bool
    ) -> None:
        self.roots = roots
        self.memory = memory
        self.limits = limits
        self.convert = convert

    def admit(
        self, tool: Tool, arguments: object, dialect: Dialect | None
    ) -> Admitted | Rejected | Denied:
        entry = tool.entry
        if entry.effect != "irreversible":
            args = tool.quickly(arguments, self.limits, dialect)
            if args is not None and (not entry.needs or self._all_seen(tool, args)):
                return Admitted(args)
        repairs: list[Repair] = []
        builder = _GateBuilder(tool, self)
        reading = tool.examine(
            arguments, self.limits, dialect, builder, repairs, self.convert
        )
        if not reading.faults:
            if builder.escape:
                return builder.escape
            reading.faults = builder.unseen[:100]
        if reading.faults:
            return tool.reject(reading, dialect)
        return Admitted(reading.args, tuple(repairs), reading.value)

    def _all_seen(self, tool: Tool, args: Any) -> bool:
        """Whether every `from` field is a parameter whose value is known."""
        plan = tool.entry.fast
        if plan is None or not plan.sourced:
            return False
        for name, sources in plan.sourced.items():
            value = getattr(args, name)
            if value is not UNSET and not self.memory.has_seen(sources, value):
                return False
        return True


class _GateBuilder(Builder):
    def __init__(self, tool: Tool, admission: Admission) -> None:
        super().__init__(tool.make)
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
                self.escape = Denied(feedback.denied(reason, step), reason, "path")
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
