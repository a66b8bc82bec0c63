"""Reading and writing the ledger. The store itself drops all but the newest rows."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from hermes_dq.core.desk import Desk
from hermes_dq.core.questions.waiting import Wait
from hermes_dq.core.waits import OTHER_PLUGIN

log = logging.getLogger(__name__)

MAX_ROWS = 5000
"""As in the trigger `waits_keep_newest`."""


def add(desk: Desk, waits: Iterable[Wait]) -> None:
    with desk.store.write() as tx:
        for wait in waits:
            tx.run("waits.add", **wait._asdict())


def since(desk: Desk, start: float) -> list[Wait]:
    """The waits that ended at or after `start`, newest first."""
    return _read(desk, "waits.since", since=start)


def of_latest_session(desk: Desk) -> list[Wait]:
    return _read(desk, "waits.of_latest_session")


def clear(desk: Desk) -> int:
    """Empty the ledger for good: nothing is imported afterwards. Returns how many rows it had."""
    _bring_up_to_date(desk)
    with desk.store.write() as tx:
        tx.run("waits.mark_imported")
        return tx.run("waits.clear").rowcount


def _read(desk: Desk, name: str, **values: object) -> list[Wait]:
    _bring_up_to_date(desk)
    with desk.store.read() as tx:
        return [Wait(*row) for row in tx.run(name, **values)]


def _bring_up_to_date(desk: Desk) -> None:
    desk.expire_overdue()
    try:
        _import_once(desk)
    except OSError as error:  # The next reader tries again.
        log.warning("Could not import the rows of %s: %s", OTHER_PLUGIN, type(error).__name__)


def _import_once(desk: Desk) -> None:
    path = desk.home / "plugin-data" / OTHER_PLUGIN / "waits.jsonl"
    with desk.store.read() as tx:
        if tx.row("waits.is_imported") or not path.is_file():
            return
    from hermes_dq.core.waits.importing import read_newest

    waits = read_newest(path, MAX_ROWS)
    with desk.store.write() as tx:
        if tx.run("waits.mark_imported").rowcount:  # Else another process was quicker.
            unseen = [wait for wait in waits if not tx.row("waits.has_twin", **wait._asdict())]
            for wait in reversed(unseen):
                tx.run("waits.add", **wait._asdict())
