"""What Feishu reports, in the core's terms.

Hermes hands over the SDK's models from a long connection and plain namespaces from a webhook, with
dictionaries inside either, so every field is read through `_field`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from hermes_dq.core.driver import Inbound, Message, Press, Receipt, Route, Sent, read_token
from hermes_dq.lark.render import VALUE_KEY

# A press names its chat and its message, and nothing else about the place.
_NOT_IN_A_PRESS = frozenset({"chat_type", "thread_id"})
# A topic is a thread of its group, and a direct chat can have threads too.
_CHAT_TYPES = {"dm": "dm", "group": "group", "forum": "group", "channel": "group"}
_MENTION_NOTE = re.compile(r"^\[Mentioned: .*\]\n\n", re.MULTILINE)
_TENANT_USER = "feishu_user_id:"


def addressee(chat_id: str) -> tuple[str, str]:
    """The kind of id that Hermes's chat id is, and the id. It may name a person, not a chat."""
    if chat_id.startswith(_TENANT_USER):
        return "user_id", chat_id.removeprefix(_TENANT_USER)
    return "open_id" if chat_id.startswith("ou_") else "chat_id", chat_id


def resolve_route(route: Route) -> Route:
    kind, target = addressee(route.chat_id)
    is_person = kind != "chat_id"
    # Older Hermes calls a chain of quoted replies a thread, after its first message (`om_`).
    is_quote = (route.thread_id or "").startswith("om_")
    return Route(
        platform=route.platform,
        chat_id=route.chat_id,
        chat_type="dm" if is_person else _CHAT_TYPES.get(route.chat_type or ""),
        thread_id=None if is_quote else route.thread_id,
        dm_user_id=target if is_person else route.dm_user_id,
    )


def read_receipt(sent: Sent) -> Receipt | None:
    message_id = _text(sent.response, "message_id")
    if message_id is None:
        return None
    # A press names its chat, which for a card sent to a person only this reply reveals.
    to_person = addressee(sent.route.chat_id)[0] != "chat_id"
    return Receipt((message_id,), chat_id=_text(sent.response, "chat_id") if to_person else None)


def read_press(inbound: Inbound) -> Press | None:
    """Read the callback behind Hermes's `/card` message, never its text, which anyone can type."""
    event = _field(inbound.message.raw if inbound.message else inbound.event, "event")
    action = read_token(
        _text(event, "action", "option") or _text(event, "action", "value", VALUE_KEY)
    )
    open_id = _text(event, "operator", "open_id")
    chat_id = _text(event, "context", "open_chat_id")
    if action is None or open_id is None or chat_id is None:
        return None
    return Press(
        action=action,
        route=Route(inbound.platform, chat_id),
        user_id=open_id,
        aliases=_other_ids(_field(event, "operator"), open_id),
        message_id=_text(event, "context", "open_message_id"),
        omitted=_NOT_IN_A_PRESS,
    )


def normalize_message(message: Message) -> Message | None:
    """Add what Hermes drops: the thread's root, and the open id if it has the tenant's id."""
    sent = _field(message.raw, "event", "message")
    message_id = _text(sent, "message_id")
    if message_id is None:
        return None
    root_id = _text(sent, "root_id") or message_id
    return replace(
        message,
        thread_root_id=root_id if _text(sent, "thread_id") else None,
        text=_MENTION_NOTE.sub("", message.text),
        aliases=_other_ids(_field(message.raw, "event", "sender", "sender_id"), message.user_id),
    )


def _other_ids(person: object, known: str) -> tuple[str, ...]:
    ids = (_text(person, kind) for kind in ("open_id", "user_id"))
    return tuple(other for other in ids if other and other != known)


def _field(value: object, *path: str) -> object:
    for name in path:
        value = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
    return value


def _text(value: object, *path: str) -> str | None:
    found = _field(value, *path)
    return found if isinstance(found, str) and found else None
