"""Reading one of the older plugin's questions, and saying what it is in our terms.

Where a row is odd, the reading that posts nothing and keeps any answer wins.
"""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hermes_dq.core.questions.request import canonical_json
from hermes_dq.core.questions.route import ROUTE_FIELDS
from hermes_dq.core.questions.states import CLOSING, OPEN_STATES, Delivery, Ending
from hermes_dq.core.store.records import is_long_id

Row = Mapping[str, Any]

_ALWAYS_GAVE_AN_ID = ("telegram", "discord", "slack", "vk", "feishu", "whatsapp_cloud")
_REQUIRED_TEXT = ("platform", "chat_id", "user_id", "question", "profile", "profile_home")
_ENDINGS = {"answered": Ending.ANSWER, "expired": Ending.DEADLINE, "cancelled": Ending.CANCEL}


class Unreadable(ValueError):
    """The row is not a question that could be shown, sent or answered."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Question:
    request: dict[str, Any]
    snapshot: dict[str, Any] | None
    state: str
    outcome: str | None
    delivery: Delivery
    diagnostic: str | None
    message_id: str | None
    answer: dict[str, Any] | None
    created: float
    expires_at: float
    closed: float | None


def instant(value: object, otherwise: float) -> float:
    return value if isinstance(value, float) and math.isfinite(value) else otherwise


def read(row: Row, now: float) -> Question:
    if not (isinstance(row["id"], str) and is_long_id(row["id"])):
        raise Unreadable
    request, expires_at = _request(row["request"])
    answer = _answer(row["answer"], request["user_id"])
    state = "answered" if answer else row["state"]
    if state == "answered" and answer is None:
        raise Unreadable
    message_id = row["message_id"] if isinstance(row["message_id"], str) else None
    delivery = _delivery(state, message_id, request["platform"])
    created = instant(row["created"], now)
    outcome = closed = None
    if state in _ENDINGS:
        _, outcome = CLOSING[delivery, _ENDINGS[state]]
        # It kept no time of cancelling, so that gets the latest that it can have been.
        closed = instant(row["answered"], created) if answer else min(now, expires_at)
    else:
        state = delivery.value
    return Question(
        request=request,
        snapshot=_object(row["snapshot"]),
        state=state,
        outcome=outcome,
        delivery=delivery,
        diagnostic=str(row["diagnostic"]) if state == "unknown" and row["diagnostic"] else None,
        message_id=message_id,
        answer=answer,
        created=created,
        expires_at=expires_at,
        closed=closed,
    )


def _object(text: Any) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
        canonical_json(value).encode()  # Refuses half of a surrogate pair, as SQLite would.
    except (TypeError, ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _request(text: object) -> tuple[dict[str, Any], float]:
    request = _object(text) or {}
    options, expires_at = request.get("options"), request.get("expires_at")
    if not (
        all(request.get(name) and isinstance(request[name], str) for name in _REQUIRED_TEXT)
        and all(isinstance(request.get(name), str | None) for name in ROUTE_FIELDS)
        and isinstance(request.get("allow_text"), bool)
        and isinstance(options, list)
        and all(isinstance(label, str) for label in options)
        and isinstance(expires_at, int | float)
        and abs(expires_at) <= 1e308
    ):
        raise Unreadable
    return request, float(expires_at)


def _answer(text: object, user_id: str) -> dict[str, Any] | None:
    """Only the request's one responder could answer, and an option's value was its label."""
    answer = _object(text)
    if answer is None or not isinstance(answer.get("value"), str):
        return None
    labels = [answer["value"]] if answer.get("kind") == "option" else []
    return {"kind": "text", **answer, "labels": labels, "values": labels, "user_id": user_id}


def _delivery(state: object, message_id: str | None, platform: str) -> Delivery:
    if state == "answered":
        return Delivery.SENT
    if state in OPEN_STATES and not (state == "queued" and message_id):
        return Delivery(str(state))
    if message_id:
        return Delivery.SENT
    # A closed row does not say whether it was sent, and elsewhere a sent one may have no id.
    never_sent = state in _ENDINGS and platform in _ALWAYS_GAVE_AN_ID
    return Delivery.QUEUED if never_sent else Delivery.UNKNOWN
