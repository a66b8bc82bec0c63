"""Sending through an adapter's own `send`: one call for each part, whatever it does inside."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from hermes_dq.core.driver import (
    Edit,
    MaybePosted,
    MessageGone,
    NotPosted,
    Outgoing,
    Receipt,
    Refused,
    Route,
    Transport,
    TransportError,
)
from hermes_dq.text.platforms import Traits
from hermes_dq.text.render import content_of, with_addressing

_UNCHANGED: dict[str, Callable[[str], object]] = {
    "format_message": lambda text: text,
    "_strip_markdown": lambda text: text,
    "_markdown_to_signal": lambda text: (text, []),
    "extract_media": lambda text: ([], text),
    "extract_images": lambda text: ([], text),
    "extract_local_files": lambda text: ([], text),
}
"""What each of `Traits.rewriters` returns for a text in which it finds nothing."""


class AdapterTransport(Transport):
    def __init__(self, adapter: Any, traits: Traits) -> None:
        self._adapter = _without_rewriting(adapter, traits.rewriters)
        self._traits = traits

    async def send(self, outgoing: Outgoing) -> Receipt:
        route, part = outgoing.route, outgoing.part
        if not self._traits.can_send:
            raise Refused("platform_cannot_send")
        if any(character in route.chat_id for character in "\r\n\0"):
            raise Refused("no_such_chat")
        self._check_connected()
        content = content_of(self._traits, self._addressed(route, part.text), part.mentions)
        # No `reply_to`: some adapters open a thread for it, and others fail if it is gone.
        result = await self._adapter.send(route.chat_id, content, metadata=self._metadata(route))
        if result.success is not True:
            raise _sort_failure(result)
        if not (self._traits.real_ids and result.message_id):
            return Receipt()
        return Receipt((str(result.message_id),))

    async def edit(self, edit: Edit) -> None:
        if not self._traits.can_edit or edit.receipt.message_id is None:
            raise Refused("edit_unsupported")
        self._check_connected()
        content = content_of(self._traits, edit.part.text)
        result = await self._adapter.edit_message(
            edit.route.chat_id, edit.receipt.message_id, content
        )
        if result.success is not True:
            gone = getattr(result, "error_kind", None) == "not_found"
            raise MessageGone() if gone else _sort_failure(result)

    def _addressed(self, route: Route, text: str) -> str:
        name = self._traits.nick_attribute
        nick = getattr(self._adapter, name, None) if name and route.chat_type == "group" else None
        return with_addressing(text, nick) if nick else text

    def _check_connected(self) -> None:
        if not self._adapter.is_connected:
            raise NotPosted("platform_offline")

    def _metadata(self, route: Route) -> dict[str, str] | None:
        known = {"thread_id": route.thread_id, self._traits.scope_key: route.scope_id}
        return {name: value for name, value in known.items() if value} or None


def _sort_failure(result: Any) -> TransportError:
    """Adapters call a timeout `retryable`, and retry inside, so few failures prove anything."""
    kind = getattr(result, "error_kind", None)
    if result.error == "Not connected":
        return NotPosted("platform_offline")
    if kind == "forbidden":
        return Refused("blocked")
    if kind == "not_found":
        return Refused("no_such_chat")
    return MaybePosted("no_confirmed_receipt")


def _without_rewriting(adapter: Any, rewriters: tuple[str, ...]) -> Any:
    """A second handle on the adapter's state, whose `send` takes text literally.

    `send` has no switch for that, and would turn `rm *.a *.b` into `rm .a .b`. The adapter that
    Hermes holds is not changed, so the agent's own replies are formatted as ever.
    """
    if not rewriters:
        return adapter
    adapter_class: type = type(adapter)
    handle: Any = object.__new__(_literal_class(adapter_class, rewriters))
    handle.__dict__ = adapter.__dict__
    return handle


@cache
def _literal_class(adapter_class: type, rewriters: tuple[str, ...]) -> type:
    overrides = {name: staticmethod(_UNCHANGED[name]) for name in rewriters}
    return type(adapter_class.__name__, (adapter_class,), overrides)
