"""Tell the application about each call: through `logging`, and in its call log."""

from __future__ import annotations

import logging
import os
import time
import traceback
from typing import Any

from msgspec import UNSET, Struct

from . import calllog
from .admission import Admission
from .calllog import logger
from .masking import Masking
from .outcomes import Denied, Failed, Outcome, Rejected, Repair
from .tool import Dialect, Tool
from .wording import clip, show, visible

security = logging.getLogger("toolc.security")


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

    def masking(self, call: Call) -> Masking | None:
        """What to hide in text about this call, if its tool has sensitive fields."""
        if call.tool is None or not call.tool.entry.sensitive:
            return None
        admission = self._admission
        reading = call.tool.examine(
            call.arguments, admission.limits, call.dialect, None, [], admission.convert
        )
        return Masking(
            call.tool.node, None if reading.value is UNSET else reading.value
        )

    def traceback(self, call: Call, error: Exception) -> str:
        text = "".join(traceback.format_exception(error))
        masking = self.masking(call)
        return masking.scrub(text) if masking else text

    def report(self, call: Call, outcome: Outcome) -> None:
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
        elif logger.isEnabledFor(logging.INFO):
            problems = outcome.problems if isinstance(outcome, Rejected) else ()
            codes = "".join(
                f" {code}" for code in dict.fromkeys(p.code for p in problems)
            )
            logger.info("%s: %s%s", name, outcome.status, codes)
        if self._log is not None:
            try:
                calllog.append(self._log, self._record(call, outcome))
            except Exception:  # noqa: BLE001 - a failing log never fails a call
                logger.exception("Could not write to the call log")

    def _record(self, call: Call, outcome: Outcome) -> calllog.Record:
        duration = time.perf_counter() - call.started
        admission = self._admission
        arguments, masked = UNSET, list[str]()
        # Arguments meant for a tool with secrets may have gone to a misspelt name.
        if call.tool or not self._secrets:
            arguments, masked = calllog.loggable(
                call.tool, call.arguments, admission.limits
            )
        problems = outcome.problems if isinstance(outcome, Rejected) else ()
        gated = call.parsed or any(problem.code == "unknown_id" for problem in problems)
        return calllog.Record(
            version=calllog.VERSION,
            time=round(time.time(), 3),
            conversation=admission.memory.state.conversation,
            tool=call.tool.name if call.tool else visible(clip(str(call.name), 128)),
            provider=call.provider,
            arguments=arguments,
            masked=masked,
            status=outcome.status,
            stage="parse" if problems and not gated else "gate",
            problems=[
                calllog.LoggedProblem(
                    clip(p.path, 200),
                    p.code,
                    None if p.code == "missing" else show(p.received),
                )
                for p in problems
            ],
            repairs=list(call.repairs),
            denied=outcome.code if isinstance(outcome, Denied) else None,
            repeated=call.repeated,
            resumed=call.resumed,
            converts=admission.convert,
            duration_ms=round(duration * 1000, 3),
        )
