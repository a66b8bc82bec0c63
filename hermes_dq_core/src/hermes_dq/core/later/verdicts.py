"""The line in which the agent gives its verdict.

It is part of the reply and not a tool call, so that it works while the tool is off or hidden. It
names a ticket that is drawn after the evidence has run: nothing that the evidence prints, and no
other turn, can pass for a verdict.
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


class Reply(NamedTuple):
    ticket: str
    verdict: str
    reason: str
    rest: str
    """The reply without the line; `SILENT` if that leaves nothing to say."""


def new_ticket() -> str:
    return os.urandom(6).hex()


def form(ticket: str) -> str:
    return f"VERDICT {ticket} held|broken|indeterminate: one line of reason"


def read(text: str) -> Reply | None:
    """The last verdict in `text`, if there is one."""
    if not (found := re.findall(_LINE, text)):
        return None
    ticket, verdict, reason = found[-1]
    rest = re.sub(_LINE, "", text).strip()
    has_more = SILENT not in text and re.search(r"\w", rest)
    reason = reason.replace(SILENT, "").strip().removesuffix("**")
    return Reply(ticket.lower(), verdict.lower(), reason, rest if has_more else SILENT)
