"""Takes waits off a prompt's thread, and writes them on one of its own.

That thread lives only while there is something to write, and is no daemon: a terminal session
that ends right after a prompt exits once the row is on disk.
"""

from __future__ import annotations

import logging
import threading
from collections import deque
from contextlib import closing
from pathlib import Path

from hermes_dq.core.questions.waiting import Wait

log = logging.getLogger(__name__)

MAX_PENDING = 1000
CATCH_UP_S = 2.0


class Recorder:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending: dict[Path, deque[Wait]] = {}
        self._writer: threading.Thread | None = None

    def add(self, home: Path, wait: Wait) -> None:
        with self._lock:
            self._pending.setdefault(home, deque(maxlen=MAX_PENDING)).append(wait)
            # A writer does not survive a fork.
            if self._writer is None or not self._writer.is_alive():
                self._writer = threading.Thread(target=self._drain, name="dq-waits", daemon=False)
                self._writer.start()

    def catch_up(self, timeout_s: float = CATCH_UP_S) -> None:
        """Give what has been added a moment to reach the ledger."""
        with self._lock:
            writer = self._writer
        if writer and writer.is_alive():
            writer.join(timeout_s)

    def _drain(self) -> None:
        while True:
            with self._lock:
                if not self._pending:
                    self._writer = None
                    return
                home, waits = self._pending.popitem()
            try:
                _write(home, waits)
            except Exception as error:
                log.warning("Could not record a wait: %s", type(error).__name__)


def _write(home: Path, waits: deque[Wait]) -> None:
    from hermes_dq.core.desk import Desk
    from hermes_dq.core.waits import ledger

    desk = Desk(home)
    with closing(desk.store):
        ledger.add(desk, waits)
