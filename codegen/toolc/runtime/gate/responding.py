"""Answer every call in a model's response."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

from ..outcomes import Ok, Outcome, Problem
from ..providers.turns import Reply, Request, read_reply
from ..schema.descriptions import compact
from ..validation.catalog import Provider
from .core import BaseGate, ContextT
from .reporting import Call, Turn
from .running import Invoke, finish, here, on_loop


class RespondingGate(BaseGate[ContextT]):
    """A gate that also reads providers' responses and writes their tool results."""

    def respond(self, provider: Provider, response: object) -> list[Any]:
        """Run the response's calls in order, and return the messages that answer them.

        `response` is the whole response, as an SDK object or a dict. Anything else raises
        `ResponseError` before any call runs.
        """
        reply = read_reply(provider, response)
        requests, turn = list(reply.requests()), Turn()
        outcomes = [finish(self._answer(r, provider, turn, here)) for r in requests]
        return _results(reply, requests, outcomes)

    async def arespond(self, provider: Provider, response: object) -> list[Any]:
        """`respond` on an event loop. Neighbouring reads run at the same time."""
        import asyncio  # Slow to import, and many programs never need it.

        reply = read_reply(provider, response)
        requests, turn = list(reply.requests()), Turn()
        outcomes: list[Outcome] = []
        for batch in self._batches(requests, provider):
            outcomes += await asyncio.gather(
                *(self._answer(r, provider, turn, on_loop) for r in batch)
            )
        return _results(reply, requests, outcomes)

    def _batches(
        self, requests: list[Request], provider: Provider
    ) -> Iterator[list[Request]]:
        """Runs of calls that cannot affect one another. A write is a run of its own."""
        batch: list[Request] = []
        supplied: set[str] = set()
        wrote = False
        for request in requests:
            if tool := self.catalog.find(request.name, provider):
                writes = tool.entry.effect != "read"
                if wrote or writes or supplied.intersection(tool.entry.needs):
                    yield batch
                    batch, supplied = [], set()
                supplied.update(tool.entry.supplies)
                wrote = writes
            batch.append(request)
        yield batch

    async def _answer(
        self, request: Request, provider: Provider, turn: Turn, invoke: Invoke
    ) -> Outcome:
        call = Call(
            request.name, request.arguments, provider, time.perf_counter(), turn
        )
        return await self._call_unless(request.doubt, call, invoke)

    async def _call_unless(
        self, doubt: Problem | None, call: Call, invoke: Invoke
    ) -> Outcome:
        """Send the call through the gate, or refuse it because it may be cut off."""
        tool = doubt and self.catalog.find(call.name, call.provider)
        if not doubt or not tool or tool.name not in self.tools:
            return await self._call(call, invoke)
        call.tool, call.dialect = tool, tool.dialect(call.provider)
        return self._settle(call, tool.refuse([doubt], call.dialect))


def result_text(outcome: Outcome) -> str:
    """The outcome's text, quoted if it is only white space, which Bedrock refuses."""
    return compact(outcome.text) if outcome.text.isspace() else outcome.text


def _results(
    reply: Reply, requests: list[Request], outcomes: list[Outcome]
) -> list[Any]:
    answers = [
        (request.block, result_text(outcome), not isinstance(outcome, Ok))
        for request, outcome in zip(requests, outcomes, strict=True)
    ]
    return reply.results(answers) if answers else []
