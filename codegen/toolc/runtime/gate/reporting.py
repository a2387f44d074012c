"""Tell the application about each call: through `logging`, and in its call log."""

from __future__ import annotations

import logging
import os
import time
import traceback
from datetime import UTC, datetime
from typing import Any

from msgspec import UNSET, Raw, Struct

from ..decoding.arguments import Limits, read
from ..decoding.errors import Unreadable
from ..feedback.masking import MASK, Masking, like_a_tool
from ..outcomes import Denied, Failed, Ok, Outcome, Problem, Rejected, Repair
from ..schema.descriptions import clip, show, visible
from ..validation.entries import Dialect
from ..validation.tool import Reading, Tool
from . import call_log
from .admission import Admission
from .call_log import logger

security = logging.getLogger("toolc.security")
_enabled = logger.isEnabledFor
_INFO = logging.INFO
_ORDINARY = (Ok, Rejected)
_DEFAULT_LIMITS = Limits()


class Turn(Struct):
    """The calls of one response. However many are refused, they count as one refusal."""

    counted: bool = False


class Call(Struct):
    """One call on its way through the gate."""

    name: object
    arguments: Any
    provider: str | None
    started: float
    turn: Turn | None = None
    tool: Tool | None = None
    dialect: Dialect | None = None
    parsed: bool = False
    """It passed the envelope, the schema and the rules."""
    repairs: tuple[Repair, ...] = ()
    repeated: bool = False
    resumed: bool = False


