"""Keeping under a platform's rate limits, and honouring the pauses it asks for.

Calls to a platform are evenly spaced: a burst would both risk a sliding limit and crowd the
gateway's event loop. A chat that must wait rests, and the worker serves the others meanwhile.
"""

from __future__ import annotations

import asyncio
import time
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable

from hermes_dq.core.driver import Capabilities, Rate, Route

MARGIN = 1.04
"""On the spacing of calls: they do not reach the platform as evenly as they leave."""
MAX_TURN_WAIT_S = 1.0


class Pacer:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._next_turn: dict[str, float] = defaultdict(float)
        self._queues: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._resting: dict[str, dict[str, float]] = defaultdict(dict)
        self._recent: OrderedDict[tuple[str, str], tuple[float, deque[float]]] = OrderedDict()
        self.waiting: Counter[str] = Counter()
        """Calls that are queueing for their turn, by platform."""

    async def turn(self, platform: str, rate: Rate | None) -> bool:
        """Wait for the platform's next slot. False if it is paused: come back later."""
        self.waiting[platform] += 1
        try:
            async with self._queues[platform]:
                while (wait_s := self.pause_left_s(platform)) > 0:
                    if wait_s > MAX_TURN_WAIT_S:
                        return False
                    await asyncio.sleep(wait_s)
                if rate:
                    gap_s = rate.per_s / rate.count * MARGIN
                    # Make up for a late timer, but never by more than part of a gap.
                    start = max(self._next_turn[platform], self._clock() - gap_s / 4)
                    self._next_turn[platform] = start + gap_s
                return True
        finally:
            self.waiting[platform] -= 1

    def pause_left_s(self, platform: str) -> float:
        return self._next_turn[platform] - self._clock()

    def pause(self, platform: str, seconds: float) -> None:
        self._next_turn[platform] = max(self._next_turn[platform], self._clock() + seconds)

    def rest(self, platform: str, lane: str, seconds: float) -> None:
        lanes = self._resting[platform]
        lanes[lane] = max(lanes.get(lane, 0), self._clock() + seconds)

    def resting(self, platform: str) -> dict[str, float]:
        """The lanes that must wait, and for how many more seconds."""
        now = self._clock()
        lanes = {lane: until for lane, until in self._resting[platform].items() if until > now}
        self._resting[platform] = lanes
        return {lane: until - now for lane, until in lanes.items()}

    def note_call(self, route: Route, limits: Capabilities) -> None:
        """Count a finished call against its chat's limits."""
        rates = limits.chat_rates + (() if route.chat_type == "dm" else limits.group_rates)
        if not rates:
            return
        now, chat = self._clock(), (route.platform, route.chat_id)
        _, calls = self._recent.pop(chat, (0, deque(maxlen=max(rate.count for rate in rates))))
        calls.append(now)
        self._recent[chat] = (now + max(rate.per_s for rate in rates), calls)
        while next(iter(self._recent.values()))[0] < now:
            self._recent.popitem(last=False)
        for rate in rates:
            if len(calls) >= rate.count:
                self.rest(*chat, calls[-rate.count] + rate.per_s - now)
