"""Reading what the Cloud API says: presses, receipts and delivery statuses."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from hermes_dq.core.driver import ActionKind, Message, Press, Receipt, Route, read_token


def dig(value: object, *path: str | int) -> Any:
    """What lies at `path` in some JSON, or `None` if it has another shape."""
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, Mapping) else None
    return value


def read_press(message: Message) -> Press | None:
    """A press arrives as a message whose text is the title. Only the id says what was chosen."""
    interactive = dig(message.raw, "interactive")
    action = read_token(
        dig(interactive, "button_reply", "id") or dig(interactive, "list_reply", "id")
    )
    if action is None or action.kind is not ActionKind.CHOOSE:
        return None
    return Press(
        action=action,
        route=message.route,
        user_id=message.user_id,
        message_id=_id(dig(message.raw, "context", "id")),
    )


def read_receipt(response: object) -> Receipt | None:
    message_id = _id(dig(response, "messages", 0, "id"))
    return Receipt((message_id,)) if message_id else None


def read_statuses(webhook: object) -> Iterator[tuple[str, object]]:
    """Each message id that a webhook reports on, with its status object."""
    for entry in _items(webhook, "entry"):
        for change in _items(entry, "changes"):
            for status in _items(change, "value", "statuses"):
                if message_id := _id(dig(status, "id")):
                    yield message_id, status


def resolve(route: Route) -> Route:
    """A direct chat has the id of the person in it."""
    if route.chat_type not in (None, "dm"):
        return route
    return replace(route, chat_type="dm", dm_user_id=route.chat_id)


def _id(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def _items(value: object, *path: str) -> list[object]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []
