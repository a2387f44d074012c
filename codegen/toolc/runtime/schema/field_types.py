"""The spec language's string types: their schemas, their words and their Python values."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import UUID

import msgspec

# Joiners (U+200C, U+200D) and direction marks (U+200E, U+200F) are part of ordinary
# writing in several scripts, so they pass.
HIDDEN = r"\u0000-\u001f\u007f-\u009f\u200b\u2028-\u202e\u2060\u2066-\u2069\ufeff"
SPACE = r" \u00a0\u1680\u2000-\u200a\u202f\u205f\u3000"
UNCLEAN = {"type": "string", "pattern": f"[{HIDDEN}]|^[{SPACE}]|[{SPACE}]$"}

_SECONDS = r"\d{1,9}(\.\d{1,6})?S"
_CLOCK = rf"T(\d{{1,9}}H(\d{{1,9}}M)?({_SECONDS})?|\d{{1,9}}M({_SECONDS})?|{_SECONDS})"


class Kind(msgspec.Struct, frozen=True):
    """A string type. `keywords` join `"type": "string"` in the canonical schema."""

    keywords: dict[str, Any]
    words: str
    example: str | None = None
    read: Callable[[str], Any] = str


KINDS = {
    "string": Kind({"not": UNCLEAN}, "a string"),
    "path": Kind({"not": UNCLEAN, "minLength": 1}, "a relative path"),
    "date": Kind(
        {"format": "date"}, "a real date as YYYY-MM-DD", read=dt.date.fromisoformat
    ),
    "datetime": Kind(
        {
            "format": "date-time",
            "pattern": r":[0-5]\d(\.\d{1,6}0*)?([Zz]|[+-]\d\d:\d\d)$",
        },
        "a date and time with an offset, as YYYY-MM-DDTHH:MM:SSZ or "
        "YYYY-MM-DDTHH:MM:SS+HH:MM (at most 6 decimals)",
        read=partial(msgspec.convert, type=dt.datetime),
    ),
    "time": Kind(
        {"pattern": r"^([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?$"},
        "a local 24-hour time as HH:MM or HH:MM:SS",
        read=dt.time.fromisoformat,
    ),
    "duration": Kind(
        {"pattern": rf"^P(\d{{1,8}}D({_CLOCK})?|{_CLOCK})$"},
        "an ISO 8601 duration in days, hours, minutes and seconds",
        "P1DT2H30M",
        partial(msgspec.convert, type=dt.timedelta),
    ),
    "uuid": Kind({"format": "uuid"}, "a UUID with hyphens (8-4-4-4-12)", read=UUID),
    "email": Kind({"format": "email"}, "an email address"),
    "url": Kind(
        {
            "format": "iri",
            "pattern": "^[Hh][Tt][Tt][Pp][Ss]?://([^/?#@]*@)?[^/?#@:][^/?#@]*([/?#]|$)",
            "not": UNCLEAN,
        },
        "a URL that starts with https:// or http://",
    ),
}
