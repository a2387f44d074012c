"""Read YAML 1.2 into dicts and lists that remember where each entry stands."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.reader import ReaderError

from ..findings import Finding, Position

MAX_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 100
MAX_ALIASED = 200_000
"""The most values that a file's aliases may stand for, in all."""

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<whole>[-+]?[0-9]{1,400})|(?P<based>0o[0-7]{1,400}|0x[0-9a-fA-F]{1,300})"
    r"|(?P<fraction>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)"
    r"|[-+]?\.(inf|Inf|INF|nan|NaN|NAN)"
)
_SLIPS = {
    "```": "Remove the Markdown code fence.",
    "<<<<<<<": "Resolve the merge conflict.",
    "\t": "Replace the tab with spaces.",
    "\xa0": "Replace the no-break space (U+00A0) with a plain one.",
    "\u3000": "Replace the full-width space (U+3000) with plain ones.",
    "\uff1a": "Replace the full-width colon (U+FF1A) after the key with `: `.",
}
_CORE_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}


class Mapping(dict[str, Any]):
    """`places` holds the position of each key and of its value."""

    places: dict[str, tuple[Position, Position]]


class Sequence(list[Any]):
    places: dict[int, tuple[Position, Position]]


def key_at(container: object, key: str | int, fallback: Position) -> Position:
    places: dict[Any, tuple[Position, Position]] = getattr(container, "places", {})
    return places[key][0] if key in places else fallback


def value_at(container: object, key: str | int, fallback: Position) -> Position:
    places: dict[Any, tuple[Position, Position]] = getattr(container, "places", {})
    return places[key][1] if key in places else fallback


class _Stop(Exception):
    def __init__(self, at: Position, rule: str, message: str, fix: str) -> None:
        self.finding = Finding(at, rule, message, fix)


