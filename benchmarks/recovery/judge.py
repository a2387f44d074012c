"""The evaluation's tools behind a real gate: it words the refusals and judges the retries."""

from __future__ import annotations

import importlib
import importlib.util
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias

import msgspec

from toolc.compiler import Build
from toolc.config import Config

from .cases import Case
from .conversation import ToolCall

Verdict: TypeAlias = Literal["repaired", "untrue", "refused"]
"""An untrue retry passes the gate, but is not what the user asked for."""

_PACKAGE = "recovery_tools"


def known_tickets(case: Case) -> list[str]:
    """The IDs that the application trusts, which are those that the user wrote."""
    return re.findall(r"TCK-\d{4}", case.request)


class Judge:
    def __init__(self, folder: Path) -> None:
        """Compile the specs into an empty folder, with today's runtime."""
        config = Config(folder)
        shutil.copytree(Path(__file__).parent / "specs", config.specs)
        Build(config).write()
        self._workspace = folder / "workspace"
        self._workspace.mkdir()
        spec = importlib.util.spec_from_file_location(
            _PACKAGE, config.generated / "__init__.py"
        )
        assert spec and spec.loader
        self._package = sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self._package)
        self._entries = self._package.Gate.catalog.entries
        self._ran: list[Any] = []
        self._handlers = SimpleNamespace()
        for name, entry in self._entries.items():
            implements = importlib.import_module(
                f"{_PACKAGE}.{entry.module}"
            ).implements
            setattr(self._handlers, name, getattr(implements, name)(self._handle))

    def _handle(self, args: Any, gate: Any) -> dict[str, Any]:
        self._ran.append(args)
        return {"tickets": []}

    def offered(self, case: Case) -> list[str]:
        """The tools that the model sees: those in the same spec as the right one."""
        module = self._entries[case.meant_tool].module
        return [name for name, entry in self._entries.items() if entry.module == module]

    def _gate(self, case: Case) -> Any:
        gate = self._package.Gate(
            self._handlers,
            roots={"workspace": self._workspace},
            tools=self.offered(case),
        )
        gate.trust("find_tickets.tickets[].ticket_id", *known_tickets(case))
        return gate

    def definitions(self, case: Case) -> list[dict[str, Any]]:
        """The offered tools as plain functions, whose optional fields stay optional."""
        return [
            {
                "name": tool["name"],
                "description": tool["description"],
                "parameters": tool["input_schema"],
            }
            for tool in self._gate(case).definitions("anthropic")
        ]

    def refusal(self, case: Case) -> str:
        outcome = self._gate(case).call(case.tool, case.sent)
        if outcome.status not in ("rejected", "denied"):
            raise ValueError(f"The gate did not refuse the call for {case.request!r}.")
        return str(outcome.text)

    def verdict(self, case: Case, retry: ToolCall | None) -> Verdict:
        got = self._received(case, retry.name, retry.arguments) if retry else None
        if retry is None or got is None:
            return "refused"
        right = self._received(case, case.meant_tool, case.right)
        if right is None:
            raise ValueError(f"The gate refused the right call for {case.request!r}.")
        true = retry.name == case.meant_tool and all(
            case.holds[key] in got[key].lower()
            if key in case.holds
            else _same(got[key], right[key])
            for key in right
        )
        return "repaired" if true else "untrue"

    def _received(
        self, case: Case, tool: str, arguments: object
    ) -> dict[str, Any] | None:
        """What the handler gets from a call, if the gate lets it through."""
        if self._gate(case).call(tool, arguments).status != "ok":
            return None
        return msgspec.structs.asdict(self._ran.pop())


def _same(got: Any, right: Any) -> bool:
    """Equality, apart from the order of a list."""
    if isinstance(got, list) and isinstance(right, list):
        return len(got) == len(right) and all(item in got for item in right)
    return bool(got == right)
