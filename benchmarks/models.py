"""The workloads as strict Pydantic models.

They have the same types, bounds and patterns, and the same rule for one clean line. They
do not refuse repeated keys or limit the size of a call, which favours Pydantic.
"""

import datetime as dt
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from toolc.runtime.schema.field_types import HIDDEN, SPACE

_EDGE = f"[^{HIDDEN}{SPACE}]"
CLEAN = f"^({_EDGE}([^{HIDDEN}]*{_EDGE})?)?$"


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Small(Strict):
    city: Annotated[str, Field(min_length=1, max_length=50, pattern=CLEAN)]
    date: Annotated[
        dt.date, Field(strict=False)
    ]  # Strict mode takes no date from a dict.
    days: Annotated[int, Field(ge=1, le=14)]


class Line(Strict):
    sku: Annotated[str, Field(pattern=r"^SKU-\d{4}$", max_length=8)]
    quantity: Annotated[int, Field(ge=1, le=99)]
    note: Annotated[str, Field(max_length=80, pattern=CLEAN)] = ""


class Order(Strict):
    customer: Annotated[str, Field(max_length=50, pattern=CLEAN)]
    lines: Annotated[list[Line], Field(max_length=1000)]


class Document(Strict):
    title: Annotated[str, Field(max_length=100, pattern=CLEAN)]
    body: Annotated[str, Field(max_length=500_000)]


class Links(Strict):
    links: Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=100)]


class Bank(Strict):
    kind: Literal["bank"]
    account: Annotated[str, Field(pattern="^[A-Z]{2}[0-9A-Z]{13,32}$")]


class Voucher(Strict):
    kind: Literal["voucher"]
    code: Annotated[str, Field(max_length=20, pattern=CLEAN)]


class Payout(Strict):
    amount_cents: Annotated[int, Field(ge=1, le=1_000_000)]
    to: Annotated[Bank | Voucher, Field(discriminator="kind")]