class Reporter:
    """Argument values go only to the call log, which the application has to ask for."""

    def __init__(
        self, log: str | os.PathLike[str] | None, admission: Admission, secrets: bool
    ) -> None:
        self._log = None if log is None else os.path.abspath(log)
        self._admission = admission
        self._secrets = secrets
        self._failing = False
        self._turn: tuple[Turn | None, str | None] = None, None

    def masking(self, call: Call) -> Masking | None:
        """What to hide in text about this call, if its tool has sensitive fields."""
        if call.tool is None or not call.tool.entry.sensitive:
            return None
        value = self._examine(call.tool, call).value
        return Masking(call.tool.node, None if value is UNSET else value)

    def _examine(self, tool: Tool, call: Call) -> Reading:
        admission, dialect = self._admission, tool.dialect(call.provider)
        return tool.examine(
            call.arguments, admission.limits, dialect, [], admission.convert
        )

    def traceback(self, call: Call, error: Exception) -> str:
        text = "".join(traceback.format_exception(error))
        if masking := self.masking(call):
            text = masking.scrub(text)
            if text == MASK:
                frames = "".join(traceback.format_tb(error.__traceback__))
                return f"{frames}{type(error).__name__}: {MASK}\n"
        return text

    def report(self, call: Call, outcome: Outcome) -> None:
        if type(outcome) not in _ORDINARY or call.repairs or _enabled(_INFO):
            self._announce(call, outcome)
        if self._log is None:
            return
        try:
            call_log.append(self._log, self._record(call, outcome))
        except Exception as error:  # noqa: BLE001 - a failing log never fails a call
            if not self._failing:
                # Any other error could quote the arguments.
                why = error if isinstance(error, OSError) else type(error).__name__
                logger.error("Cannot write to the call log: %s", why)
            self._failing = True
        else:
            self._failing = False

    def _announce(self, call: Call, outcome: Outcome) -> None:
        name = call.tool.name if call.tool else "an unknown tool"
        if call.repairs:
            codes = ", ".join(dict.fromkeys(repair.code for repair in call.repairs))
            logger.warning("%s: repaired the arguments (%s)", name, codes)
        if isinstance(outcome, Failed):
            if call.tool and call.tool.entry.sensitive:
                logger.error(
                    "%s failed\n%s", name, self.traceback(call, outcome.exception)
                )
            else:
                logger.error("%s failed", name, exc_info=outcome.exception)
        elif isinstance(outcome, Denied) and outcome.code == "path":
            security.warning("%s: security event: a path was denied", name)
        elif _enabled(_INFO):
            problems = outcome.problems if isinstance(outcome, Rejected) else ()
            codes = "".join(
                f" {code}" for code in dict.fromkeys(p.code for p in problems)
            )
            logger.info("%s: %s%s", name, outcome.status, codes)

    def _record(self, call: Call, outcome: Outcome) -> call_log.Record:
        duration = time.perf_counter() - call.started
        admission, limits = self._admission, self._admission.limits
        arguments, masking = self._arguments(call)
        problems = outcome.problems if isinstance(outcome, Rejected) else ()
        # The gate refuses for reasons of its own too, so the specs are asked directly.
        invalid = call.tool is None or (
            not call.parsed and bool(self._examine(call.tool, call).faults)
        )
        return call_log.Record(
            version=call_log.VERSION,
            time=datetime.now(UTC),
            conversation=admission.memory.state.conversation,
            turn=self._turn_id(call.turn),
            tool=self._name(call),
            provider=call.provider,
            arguments=call_log.NOT_LOGGED
            if arguments is UNSET
            else Raw(call_log.encode(arguments)),
            masked=masking is not None,
            status=outcome.status,
            invalid=invalid,
            problems=tuple(_logged(call, problem) for problem in problems),
            repairs=tuple(
                call_log.LoggedRepair(
                    r.code, masking.path(r.path) if masking else r.path
                )
                for r in call.repairs
            ),
            denied=outcome.code if isinstance(outcome, Denied) else None,
            repeated=call.repeated,
            resumed=call.resumed,
            convert=admission.convert,
            limits=None
            if limits == _DEFAULT_LIMITS
            else call_log.LoggedLimits(limits.max_bytes, limits.max_depth),
            duration_ms=round(duration * 1000, 3),
        )

    def _name(self, call: Call) -> str:
        if call.tool:
            return call.tool.name
        name = str(call.name)
        # Models sometimes write the whole call, arguments and all, as the name.
        hide = self._secrets and (len(name) > 128 or not like_a_tool(name))
        return MASK if hide else visible(clip(name, 128))

    def _turn_id(self, turn: Turn | None) -> str | None:
        latest = self._turn
        if turn is not latest[0]:
            latest = self._turn = turn, None if turn is None else os.urandom(4).hex()
        return latest[1]

    def _arguments(self, call: Call) -> tuple[Any, Masking | None]:
        """The arguments as the log may hold them, and what masked them, if anything did."""
        tool, arguments, limits = call.tool, call.arguments, self._admission.limits
        if tool is None and self._secrets:  # They may be meant for a tool with secrets.
            return UNSET, None
        try:
            if isinstance(arguments, (bytes, bytearray)):
                arguments = arguments.decode()
            if tool and tool.entry.sensitive:
                value = read(arguments, limits, [])
            elif isinstance(arguments, str):
                fits = len(arguments.encode()) <= limits.max_bytes
                return str.__str__(arguments) if fits else UNSET, None
            else:
                return read(arguments, limits), None
        except (Unreadable, UnicodeError):
            return UNSET, None
        if not isinstance(value, dict):
            return UNSET, None
        dialect = tool.dialect(call.provider)
        names = dialect.keys if dialect else {}
        renamed = {names.get(key, key): item for key, item in value.items()}
        if len(renamed) != len(value):
            return UNSET, None
        masking = Masking(tool.node, renamed)
        return masking.value, None if masking.value is renamed else masking


def _logged(call: Call, problem: Problem) -> call_log.LoggedProblem:
    valueless = problem.code == "unknown_tool" or (
        problem.received is None and problem.code not in ("type", "enum")
    )
    secret = call.tool is not None and call.tool.entry.sensitive
    return call_log.LoggedProblem(
        path=visible(clip(problem.path, 200)),
        code=problem.code,
        received=None if valueless else show(problem.received),
        masked=secret and MASK in f"{problem.path} {problem.received}",
    )
