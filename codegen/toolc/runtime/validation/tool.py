"""One tool's validator: accept the ordinary call fast, and explain any other exactly."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from importlib import import_module
from itertools import islice
from typing import Any

from msgspec import UNSET, Struct, structs

from ..decoding.arguments import Limits, inspect, read
from ..decoding.dialects import drop_nulls, unquote
from ..decoding.errors import Unreadable
from ..feedback import messages
from ..feedback.corrections import apply
from ..feedback.explain import faults
from ..feedback.masking import MASK, Masking
from ..feedback.problems import Fault
from ..outcomes import Problem, Rejected, Repair
from ..schema import patterns
from ..schema.nodes import Node
from . import package_data
from .entries import Dialect, Entry
from .fast_path import Accept, acceptor, never
from .structs import Builder, Located, construct, escaping

MAX_PROBLEMS = 100
_TOO_COSTLY = (
    f"strings of at most {patterns.MAX_BACKTRACKED_LENGTH} characters, and not too many, "
    "where a pattern applies"
)


class Reading(Struct):
    """A call that took the exact path: its JSON, and its Struct or its faults."""

    value: Any
    args: Any
    faults: list[Fault]
    paths: list[Located] = []
    """The paths in `args`, still as they were written."""
    sourced: list[Located] = []
    """The values in `args` that a `from` applies to."""


class Tool:
    """A tool's schema, Struct and checks, each loaded when first needed."""

    def __init__(self, package: str, name: str, entry: Entry) -> None:
        self.package = package
        self.name = name
        self.entry = entry
        self._module = import_module(f"{package}.{entry.module}")
        self.struct: type[Struct] = getattr(self._module, entry.struct)
        self._acceptors: dict[Limits, Accept] = {}

    def _schema(self, suffix: str) -> Node:
        schema = package_data.load(self.package, f"schemas/{self.entry.symbol}{suffix}")
        return Node.root(schema, self.entry.backtracks)

    @cached_property
    def node(self) -> Node:
        return self._schema(".json")

    @cached_property
    def result_node(self) -> Node:
        return self._schema(".result.json")

    def make(self, node: Node, fields: dict[str, Any]) -> Any:
        return construct(getattr(self._module, node.schema["x-struct"]), fields)

    def acceptor(self, limits: Limits, dialect: Dialect | None = None) -> Accept:
        """A function that returns the Struct for a certainly valid call, else None."""
        plan = self.entry.fast
        if plan is None or (dialect and dialect.keys):
            return never
        if limits not in self._acceptors:
            checks = import_module(f"{self.package}._checks.{self.entry.module}")
            check = getattr(checks, f"check_{self.entry.symbol}")
            self._acceptors[limits] = acceptor(
                plan, self.struct, check, self.node, limits
            )
        return self._acceptors[limits]

    def dialect(self, provider: str | None) -> Dialect | None:
        return self.entry.dialects.get(provider) if provider else None

    def read(
        self,
        arguments: object,
        limits: Limits,
        dialect: Dialect | None = None,
        repairs: list[Repair] | None = None,
        convert: bool = False,
    ) -> Reading:
        """The arguments as JSON in the spec's names, or why they cannot be read."""
        if self.entry.backtracks:
            patterns.budget.reset()
        try:
            value = read(arguments, limits, repairs)
            if dialect and dialect.keys and isinstance(value, dict):
                value = _rename(value, dialect.keys)
            if convert and repairs is not None:
                value = unquote(self.node, value, repairs)
                inspect(value, limits, decoded=True)
        except Unreadable as error:
            p = error.problem
            steps = (p.path,) if p.path else ()
            return Reading(
                UNSET, None, [Fault(steps, p.code, p.received, p.expected, p.next_step)]
            )
        if dialect and dialect.nulls:
            value = drop_nulls(self.node, value)
        return Reading(value, None, [])

    def validate(self, value: Any) -> Reading:
        """Judge what `read` gave by the canonical schema and the rules."""
        if not self.entry.backtracks:
            return self._judge(value)
        # A union loses its branch when the budget runs out while the value is built.
        reading = None
        with suppress(StopIteration):
            reading = self._judge(value)
        if reading and not patterns.budget.exceeded:
            return reading
        fault = Fault((), "too_large", None, _TOO_COSTLY, "Send less.")
        return Reading(value, None, [fault, *(reading.faults if reading else ())])

    def examine(
        self,
        arguments: object,
        limits: Limits,
        dialect: Dialect | None = None,
        repairs: list[Repair] | None = None,
        convert: bool = False,
    ) -> Reading:
        """Read and validate a call without a gate, so that paths are judged by their text."""
        reading = self.read(arguments, limits, dialect, repairs, convert)
        if not reading.faults:
            reading = self.validate(reading.value)
        reading.faults = [*reading.faults, *escaping(reading.paths)][:MAX_PROBLEMS]
        return reading

    def _judge(self, value: Any) -> Reading:
        node, builder = self.node, Builder(self.make)
        if node.is_valid(value):
            args = builder.build(node, value)
            found = builder.faults[:MAX_PROBLEMS]
            return Reading(value, args, found, builder.paths, builder.sourced)
        found = list(islice(faults(node, value), MAX_PROBLEMS))
        if self.entry.rules:
            builder.salvage(node, value)
            found += [fault for fault in builder.faults if fault.code == "ordered"]
            del found[MAX_PROBLEMS:]
        return Reading(value, None, found)

    def reject(self, reading: Reading, dialect: Dialect | None = None) -> Rejected:
        """The refusal for a reading with faults, in the provider's own names."""
        found = reading.faults
        corrected = None
        if not self.entry.sensitive:
            corrected = self._correct(reading)
        elif reading.value is UNSET:
            known = all(k in self.node.properties for f in found for k in f.steps)
            found = [
                structs.replace(f, received=MASK, steps=f.steps if known else ())
                for f in found
            ]
        else:
            found = list(map(Masking(self.node, reading.value).fault, found))
        if dialect and dialect.keys:
            shown = {key: alias for alias, key in dialect.keys.items()}
            found = [_as_shown(fault, shown) for fault in found]
            corrected = corrected and {shown.get(k, k): v for k, v in corrected.items()}
        return self.refuse(list(map(Fault.problem, found)), dialect, corrected)

    def refuse(
        self,
        problems: list[Problem],
        dialect: Dialect | None = None,
        corrected: dict[str, Any] | None = None,
    ) -> Rejected:
        name = dialect.name if dialect and dialect.name else self.name
        return Rejected(
            messages.rejected(name, problems, corrected), tuple(problems), corrected
        )

    def _correct(self, reading: Reading) -> dict[str, Any] | None:
        """The arguments with every fault fixed, if each fix is certain."""
        value, found = reading.value, reading.faults
        # A renamed or unwrapped key can bring its value's own faults to light.
        for _ in range(3):
            fixes = []
            for fault in found:
                if fault.fix is not UNSET:
                    fixes.append(fault)
                elif fault.code != "missing":
                    return None
            if not fixes or len(fixes) > 20:
                return None
            try:
                for fault in fixes:
                    value = apply(value, fault.steps, fault.fix)
            except (LookupError, TypeError):
                return None
            simple = not (self.entry.rules or self.entry.roots or self.entry.backtracks)
            if simple and self.node.is_valid(value):
                return dict(value)
            found = self.examine(value, Limits()).faults
            if not found:
                return dict(value)
        return None


def _rename(value: dict[str, Any], keys: dict[str, str]) -> dict[str, Any]:
    for alias, key in keys.items():
        if alias in value and key in value:
            both = [value[alias], value[key]]
            raise Unreadable(
                "repeated_key", both, "each key once", f"Send only {alias}.", alias
            )
    return {keys.get(key, key): item for key, item in value.items()}


def _as_shown(fault: Fault, shown: dict[str, str]) -> Fault:
    first = fault.steps[0] if fault.steps else None
    if not isinstance(first, str) or first not in shown:
        return fault
    return structs.replace(fault, steps=(shown[first], *fault.steps[1:]))
