"""Learning that a message which the Cloud API accepted was not delivered after all.

Meta usually answers a send outside the 24-hour window with a message id, and reports the
failure by webhook a moment later. Hermes's adapter drops such statuses and offers no hook for
them, so we read each verified webhook on its way to the adapter, and change nothing in it.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hermes_dq.whatsapp.decode import read_statuses

_DISPATCH = "_dispatch_payload"


class Statuses:
    """The first status of each message, from the moment that one send began.

    A webhook can overtake the reply that tells us which id to look for.
    """

    def __init__(self) -> None:
        self._first: dict[str, object] = {}
        self._changed = asyncio.Event()

    def add(self, message_id: str, status: object) -> None:
        self._first.setdefault(message_id, status)
        self._changed.set()

    async def first(self, message_id: str, timeout_s: float) -> object:
        """The status object, or `None` if none came in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while message_id not in self._first:
                    self._changed.clear()
                    await self._changed.wait()
        return self._first.get(message_id)


class _Tap:
    """Stands in front of one adapter's webhook dispatch, for all the sends under way."""

    def __init__(self, dispatch: Callable[[Any], Awaitable[None]]) -> None:
        self.dispatch = dispatch
        self.watchers: set[Statuses] = set()

    async def __call__(self, webhook: Any) -> None:
        for message_id, status in read_statuses(webhook):
            for watcher in self.watchers:
                watcher.add(message_id, status)
        await self.dispatch(webhook)


@contextmanager
def watching(adapter: Any) -> Iterator[Statuses | None]:
    """Collect statuses for the length of a send. `None`: this adapter does not show them.

    Between sends the adapter is as Hermes made it.
    """
    current = getattr(adapter, _DISPATCH, None)
    if current is None:
        yield None
        return
    tap = current if isinstance(current, _Tap) else _Tap(current)
    statuses = Statuses()
    tap.watchers.add(statuses)
    setattr(adapter, _DISPATCH, tap)
    try:
        yield statuses
    finally:
        tap.watchers.remove(statuses)
        if not tap.watchers and getattr(adapter, _DISPATCH) is tap:
            delattr(adapter, _DISPATCH)
            if getattr(adapter, _DISPATCH, None) != tap.dispatch:
                setattr(adapter, _DISPATCH, tap.dispatch)  # Another plugin had been here first.
