"""Answer every call in a model's response."""

from __future__ import annotations

from typing import Any, TypeAlias

from ..outcomes import Outcome
from ..providers.registry import Provider
from ..providers.responses import Response
from ..providers.turns import read_response
from ..validation.tool import Tool
from .call import Origin, Turn
from .core import BaseGate
from .setup import ContextT

_MAX_AT_ONCE = 32
_Call: TypeAlias = tuple[Any, object, Origin]
"""A name and arguments as they were sent, and what else is known."""


class RespondingGate(BaseGate[ContextT]):
    """A gate that also reads providers' responses and writes their tool results."""

    def respond(
        self, provider: Provider, response: object, *, status: bool = True
    ) -> list[Any]:
        """Run the response's calls in order, and return the messages that answer them.

        `response` is the whole response, as an SDK object or a dict. Anything else raises
        `ResponseError` before any call runs. `status=False` is for the Bedrock models that
        refuse that field.
        """
        read = read_response(provider, response)
        outcomes = [
            self.call(name, arguments, provider, origin)
            for name, arguments, origin in _calls(read)
        ]
        return read.results(outcomes, status=status)

    async def arespond(
        self, provider: Provider, response: object, *, status: bool = True
    ) -> list[Any]:
        """`respond` on an event loop. Neighbouring reads run at the same time."""
        read = read_response(provider, response)
        outcomes: list[Outcome] = []
        batch: list[_Call] = []
        tools: set[Tool] = set()
        for call in _calls(read):
            tool = self.catalog.find(
                self.unwrap(call[0], call[1], provider)[0], provider
            )
            waits = tool and tools and any(_must_follow(other, tool) for other in tools)
            if waits or len(batch) == _MAX_AT_ONCE:
                outcomes += await self._together(batch, provider)
                batch, tools = [], set()
            batch.append(call)
            if tool:
                tools.add(tool)
        outcomes += await self._together(batch, provider)
        return read.results(outcomes, status=status)

    def must_follow(self, earlier: object, later: object, provider: Provider) -> bool:
        """Whether a call to the later of these tools has to wait for one to the earlier."""
        first, second = (self.catalog.find(name, provider) for name in (earlier, later))
        return bool(first and second and _must_follow(first, second))

    async def _together(self, batch: list[_Call], provider: Provider) -> list[Outcome]:
        """Run calls that cannot affect one another."""
        import asyncio  # Slow to import, and many programs never need it.

        calls = [
            self.acall(name, sent, provider, origin) for name, sent, origin in batch
        ]
        if len(calls) == 1:  # A task would cost more than the call.
            return [await calls[0]]
        return await asyncio.gather(*calls)


def _must_follow(earlier: Tool, later: Tool) -> bool:
    first, second = earlier.entry, later.entry
    reads = first.effect == second.effect == "read"
    return not reads or not first.supplies.keys().isdisjoint(second.needs)


def _calls(response: Response) -> list[_Call]:
    turn = Turn()
    return [
        (call.name, call.arguments, Origin(id=call.id, turn=turn, refusal=call.problem))
        for call in response.calls
    ]
