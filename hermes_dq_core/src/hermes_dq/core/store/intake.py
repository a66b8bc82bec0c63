"""Storing a new question, and recognising one that was asked before."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import Any

from hermes_dq.core.questions.errors import InvalidInput
from hermes_dq.core.questions.origin import Origin
from hermes_dq.core.questions.request import canonical_json
from hermes_dq.core.questions.schedule import Schedule
from hermes_dq.core.store import outbox, records
from hermes_dq.core.store.database import Transaction
from hermes_dq.core.store.records import Record

MIN_CODE_DIGITS = 4


def new_code(tx: Transaction) -> str:
    """A random code that was never used, with enough digits that most are still free."""
    digits = max(MIN_CODE_DIGITS, len(str(tx.value("questions.last_seq") * 2)))
    while True:
        lowest = 10 ** (digits - 1)
        for _ in range(8):
            code = str(lowest + int.from_bytes(os.urandom(8)) % (9 * lowest))
            if not tx.row("questions.code_taken", code=code):
                return code
        digits += 1


def key_conflict(hint: str) -> InvalidInput:
    return InvalidInput(
        "idempotency_key already belongs to a different request", field="idempotency_key", hint=hint
    )


def holder_of(tx: Transaction, key: str) -> Record | None:
    """The question that has this key, unless there is none or it has been deleted."""
    held = tx.row("questions.key", idem=key)
    return None if held is None else records.find(tx, held["question_id"])


def asked_before(
    tx: Transaction, key: str, holder: Record | None, fingerprints: Collection[str], *, renew: bool
) -> str | None:
    """The id of the question that holds this key, or `None` if the key is free to take."""
    held = tx.row("questions.key", idem=key)
    if held is None:
        return None
    question_id: str = held["question_id"]
    if holder:
        outcome = holder.outcome
    else:
        tombstone = tx.row("questions.tombstone", ref=question_id)
        outcome = tombstone["outcome"] if tombstone else None
    if renew and outcome not in (None, "answered"):
        return None
    if held["fingerprint"] not in fingerprints:
        raise key_conflict("Repeat the first request exactly, or choose a new key.")
    return question_id


def create(
    tx: Transaction,
    fields: Mapping[str, Any],
    schedule: Schedule,
    *,
    fingerprint: str = "",
    origin: Origin | None = None,
    purpose: str = records.QUESTION,
) -> Record:
    """Store valid `fields` with their cards and sends. Any key in them must be free."""
    question_id = os.urandom(16).hex()
    key = fields.get("idempotency_key")
    if key is not None:
        tx.run("questions.take_key", idem=key, fingerprint=fingerprint, id=question_id)
    key = key or f"ask-{question_id}"
    unknown = dict.fromkeys(("platform", "chat_id", "chat_type", "user_id"))
    stored = {**unknown, **fields, "idempotency_key": key, "expires_at": schedule.expires_at}
    seq = tx.run(
        "questions.insert",
        id=question_id,
        code=new_code(tx),
        idem=key,
        purpose=purpose,
        tag=fields.get("tag"),
        reason=schedule.cards[0].reason,
        expires_at=schedule.expires_at,
        lifetime_s=schedule.lifetime_s,
        nonce=outbox.take_nonces(tx, 1),
        origin=origin and canonical_json(origin.to_json()),
        origin_chat=origin and f"{origin.route.platform}:{origin.route.chat_id}",
        request=canonical_json(stored),
    ).lastrowid
    for step, card in enumerate(schedule.cards):
        tx.run(
            "questions.insert_card",
            seq=seq,
            step=step,
            responders=canonical_json(card.responders),
            reason=card.reason,
            **records.route_columns(card.route),
        )
    record = records.load(tx, seq)
    assert record is not None
    for stored_card, planned in zip(record.cards, schedule.cards, strict=True):
        outbox.add_for_card(tx, outbox.SEND, record, stored_card, planned.due)
    records.add_event(tx, record.seq, "stored", origin.user_id if origin else None)
    return record
