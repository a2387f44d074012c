"""Find a `root`, `from` or `ordered` that stands where the runtime would not meet it.

The runtime applies these as it builds a value, so it follows only the schemas that give
the value its type. Plain JSON Schema can put a named type anywhere else.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..findings import Finding, Position
from ..runtime.schema.nodes import Document, Node, Schema, map_subschemas, subschemas

_GUARDS = {"x-root": "root", "x-from": "from", "x-rules": "ordered"}


def unreached_guards(whole: Schema, at: Position) -> Iterator[Finding]:
    if all(_GUARDS.keys().isdisjoint(part) for part in subschemas(whole)):
        return
    document = Document(whole.get("$defs", {}))
    root = {key: item for key, item in whole.items() if key != "$defs"}
    queue = [(Node(root, document), True)]
    seen: set[tuple[int, bool]] = set()
    for node, reached in queue:
        if not node.schema or (id(node.schema), reached) in seen:
            continue
        seen.add((id(node.schema), reached))
        missed = [name for key, name in _GUARDS.items() if key in node.schema]
        if missed and not reached:
            message = f"a `schema` here puts `{missed[0]}` where it cannot be enforced"
            fix = (
                "Reach that field through `fields`, `items`, `anyOf` or `oneOf` alone."
            )
            yield Finding(at, "bad-schema", message, fix)
            return
        followed = {id(inner.schema) for inner in _followed(node) if inner}
        queue += [(n, reached and id(n.schema) in followed) for n in _inside(node)]


def _followed(node: Node) -> list[Node | None]:
    if node is not node.core:
        return [node.chain[1]]
    if node.types:
        return [*node.properties.values(), node.items, node.values]
    return [*node.branches]


def _inside(node: Node) -> list[Node]:
    found = [node.ref] if node.ref else []
    map_subschemas(node.schema, lambda inner: found.append(node.child(inner)))
    return found
