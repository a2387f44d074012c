"""The same tools as strict Pydantic models, and the text that their errors make."""

from __future__ import annotations

import datetime as dt
import json
import re
from collections.abc import Sequence
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from toolc.runtime.schema.field_types import UNCLEAN
from toolc.runtime.validation.paths import escapes

from .cases import Case
from .judge import known_tickets

Item = TypeVar("Item")
_ORDER = "Fix the errors and try again."


def _require(holds: object, message: str) -> None:
    if not holds:
        raise ValueError(message)


def _clean(text: str) -> str:
    _require(
        not re.search(UNCLEAN["pattern"], text),
        "must be one line, with no spaces at either end and no invisible characters",
    )
    return text


def _email(text: str) -> str:
    _require(re.fullmatch(r"[\w.+-]+@[\w.-]+", text), "must be a valid email address")
    return text


def _inside(path: str) -> str:
    _require(not escapes(path), "must be a relative path inside the workspace")
    return path


def _unique(items: list[Item]) -> list[Item]:
    _require(len(set(items)) == len(items), "items must be unique")
    return items


def _returned(ticket_id: str, info: ValidationInfo) -> str:
    _require(
        ticket_id in (info.context or ()), "must be an ID that find_tickets returned"
    )
    return ticket_id


Line = Annotated[str, AfterValidator(_clean)]
Email = Annotated[str, AfterValidator(_email)]
Unique = Annotated[list[Item], AfterValidator(_unique)]
Airport = Annotated[str, Field(pattern=r"^[A-Z]{3}$")]
Room = Literal["living_room", "kitchen", "bedroom", "office"]
Status = Literal["open", "in_progress", "closed"]


class Strict(BaseModel):
    """An optional field has a default that is never read, so that null is refused."""

    model_config = ConfigDict(strict=True, extra="forbid")


class SearchFlights(Strict):
    origin: Airport
    destination: Airport
    date: dt.date
    passengers: int = Field(1, ge=1, le=9)
    cabin: Literal["economy", "premium_economy", "business"] = "economy"


class BookHotel(Strict):
    city: Annotated[str, Field(min_length=1, max_length=50), AfterValidator(_clean)]
    check_in: dt.date
    check_out: dt.date
    guests: int = Field(ge=1, le=8)
    breakfast: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        days = (self.check_out - self.check_in).days
        _require(days >= 0, "check_in must not be after check_out")
        _require(days <= 30, "check_in and check_out must be at most 30 days apart")
        return self


class CreateEvent(Strict):
    title: Annotated[str, Field(min_length=1, max_length=40), AfterValidator(_clean)]
    start: AwareDatetime
    minutes: int = Field(ge=5, le=480)
    attendees: Unique[Email] = Field([], max_length=20)


class SetAlarm(Strict):
    time: dt.time
    days: Unique[Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]] = []


class StartTimer(Strict):
    duration: dt.timedelta


class SetThermostat(Strict):
    room: Room
    celsius: float = Field(ge=10, le=30)


class SetLight(Strict):
    room: Room
    on: bool
    brightness: int = Field(100, ge=1, le=100)
    color: str = Field("", pattern=r"^#[0-9a-f]{6}$")


class FindTickets(Strict):
    query: Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_clean)]
    status: Status = "open"
    limit: int = Field(10, ge=1, le=50)


class UpdateTicket(Strict):
    ticket_id: Annotated[str, Field(pattern=r"^TCK-\d{4}$"), AfterValidator(_returned)]
    status: Status = "open"
    priority: int = Field(1, ge=1, le=5)
    labels: Unique[Annotated[Line, Field(max_length=20)]] = []

    @model_validator(mode="after")
    def _changes(self) -> Self:
        _require(
            self.model_fields_set - {"ticket_id"},
            "at least one of status, priority and labels is required",
        )
        return self


class InvoiceLine(Strict):
    item: Line = Field(min_length=1)
    quantity: int = Field(ge=1)


class CreateInvoice(Strict):
    customer: Line = Field(min_length=1, max_length=60)
    currency: Literal["EUR", "USD", "GBP"]
    lines: list[InvoiceLine] = Field(min_length=1)


class Bank(Strict):
    kind: Literal["bank"]
    iban: str = Field(pattern=r"^[A-Z]{2}[0-9A-Z]{13,32}$")


class Wallet(Strict):
    kind: Literal["wallet"]
    email: Email


class SendPayment(Strict):
    amount_cents: int = Field(ge=1, le=1_000_000)
    to: Bank | Wallet = Field(discriminator="kind")


class ReadLines(Strict):
    path: Annotated[Line, Field(min_length=1), AfterValidator(_inside)]
    first: int = Field(ge=1)
    last: int = Field(ge=1)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        _require(self.first <= self.last, "first must not be greater than last")
        return self


class FetchPage(Strict):
    url: HttpUrl
    format: Literal["text", "html", "markdown"] = "text"
    timeout_seconds: int = Field(10, ge=1, le=60)


class SendMessage(Strict):
    channel: str = Field("", pattern=r"^[a-z0-9-]+$", max_length=30)
    user: Email = ""
    text: str = Field(min_length=1, max_length=500)

    @model_validator(mode="after")
    def _one_recipient(self) -> Self:
        _require(
            bool(self.channel) != bool(self.user),
            "exactly one of channel and user is required",
        )
        return self


MODELS: dict[str, type[Strict]] = {
    "search_flights": SearchFlights,
    "book_hotel": BookHotel,
    "create_event": CreateEvent,
    "set_alarm": SetAlarm,
    "start_timer": StartTimer,
    "set_thermostat": SetThermostat,
    "set_light": SetLight,
    "find_tickets": FindTickets,
    "update_ticket": UpdateTicket,
    "create_invoice": CreateInvoice,
    "send_payment": SendPayment,
    "read_lines": ReadLines,
    "fetch_page": FetchPage,
    "send_message": SendMessage,
}


def refusal(case: Case, offered: Sequence[str]) -> str | None:
    """The errors, laid out as Pydantic AI shows them; None if Pydantic accepts the call."""
    if case.tool not in offered:
        names = ", ".join(map(repr, offered))
        return f"Unknown tool name: {case.tool!r}. Available tools: {names}\n\n{_ORDER}"
    try:
        MODELS[case.tool].model_validate_json(case.sent, context=known_tickets(case))
    except ValidationError as error:
        errors = error.errors(include_url=False, include_context=False)
        listed = json.dumps(errors, indent=2, ensure_ascii=False)
        heading = f"{len(errors)} validation error{'s' if len(errors) > 1 else ''}"
        return f"{heading}:\n```json\n{listed}\n```\n\n{_ORDER}"
    return None
