"""A support chat. Any worker can take any request: a conversation lives in the database."""

import time
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Annotated, Any

import model
from database import AnsweredApproval, Chat, new_session
from fastapi import Body, Depends, FastAPI, Header, HTTPException
from generated.adapters.opentelemetry import telemetry
from sqlalchemy import update
from sqlalchemy.exc import IntegrityError

import handlers
from generated import Context, Gate, assistant_turn, resumed_turn

app = FastAPI()
MIDDLEWARE = [telemetry()]


def signed_in(x_user: Annotated[str, Header()]) -> str:
    """Stands in for your authentication. It believes a header, so do not deploy it."""
    return x_user


User = Annotated[str, Depends(signed_in)]


async def claim(approval_id: str) -> bool:
    """True once for each approval, whichever worker asks."""
    try:
        async with new_session.begin() as db:
            db.add(AnsweredApproval(id=approval_id))
    except IntegrityError:
        return False
    return True


@asynccontextmanager
async def conversation(customer: str) -> AsyncGenerator[tuple[Gate, list[Any]]]:
    """The customer's gate and messages, for one request at a time, saved afterwards."""
    now, own = time.time(), update(Chat).where(Chat.customer == customer)
    async with new_session.begin() as db:
        free = own.where(Chat.busy_until < now).values(busy_until=now + 300)
        chat = await db.scalar(free.returning(Chat))
    if chat is None:
        raise HTTPException(409, "There is no such conversation, or it is busy.")
    messages, state = chat.messages, chat.gate_state
    try:
        async with new_session() as db:
            gate = Gate(
                handlers,
                context=Context(customer=customer, db=db),
                state=state,
                claim=claim,
                approval_expiry=timedelta(hours=1),
                middleware=MIDDLEWARE,
                log="calls.jsonl",
            )
            try:
                yield gate, messages
            finally:
                state = gate.save()
    finally:
        async with new_session.begin() as db:
            await db.execute(
                own.values(messages=messages, gate_state=state, busy_until=0)
            )


async def let_the_model_reply(gate: Gate, messages: list[Any]) -> dict[str, Any]:
    for _ in range(20):
        response = await model.complete(messages, gate.definitions("openai-chat"))
        results = await gate.arespond("openai-chat", response)
        messages += assistant_turn("openai-chat", response) + results
        if not results:
            break
    waiting = [
        {
            "id": w.id,
            "tool": w.tool,
            "arguments": w.arguments,
            "expires_at": w.expires_at,
        }
        for w in gate.pending
    ]
    return {"reply": messages[-1]["content"], "waiting": waiting}


@app.post("/messages")
async def say(user: User, text: Annotated[str, Body(embed=True)]) -> dict[str, Any]:
    async with conversation(user) as (gate, messages):
        gate.hear(text)
        messages.append({"role": "user", "content": text})
        return await let_the_model_reply(gate, messages)


@app.post("/customers/{customer}/approvals/{approval_id}")
async def answer(
    user: User,
    customer: str,
    approval_id: str,
    approved: Annotated[bool, Body(embed=True)],
) -> dict[str, Any]:
    """A supervisor decides. The call runs on the customer's gate, with the customer's rights."""
    if user != "supervisor":
        raise HTTPException(403, "Only a supervisor may answer an approval.")
    async with conversation(customer) as (gate, messages):
        waiting = next((w for w in gate.pending if w.id == approval_id), None)
        if waiting is None:
            raise HTTPException(404, "No such approval is waiting.")
        outcome = await gate.aresume(waiting, approved)
        messages += resumed_turn("openai-chat", waiting, outcome)
        return await let_the_model_reply(gate, messages)
