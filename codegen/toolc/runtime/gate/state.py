"""What a gate remembers about one conversation, and its saved form."""

from __future__ import annotations

import hashlib
import threading
import uuid
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from ..outcomes import SetupError

VERSION = 1
MAX_REMEMBERED = 10_000
"""Values kept for each `from` source. The least recently supplied go first."""
_SLACK = 1_000
MAX_PENDING = 100
_MAX_REFUSED = 16
_decode = msgspec.json.Decoder().decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Pending(Struct):
    """A call that waits for approval."""

    tool: str
    arguments: str
    """As JSON, after repairs, in the spec's names."""
    final: str
    """What the approver was shown. The call runs only if it still comes to this."""
    saved: bool = False
    """Copies of this approval may exist, so resuming it needs a claim."""


class State(Struct, kw_only=True):
    version: int = VERSION
    conversation: str
    context: str
    """A digest, so that one caller's state cannot be restored for another."""
    seen: dict[str, dict[str, bool]] = {}
    """The values that each source has supplied, as JSON; true for trusted ones."""
    pending: dict[str, Pending] = {}
    refused: list[str] = []
    refusals: int = 0


class _Version(Struct):
    version: int


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def _key(value: object) -> str:
    if type(value) is str and len(value) < 100:
        return f'"{value}"'
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    plain = msgspec.to_builtins(value)
    text = f'"{plain}"' if isinstance(plain, str) else str(plain)
    return text if len(text) < 102 else f"#{digest(text.encode())}"


def fingerprint(name: object, arguments: Any) -> str:
    """The same for calls that differ only in spacing and in the order of keys."""
    try:
        if type(arguments) in (str, bytes) and len(arguments) < 100_000:
            arguments = _decode(arguments)
    except (ValueError, RecursionError):
        pass
    try:
        data = _encode_sorted((name, arguments))
    except (TypeError, ValueError, RecursionError, OverflowError):
        return uuid.uuid4().hex
    return f"{zlib.crc32(data)}.{len(data)}"


def values_at(value: Any, steps: tuple[str | None, ...]) -> Iterator[Any]:
    """The values that these steps lead to in a result. None steps into a list."""
    if not steps:
        if value is not None:
            yield value
    elif steps[0] is None:
        for item in value if isinstance(value, list) else ():
            yield from values_at(item, steps[1:])
    elif isinstance(value, dict):
        yield from values_at(value.get(steps[0]), steps[1:])


class Memory:
    """A conversation's state, safe to use from several threads."""

    def __init__(self, context: bytes, saved: str | bytes | None) -> None:
        self._lock = threading.Lock()
        if saved is None:
            self.state = State(conversation=uuid.uuid4().hex, context=digest(context))
            return
        try:
            version = msgspec.json.decode(saved, type=_Version).version
            if version != VERSION:
                raise SetupError(
                    f"This state has format version {version}, and this package reads "
                    f"{VERSION}. Upgrade toolc and regenerate."
                )
            self.state = msgspec.json.decode(saved, type=State)
        except msgspec.MsgspecError as error:
            raise SetupError(f"This is not a saved gate state: {error}") from None
        if self.state.context != digest(context):
            raise SetupError("This state was saved with another context.")
        for pending in self.state.pending.values():
            pending.saved = True

    def save(self) -> str:
        with self._lock:
            for pending in self.state.pending.values():
                pending.saved = True
            return msgspec.json.encode(self.state).decode()

    def remember(
        self, source: str, values: Iterable[object], trusted: bool = False
    ) -> None:
        keys = list(map(_key, values))
        with self._lock:
            seen = self.state.seen.setdefault(source, {})
            for key in keys:
                seen[key] = seen.pop(key, False) or trusted
            if len(seen) > MAX_REMEMBERED + _SLACK:
                # Results push out other results before they push out trusted values.
                ranked = sorted(seen, key=seen.__getitem__)
                kept = set(ranked[-MAX_REMEMBERED:])
                self.state.seen[source] = {k: v for k, v in seen.items() if k in kept}

    def has_seen(self, sources: Iterable[str], value: object) -> bool:
        key = _key(value)
        with self._lock:
            for source in sources:
                if key in self.state.seen.get(source, ()):
                    return True
        return False

    def hold(self, pending: Pending) -> str:
        """The id of this pending call. The same call asked twice is one approval."""
        with self._lock:
            waiting = self.state.pending
            for known, other in waiting.items():
                if (other.tool, other.final) == (pending.tool, pending.final):
                    return known
            if len(waiting) >= MAX_PENDING:
                del waiting[next(iter(waiting))]
            approval_id = uuid.uuid4().hex
            waiting[approval_id] = pending
            return approval_id

    def take(self, approval_id: str, can_claim: bool) -> Pending | None:
        """Remove a pending call, so that only one caller can run it."""
        with self._lock:
            pending = self.state.pending.get(approval_id)
            if pending and (can_claim or not pending.saved):
                del self.state.pending[approval_id]
                return pending
            return None

    def put_back(self, approval_id: str, pending: Pending) -> None:
        with self._lock:
            self.state.pending[approval_id] = pending

    def waiting(self) -> dict[str, Pending]:
        with self._lock:
            return dict(self.state.pending)

    def count_refusal(self, call: str, counts: bool) -> tuple[bool, int]:
        """Whether this call was refused before, and the refusals in a row."""
        with self._lock:
            state = self.state
            repeated = call in state.refused
            if not repeated:
                state.refused = [*state.refused[1 - _MAX_REFUSED :], call]
            state.refusals += counts
            return repeated, state.refusals
