"""Closing questions on time, and deciding whether silence may stand for the default.

Only the worker grants a default, because only it knows that a person could have answered.
"""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from hermes_dq.core.engine.runtime import Runtime
from hermes_dq.core.engine.unsaved import Key
from hermes_dq.core.questions.states import Delivery
from hermes_dq.core.store import closing, records
from hermes_dq.core.store.database import Transaction
from hermes_dq.core.store.records import Record

ON_TIME_S = 30
"""A worker that was listening gets to a deadline within this. Later, it was suspended."""


async def _could_answer(rt: Runtime, record: Record) -> bool:
    for card in record.cards:
        link, heard_since = rt.links.get(card.route.platform), rt.heard.get(card.route.platform)
        is_live = card.state is Delivery.SENT and card.takes_replies and card.feedback != "deleted"
        if not (is_live and link and link.is_listening):
            continue
        if heard_since is None or heard_since > record.expires_at:
            continue
        if await link.authorized(link.driver.resolve_route(card.route), card.responders):
            return True
    return False


async def _answerable(rt: Runtime, overdue: Sequence[Record]) -> set[str]:
    """The ids of those with a default that someone could have answered."""
    checks = {}
    async with asyncio.TaskGroup() as group:
        for record in overdue:
            if record.request.default is not None:
                checks[record.id] = group.create_task(_could_answer(rt, record))
                # An adapter's check can block, so begin only one in each turn of the loop.
                await asyncio.sleep(0)
    return {question_id for question_id, check in checks.items() if check.result()}


async def close_overdue(rt: Runtime) -> None:
    """One batch."""
    overdue = await rt.db.read(closing.overdue)
    answerable = await _answerable(rt, overdue)

    def close(tx: Transaction) -> None:
        for seen in overdue:
            if record := records.load(tx, seen.seq):
                # A press made in time may have failed while this waited for the store.
                deadline = record.expires_at
                is_sound = rt.db.failed_at < deadline and tx.now - deadline <= ON_TIME_S
                is_silent = record.id in answerable and not rt.unsaved.concerns(record)
                closing.expire_if_overdue(tx, record, could_answer=is_silent and is_sound)

    await rt.db.write(close)


async def forget_unsaved(rt: Runtime) -> None:
    """A failed answer matters only while its question is open."""

    def are_over(tx: Transaction) -> set[Key]:
        found = ((key, records.find(tx, key[0])) for key in keys)
        return {key for key, record in found if not (record and record.is_open)}

    if keys := tuple(rt.unsaved.failed):
        rt.unsaved.failed -= await rt.db.read(are_over)
