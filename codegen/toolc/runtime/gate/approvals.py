"""The approval stage: asked last, bound to exact arguments, used once and in order."""

from __future__ import annotations

import os
from copy import deepcopy
from datetime import UTC, datetime

import msgspec

from ..outcomes import Denied, NeedsApproval, adopted
from ..schema.descriptions import compact
from .admission import resolve_paths
from .call import Call, CallState
from .conversation import Conversation, denied
from .state import MAX_ASKED, Pending
from .threads import run_blocking

MAX_PENDING = 100


async def approve(
    conversation: Conversation, call: CallState
) -> Denied | NeedsApproval | None:
    """None once the user's yes has been used up for this call."""
    final = _final(conversation, call)
    if call.approval_id is not None:
        pending = conversation.state.pending.get(call.approval_id)
        if pending and pending.final != final:
            return _CHANGED
        if refusal := await use_up(conversation, call):
            return refusal
    elif conversation.approve is None:
        return _hold(conversation, call, final)
    else:
        assert call.tool
        # Only True is a yes, since an answer such as "no" is truthy too.
        answer = await call.run(
            conversation.approve, call.tool.name, deepcopy(call.args)
        )
        if answer is not True:
            return NOT_APPROVED
        call.approval_id = os.urandom(16).hex()
    # Links can change while the user decides.
    if call.reading and (refusal := resolve_paths(conversation, call)):
        return refusal
    return None if _final(conversation, call) == final else _CHANGED


def _final(conversation: Conversation, call: CallState) -> str:
    assert call.tool
    arguments = conversation.as_json(call.tool, call.args)
    return msgspec.json.encode(arguments, order="sorted").decode()


def _hold(
    conversation: Conversation, call: CallState, final: str
) -> Denied | NeedsApproval:
    """Keep the call until it is answered. Asked for again later, it is the same approval."""
    assert call.tool and call.reading
    origin = call.origin
    new = Pending(
        call.tool.name, compact(call.reading.value), final, call_id=Call(call).id
    )
    new.key, new.turn = origin.key, origin.turn.id if origin.turn else None
    new.blocks = bool(origin.turn) and not origin.pauses
    if origin.answer_within is not None:
        new.expires_at = new.created_at + origin.answer_within
    with conversation.lock:
        state = conversation.state
        for known, old in list(state.pending.items()):
            same = (old.tool, old.final, old.key) == (new.tool, new.final, new.key)
            if _has_expired(conversation, old):
                del state.pending[known]
            elif same and (new.key or new.turn is None or new.turn != old.turn):
                old.turn, old.blocks = old.turn or new.turn, old.blocks or new.blocks
                return needs_approval(conversation, call, known, old)
        if len(state.pending) >= MAX_PENDING:
            return not_approved(f"{MAX_PENDING} calls are already waiting for approval")
        approval_id = os.urandom(16).hex()
        state.pending[approval_id] = new
        if new.key:
            state.asked = [*state.asked[1 - MAX_ASKED :], new.key]
    return needs_approval(conversation, call, approval_id, new)


def needs_approval(
    conversation: Conversation, call: CallState, approval_id: str, pending: Pending
) -> NeedsApproval:
    assert call.tool
    return NeedsApproval(
        f"Not run: {pending.tool} needs the user's approval first. Nothing has been done "
        "yet. Do not call it again; tell the user that it is waiting for approval.",
        approval_id,
        pending.tool,
        call.args,
        msgspec.json.decode(
            msgspec.json.encode(conversation.as_json(call.tool, call.args))
        ),
        pending.created_at,
        _deadline(conversation, pending),
        pending.call_id,
    )


def _deadline(conversation: Conversation, pending: Pending) -> datetime | None:
    expiry = conversation.approval_expiry
    own = None if expiry is None else pending.created_at + expiry
    return min(filter(None, (pending.expires_at, own)), default=None)


