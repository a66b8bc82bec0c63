"""What a chat id says of its chat. Typed answers need no decoding: the core reads them."""

from __future__ import annotations

from dataclasses import replace

from hermes_dq.core.driver import Route

_ADDRESSED_BY_PERSON = ("email", "irc", "sms")
"""Platforms where a direct chat's id is the person's own address, nick or number."""


def canonical_route(route: Route) -> Route | None:
    if route.platform == "irc" and route.chat_id.startswith(("#", "&")):
        return replace(route, chat_type="group") if route.chat_type in (None, "channel") else None
    if route.platform in _ADDRESSED_BY_PERSON and route.chat_type in (None, "dm"):
        return replace(route, chat_type="dm", dm_user_id=route.chat_id)
    return None
