"""A question as the page shows it."""

from __future__ import annotations

from hermes_dq.core.questions.reasons import (
    HELD_ON_PURPOSE,
    explain,
    explain_doubt,
    explain_other_card,
)
from hermes_dq.core.questions.states import ANSWERABLE
from hermes_dq.core.store.database import Transaction
from hermes_dq.core.store.records import Record
from hermes_dq.core.views import View

_NO_GATEWAY = ("No gateway is running.", "It goes out once one starts.")


def in_brief(tx: Transaction, record: Record, *, is_served: bool) -> View:
    return {
        "id": record.id,
        "code": record.code,
        "question": record.request.question,
        "tag": record.request.fields.get("tag"),
        "platform": record.furthest_card.route.platform,
        "state": record.state,
        "outcome": record.outcome,
        "created": record.created,
        "sent": tx.value("dashboard.first_sent", seq=record.seq),
        "expires_at": record.expires_at,
        "closed": record.closed,
        "awaited": _awaited(record) if record.is_open else [],
        "votes": len(record.cast_votes),
        "quorum": record.request.quorum,
        "default": record.request.default,
        "answer": record.answer and {key: record.answer.get(key) for key in ("value", "user_id")},
        "trouble": _trouble(record, is_served=is_served),
    }


def in_full(tx: Transaction, record: Record, *, is_served: bool) -> View:
    request = record.request
    return {
        **in_brief(tx, record, is_served=is_served),
        "options": [option.in_full for option in request.options],
        "details": request.details,
        "context": request.context,
        "cards": [
            {"platform": card.route.platform, "chat_id": card.route.chat_id, "state": card.state}
            for card in record.cards
        ],
        "history": [dict(row) for row in tx.run("questions.history", seq=record.seq)],
    }


def explained(reason: str) -> View:
    return _told(explain(reason), is_stuck=reason not in HELD_ON_PURPOSE)


def _awaited(record: Record) -> list[str]:
    """Who has a card, or is to get the next one, and has not voted."""
    cards = [card for card in record.cards if card.state in ANSWERABLE] or [record.furthest_card]
    people = dict.fromkeys((c.route.platform, user) for c in cards for user in c.responders)
    voters = {(vote.platform, vote.user_id) for vote in record.cast_votes}
    return [user for platform, user in people if (platform, user) not in voters]


def _trouble(record: Record, *, is_served: bool) -> View | None:
    """Why it is not in the chat. The query `dashboard.open` agrees on what is stuck."""
    if record.state == "unknown" or record.outcome == "unconfirmed":
        return _told(explain_doubt(), is_stuck=True)
    if record.reason and record.reason not in HELD_ON_PURPOSE:
        return explained(record.reason)
    for card in record.cards if record.is_open else ():
        if card.state != "refused" and (explanation := explain_other_card(card.state, card.reason)):
            return _told(explanation, is_stuck=True)
    if record.reason:
        return explained(record.reason)
    if record.is_open and record.state != "sent" and not is_served:
        return _told(_NO_GATEWAY, is_stuck=True)
    return None


def _told(explanation: tuple[str, str], *, is_stuck: bool) -> View:
    cause, fix = explanation
    return {"cause": cause, "fix": fix, "is_stuck": is_stuck}
