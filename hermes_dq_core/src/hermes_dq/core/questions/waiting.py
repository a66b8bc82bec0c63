"""One finished wait for a person, in terms that do not depend on who reported it."""

from __future__ import annotations

import re
from typing import NamedTuple

PROMPT_KINDS = ("approval", "clarify", "sudo")
"""Hermes's prompts, during which it stands still."""
DEFERRED = "deferred"
KINDS = (*PROMPT_KINDS, DEFERRED)

ANSWERED = "answered"
UNANSWERED = frozenset({"timed_out", "withdrawn", "undelivered", "unanswered"})
"""The last is for an imported row that says no more. `empty` and `failed` count as neither."""


class Wait(NamedTuple):
    ended: float
    session_id: str
    platform: str
    kind: str
    outcome: str
    wait_s: float


def name_or_blank(value: object) -> str:
    """A session id or a platform's name. Anything else, a session key included, is dropped."""
    return value if isinstance(value, str) and re.fullmatch(r"[\w.-]{1,128}", value) else ""
