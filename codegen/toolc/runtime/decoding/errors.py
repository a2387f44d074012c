"""The ways in which a call's arguments can fail to be one JSON value."""

from __future__ import annotations

import json
from typing import NoReturn

from ..outcomes import Problem
from ..schema.descriptions import clip
from ..schema.nodes import Steps, path_text

ONE_OBJECT = "one JSON object"


class Unreadable(Exception):
    """The arguments are not one JSON value."""

    def __init__(
        self, code: str, received: object, expected: str, next_step: str, path: str = ""
    ) -> None:
        self.problem = Problem(
            path=path,
            code=code,
            received=received,
            expected=expected,
            next_step=next_step,
        )


def not_json(error: json.JSONDecodeError) -> NoReturn:
    near = error.doc[max(0, error.pos - 30) : error.pos + 30]
    raise Unreadable(
        "invalid_json",
        near,
        f"{ONE_OBJECT}, but the JSON breaks at character {error.pos + 1}",
        "Send only the object, with double quotes around keys and strings, and with "
        "line breaks and quotes inside strings escaped.",
    )


def not_a_json_value(item: object, steps: Steps) -> NoReturn:
    raise Unreadable(
        "invalid_json",
        f"a {type(item).__name__}",
        "a JSON value, with strings as keys",
        "Send JSON.",
        path_text(steps),
    )


def not_unicode(steps: Steps) -> NoReturn:
    raise Unreadable(
        "invalid_unicode",
        None,
        "valid Unicode, with no broken bytes or lone surrogates",
        "Write the text again with whole characters.",
        path_text(steps),
    )


def bad_number(text: str, steps: Steps) -> NoReturn:
    raise Unreadable(
        "invalid_number",
        clip(text, 40),
        "a finite JSON number of ordinary size",
        "Send the number in digits.",
        path_text(steps),
    )


def too_large(max_bytes: int) -> NoReturn:
    raise Unreadable(
        "too_large",
        None,
        f"arguments of at most {max_bytes} bytes; these are too large",
        "Send less, or split the work into several calls.",
    )


def too_deep(max_depth: int) -> NoReturn:
    raise Unreadable(
        "too_deep",
        None,
        f"arguments nested at most {max_depth} levels deep",
        "Send flatter arguments.",
    )
