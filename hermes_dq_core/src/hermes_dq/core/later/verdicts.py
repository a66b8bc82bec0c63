"""The agent's verdict, and the line of its reply that gives one when it lacks the tool.

Either way it names a ticket that is drawn after the evidence has run, so neither the evidence
nor another turn can forge one.
"""

from __future__ import annotations

import os
import re
from typing import NamedTuple

SILENT = "[SILENT]"

# Models like to dress a line in Markdown.
_LINE = (
    r"(?im)^[^\w\n]{0,8}VERDICT\W{1,4}([0-9a-f]{12})\W{1,6}(held|broken|indeterminate)"
    r"(?![\w|])[*`:.,\u2013\u2014 \t-]{0,8}(.*)$"
)


class Verdict(NamedTuple):
    ticket: str
    outcome: str
    reason: str


def new_ticket() -> str:
    return os.urandom(6).hex()


def form(ticket: str) -> str:
    return f"VERDICT {ticket} held|broken|indeterminate: one line of reason"


def read(reply: str) -> Verdict | None:
    """The last verdict in a reply, if there is one."""
    if not (found := re.findall(_LINE, reply)):
        return None
    ticket, outcome, reason = found[-1]
    reason = reason.replace(SILENT, "").strip().removesuffix("**")
    return Verdict(ticket.lower(), outcome.lower(), reason)


def rest_of(reply: str) -> str:
    """What a reply has to say besides its verdict."""
    rest = re.sub(_LINE, "", reply).strip()
    return rest if SILENT not in reply and re.search(r"\w", rest) else ""