def _has_expired(conversation: Conversation, pending: Pending) -> bool:
    deadline = _deadline(conversation, pending)
    return deadline is not None and deadline <= datetime.now(UTC)


def open_approvals(conversation: Conversation) -> dict[str, Pending]:
    """The calls that wait and have not expired, oldest first."""
    with conversation.lock:
        listed = conversation.state.pending.items()
        return {key: p for key, p in listed if not _has_expired(conversation, p)}


def listed(conversation: Conversation) -> list[NeedsApproval]:
    """The open approvals whose calls this gate would still admit."""
    found = []
    for approval_id, pending in open_approvals(conversation).items():
        call = CallState(None, pending.tool, pending.arguments, None, run_blocking)
        tool = call.tool = conversation.catalog.find(pending.tool)
        if tool and conversation.roots.folders.keys() >= set(tool.entry.roots):
            call.reading = tool.read(pending.arguments, conversation.limits)
            if not call.reading.faults:
                call.reading = tool.validate(call.reading.value)
            call.args = call.reading.args
            if not call.reading.faults and not resolve_paths(conversation, call):
                found.append(needs_approval(conversation, call, approval_id, pending))
    return found


def check_order(conversation: Conversation, call: CallState) -> Denied | None:
    """Deny a model's write while an earlier call of the model's waits for approval."""
    assert call.tool and call.origin.turn
    turn, effect = call.origin.turn, call.tool.entry.effect
    # An irreversible call can take its place in the queue, unless it would overtake a write.
    queues = effect == "irreversible" and not conversation.approve and not turn.held
    if effect == "read" or queues or call.approval_id or not conversation.state.pending:
        return None
    for pending in open_approvals(conversation).values():
        if pending.blocks or pending.turn == turn.id:
            turn.held = True
            return _behind(pending)
    return None


def _behind(earlier: Pending) -> Denied:
    reason = f"the earlier call to {earlier.tool} is still waiting for approval"
    step = "Once the user has answered that, send this call again if it is needed."
    return denied("order", reason, step)


async def check_answer(conversation: Conversation, call: CallState) -> Denied | None:
    """Deal with a resumed call that is not to run, or not yet."""
    pending = conversation.state.pending.get(call.approval_id or "")
    if pending is None:
        return NOT_PENDING
    if not call.answer:
        reason = adopted(call.origin.refusal)
        return await use_up(conversation, call) or reason or NOT_APPROVED
    if _has_expired(conversation, pending):
        await use_up(conversation, call)
        return not_approved("the approval has expired")
    if pending.saved and conversation.claim is None:
        return not_approved("a saved approval needs the application's claim")
    for approval_id, earlier in open_approvals(conversation).items():
        if approval_id == call.approval_id or not pending.turn:
            break
        # Calls that adapters keyed are asked about one by one, across responses.
        if earlier.turn == pending.turn or (earlier.blocks and not pending.key):
            return _behind(earlier)
    return None


async def use_up(conversation: Conversation, call: CallState) -> Denied | None:
    """Take the approval from this gate, and claim it from every copy of its state."""
    approval_id, claim = call.approval_id or "", conversation.claim
    with conversation.lock:
        before = dict(conversation.state.pending)
        if conversation.state.pending.pop(approval_id, None) is None:
            return NOT_PENDING
    try:
        if claim and await call.run(claim, approval_id) is not True:
            return not_approved("this approval was already answered")
    except BaseException:
        with conversation.lock:  # Put it back in its old place.
            now = conversation.state.pending | {approval_id: before[approval_id]}
            conversation.state.pending = {k: now[k] for k in before | now if k in now}
        raise
    return None


def not_approved(reason: str) -> Denied:
    return denied("approval", reason, "Do not call it again unless the user asks.")


NOT_APPROVED = not_approved("the user did not approve it")
NOT_PENDING = not_approved("no such approval is pending; it may already have run")
_CHANGED = not_approved("its arguments no longer mean what was approved")
