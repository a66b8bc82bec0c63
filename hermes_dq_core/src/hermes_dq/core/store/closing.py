"""Closing a question, together with everything that its closing sets off."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hermes_dq.core.questions.request import canonical_json
from hermes_dq.core.questions.states import CLOSING, Delivery, Ending
from hermes_dq.core.store import outbox, records
from hermes_dq.core.store.database import Transaction
from hermes_dq.core.store.records import CardRecord, Record

BATCH = 50
"""Questions per transaction, so that a backlog never keeps a press waiting."""
EDIT_PATIENCE_S = 7 * 86400
"""How long a card that is still to show its result keeps its question from being pruned."""


def close(
    tx: Transaction,
    record: Record,
    ending: Ending,
    *,
    answer: dict[str, Any] | None = None,
    by: str | None = None,
    may_resume: bool = True,
) -> None:
    lead, request = record.furthest_card, record.request
    record.state, record.outcome = CLOSING[lead.state, ending]
    record.reason = lead.reason if record.outcome in ("undelivered", "unconfirmed") else None
    if record.outcome == "undelivered" and record.reason in (None, "scheduled"):
        record.reason = next(
            (card.reason for card in record.cards if card.state is Delivery.REFUSED),
            "not_sent_in_time",
        )
    record.answer = answer
    record.closed = min(tx.now, record.expires_at)
    origin = record.origin
    wanted = request.continue_agent and (answer is not None or request.resume_unanswered)
    if wanted and may_resume and origin:
        record.continuation = "pending"
        add_resume(tx, record)
    tx.run(
        "questions.close",
        seq=record.seq,
        state=record.state,
        outcome=record.outcome,
        reason=record.reason,
        closed=record.closed,
        answer=answer and canonical_json(answer),
        continuation=record.continuation,
    )
    records.add_event(tx, record.seq, "closed", by, record.outcome)
    for kind in (outbox.SEND, outbox.NUDGE):
        outbox.drop_unclaimed(tx, record, kind)
    for card in record.cards:
        refresh_card(tx, record, card)
    if record.purpose != records.QUESTION:
        # The feature that asked hears of it through an effect named after the purpose.
        outbox.add(tx, record.purpose, platform="", lane=record.id, question=record.seq)
    tx.closed_ids.append(record.id)


def add_resume(tx: Transaction, record: Record) -> None:
    assert record.origin is not None
    route = record.origin.route
    # A lane of its own: waiting for a running turn must not hold up the chat's cards.
    lane = f"resume {route.chat_id} {route.thread_id or ''} {record.origin.user_id}"
    outbox.add(tx, outbox.RESUME, platform=route.platform, lane=lane, question=record.seq)


def refresh_card(tx: Transaction, record: Record, card: CardRecord) -> None:
    """Have a posted card show the question as it now stands."""
    if card.state is not Delivery.SENT or card.feedback == "deleted":
        return
    if not record.is_open:
        card.feedback, card.feedback_version = "pending", 1
        records.save_card(tx, record, card)
    outbox.drop_unclaimed(tx, record, outbox.EDIT, card.step)
    outbox.add_for_card(tx, outbox.EDIT, record, card, outbox.AHEAD_OF_BACKLOG)


def expire_if_overdue(tx: Transaction, record: Record, *, could_answer: bool = False) -> None:
    """A default needs the worker's word that a person `could_answer`, and that nobody began to."""
    if record.is_overdue(tx.now):
        is_silent = not any(vote.is_cast or vote.positions for vote in record.votes)
        defaulted = could_answer and is_silent and record.request.default is not None
        close(tx, record, Ending.DEADLINE_WITH_DEFAULT if defaulted else Ending.DEADLINE)


def next_deadline(tx: Transaction) -> float:
    deadline = tx.value("questions.next_deadline")
    return float("inf") if deadline is None else float(deadline)


def overdue(tx: Transaction) -> list[Record]:
    """Up to `BATCH` open questions whose deadline has passed."""
    return [records.read(tx, row) for row in tx.run("questions.overdue", limit=BATCH).fetchall()]


def cancel(tx: Transaction, record: Record, *, may_resume: bool = True) -> bool:
    """False if it is closed already, or at this moment being posted."""
    expire_if_overdue(tx, record)
    if not record.is_open or (record.furthest_card.state, Ending.CANCEL) not in CLOSING:
        return False
    close(tx, record, Ending.CANCEL, may_resume=may_resume)
    return True


def prune(tx: Transaction, older_than_s: float) -> int:
    """Delete up to `BATCH` closed questions. Their keys and codes stay taken."""
    limits: Mapping[str, float] = {
        "before": tx.now - older_than_s,
        "edits_before": tx.now - EDIT_PATIENCE_S,
    }
    rows = tx.run("questions.prunable", limit=BATCH, **limits).fetchall()
    tx.connection.execute("PRAGMA secure_delete = ON")
    for (seq,) in rows:
        tx.run("questions.bury", seq=seq)
        tx.run("questions.delete", seq=seq)
    return len(rows)
