"""The first stages: route, read, validate and paths. They run none of the user's code."""

from __future__ import annotations

import os
from pathlib import PurePath
from typing import Any

from ...feedback.masking import MASK
from ...outcomes import Denied, Rejected, Repair, adopted
from ...schema.descriptions import clip, show, visible
from ...schema.keywords import X_ALLOW_ROOT, X_ROOT
from ...schema.nodes import Node
from ...schema.steps import Steps, path_text, problem_at
from ...schema.unions import meant
from ...validation.fast_path import Accept, never
from ...validation.paths import ANCHORED, Escape, Roots, escapes
from ...validation.structs import put
from ...validation.tool import Reading
from ..call import NO_HANDLER, NO_TOOL, CallState, outermost
from ..conversation import Binding, Route, denied
from ..secrets import own_masking
from .sources import known_values_only


def admit(call: CallState) -> Rejected | Denied | None:
    """Route the call, then read and validate it: in one step on the fast path, or exactly."""
    conversation = call.conversation
    try:
        route = conversation.routes[call.name, call.provider]
    except (KeyError, TypeError):  # It is the first call by this name.
        if refusal := _find_tool(call):
            return refusal
        route = conversation.routes[call.name, call.provider] = _route(call)
    call.tool = route.tool
    if call.handler is NO_HANDLER:  # A direct call comes with its own.
        call.handler = route.handler
    if call.caller and call.tool.entry.sensitive:
        outermost(call).inner_calls += (call,)
    if call.origin.refusal:
        known = adopted(call.origin.refusal)
        is_denial = isinstance(known, Denied)
        return known if is_denial else call.tool.refuse([known], call.dialect)
    call.args = route.accept(call.arguments)
    if call.args is None:
        call.is_guarded = True
        return validate(call, read(call))
    if route.is_guarded or conversation.state.pending:
        call.is_guarded = True
    return None


def _find_tool(call: CallState) -> Rejected | Denied | None:
    """Refuse the call unless this gate offers its tool."""
    conversation = call.conversation
    catalog, offered = conversation.catalog, conversation.offered
    tool = call.tool = conversation.find(call.name, call.provider) or NO_TOOL
    if tool.name in conversation.read_only:
        reason = f"{tool.name} changes things, and this conversation is read-only"
        return denied("read_only", reason, "Tell the user that it cannot be done here.")
    if tool is NO_TOOL or (tool.name in catalog.entries and tool.name not in offered):
        hint = conversation.search.hint if conversation.search else None
        return catalog.unknown(call.name, call.provider, offered, hint)
    return None


def _route(call: CallState) -> Route:
    conversation, tool, entry = call.conversation, call.tool, call.tool.entry
    if entry.effect == "irreversible":  # Only the exact path keeps the JSON to approve.
        accept: Accept = never
    else:
        accept = tool.acceptor(conversation.limits, call.dialect)
    if entry.needs:
        accept = known_values_only(conversation, tool, accept)
    handler = conversation.bindings[entry.symbol]
    has_stages = entry.max_calls or hands_over_args(call, handler)
    is_guarded = has_stages or conversation.context.live or conversation.on_progress
    return Route(tool, handler, accept, bool(is_guarded))


def hands_over_args(call: CallState, handler: Binding) -> bool:
    """Whether a check, a decorator or a handler that forwards could change the arguments."""
    forwarded = call.tool.name in call.conversation.forwarded
    return bool(call.tool.entry.checks or handler.inner or forwarded)


def read(call: CallState) -> Reading:
    """Turn the arguments into JSON in the spec's names, and note each repair."""
    conversation, tool = call.conversation, call.tool
    repairs = list(call.repairs)
    reading = call.reading = tool.read(
        call.arguments, conversation.limits, call.dialect, repairs, conversation.convert
    )
    if tool.entry.roots and not reading.faults and _may_hold_absolute(reading.value):
        found = call.absolute_paths = {}
        reading.value = _relative(conversation.roots, tool.node, reading.value, found)
        repairs += [Repair("absolute_path", path_text(steps)) for steps in found]
    call.repairs = tuple(repairs)
    return reading


def _may_hold_absolute(value: Any) -> bool:
    """A quick look, which spares the usual call a walk through its schema."""
    if not isinstance(value, (dict, list, tuple)):
        return False
    for item in value.values() if isinstance(value, dict) else value:
        if ANCHORED.match(item) if isinstance(item, str) else _may_hold_absolute(item):
            return True
    return False


def _relative(
    roots: Roots,
    node: Node | None,
    value: Any,
    found: dict[Steps, tuple[str, str]],
    steps: Steps = (),
) -> Any:
    """The value, with each absolute path that starts with its own root made relative."""
    if node is None:
        return value
    leaf = meant(node, value)
    if isinstance(value, dict):
        return {
            key: _relative(roots, leaf.inside(key), item, found, (*steps, key))
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple)) and leaf.items:
        return [
            _relative(roots, leaf.items, item, found, (*steps, index))
            for index, item in enumerate(value)
        ]
    root = leaf.schema.get(X_ROOT)
    if root and isinstance(value, str) and os.path.isabs(value):
        inside = roots.inside(root, PurePath(value))
        if inside and node.is_valid(inside) and meant(node, inside) is leaf:
            found[steps] = root, value
            return inside
    return value


def validate(call: CallState, reading: Reading) -> Rejected | None:
    """Judge what was read by the schema and the rules, and build the Struct."""
    if not reading.faults:
        reading = call.reading = call.tool.validate(reading.value)
    if reading.faults:
        call.invalid, call.repairs = True, ()
        return call.tool.reject(reading, call.dialect)
    call.args = reading.args
    return None


def resolve_paths(call: CallState) -> Denied | None:
    """Give each path in the Struct its real location, inside its own root."""
    entry, paths = call.tool.entry, call.reading.paths if call.reading else ()
    for steps, node, text in paths:
        root = node.schema[X_ROOT]
        sent_root, sent = (call.absolute_paths or {}).get(steps, (root, text))
        try:
            path = call.conversation.roots.resolve(
                root,
                text if sent_root == root else sent,
                entry.effect != "read",
                node.schema.get(X_ALLOW_ROOT, False),
            )
            if not _still_matches(call.conversation.roots, node, text, path):
                raise Escape("leads to a path that this field does not take")
        except Escape as escape:
            call.args = None
            call.invalid = any(escapes(path.value) for path in paths)
            where = visible(clip(path_text(steps), 100))
            shown = MASK if _is_secret(call, steps, text) else show(sent, 300)
            reason = f"{where} ({shown}) {escape}"
            step = f"Use a relative path to something inside {root}, or tell the user."
            return denied("path", reason, step)
        put(call.args, steps, path)
    return None


def _still_matches(roots: Roots, node: Node, text: str, path: PurePath) -> bool:
    """`public/../private` matches `^public/`, so a pattern must also hold once resolved."""
    if node.choices or node.schema.keys().isdisjoint(("pattern", "allOf")):
        return True
    real = roots.inside(node.schema[X_ROOT], path)
    may_be_folder = text.endswith("/") and not os.path.isfile(path)
    return node.is_valid(real) or (may_be_folder and node.is_valid(f"{real}/"))


def _is_secret(call: CallState, steps: Steps, text: str) -> bool:
    masking, problem = own_masking(call), problem_at(steps, "path", text, "", "")
    return masking is not None and masking.validator_problem(problem).received != text
