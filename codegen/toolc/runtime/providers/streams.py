"""Assemble the streams that Google's SDK and boto3 leave in pieces."""

from __future__ import annotations

from typing import Any

from ..schema.descriptions import show
from .responses import Json, ResponseError, checked, either, first, many, one


def gemini(chunks: list[Json]) -> Json:
    """One response from the chunks of `generate_content_stream`."""
    parts: list[Json] = []
    reason = None
    for chunk in chunks:
        candidate = first(checked("gemini", chunk).get("candidates"))
        if not candidate.get("index"):
            parts += many(one(candidate.get("content")).get("parts"))
            reason = either(candidate, "finishReason", "finish_reason") or reason
    content = {"role": "model", "parts": parts}
    return {"candidates": [{"content": content, "finishReason": reason}]}


def bedrock(events: list[Json]) -> Json:
    """One response from the events of `converse_stream`. Inputs stay JSON text."""
    if "messageStart" not in events[0]:
        raise ResponseError(
            f"Expected the events of a Bedrock stream, but got {show(list(events[0]))}."
        )
    starts: dict[int, Json] = {}
    deltas: dict[int, list[Json]] = {}
    reason = None
    for event in events:
        for kind, body in event.items():
            if kind == "contentBlockStart":
                starts[body["contentBlockIndex"]] = body["start"]
            elif kind == "contentBlockDelta":
                deltas.setdefault(body["contentBlockIndex"], []).append(body["delta"])
            elif kind == "messageStop":
                reason = body["stopReason"]
            elif kind.endswith("Exception"):
                return {"error": body or kind}
    content = [
        _block(starts.get(index, {}), deltas.get(index, []))
        for index in sorted(starts.keys() | deltas.keys())
    ]
    message = {"role": "assistant", "content": content}
    return {"output": {"message": message}, "stopReason": reason}


def _block(start: Json, deltas: list[Json]) -> Json:
    if "toolUse" in start:
        text = "".join(_pieces(_pieces(deltas, "toolUse"), "input"))
        return {"toolUse": {**start["toolUse"], "input": text}}
    if "toolResult" in start:
        content = [item for piece in _pieces(deltas, "toolResult") for item in piece]
        return {"toolResult": {**start["toolResult"], "content": content}}
    if thoughts := _pieces(deltas, "reasoningContent"):
        if redacted := _pieces(thoughts, "redactedContent"):
            return {"reasoningContent": {"redactedContent": b"".join(redacted)}}
        reasoning = {"text": "".join(_pieces(thoughts, "text"))}
        if signature := "".join(_pieces(thoughts, "signature")):
            reasoning["signature"] = signature
        return {"reasoningContent": {"reasoningText": reasoning}}
    return {"text": "".join(_pieces(deltas, "text"))}


def _pieces(deltas: list[Json], key: str) -> list[Any]:
    return [delta[key] for delta in deltas if key in delta]