def read(source: tuple[str, bytes]) -> tuple[Any, list[Finding]]:
    """A file's one document, from its name and bytes. None if it cannot be read."""
    file, data = source
    reader = _Reader(file)
    try:
        if len(data) > MAX_BYTES:
            raise _Stop(
                Position(file), "too-large", "the file is over 16 MiB", "Split it."
            )
        return reader.document(YAML(typ="safe", pure=True).parse(data)), reader.findings
    except _Stop as stop:
        finding = stop.finding
    except ReaderError as error:
        at = Position(file, data.count(b"\n", 0, error.position) + 1)
        message = f"the file is not text in a Unicode encoding ({error.reason})"
        finding = Finding(
            at, "bad-encoding", message, "Save it as UTF-8, without control characters."
        )
    except (YAMLError, ValueError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        at = Position(file, mark.line + 1, mark.column + 1) if mark else Position(file)
        fix = _syntax_advice(data, at.line)
        finding = Finding(at, "bad-yaml", str(getattr(error, "problem", error)), fix)
    return None, [*reader.findings, finding]


def _syntax_advice(data: bytes, line: int) -> str:
    """The likely cause of an error, which the parser may notice a line late."""
    near = b"\n".join(data.splitlines()[max(line - 2, 0) : line])
    for mark, advice in _SLIPS.items():
        if mark.encode() in near:
            return advice
    return "Check the indentation, and quote text that holds `: `, ` #`, brackets or commas."


class _Reader:
    def __init__(self, file: str) -> None:
        self.file = file
        self.findings: list[Finding] = []
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = 0
        self._aliased = 0
        self._deepest = 0

    def _at(self, event: Any) -> Position:
        return Position(
            self.file, event.start_mark.line + 1, event.start_mark.column + 1
        )

    def document(self, stream: Iterator[Any]) -> Any:
        self._stream = stream
        document = None
        for event in stream:
            if isinstance(event, events.DocumentStartEvent):
                value = self._value(next(stream), 0)
                if value is not None and document is not None:
                    fix = "Remove the `---`, or move what follows to a file of its own."
                    raise _Stop(
                        self._at(event),
                        "bad-yaml",
                        "a second document starts here",
                        fix,
                    )
                document = document if value is None else value
        return {} if document is None else document

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        before, outer = self._values, self._deepest
        self._values += 1
        self._deepest = depth
        if depth > MAX_DEPTH:
            raise self._too_deep(event)
        value: Any
        if isinstance(event, events.ScalarEvent):
            value = self._scalar(event)
            self._values += len(event.value) // 100
        elif isinstance(event, events.MappingStartEvent):
            value = self._mapping(depth + 1)
        else:
            value = Sequence()
            value.places = {}
            while not isinstance(item := next(self._stream), events.SequenceEndEvent):
                value.places[len(value)] = (self._at(item),) * 2
                value.append(self._value(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = (
                value,
                self._values - before,
                self._deepest - depth,
            )
        self._deepest = max(outer, self._deepest)
        return value

    def _too_deep(self, event: Any) -> _Stop:
        message = f"values are nested over {MAX_DEPTH} deep"
        return _Stop(
            self._at(event), "too-large", message, "Name the inner part under `types`."
        )

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            message = f"`*{event.anchor}` names no finished anchor"
            fix = "Define the anchor earlier. For recursion, use a name from `types`."
            raise _Stop(self._at(event), "bad-yaml", message, fix)
        value, size, height = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        self._deepest = max(self._deepest, depth + height)
        if self._aliased > MAX_ALIASED:
            message = f"aliases expand to over {MAX_ALIASED:,} values"
            raise _Stop(
                self._at(event), "too-large", message, "Use names from `types` instead."
            )
        if self._deepest > MAX_DEPTH:
            raise self._too_deep(event)
        return value

    def _mapping(self, depth: int) -> Mapping:
        mapping = Mapping()
        mapping.places = {}
        own = set()
        while not isinstance(event := next(self._stream), events.MappingEndEvent):
            at = self._at(event)
            if not isinstance(event, events.ScalarEvent):
                raise _Stop(at, "bad-yaml", "this key is not plain text", "Quote it.")
            key = self._text(event)
            start = next(self._stream)
            value = self._value(start, depth)
            if key == "<<" and not event.style:
                self._merge(mapping, value, at)
            elif key in own:
                message = f"`{key}` is already on line {mapping.places[key][0].line}"
                self.findings.append(
                    Finding(at, "repeated-key", message, "Keep one, or rename one.")
                )
            else:
                own.add(key)
                mapping[key] = value
                mapping.places[key] = at, at if value is None else self._at(start)
        return mapping

    def _merge(self, mapping: Mapping, merged: Any, at: Position) -> None:
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, Mapping):
                raise _Stop(
                    at, "bad-yaml", "`<<` takes mappings", "Give it a mapping's alias."
                )
            for key in source:
                if key not in mapping:
                    mapping[key], mapping.places[key] = source[key], source.places[key]

    def _text(self, event: Any) -> str:
        text: str = event.value
        if event.style != '"' or text.isascii():
            return text
        try:  # JSON writes some characters as a pair of surrogate escapes.
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            message = "this text holds half of a surrogate pair"
            raise _Stop(
                self._at(event), "bad-yaml", message, "Write the whole character."
            ) from None

    def _scalar(self, event: Any) -> Any:
        text = self._text(event)
        tag = event.tag and str(event.tag)
        if tag in ("tag:yaml.org,2002:str", "!") or (event.style and not tag):
            return text
        if tag and tag not in _CORE_TAGS:
            raise _Stop(
                self._at(event),
                "bad-yaml",
                f"the tag `{tag}` has no meaning here",
                "Remove it.",
            )
        if text in _WORDS:
            return _WORDS[text]
        number = _NUMBER.fullmatch(text)
        if not number:
            return text
        if number["whole"] or number["based"]:
            return int(text, 10 if number["whole"] else 0)
        if number["fraction"] and math.isfinite(float(text)):
            return float(text)
        raise _Stop(
            self._at(event),
            "bad-value",
            f"JSON has no number `{text}`",
            "Quote or remove it.",
        )
