"""Find the one object in text that has a code fence, prose or trailing commas."""

from __future__ import annotations

import json
import re

from ..outcomes import Repair
from .errors import ONE_OBJECT, Unreadable, not_json

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]|,(?=[ \t\r\n]*+[}\]])', re.DOTALL)
_STRAY_JSON = re.compile(r'[{}\[\]]|"\s*+:')


def mend(text: str, error: json.JSONDecodeError) -> tuple[str, list[Repair]]:
    """The one object in the text, without trailing commas, and what was left out."""
    start = text.find("{")
    if start < 0:
        not_json(error)
    pieces = []
    taken = start
    depth = 0
    for token in _TOKEN.finditer(text, start):
        mark = text[token.start()]
        if mark in "{[":
            depth += 1
        elif mark in "}]":
            depth -= 1
            if not depth:
                end = token.end()
                break
        elif mark == ",":
            piece = text[taken : token.start()]
            if piece.rstrip().endswith(("{", "[", ",")):
                not_json(error)
            pieces.append(piece)
            taken = token.end()
    else:
        raise Unreadable(
            "cut_off",
            text,
            f"{ONE_OBJECT}, but this one is cut off before its end",
            "Send the whole call again, shorter if it was long.",
        )
    before, after = text[:start].strip(), text[end:].strip()
    if "{" in after:
        raise Unreadable(
            "several_objects",
            text,
            ONE_OBJECT,
            "Make a separate call for each object.",
        )
    outside = f"{before} {after}"
    stray_value = after.startswith((",", ":", '"')) or before.endswith('"')
    if stray_value or _STRAY_JSON.search(outside) or outside.count("```") > 2:
        not_json(error)
    found = [Repair("code_fence")] if "```" in outside else []
    if re.sub(r"```\w*", "", outside).strip():
        found.append(Repair("prose"))
    elif not found and text.strip(" \t\r\n") != text[start:end]:
        found.append(Repair("white_space"))
    if pieces:
        found.append(Repair("trailing_comma"))
    return "".join(pieces) + text[taken:end], found
