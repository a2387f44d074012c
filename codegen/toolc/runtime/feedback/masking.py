"""Keep `sensitive` values out of feedback and logs, wherever in a call they land."""

from __future__ import annotations

import re
from typing import Any, cast

from msgspec import UNSET, structs

from ..outcomes import Problem
from ..schema.nodes import Node, Steps, path_text
from .corrections import Rename
from .problems import Fault
from .scrubbing import MASK, SHORT, Secrets
from .secrecy import Place, Secrecy
from .spelling import nearest

__all__ = ["MASK", "Masking", "like_a_tool"]

_CONTAINERS = (dict, list, tuple)
_like_a_name = re.compile(r"[A-Za-z_$@][A-Za-z_-]{0,39}").fullmatch
_STEP = re.compile(r"\[([0-9]{1,9})\]|([^.\[]+)")
_NAMES_ONLY = frozenset({"exactly_one", "at_least_one", "at_most_one"})
_MOST_GUESSES = 100
_MOST_MISFITS = 10
like_a_tool = re.compile(r"[\w.:/-]*").fullmatch
"""Whether text could be a tool's name, and so is not a call with secrets in it."""


class Masking:
    """One call's arguments, as `value`, with everything hidden that may be a secret.

    A first pass learns the secrets and whether each is where it belongs. The less that
    is so, the more the second pass suspects the other values.
    """

    def __init__(self, root: Node, value: Any) -> None:
        self._secrecy = secrecy = Secrecy.of(root)
        self._secrets = Secrets()
        self._vacant = False
        """Some sensitive field has no value, though it may not need one."""
        self._lacking = False
        """A sensitive field that the call needs has no value."""
        self._misfits: list[Any] = []
        """Values that their sensitive fields refuse, and that may belong elsewhere."""
        self._guesses = 0
        self._original = value
        self._survey(secrecy.root, value, False)
        self.value: Any = self._mask(secrecy.root, value, False)
        """The arguments themselves, not a copy, if nothing in them is hidden."""

    def scrub(self, text: str) -> str:
        """Text from the application, without the secrets that it quotes."""
        return self._secrets.scrub(text)

    def fault(self, fault: Fault) -> Fault:
        """A fault that the schema or a rule found."""
        steps, shown = self._find(fault.steps)
        fault_shown = structs.replace(fault, steps=steps, fix=UNSET)
        if fault.code == "ordered":
            fault_shown.received = self._pair(fault)
        elif not (
            shown is UNSET or fault.received is None or fault.code in _NAMES_ONLY
        ):
            fault_shown.received = shown
            if fault.fix is not UNSET and not isinstance(fault.fix, Rename):
                quoted = isinstance(fault.fix, dict)
                fault_shown.next_step = (
                    "Send the object itself, not as a string."
                    if quoted
                    else "Send it in that form."
                )
        return fault_shown

    def problem(self, problem: Problem) -> Problem:
        """A problem that a check or a handler wrote."""
        received = problem.received
        if received is not None and (
            (problem.path and self._find(_steps(problem.path))[1] is not UNSET)
            or self._secrets.within(repr(received))
        ):
            received = MASK
        return structs.replace(
            problem,
            path=self.path(problem.path),
            received=received,
            expected=self.scrub(problem.expected),
            next_step=self.scrub(problem.next_step),
        )

    def path(self, text: str) -> str:
        """A path such as `cards[0].number`, without the keys that are hidden."""
        steps = _steps(text)
        if all(map(self._public, steps)):
            return text
        shown = self._find(steps)[0]
        return self.scrub(text if shown == steps else path_text(shown))

    def _public(self, step: str | int) -> bool:
        return isinstance(step, int) or step in self._secrecy.names

    def _find(self, steps: Steps) -> tuple[Steps, Any]:
        """The steps as they may be shown, and the masked value there if it differs."""
        original = self._original
        masked = self.value
        shown = list(steps)
        for index, step in enumerate(steps):
            if masked is original:
                break
            if not isinstance(masked, str) and not _has(original, step):
                return tuple(shown), UNSET
            if _has(masked, step):
                original, masked = original[step], cast(Any, masked)[step]
            else:
                masked = MASK
                shown[index] = step if self._public(step) else MASK
        return tuple(shown), UNSET if masked is original else masked

    def _pair(self, fault: Fault) -> Any:
        """The two values that broke an `ordered` rule, by their paths."""
        parent = fault.steps[:-1]
        steps, masked = self._find(parent)
        if masked is UNSET:
            return fault.received
        if masked is MASK:
            return MASK
        start = len(path_text((*parent, "")))
        return {
            path_text((*steps, path[start:])): masked.get(path[start:], value)
            for path, value in fault.received.items()
        }

    def _survey(self, place: Place, value: Any, secret: bool) -> None:
        if value is None:
            return
        if place.sensitive and not secret:
            secret = True
            if len(self._misfits) < _MOST_MISFITS and not place.accepts(value):
                self._misfits.append(value)
        if isinstance(value, dict):
            for leaf, key in place.slots:
                if value.get(key) in (None, ""):
                    self._vacant = True
                    self._lacking |= key in leaf.required and _meant(leaf, value)
            for key, item in value.items():
                if secret and not self._public(key):
                    self._secrets.add(key)
                self._survey(place.inside(key), item, secret)
        elif isinstance(value, _CONTAINERS):
            inner = place.inside(0)
            for item in value:
                self._survey(inner, item, secret)
        elif secret:
            if not isinstance(value, bool):
                self._secrets.add(value)
        elif not place.scalar and isinstance(value, str):
            self._lacking |= bool(place.slots)
            if len(value) >= SHORT:
                self._secrets.add(value)

    def _mask(self, place: Place, value: Any, doubt: bool) -> Any:
        """`doubt`: another branch of the union around this value has a secret."""
        if value is None:
            return None
        if place.sensitive:
            return MASK
        if isinstance(value, dict):
            doubt = any(
                k in leaf.required and k not in value for leaf, k in place.slots
            )
            masked = {}
            for key, item in value.items():
                inner = place.inside(key)
                if self._hides_key(inner, key, item):
                    masked[MASK] = MASK
                else:
                    masked[key] = self._mask(inner, item, doubt)
            same = all(masked.get(key, UNSET) is item for key, item in value.items())
            return value if same else masked
        if isinstance(value, _CONTAINERS):
            inner = place.inside(0)
            items = [self._mask(inner, item, doubt) for item in value]
            same = all(a is b for a, b in zip(items, value, strict=True))
            return value if same else items
        return MASK if self._hides(place, value, doubt) else value

    def _hides(self, place: Place, value: Any, doubt: bool) -> bool:
        """Whether a string or a number outside the sensitive fields may be a secret."""
        if isinstance(value, bool) or value in place.choices:
            return False
        secrecy, text, words = self._secrecy, str(value), isinstance(value, str)
        if self._secrets.within(text):
            return True
        if not place.scalar:
            return words or len(text) >= SHORT or secrecy.fits(value)
        astray = self._lacking or bool(self._misfits)
        if place.accepts(value):
            if astray and secrecy.fits(value):
                return True
            free = words and not place.shaped
            return free and (self._lacking or secrecy.resembles(text))
        if words and self._misspelt(text, place.choices):
            return False
        if secrecy.resembles(text) or any(map(place.accepts, self._misfits)):
            return True
        if (astray or self._vacant) and secrecy.fits(value):
            return True
        plain_word = bool(place.choices) and text.isalpha()
        suspect = words and len(text) >= SHORT and not plain_word
        return suspect and (self._lacking or doubt)

    def _hides_key(self, place: Place, key: str, item: Any) -> bool:
        secrecy = self._secrecy
        if key in secrecy.names:
            return False
        if self._secrets.within(key) or secrecy.resembles(key):
            return True
        if not place.exists and not _like_a_name(key):
            return True
        wrapper = isinstance(item, dict) and not secrecy.names.isdisjoint(item)
        if not self._lacking or wrapper or not secrecy.fits(key):
            return False
        return not _like_a_name(key) or not (
            len(key) < SHORT or self._misspelt(key, list(secrecy.names))
        )

    def _misspelt(self, word: str, choices: list[Any]) -> bool:
        """Whether this is nearly a public word. The search is slow, so it is rationed."""
        names = [choice for choice in choices if isinstance(choice, str)]
        self._guesses += bool(names)
        return self._guesses <= _MOST_GUESSES and bool(nearest(word, names, 0.8))


def _steps(path: str) -> Steps:
    return tuple(key or int(index) for index, key in _STEP.findall(path))


def _has(value: Any, step: str | int) -> bool:
    if isinstance(value, dict):
        return step in value
    return (
        isinstance(value, _CONTAINERS) and isinstance(step, int) and step < len(value)
    )


def _meant(leaf: Node, value: dict[str, Any]) -> bool:
    """Whether no fixed value in the call rules this branch out."""
    return all(
        field.is_valid(value[key])
        for key, field in leaf.properties.items()
        if key in value and len(field.core.choices or ()) == 1
    )
