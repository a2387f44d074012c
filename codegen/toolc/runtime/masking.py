"""Keep `sensitive` values out of feedback and logs, wherever in a call they land."""

from __future__ import annotations

from typing import Any

from msgspec import UNSET, structs

from .corrections import Rename
from .explain import Fault
from .outcomes import Problem
from .schema import Node, Steps, path_text, subschemas
from .wording import compact

MASK = "[hidden]"
_MOST_SECRETS = 200


class Masking:
    """One call's arguments with everything hidden that may be a secret.

    A value is shown only where it sits in a field that is known not to be sensitive, and
    does not look like a secret that strayed there.
    """

    def __init__(self, root: Node, value: Any) -> None:
        if "sensitive" not in root.notes:
            parts = subschemas(root.schema)
            root.notes["sensitive"] = [
                root.child(s) for s in parts if s.get("x-sensitive")
            ]
            root.notes["keys"] = {key for s in parts for key in s.get("properties", ())}
        self._known: set[str] = root.notes["keys"]
        self._fields: list[Node] = root.notes["sensitive"]
        self._secrets: set[str] = set()
        self._astray = False
        self._hidden: set[Steps] = set()
        self._collect([root], value, False)
        self.value = self._mask([root], value, ())
        self.paths = sorted(path_text(self._safe(steps)) for steps in self._hidden)

    def scrub(self, text: str) -> str:
        """Text from the application, without the secrets that it quotes."""
        if len(self._secrets) > _MOST_SECRETS:
            return MASK
        for secret in sorted(self._secrets, key=len, reverse=True):
            for spelling in secret, compact(secret)[1:-1], repr(secret)[1:-1]:
                text = text.replace(spelling, MASK)
        return text

    def fault(self, fault: Fault) -> Fault:
        steps = self._safe(fault.steps)
        if fault.received is None or fault.code.endswith("_one"):
            return structs.replace(fault, steps=steps)
        exposed = any(
            hidden[: len(fault.steps)] == fault.steps[: len(hidden)]
            for hidden in self._hidden
        )
        if not exposed and not (fault.code == "ordered" and self._hidden):
            return fault
        quoted = fault.fix is not UNSET and not isinstance(fault.fix, Rename)
        step = "Send it in that form." if quoted else fault.next_step
        return structs.replace(fault, steps=steps, received=MASK, next_step=step)

    def problem(self, problem: Problem) -> Problem:
        """A problem that a check or a handler wrote."""
        received = problem.received
        if problem.path in self.paths or self._holds_secret(repr(received)):
            received = MASK
        return structs.replace(
            problem,
            path=self.scrub(problem.path),
            received=received,
            expected=self.scrub(problem.expected),
            next_step=self.scrub(problem.next_step),
        )

    def _safe(self, steps: Steps) -> Steps:
        return tuple(MASK if self._secret_key(step) else step for step in steps)

    def _secret_key(self, key: str | int) -> bool:
        if isinstance(key, int) or key in self._known:
            return False
        return (
            not key.isidentifier()
            or self._holds_secret(key)
            or any(
                "pattern" in leaf.schema and leaf.is_valid(key)
                for field in self._fields
                for leaf in field.leaves
            )
            or sum(map(str.isdigit, key)) > 2
        )

    def _holds_secret(self, text: str) -> bool:
        if len(self._secrets) > _MOST_SECRETS:
            return True
        return self.scrub(text) != text

    def _collect(self, nodes: list[Node], value: Any, secret: bool) -> None:
        secret = secret or _sensitive(nodes)
        if isinstance(value, (dict, list, tuple)):
            leaves = [leaf for node in nodes for leaf in node.leaves]
            if isinstance(value, dict):
                for leaf in leaves:
                    absent = [
                        k for k in leaf.required - value.keys() if k in leaf.properties
                    ]
                    if absent and _meant(leaf, value):
                        self._astray |= any(
                            _sensitive([leaf.properties[k]]) for k in absent
                        )
            for step, item in _entries(value):
                self._collect(_inside(leaves, step), item, secret)
        elif secret and value is not None and not isinstance(value, bool):
            text = str(value).strip()
            if text:
                self._secrets.add(text)
            self._astray |= not any(node.is_valid(value) for node in nodes)

    def _mask(self, nodes: list[Node], value: Any, steps: Steps) -> Any:
        if _sensitive(nodes):
            self._hidden.add(steps)
            return MASK
        if isinstance(value, (dict, list, tuple)):
            leaves = [leaf for node in nodes for leaf in node.leaves]
            masked = {
                step: self._mask(_inside(leaves, step), item, (*steps, step))
                for step, item in _entries(value)
            }
            if not isinstance(value, dict):
                return list(masked.values())
            secret_keys = [key for key in masked if self._secret_key(key)]
            self._hidden.update((*steps, key) for key in secret_keys)
            for key in secret_keys:
                del masked[key]
            return {**masked, MASK: MASK} if secret_keys else masked
        if value is None or isinstance(value, bool) or not self._suspect(nodes, value):
            return value
        self._hidden.add(steps)
        return MASK

    def _suspect(self, nodes: list[Node], value: Any) -> bool:
        types = {name for node in nodes for leaf in node.leaves for name in leaf.types}
        if not types - {"object", "array", "null"} or self._holds_secret(str(value)):
            return True
        if any(node.is_valid(value) for node in nodes) and not self._astray:
            return False
        if any(field.is_valid(value) for field in self._fields):
            return True
        if any(node.is_valid(value) for node in nodes):
            return False
        return (
            self._astray
            and (isinstance(value, str) or abs(value) > 999)
            and not self._secrets
        )


def _sensitive(nodes: list[Node]) -> bool:
    return any(node.mark("x-sensitive") for node in nodes)


def _inside(leaves: list[Node], step: str | int) -> list[Node]:
    return list(dict.fromkeys(filter(None, (leaf.inside(step) for leaf in leaves))))


def _entries(value: Any) -> Any:
    return value.items() if isinstance(value, dict) else enumerate(value)


def _meant(leaf: Node, value: dict[str, Any]) -> bool:
    """Whether no fixed value in the call rules this branch out."""
    return all(
        field.is_valid(value[key])
        for key, field in leaf.properties.items()
        if key in value and len(field.core.choices or ()) == 1
    )
