"""Keep two calls from using the context's live objects at once."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Any

from ..outcomes import ToolError
from .call import CallState, running, running_on
from .threads import FairLock, run_to_end

PATIENCE = 5.0
"""How many seconds calls wait for an abandoned handler that may be using the objects."""
MAX_WAIT = 60.0
"""How many seconds `call` waits for its turn. The call ahead may be waiting for this one."""
_NO_TURN = (
    "Another call has held this gate's live objects for too long. If a handler makes calls "
    "from threads of its own, run them with `contextvars.copy_context().run`."
)
_BUSY = "Not run: an earlier call that took too long is still running. Try again later."


class TurnTaking:
    """Runs a gate's calls one at a time.

    A thread cannot be stopped, so a handler may outlive its turn after a timeout or a
    cancellation. It holds up later calls only if it has read `gate.context`.
    """

    def __init__(self) -> None:
        self._lock = FairLock()
        self._lingering: dict[Future[Any], float] = {}
        """The threads of such handlers, each with the time until which calls wait for it."""

    async def begin(self, call: CallState) -> Callable[[], None]:
        """Wait for the call's turn, and return the function that ends it."""
        callers = list(_calls(call.gate, call.caller))
        lock = next((c.inner_lock for c in callers if c.inner_lock), self._lock)
        try:
            release = await lock.acquire(call.blocking, MAX_WAIT)
        except TimeoutError:
            raise TimeoutError(_NO_TURN) from None
        try:
            for thread, deadline in list(self._lingering.items()):
                if all(thread is not caller.thread for caller in callers):
                    await call.run(wait, [thread], deadline - time.monotonic())
                    if not thread.done():
                        raise ToolError(_BUSY)
        except BaseException:
            release()
            raise
        call.inner_lock = FairLock()

        def end() -> None:
            if call.reads_context:
                self._linger(call)
            release()

        return end

    def note_use(self, gate: object) -> None:
        """`gate.context` is being read. A handler that has lost its turn waits for a gap."""
        for call in _calls(gate, running.get()):
            if call.started and not call.reads_context:
                call.reads_context = True
                if call.thread in call.conversation.abandoned:
                    release = run_to_end(self._lock.acquire(blocking=True))
                    self._linger(call)
                    release()

    def _linger(self, call: CallState) -> None:
        if call.thread and not call.thread.done():
            self._lingering[call.thread] = time.monotonic() + PATIENCE
            call.thread.add_done_callback(lambda done: self._lingering.pop(done, None))


def _calls(gate: object, call: CallState | None) -> Iterator[CallState]:
    """That call and those above it, as far as they are going through this gate."""
    while call := running_on(gate, call):
        yield call
        call = call.caller
