"""Recognise a provider's response, from an SDK object or a dict, without its SDK."""

from __future__ import annotations

from typing import Any, TypeAlias

from ..schema.descriptions import show
from ..validation.catalog import check_provider

Json: TypeAlias = dict[str, Any]

# A blocked prompt has no candidates, and a stream's last chunk may hold only the usage.
_GEMINI_KEYS = frozenset(
    {"candidates", "promptFeedback", "prompt_feedback", "usageMetadata"}
    | {"model_version", "sdk_http_response"}
)


class ResponseError(ValueError):
    """This is not a whole response from the provider that was named."""


def plain(value: Any) -> Any:
    """An SDK's Pydantic object as the JSON that was received.

    `model_dump` would also walk the arguments, and raises on ones that nest deeply.
    """
    if isinstance(value, list):
        return [plain(item) for item in value]
    fields = getattr(type(value), "model_fields", None)
    if fields is None:
        return value
    return {
        (name in fields and fields[name].alias) or name: plain(item)
        for name, item in value
        if name in value.model_fields_set or name not in fields
    }


def one(value: object) -> Json:
    """A part of a response that must be an object, if it is there."""
    if value is not None and not isinstance(value, dict):
        raise ResponseError(f"The response has {show(value)} in place of an object.")
    return value or {}


def many(value: object) -> list[Json]:
    """A part of a response that must be a list of objects, if it is there."""
    if value is not None and not isinstance(value, list):
        raise ResponseError(f"The response has {show(value)} in place of a list.")
    return [one(item) for item in value or ()]


def first(value: object) -> Json:
    return next(iter(many(value)), {})


def either(part: Json, camel: str, snake: str) -> Any:
    """A Gemini field, which is camelCase on the wire and snake_case in the SDK's dumps."""
    return part.get(camel, part.get(snake))


def check_replies(provider: str) -> None:
    check_provider(provider)
    if provider == "mcp":
        raise ValueError("MCP has no model turns. Use the MCP adapter or `gate.call`.")


def checked(provider: str, body: object) -> Json:
    """The body, if it is this provider's. Otherwise say what it is."""
    if not isinstance(body, dict):
        found = f"a value of type {type(body).__name__}"
    elif error := _error(body):
        message = error.get("message", error) if isinstance(error, dict) else error
        raise ResponseError(f"This is an error body, not a reply: {show(message, 300)}")
    elif (other := _provider(body)) == provider:
        return body
    elif other:
        raise ResponseError(
            f"This response is in the format of {other!r}, not {provider!r}. "
            f"Pass {other!r} as the provider."
        )
    else:
        found = _foreign(body)
    raise ResponseError(f"Expected a whole {provider!r} response, but this is {found}.")


def _error(body: Json) -> object:
    # Bedrock's error body is only a message, which boto3 puts under "Error".
    alone = body.get("message") if isinstance(body.get("message"), str) else None
    return body.get("error") or body.get("Error") or alone


def _provider(body: Json) -> str | None:
    output = body.get("output")
    if "choices" in body:
        choice = first(body["choices"])
        return "openai-chat" if choice.get("message") or "delta" not in choice else None
    if isinstance(output, list):
        return "openai-responses"
    if isinstance(output, dict) and "message" in output:
        return "bedrock"
    if isinstance(body.get("content"), list) and (
        "stop_reason" in body or body.get("type") == "message"
    ):
        return "anthropic"
    if body.keys() & _GEMINI_KEYS:
        return "gemini"
    return None


def _foreign(body: Json) -> str:
    if "choices" in body:
        return "one chunk of a stream. Pass the SDK's final completion"
    if "stream" in body:
        return 'an unread stream. Pass `list(response["stream"])`'
    if "message" in body and "done" in body:
        return "in Ollama's native format. Use its OpenAI-compatible endpoint"
    if "message" in body and str(body.get("finish_reason")).isupper():
        return "in Cohere's format. Use its OpenAI-compatible endpoint"
    if body.get("object") == "interaction":
        return "from Gemini's Interactions API. Use `generate_content`"
    if body.keys() & {"role", "message", "content", "tool_calls"}:
        return "only a part of one. The stop reason is needed too"
    return f"an object with the keys {show(list(body))}"
