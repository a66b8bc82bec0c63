"""Times the tab's list on a large store: `python -m tests.dashboard.bench`. Needs 1 GB of disk."""

import statistics
import tempfile
import time
from pathlib import Path

from hermes_dq.core.dashboard.board import Board
from hermes_dq.core.dashboard.paging import Filters
from hermes_dq.core.desk import Desk
from tests.dashboard.stock import Stock

OPEN, CLOSED = 10_000, 1_000_000

# Copies of the first question, one every ten seconds. The oldest are the ones that differ.
COPY_QUESTIONS = """
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :count)
INSERT INTO questions (
    id, code, idem, purpose, tag, state, outcome, created, expires_at, closed, nonce, request
)
SELECT printf('%032x', n), 10000000 + n, n, purpose, iif(n <= 100, 'rare', 'common'),
    'expired', 'expired', created - 10 * (:count - n) - 60, created, created - 10 * (:count - n),
    n, request
FROM numbers, questions WHERE seq = 1
"""
COPY_CARDS = """
INSERT INTO cards (question, step, platform, chat_id, responders, state)
SELECT seq, 0, iif(seq < :count / 10, 'irc', 'telegram'), '1', '["1"]', 'sent'
FROM questions WHERE closed IS NOT NULL
"""


def median_ms(home, filters, after):
    samples = []
    for _ in range(9):
        start, desk = time.perf_counter(), Desk(home)
        Board(desk).questions(filters, after)
        desk.store.close()
        samples.append(time.perf_counter() - start)
    return 1000 * statistics.median(samples)


def main():
    with tempfile.TemporaryDirectory() as folder:
        stock = Stock(Path(folder))
        stock.ask_many(OPEN)
        with stock.desk.store.write() as tx:
            for copy in (COPY_QUESTIONS, COPY_CARDS):
                tx.connection.execute(copy, {"count": CLOSED})
        print(f"{OPEN:,} open and {CLOSED:,} closed questions; median of 9")
        for name, filters, after in (
            ("first page", Filters(), None),
            ("900,000 rows in", Filters(), f"closed:{time.time() - 9 * CLOSED:f}:0"),
            ("rare tag", Filters(tag="rare"), None),
            ("three common filters, no recent match", Filters("expired", "irc", "common"), None),
        ):
            print(f"{median_ms(Path(folder), filters, after):6.0f} ms  {name}")


if __name__ == "__main__":
    main()
