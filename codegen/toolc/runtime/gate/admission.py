"""The first stages: route, read, validate and paths. They run none of the user's code."""

from __future__ import annotations

import os
from pathlib import PurePath
from typing import Any

from ..feedback.masking import MASK
from ..outcomes import Denied, Rejected, Repair, adopted
from ..schema.descriptions import clip, show, visible
from ..schema.keywords import X_ALLOW_ROOT, X_ROOT
from ..schema.nodes import Node, Steps, path_text
from ..schema.unions import meant
from ..validation.fast_path import never
from ..validation.paths import Escape, escapes
from ..validation.structs import put
from .call import CallState, outermost
from .conversation import Conversation, Route, denied
from .sources import known_values_only


def route(conversation: Conversation, call: CallState) -> Route | Rejected | Denied:
    """Find the tool and its handler, and keep them for the next call by that name."""
    catalog, search = conversation.catalog, conversation.search
    tool = call.tool = conversation.find(call.name, call.provider)
    if tool and search and tool.name not in catalog.entries:
        return Route(tool, None, never, search.handler, is_guarded=False)
    if tool and tool.name in conversation.read_only:
        reason = f"{tool.name} changes things, and this conversation is read-only"
        return denied("read_only", reason, "Tell the user that it cannot be done here.")
    if tool is None or tool.name not in conversation.offered:
        hint = search.hint if search else None
        return catalog.unknown(call.name, call.provider, conversation.offered, hint)
    entry, dialect = tool.entry, tool.dialect(call.provider)
    asks = (
        entry.effect == "irreversible"
    )  # Only the exact path keeps the JSON for that.
    accept = never if asks else tool.acceptor(conversation.limits, dialect)
    if entry.needs:
        accept = known_values_only(conversation, tool, accept)
    guards = asks, entry.max_calls, entry.checks, conversation.one_at_a_time
    handler = conversation.bindings[entry.symbol]
    found = Route(tool, dialect, accept, handler, any(guards))
    conversation.routes[call.name, call.provider] = found
    return found


def admit(
    conversation: Conversation, call: CallState, route: Route
) -> Rejected | Denied | None:
    """Read and validate the call: in one step on the fast path, or else exactly."""
    if call.caller and route.tool.entry.sensitive:
        outermost(call).inner_calls += (call,)
    if refusal := call.origin.refusal:
        known = adopted(refusal)
        return (
            known
            if isinstance(known, Denied)
            else route.tool.refuse([known], route.dialect)
        )
    call.args = route.accept(call.arguments)
    if call.args is not None:
        call.invalid = False
        return None
    read(conversation, call, route)
    return validate(conversation, call, route)


def read(conversation: Conversation, call: CallState, route: Route) -> None:
    """Turn the arguments into JSON in the spec's names, and note each repair."""
    repairs: list[Repair] = []
    reading = call.reading = route.tool.read(
        call.arguments,
        conversation.limits,
        route.dialect,
        repairs,
        conversation.convert,
    )
    if route.tool.entry.roots and not reading.faults:
        call.absolute_paths = {}
        reading.value = _relative(
            conversation, call, route.tool.node, reading.value, ()
        )
        repairs += [Repair("absolute_path", path_text(s)) for s in call.absolute_paths]
    if repairs:
        call.repairs = tuple(repairs)


def _relative(
    conversation: Conversation,
    call: CallState,
    node: Node | None,
    value: Any,
    steps: Steps,
) -> Any:
    """The value, with each absolute path that starts with its own root made relative."""
    if node is None:
        return value
    leaf = meant(node, value)
    if isinstance(value, dict):
        return {
            key: _relative(conversation, call, leaf.inside(key), item, (*steps, key))
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple)) and leaf.items:
        return [
            _relative(conversation, call, leaf.items, item, (*steps, index))
            for index, item in enumerate(value)
        ]
    root = leaf.schema.get(X_ROOT)
    if root and isinstance(value, str) and os.path.isabs(value):
        inside = conversation.roots.inside(root, PurePath(value))
        if inside and node.is_valid(inside) and meant(node, inside) is leaf:
            assert call.absolute_paths is not None
            call.absolute_paths[steps] = root, value
            return inside
    return value


def validate(
    conversation: Conversation, call: CallState, route: Route
) -> Rejected | None:
    """Judge what was read by the schema and the rules, and build the Struct."""
    reading = call.reading
    assert reading
    if not reading.faults:
        reading = call.reading = route.tool.validate(reading.value)
    if reading.faults:
        call.invalid, call.repairs = True, ()
        return route.tool.reject(reading, route.dialect)
    call.args = reading.args
    # The specs alone know no root, so they refuse any path that is not plainly inside.
    call.invalid = bool(call.absolute_paths) or any(
        escapes(path.value) for path in reading.paths
    )
    return None


def resolve_paths(conversation: Conversation, call: CallState) -> Denied | None:
    """Give each path in the Struct its real location, inside its own root."""
    assert call.tool and call.reading
    entry = call.tool.entry
    for steps, node, text in call.reading.paths:
        root = node.schema[X_ROOT]
        sent_root, sent = (call.absolute_paths or {}).get(steps, (root, text))
        try:
            path = conversation.roots.resolve(
                root,
                text if sent_root == root else sent,
                entry.effect != "read",
                node.schema.get(X_ALLOW_ROOT, False),
            )
        except Escape as escape:
            call.args = None
            where = visible(clip(path_text(steps), 100))
            reason = f"{where} ({MASK if entry.sensitive else show(sent)}) {escape}"
            step = f"Use a relative path to something inside {root}, or tell the user."
            return denied("path", reason, step)
        put(call.args, steps, path)
    return None
