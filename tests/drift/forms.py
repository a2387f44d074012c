"""The many ways in which one value can be sent."""

import datetime as dt
import json
from copy import deepcopy
from decimal import Decimal
from uuid import UUID

from .calls import JUNK, SAMPLES

_SEPARATORS = [(",", ":"), (", ", ": "), (" ,\n", "\t: "), (",\r\n    ", " :")]
_NOT_JSON = [float("nan"), float("-inf"), b"a", {1}, frozenset(), "\ud800", {1: 1}]
_NOT_JSON += [dt.date(2027, 3, 1), dt.time(9, 30), dt.timedelta(1), 10**4300, object()]
_NOT_JSON += [UUID(SAMPLES["uuid"][0][0]), dt.datetime(2027, 3, 1, tzinfo=dt.UTC)]


def as_text(value, random, repeat_in=None):
    """The value as JSON in a random style. One key of `repeat_in` is written twice."""
    comma, colon = random.choice(_SEPARATORS)
    ascii_only = random.random() < 0.3
    escapes, exponents = (random.random() < 0.15 for _ in range(2))

    def write(item):
        if isinstance(item, list):
            return f"[{comma.join(map(write, item))}]"
        if isinstance(item, dict):
            pairs = list(item.items())
            if item is repeat_in:
                key, inner = random.choice(pairs)
                again = inner if random.random() < 0.6 else random.choice(JUNK)
                pairs.insert(random.randint(0, len(pairs)), (key, deepcopy(again)))
            return f"{{{comma.join(write(k) + colon + write(v) for k, v in pairs)}}}"
        if isinstance(item, str) and escapes:
            return _escaped(item, random)
        if type(item) in (int, float) and exponents and abs(item) < 2**53:
            return _respelt(item, random)
        return json.dumps(item, ensure_ascii=ascii_only)

    margin = random.choice([""] * 8 + ["\n", " " * 150])
    return margin + write(value) + margin


def _escaped(text, random):
    """All of its characters as escapes, or some, or only its quotes and slashes."""
    chosen = random.choice([text, text[::2], '"', "\\/", ""])
    written = ""
    for char in text:
        if char in chosen:
            units = char.encode("utf-16-be").hex(" ", 2)
            written += "".join(f"\\u{unit}" for unit in units.upper().split())
        else:
            written += json.dumps(char, ensure_ascii=False)[1:-1].replace("/", "\\/")
    return f'"{written}"'


def _respelt(number, random):
    """The same number with an exponent, or with more zeros."""
    exact = Decimal(repr(number))
    plain = f"{exact:f}"
    padded = f"{plain}{'' if '.' in plain else '.'}000"
    return random.choice([f"{exact:e}", f"{exact:E}", f"{plain}e-0", padded])


def _containers(value):
    found = [value]
    for item in found:
        if isinstance(item, (dict, list)):
            found += item.values() if isinstance(item, dict) else item
    return [item for item in found if isinstance(item, (dict, list)) and item]


def with_repeated_key(value, random):
    objects = [item for item in _containers(value) if isinstance(item, dict)]
    return as_text(value, random, random.choice(objects)) if objects else None


def with_foreign_value(value, random):
    """A copy with one value that Python has and JSON lacks."""
    value = deepcopy(value)
    if not (containers := _containers(value)):
        return None
    holder = random.choice(containers)
    step = random.choice(
        list(holder) if isinstance(holder, dict) else range(len(holder))
    )
    holder[step] = random.choice(_NOT_JSON)
    return value


def depth_of(value):
    if not isinstance(value, (dict, list)):
        return 0
    items = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth_of, items), default=0)
