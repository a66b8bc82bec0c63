"""Answers that people gave and the store does not have. Their silence cannot be assumed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from hermes_dq.core.store.records import Record


class Unsaved:
    """By the id or code that the person used. Only `concerns` may be called off the loop."""

    def __init__(self) -> None:
        self.failed: set[str] = set()
        self._under_way: Counter[str] = Counter()

    @contextmanager
    def trying(self, ref: str) -> Iterator[None]:
        """If the answer fails, add it to `failed` before this ends."""
        self._under_way[ref] += 1
        try:
            yield
        finally:
            self._under_way[ref] -= 1
            if not self._under_way[ref]:
                del self._under_way[ref]

    def concerns(self, record: Record) -> bool:
        return any(ref in self._under_way or ref in self.failed for ref in (record.id, record.code))
