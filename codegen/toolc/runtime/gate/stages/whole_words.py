"""Whether a value stands in a text as a whole word."""

from __future__ import annotations

import re
import unicodedata
from datetime import time
from decimal import Decimal
from uuid import UUID

# Thai, Lao, Myanmar, Khmer, Japanese, Chinese and Korean put no space beside a word.
_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af"
    r"\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
# A hyphen, full stop or @ between letters joins them, as in ORD-123 and 12.50.
# These are compiled when they are used, since their wide classes take milliseconds.
_JOINED_BEFORE = rf"{_LETTER}[-.@+]?\Z"
_JOINED_AFTER = rf"[-.@+]?{_LETTER}"
_NAME_BEFORE = r"\w['’]\Z"
_NUMBER_BEFORE = r"[-.]\Z"
# So does the comma in 1,250, but not those in 3,4,5 or 1234,567.
_THOUSANDS = re.compile(r"(?<=[0-9])(?<![0-9]{4}),(?=[0-9]{3}(?![0-9]))").match
# 19,99 and 1.250,00
_DECIMAL_COMMA = re.compile(
    r"(?<![0-9,.])([0-9]{1,3}(?:\.[0-9]{3})+|[0-9]+),([0-9]{1,2})(?![0-9]|[,.][0-9])"
)


def has_word(text: str, sent: object, meaning: object) -> bool:
    """Whether the value stands there as it was sent, or in a spelling with its `meaning`."""
    if isinstance(meaning, UUID):
        return _stands(text.lower(), str(meaning))
    if isinstance(meaning, time) and not (meaning.second or meaning.microsecond):
        return _has_time(text, meaning.hour, meaning.minute)
    if isinstance(sent, str) and not isinstance(meaning, Decimal):
        return _stands(text, unicodedata.normalize("NFC", sent))
    if isinstance(meaning, Decimal):  # For a whole number, 12,14 is a list.
        text = _DECIMAL_COMMA.sub(lambda m: f"{m[1].replace('.', '')}.{m[2]}", text)
    number = Decimal(str(sent))
    for word in dict.fromkeys((f"{number:f}", f"{number:,f}")):
        word = word.rstrip("0").rstrip(".") if "." in word else word
        if _stands(text, word, "0*" if "." in word else r"(?:\.0+)?"):
            return True
    return False


def _has_time(text: str, hour: int, minute: int) -> bool:
    """On the 24-hour clock, or with `am` or `pm`."""
    own, other = ("a", "p") if hour < 12 else ("p", "a")
    end = "(?::00)?+(?!:[0-9])"
    clocks = {
        rf"{end}(?i:(?! ?{other}\.?m\b))": hour,
        rf"{end}(?i: ?{own}\.?m)": hour % 12 or 12,
    }
    return any(
        _stands(text, f"{digits}:{minute:02}", ending)
        for ending, shown in clocks.items()
        for digits in (f"{shown:02}", shown)
    )


def _stands(text: str, word: str, ending: str = "") -> bool:
    """`ending` matches what may follow a number or a time without changing it."""
    if not word.strip() or word not in text:
        return False
    for match in re.finditer(
        f"{re.escape(word[0])}(?=({re.escape(word[1:])}{ending}))", text
    ):
        start, end = match.start(), match.end(1)
        before, after = text[max(0, start - 2) : start], text[end : end + 2]
        if not (
            (_is_spaced(word[0]) and re.search(_JOINED_BEFORE, before))
            or (_is_spaced(word[-1]) and re.match(_JOINED_AFTER, after))
            or ("@" in word and re.search(_NAME_BEFORE, before))
            or (start and _THOUSANDS(text, start - 1))
            or _THOUSANDS(text, end)
            or (ending and re.search(_NUMBER_BEFORE, before))
        ):
            return True
    return False


def _is_spaced(character: str) -> bool:
    return not re.match(f"[{_UNSPACED}]", character)
