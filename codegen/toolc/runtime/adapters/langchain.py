"""The tools for LangChain's `create_agent`, and for graphs built with LangGraph."""

from __future__ import annotations

import operator
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Annotated, Any, TypedDict

import msgspec
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.agents.middleware.human_in_the_loop import HITLRequest
from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.messages import AIMessage, AIMessageChunk, ToolCall, ToolMessage
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.utils.json import parse_partial_json
from langgraph.errors import GraphInterrupt
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Command, interrupt

from ..gate.responding import result_text
from ..gate.running import Invoke, finish, here, on_loop
from ..outcomes import NeedsApproval, Ok, Outcome
from ..providers.responses import Json
from ..providers.stop_reasons import doubt
from ..validation.catalog import Provider
from .bridge import FindGate, FrameworkCall, Gate, find_gate, offers, turn_of

__all__ = ["GateMiddleware", "tool_definitions", "tool_node"]

_UNPARSED = "toolc_unparsed_arguments"
_STOP_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason")


def tool_definitions(gate: Gate, provider: Provider = "openai-chat") -> list[Json]:
    """The gate's tools for `bind_tools`, in the one form whose schema it leaves alone."""
    return [
        {
            "type": "function",
            "function": {
                "name": offer.name,
                "description": offer.description,
                "parameters": offer.schema,
                # OpenAI's Responses API takes a missing flag for strict.
                **(
                    {"strict": offer.strict}
                    if offer.strict or provider.startswith("openai")
                    else {}
                ),
            },
        }
        for offer in offers(gate.catalog, provider)
        if offer.tool in gate.tools
    ]


