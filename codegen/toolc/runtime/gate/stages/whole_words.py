"""Whether a value stands in a text as a whole word."""

from __future__ import annotations

import re
import unicodedata
from datetime import date, time
from decimal import Decimal
from pathlib import PurePath
from uuid import UUID

from ...feedback.corrections import MONTHS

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
_MINUS = re.compile(r"\u2212[$€£¥]?|(?<![\w-])-[$€£¥]")
_GROUP_MARK = re.compile(r"(?<=[0-9])['’\u00a0\u202f](?=[0-9]{3}(?![0-9]))")
_TIME_RANGE = re.compile(
    r"(?<=:[0-9]{2})-(?=[0-9]{1,2}:)|(?<=[0-9 ][ap]m)-", re.IGNORECASE
)
# These two are also compiled when they are used, since few tools hear a time.
_SHARED_HALF = r"""(?ix)
    (?<![\w:.-])(?P<start>(?P<first>1[0-2]|[1-9])(?::[0-9]{2})?)(?:\ ?[-–]\ ?|\ to\ |\ until\ )
    (?=(?P<last>[0-9]{1,2})(?::[0-9]{2})?\s?(?P<half>[ap])\.?m\b)"""
_PART_OF_DAY = r"(?:to)?night|morning|afternoon|evening"
_TIME_IN_WORDS = rf"""(?ix)
    \b(?:(?P<before>{_PART_OF_DAY}),?\ )?(?P<at>(?:at|around|by|until)\ )?
    (?P<time>(?P<hour>[0-9]{{1,2}})(?::[0-9]{{2}})?)(?P<clock>\ o['’]clock)?
    (?![:.]?[0-9]|\s?[ap]\.?m\b)
    (?:\ (?:in\ the\ |at\ |this\ |tomorrow\ )?(?P<after>{_PART_OF_DAY}))?\b"""
# 19,99, 1.250,00 and 1 250,00
_DECIMAL_COMMA = re.compile(
    r"(?<![0-9,.])([0-9]{1,3}(?:[. ][0-9]{3})+|[0-9]+),([0-9]{1,2})(?![0-9]|[,.][0-9])"
)


def has_word(text: str, sent: object, meaning: object) -> bool:
    """Whether the value stands there as it was sent, or in a spelling with its `meaning`."""
    if isinstance(meaning, UUID):
        return _stands(text.lower(), str(meaning))
    if isinstance(meaning, time) and not (meaning.second or meaning.microsecond):
        return _has_time(text, meaning.hour, meaning.minute)
    if type(meaning) is date and _has_date(text, meaning):
        return True
    if isinstance(meaning, PurePath) and isinstance(sent, str):
        # The folder of a file that was named has not been named itself.
        folder = unicodedata.normalize("NFC", sent).rstrip("/")
        text = re.sub(rf"{re.escape(folder)}/(?=\.?\w)", "_", text)
    if isinstance(sent, str) and not isinstance(meaning, Decimal):
        return _stands(text, unicodedata.normalize("NFC", sent))
    text = _GROUP_MARK.sub("", text)
    if isinstance(meaning, Decimal):  # For a whole number, 12,14 is a list.
        text = _with_plain_numbers(text)
    number = Decimal(str(sent))
    for word in dict.fromkeys((f"{number:f}", f"{number:,f}")):
        word = word.rstrip("0").rstrip(".") if "." in word else word
        if _stands(text, word, "0*" if "." in word else r"(?:\.0+)?"):
            return True
    return False


def _has_time(text: str, hour: int, minute: int) -> bool:
    """On the 24-hour clock, or with `am`, `pm` or the part of the day."""
    own, other = ("a", "p") if hour < 12 else ("p", "a")
    short, suffix = hour % 12 or 12, rf"(?i:\s?{own}\.?m)"
    bare = rf"(?::00)?+(?!:[0-9])(?i:(?!\s?{other}\.?m\b))"
    spellings = [
        (f"{digits}:{minute:02}", ending)
        for shown, ending in ((hour, bare), (short, f"(?::00)?{suffix}"))
        for digits in (f"{shown:02}", shown)
    ]
    if not minute:
        spellings.append((str(short), f"(?<!:{short}){suffix}"))
    text = re.sub(_TIME_IN_WORDS, _with_am_or_pm, text)
    text = re.sub(_SHARED_HALF, _with_own_half, text)
    text = _TIME_RANGE.sub(" ", text)
    return any(_stands(text, word, ending) for word, ending in spellings)


def _with_am_or_pm(match: re.Match[str]) -> str:
    """`7:30 pm` for `7:30 in the evening` and for `tonight at 7:30`."""
    part = (match["after"] or (match["at"] and match["before"]) or "").lower()
    # In "I ordered 3 this morning", 3 is no time.
    if not part or not (match["at"] or match["clock"] or ":" in match["time"]):
        return match[0]
    hour = int(match["hour"])
    is_early = part == "morning" or (part.endswith("night") and hour % 12 < 5)
    return f"{match['time']} {'am' if is_early and hour <= 12 else 'pm'}"


def _with_own_half(match: re.Match[str]) -> str:
    """`2:00 to 3:30 pm` starts at 2 pm, and `11 to 1 pm` at 11 am."""
    crosses = int(match["first"]) % 12 > int(match["last"]) % 12
    is_pm = (match["half"] in "pP") != crosses
    return f"{match['start']} {'pm' if is_pm else 'am'} to "


def _has_date(text: str, day: date) -> bool:
    """With its month's name, so that the order of its parts is plain."""
    name = MONTHS[day.month - 1]
    month, number = rf"{name[:3]}(?:{name[3:]}|t?\.?)", rf"0?{day.day}(?:st|nd|rd|th)?"
    pattern = rf"\b(?:{month} {number}|{number} (?:of )?{month}),? {day.year}\b"
    return bool(re.search(pattern, text, re.IGNORECASE))


def _with_plain_numbers(text: str) -> str:
    text = _MINUS.sub("-", text)
    return _DECIMAL_COMMA.sub(lambda m: f"{re.sub('[. ]', '', m[1])}.{m[2]}", text)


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
