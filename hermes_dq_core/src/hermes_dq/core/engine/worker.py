"""The loop that works the outbox and closes questions on time.

It sleeps until the next due time or a wake-up. Effects run concurrently, but one at a time in
each lane, so a slow chat or platform delays no other.
"""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from hermes_dq.core.engine import deadlines, watched
from hermes_dq.core.engine.pacing import MAX_TURN_WAIT_S
from hermes_dq.core.engine.preferences import Preferences
from hermes_dq.core.engine.runtime import Handler, Runtime
from hermes_dq.core.store import closing, delivery, outbox
from hermes_dq.core.store.database import Transaction
from hermes_dq.core.store.outbox import Effect

MAX_SLEEP_S = 5.0
"""So that a lost wake-up or a jump of the clock costs no more than this."""
OFFLINE_RECHECK_S = 0.5
PREFERENCES_TTL_S = 1.0
PRUNE_EVERY_S = 3600
FAILURE_REST_S = 1.0
UNCHANGED_REST_S = 0.25
MAX_QUEUEING = 4
"""Effects that wait for a platform's next slot. More would only go stale."""
MAX_RUNNING = 256
SLOW_SURVEY_S = 0.001
MAX_BREATHER_S = 0.1

log = logging.getLogger(__name__)


class _Survey(NamedTuple):
    due: list[Effect]
    unreachable: list[str]
    until_deadline_s: float
    until_effect_s: float
    platforms: list[str]
    cpu_s: float

    @property
    def breather_s(self) -> float:
        """A survey passes over everything that is queued for chats that must wait.

        That can be a long way, so after a slow one the worker rests for nine times as long.
        """
        return 0 if self.cpu_s < SLOW_SURVEY_S else min(9 * self.cpu_s, MAX_BREATHER_S)


def _survey(tx: Transaction, room: Mapping[str, tuple[set[str], int]]) -> _Survey:
    due, unreachable, next_due, started = [], [], math.inf, time.thread_time()
    platforms = outbox.platforms(tx)
    for platform in platforms:
        next_due = min(next_due, tx.value("outbox.next_due", platform=platform) or math.inf)
        if platform in room:
            due += outbox.due(tx, platform, *room[platform])
        elif outbox.due(tx, platform, (), 1):
            unreachable.append(platform)
    until_deadline_s, cpu_s = closing.next_deadline(tx) - tx.now, time.thread_time() - started
    return _Survey(due, unreachable, until_deadline_s, next_due - tx.now, platforms, cpu_s)