class GateMiddleware(AgentMiddleware[Any, Any, Any]):
    """Offers the tools of the run's gate, and answers each call that no other tool takes."""

    def __init__(
        self, provider: Provider = "openai-chat", *, gate: FindGate = find_gate
    ) -> None:
        super().__init__()
        self._provider: Provider = provider
        self._find_gate = gate

    def wrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], ModelResponse[Any]],
    ) -> ModelResponse[Any]:
        return _with_invalid_calls(handler(self._with_tools(request)))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return _with_invalid_calls(await handler(self._with_tools(request)))

    def wrap_tool_call(
        self,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], ToolMessage | Command[Any]],
    ) -> ToolMessage | Command[Any]:
        if request.tool is not None:
            return handler(request)
        return finish(_answer(self._call(request), here))

    async def awrap_tool_call(
        self,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], Awaitable[ToolMessage | Command[Any]]],
    ) -> ToolMessage | Command[Any]:
        if request.tool is not None:
            return await handler(request)
        return await _answer(self._call(request), on_loop)

    def _with_tools(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        gate = self._find_gate(request.runtime.context)
        own = tool_definitions(gate, self._provider)
        return request.override(tools=[*request.tools, *own])

    def _call(self, request: ToolCallRequest) -> FrameworkCall:
        gate = self._find_gate(request.runtime.context)
        said = _last_said(request.state["messages"])
        return _call(gate, self._provider, said, request.tool_call)


class _Steps(TypedDict):
    said: AIMessage
    results: Annotated[list[ToolMessage], operator.add]


def tool_node(
    provider: Provider = "openai-chat", *, gate: FindGate = find_gate
) -> Runnable[Any, Json]:
    """A node for your own graph, which answers the last message's calls in order.

    LangGraph runs a node again from its start after an interrupt. So each call is a step
    of an inner graph, and the calls before an approval are not repeated.
    """

    async def step(state: _Steps, invoke: Invoke) -> Json:
        said, found = state["said"], gate(get_runtime().context)
        call = _call(found, provider, said, said.tool_calls[len(state["results"])])
        return {"results": [await _answer(call, invoke)]}

    async def async_step(state: _Steps) -> Json:
        return await step(state, on_loop)

    def sync_step(state: _Steps) -> Json:
        return finish(step(state, here))

    def next_step(state: _Steps) -> str:
        return "call" if len(state["results"]) < len(state["said"].tool_calls) else END

    graph = StateGraph(_Steps)
    graph.add_node("call", RunnableLambda(sync_step, async_step))
    graph.add_conditional_edges(START, next_step, ["call", END])
    graph.add_conditional_edges("call", next_step, ["call", END])
    steps = graph.compile()

    def start(state: Any) -> _Steps:
        messages = state["messages"] if isinstance(state, Mapping) else state.messages
        return {"said": _promoted(_last_said(messages)), "results": []}

    def node(state: Any) -> Json:
        return {"messages": steps.invoke(start(state))["results"]}

    async def async_node(state: Any) -> Json:
        return {"messages": (await steps.ainvoke(start(state)))["results"]}

    return RunnableLambda(node, async_node, name="tools")


def _last_said(messages: Sequence[object]) -> AIMessage:
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return message
    raise ValueError("The state's messages hold no AIMessage to answer.")


def _with_invalid_calls(response: ModelResponse[Any]) -> ModelResponse[Any]:
    result = [_promoted(m) if isinstance(m, AIMessage) else m for m in response.result]
    return ModelResponse(result, response.structured_response)


def _promoted(said: AIMessage) -> AIMessage:
    """Make calls of those that LangChain could not parse, so that they get an answer.

    Their text moves to the metadata, since some servers refuse it in the history.
    """
    invalid = [call for call in said.invalid_tool_calls if call["id"]]
    if not invalid:
        return said
    calls = [
        ToolCall(name=call["name"] or "", args={}, id=call["id"], type="tool_call")
        for call in invalid
    ]
    texts = {call["id"]: call["args"] or "" for call in invalid}
    return said.model_copy(
        update={
            "tool_calls": [*said.tool_calls, *calls],
            "invalid_tool_calls": [c for c in said.invalid_tool_calls if not c["id"]],
            "response_metadata": {**said.response_metadata, _UNPARSED: texts},
        }
    )


def _call(
    gate: Gate, provider: Provider, said: AIMessage, call: ToolCall
) -> FrameworkCall:
    metadata = said.response_metadata
    reasons = [metadata.get(key) for key in _STOP_KEYS]
    reasons.append((metadata.get("incomplete_details") or {}).get("reason"))
    last = not said.tool_calls or said.tool_calls[-1]["id"] == call["id"]
    return FrameworkCall(
        gate,
        provider,
        call["id"],
        call["name"],
        _rawest(said, call),
        turn_of(gate, said.id),
        doubt(next(filter(None, reasons), None), last),
    )


def _rawest(said: AIMessage, call: ToolCall) -> object:
    """The model's own text where the message still has it. LangChain's parse closes cuts."""
    unparsed = said.response_metadata.get(_UNPARSED, {})
    if call["id"] in unparsed and not call["args"]:
        return unparsed[call["id"]]
    blocks: list[Any] = [
        *said.additional_kwargs.get("tool_calls", ()),
        *(said.tool_call_chunks if isinstance(said, AIMessageChunk) else ()),
        *(said.content if isinstance(said.content, list) else ()),
    ]
    for block in blocks:
        if isinstance(block, dict) and call["id"] == block.get(
            "call_id", block.get("id")
        ):
            holder = block.get("function") or block
            for text in map(holder.get, ("arguments", "args", "partial_json")):
                # Other middleware may have edited the arguments since.
                if isinstance(text, str) and _as_parsed(text) == call["args"]:
                    return text
    return call["args"]


def _as_parsed(text: str) -> object:
    try:
        return parse_partial_json(text)
    except (ValueError, RecursionError):
        return None


async def _answer(call: FrameworkCall, invoke: Invoke) -> ToolMessage:
    """Runs again from the start when the graph resumes after an interrupt."""
    held = call.gate._memory.waiting()
    if waiting := call.waiting():
        answer = interrupt(_review(call, msgspec.json.decode(held[waiting].final)))
    else:
        outcome = await call.send(invoke)
        if not isinstance(outcome, NeedsApproval):
            return _message(call, outcome)
        try:
            answer = interrupt(_review(call, outcome.arguments))
        except GraphInterrupt:
            call.bind(outcome)
            raise
        # An answer that is there before the question is a replay, and will be denied.
        if outcome.id not in held:
            call.forget(outcome.id)
    match answer:
        case {"decisions": [{"type": "approve"}]}:
            return _message(call, await call.decide(True, invoke))
        case {"decisions": [{"type": "reject", "message": str(words)}]}:
            note = f"\nThe user said: {words}"
            return _message(call, await call.decide(False, invoke), note)
    return _message(call, await call.decide(False, invoke))


def _review(call: FrameworkCall, arguments: Json) -> HITLRequest:
    """The request that LangChain's own human-in-the-loop middleware would make."""
    return {
        "action_requests": [{"name": call.name, "args": arguments}],
        "review_configs": [
            {"action_name": call.name, "allowed_decisions": ["approve", "reject"]}
        ],
    }


def _message(call: FrameworkCall, outcome: Outcome, note: str = "") -> ToolMessage:
    return ToolMessage(
        result_text(outcome) + note,
        name=call.name,
        tool_call_id=call.id or "",
        status="success" if isinstance(outcome, Ok) else "error",
    )
