"""A scripted stand-in for a model. It answers in the format of OpenAI's Chat Completions."""

import json
import re
from typing import Any


async def complete(messages: list[Any], tools: list[Any]) -> dict[str, Any]:
    """Calls tools for "refund AMOUNT of ID" and "show ID", and repeats any result."""
    text = messages[-1]["content"]
    calls: list[tuple[str, dict[str, str]]] = []
    if messages[-1]["role"] == "tool":
        results = messages[::-1][
            : [m["role"] for m in messages[::-1]].index("assistant")
        ]
        text = "\n".join(result["content"] for result in results[::-1])
    elif asked := re.match(r"refund (\S+) of (\S+)", text):
        calls = [("refund", {"order_id": asked[2], "amount": asked[1]})]
    elif asked := re.match(r"show (\S+)", text):
        calls = [("list_orders", {}), ("get_receipt", {"order_id": asked[1]})]
    elif text == "refund something":
        calls = [("refund", {"order_id": "ORD-7", "amount": "1"})]  # A made-up ID.
    message: dict[str, Any] = {"role": "assistant", "content": None if calls else text}
    message["tool_calls"] = [
        {
            "id": f"call_{len(messages)}_{number}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for number, (name, arguments) in enumerate(calls)
    ]
    reason = "tool_calls" if calls else "stop"
    return {"choices": [{"message": message, "finish_reason": reason}]}
