"""Answer every call in a model's response."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, cast

from ..outcomes import Outcome
from ..providers.registry import Provider
from ..providers.responses import ToolCall
from ..providers.turns import read_response
from .call import Origin, Turn
from .core import BaseGate
from .setup import ContextT

_MAX_AT_ONCE = 32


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
        read, turn = read_response(provider, response), Turn()
        outcomes = [self.call(*_arguments(call, provider, turn)) for call in read.calls]
        return read.results(outcomes, status=status)

    async def arespond(
        self, provider: Provider, response: object, *, status: bool = True
    ) -> list[Any]:
        """`respond` on an event loop. Neighbouring reads run at the same time."""
        import asyncio  # Slow to import, and many programs never need it.

        read, turn = read_response(provider, response), Turn()
        outcomes: list[Outcome] = []
        for batch in self._batches(read.calls, provider):
            calls = [self.acall(*_arguments(call, provider, turn)) for call in batch]
            alone = len(calls) == 1  # A task would cost more than the call.
            outcomes += [await calls[0]] if alone else await asyncio.gather(*calls)
        return read.results(outcomes, status=status)

    def must_follow(self, earlier: object, later: object, provider: Provider) -> bool:
        """Whether a call to the later of these tools has to wait for one to the earlier."""
        first, second = (self.catalog.find(name, provider) for name in (earlier, later))
        if first is None or second is None:
            return False
        reads = first.entry.effect == second.entry.effect == "read"
        return not reads or not first.entry.supplies.keys().isdisjoint(
            second.entry.needs
        )

    def _batches(
        self, calls: list[ToolCall], provider: Provider
    ) -> Iterator[list[ToolCall]]:
        """Runs of calls that cannot affect one another."""
        batch: list[ToolCall] = []
        names: list[str] = []
        for call in calls:
            name, _ = self.unwrap(cast(str, call.name), call.arguments, provider)
            waits = any(self.must_follow(other, name, provider) for other in names)
            if waits or len(batch) == _MAX_AT_ONCE:
                yield batch
                batch, names = [], []
            batch.append(call)
            names.append(name)
        yield batch


def _arguments(
    call: ToolCall, provider: Provider, turn: Turn
) -> tuple[Any, object, Provider, Origin]:
    origin = Origin(id=call.id, turn=turn, refusal=call.problem)
    return call.name, call.arguments, provider, origin
