"""A model behind an OpenAI-compatible endpoint, and its answers from earlier runs."""

from __future__ import annotations

import json
import urllib.request
from hashlib import sha256
from pathlib import Path
from typing import Any

from toolc.findings import CannotRun

# The tool is given as text, because a server would hold a native call to its schema.
# It comes last, so that the server can reuse its work on the words before it.
_SYSTEM = """You are an expert in composing functions. Call the tool to do what the user asks.
Answer in this format, with no other text:
<tool_call>[{"name": "tool_name", "arguments": {"argument1": "value1", "argument2": "value2"}}]</tool_call>

You have access to this tool:
"""
_CLOSING = "</tool_call>"
_MOST_TOKENS = 128


class Endpoint:
    def __init__(self, base_url: str, model: str, cache: Path) -> None:
        self._url = f"{base_url.rstrip('/')}/chat/completions"
        self._model = model
        self._cache = cache
        cache.mkdir(parents=True, exist_ok=True)

    def call(
        self, tool: dict[str, Any], request: str, refused: tuple[str, str] | None = None
    ) -> str | None:
        """The arguments of the model's next call, or None if the token limit cut them off.

        `refused` is the arguments of its last call, and the text that it got back.
        """
        function = {
            "name": tool["name"],
            "description": tool["description"],
            "parameters": tool["input_schema"],
        }
        shown = json.dumps([function], ensure_ascii=False, separators=(",", ":"))
        head = f'{{"name": "{tool["name"]}", "arguments":'
        opening = f"<tool_call>[{head}"
        turns = [("system", f"{_SYSTEM}<tools>{shown}</tools>"), ("user", request)]
        if refused:
            sent, refusal = refused
            # SmolLM2 has no role for a tool's result.
            turns += [
                ("assistant", f"{opening} {sent}}}]{_CLOSING}"),
                ("user", refusal),
            ]
        turns.append(("assistant", opening))  # The model has to finish this call.
        choice = self._complete(
            {
                "model": self._model,
                "messages": [{"role": role, "content": text} for role, text in turns],
                "temperature": 0,
                "max_tokens": _MOST_TOKENS,
                "stop": [_CLOSING, f", {head}"],
            }
        )
        text: str = choice["message"]["content"].removeprefix(opening).strip()
        try:
            return text[: json.JSONDecoder().raw_decode(text)[1]]
        except json.JSONDecodeError:
            cut = choice["finish_reason"] == "length"
            return None if cut else text.removesuffix("]").removesuffix("}")

    def _complete(self, body: dict[str, Any]) -> Any:
        data = json.dumps(body).encode()
        kept = self._cache / f"{sha256(data).hexdigest()}.json"
        if not kept.exists():
            headers = {"Content-Type": "application/json"}
            try:
                request = urllib.request.Request(self._url, data, headers)
                with urllib.request.urlopen(request, timeout=1800) as response:
                    choice = json.load(response)["choices"][0]
            except (OSError, ValueError, LookupError) as error:
                raise CannotRun(f"No completion from {self._url}: {error}") from None
            kept.write_text(json.dumps(choice))
            return choice
        return json.loads(kept.read_bytes())
