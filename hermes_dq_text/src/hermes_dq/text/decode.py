"""What a chat id says of its chat, and which part of an email its sender wrote."""

from __future__ import annotations

import re
from dataclasses import replace

from hermes_dq.core.driver import Message, Route

_ADDRESSED_BY_PERSON = ("email", "irc", "sms")
"""Platforms where a direct chat's id is the person's own address, nick or number."""

_EXAMINED = 20_000
"""How much is read at each end of a mail, which may hold megabytes. An answer is far shorter."""

_RULE_ABOVE_QUOTE = re.compile(r"^(?:_{20,}|-{3,} ?[^-\n]+-{3,})\n[^\n:]+:[^\n]*@", re.MULTILINE)
"""Outlook marks no quoted line. It draws a rule, and names the sender below it."""
_ANSWER = re.compile(r"\bdq\W*[0-9a-f]{4}", re.IGNORECASE)
_ADDRESS_OR_CODE = re.compile(rf"\w@\w|{_ANSWER.pattern}")


def canonical_route(route: Route) -> Route | None:
    if route.platform == "irc" and route.chat_id.startswith(("#", "&")):
        return replace(route, chat_type="group") if route.chat_type in (None, "channel") else None
    if route.platform in _ADDRESSED_BY_PERSON and route.chat_type in (None, "dm"):
        return replace(route, chat_type="dm", dm_user_id=route.chat_id)
    return None


def without_quoted_mail(message: Message) -> Message | None:
    """A reply ends with the mail that it answers, which would become part of a free-text answer."""
    if message.route.platform != "email":
        return None
    if len(message.text) <= 2 * _EXAMINED:
        return replace(message, text=_own_words(message.text))
    top = message.text[:_EXAMINED].replace("\r\n", "\n").rpartition("\n")[0]
    bottom = message.text[-_EXAMINED:].partition("\n")[2]
    own = _own_words(f"{top}\n{bottom}")
    return replace(message, text=own) if len(own) < len(top.rstrip()) else None


def _own_words(text: str) -> str:
    text = text.replace("\r\n", "\n")
    if rule := _RULE_ABOVE_QUOTE.search(text):
        text = text[: rule.start()]
    return _without_marked_quote(text.rstrip())


def _without_marked_quote(text: str) -> str:
    """Drop the closing `>` lines and the "… wrote:" above them, if they are plainly a mail's."""
    lines = text.split("\n")
    while lines and lines[-1][:1] in (">", ""):
        lines.pop()
    above = "\n".join(lines)
    own, _, heading = above.rpartition("\n\n")
    is_heading = heading.rstrip().endswith(":") and not _ANSWER.search(heading)
    if above == text or not own or not is_heading:
        return text
    return own if _ADDRESS_OR_CODE.search(text, len(own)) else text