class Worker:
    def __init__(
        self,
        runtime: Runtime,
        handlers: Mapping[str, Handler],
        on_failure: Callable[[str, Exception], None],
        on_success: Callable[[str], None],
        on_online_change: Callable[[], None],
    ) -> None:
        self._rt = runtime
        self._handlers = handlers
        self._on_failure = on_failure
        self._on_success = on_success
        self._on_online_change = on_online_change
        self._woken = asyncio.Event()
        self._running: dict[str, set[str]] = defaultdict(set)
        self._is_expiring = False
        self._breather_s = 0.0
        self._finished: deque[Effect] = deque(maxlen=32)
        self._preferences_at = self._pruned_at = self._forgot_at = -math.inf
        self.driverless: set[str] = set()
        """Platforms that have an adapter, but nothing installed to drive it."""

    def wake(self) -> None:
        self._woken.set()

    async def take_over(self) -> None:
        """Settle whatever the last worker left claimed. The caller holds the lock."""

        def recover(tx: Transaction) -> None:
            for effect in outbox.claimed(tx):
                if handler := self._handlers.get(effect.kind):
                    handler.recover(tx, effect)

        rt = self._rt
        await rt.db.write(recover)
        if rt.watched.cards is not None:  # The last worker may have posted more since we looked.
            rt.watched.cards = await rt.db.read(watched.load_cards)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        while not self._rt.is_closing:
            self._woken.clear()
            try:
                sleep_s = await self.step()
            except Exception as error:
                await self._rest_after(error)
                continue
            if not self._is_expiring:
                self._on_success("store")
            timer = loop.call_later(sleep_s, self.wake)
            if self._breather_s:
                await asyncio.sleep(self._breather_s)
            await self._woken.wait()
            timer.cancel()

    async def step(self) -> float:
        """Start what is due, and say how long to sleep."""
        rt = self._rt
        await self.refresh_preferences()
        online = {platform for platform in rt.links if rt.host.is_online(platform)}
        if online != rt.heard.keys():
            self._on_online_change()
            if returned := online - rt.heard.keys():
                await rt.db.write(lambda tx: outbox.unpark(tx, returned))
            rt.heard = {platform: rt.heard.get(platform, rt.now()) for platform in online}

        sleeps = {platform: self._until_ready_s(platform) for platform in ("", *online)}
        room = {platform: self._room(platform) for platform in sleeps}
        survey = await rt.db.read(lambda tx: _survey(tx, room))
        self._breather_s = survey.breather_s
        started = [self._start(effect) for effect in survey.due]
        if survey.until_deadline_s <= 0 and not (self._is_expiring or rt.is_closing):
            self._is_expiring = True
            rt.spawn(self._expire())
            started.append(True)
        for platform in survey.unreachable:
            reason = "no_driver" if platform in self.driverless else "platform_offline"
            await rt.db.write(partial(delivery.park, platform=platform, reason=reason))
        await self._prune()
        await self._forget()
        if any(started):
            return 0
        return max(
            0,
            min(
                math.inf if self._is_expiring else survey.until_deadline_s,
                survey.until_effect_s,
                OFFLINE_RECHECK_S if len(online) < len(rt.links) else MAX_SLEEP_S,
                *(sleeps.get(platform, math.inf) for platform in survey.platforms),
            ),
        )

    async def refresh_preferences(self) -> None:
        rt = self._rt
        if time.monotonic() - self._preferences_at < PREFERENCES_TTL_S:
            return
        rt.preferences = await rt.db.call(lambda: Preferences.read(rt.desk.settings))
        self._preferences_at = time.monotonic()
        if not rt.preferences.reply_to_answer:
            rt.watched.cards = None
        elif rt.watched.cards is None:
            cards = rt.watched.cards = {}  # Now, to take in those that are posted meanwhile.
            try:
                cards.update(await rt.db.read(watched.load_cards))
            except BaseException:
                rt.watched.cards, self._preferences_at = None, -math.inf
                raise

    def _until_ready_s(self, platform: str) -> float:
        paused_s = self._rt.pacer.pause_left_s(platform)
        if paused_s > MAX_TURN_WAIT_S:
            return paused_s - MAX_TURN_WAIT_S / 2
        return min(self._rt.pacer.resting(platform).values(), default=math.inf)

    def _room(self, platform: str) -> tuple[set[str], int]:
        """The lanes that cannot take an effect now, and how many effects the others can."""
        pacer, running = self._rt.pacer, self._running[platform]
        count = min(MAX_QUEUEING - pacer.waiting[platform], MAX_RUNNING - len(running))
        is_paused = pacer.pause_left_s(platform) > MAX_TURN_WAIT_S
        return {*running, *pacer.resting(platform)}, 0 if is_paused else max(count, 0)

    def _start(self, effect: Effect) -> bool:
        running = self._running[effect.platform]
        if effect.lane in running or self._rt.is_closing:
            return False
        running.add(effect.lane)
        self._rt.spawn(self._perform(effect))
        return True

    async def _expire(self) -> None:
        try:
            await deadlines.close_overdue(self._rt)
        except Exception as error:
            await self._rest_after(error)
        finally:
            self._is_expiring = False
            self.wake()

    async def _rest_after(self, error: Exception) -> None:
        self._on_failure("store", error)
        self._rt.heard = {}  # No answer could be saved now, so silence proves nothing.
        await asyncio.sleep(FAILURE_REST_S)

    async def _perform(self, effect: Effect) -> None:
        try:
            await self._handlers[effect.kind].perform(effect)
            self._on_success(effect.kind)
            if effect in self._finished:  # It came back unchanged; never spin on it.
                self._rt.pacer.rest(effect.platform, effect.lane, UNCHANGED_REST_S)
            self._finished.append(effect)
        except Exception as error:
            self._on_failure(effect.kind, error)
            self._rt.pacer.rest(effect.platform, effect.lane, FAILURE_REST_S)
            try:
                await self._rt.record(partial(self._set_aside, effect))
            except Exception as second:
                self._on_failure(effect.kind, second)
        finally:
            self._running[effect.platform].discard(effect.lane)
            self.wake()

    def _set_aside(self, effect: Effect, tx: Transaction) -> None:
        """A handler failed. Treat a claim as a crash would, and keep its lane moving."""
        for current in outbox.by_id(tx, effect.id):
            if current.generation is None:
                outbox.retry_later(tx, current)
            elif current.generation == self._rt.generation:
                self._handlers[effect.kind].recover(tx, current)

    async def _forget(self) -> None:
        if time.monotonic() - self._forgot_at >= PRUNE_EVERY_S:
            await deadlines.forget_unsaved(self._rt)
            self._forgot_at = time.monotonic()

    async def _prune(self) -> None:
        days = self._rt.preferences.retention_days
        if days is not None and time.monotonic() - self._pruned_at >= PRUNE_EVERY_S:
            count = await self._rt.db.write(lambda tx: closing.prune(tx, days * 86400))
            if count < closing.BATCH:
                self._pruned_at = time.monotonic()
