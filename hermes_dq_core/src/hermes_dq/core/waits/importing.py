"""Reading the `waits.jsonl` of the plugin wait-ledger. A line that makes no sense is skipped."""

from __future__ import annotations

import heapq
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from hermes_dq.core.host.prompts import outcome_of
from hermes_dq.core.questions.waiting import PROMPT_KINDS, UNANSWERED, Wait, name_or_blank
from hermes_dq.core.questions.wording import LAST_DATE

MAX_LINE_BYTES = 65536


def read_newest(path: Path, count: int) -> list[Wait]:
    """Newest first. The memory that it takes does not depend on the size of the file."""
    with path.open("rb") as file:
        return heapq.nlargest(count, _waits_in(file))


def _waits_in(file: BinaryIO) -> Iterator[Wait]:
    while line := file.readline(MAX_LINE_BYTES):
        try:
            row = json.loads(line.decode("utf-8-sig"))
            if row["kind"] in PROMPT_KINDS:
                yield Wait(
                    _time(row["ts"]),
                    name_or_blank(row.get("session_id")),
                    name_or_blank(row.get("platform")),
                    row["kind"],
                    _outcome(row.get("outcome"), row.get("result")),
                    _seconds(row["wait_s"]),
                )
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            continue


def _time(value: object) -> float:
    return _seconds(datetime.fromisoformat(value).timestamp() if isinstance(value, str) else value)


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < LAST_DATE:
        raise ValueError("not a number of seconds")
    return float(value)


def _outcome(*words: object) -> str:
    """The first of the words that we know. The file's own `unanswered` is never overruled."""
    known = (outcome for outcome in map(outcome_of, words) if outcome != "failed")
    outcome = next(known, "failed")
    return "unanswered" if "unanswered" in words and outcome not in UNANSWERED else outcome
