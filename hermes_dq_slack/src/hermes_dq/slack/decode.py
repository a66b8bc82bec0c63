"""What Slack sends back: receipts, presses, submitted forms and typed text."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from hermes_dq.core.driver import (
    Action,
    ActionKind,
    Message,
    Press,
    Receipt,
    Route,
    Sent,
    read_token,
)
from hermes_dq.slack.render import FORM_ID, INPUT_ID, MENU_ID, PREFIX

_MENU = re.compile(rf"{MENU_ID}/([^/]+)/([0-9]{{1,3}})")
_LINK = re.compile(r"<([a-z][a-z0-9+.-]*:[^|<>]*)(?:\|([^<>]*))?>")
_MENTION = re.compile(r"<@\w+>")


def canonical(route: Route) -> Route:
    """The id alone tells the kind of chat. Hermes calls a group DM direct; here it is a group."""
    return replace(route, chat_type="dm" if route.chat_id.startswith("D") else "group")


def read_receipt(sent: Sent) -> Receipt | None:
    ts = _string(sent.response, "ts")
    return Receipt((ts,)) if ts and _at(sent.response, "ok") is True else None


def read_press(platform: str, body: object) -> Press | None:
    """Read a `block_actions` or `view_submission` payload."""
    match _at(body, "type"), _at(body, "actions"):
        case "block_actions", [control]:
            action = _control_action(control)
            channel = _string(body, "channel", "id")
            place = _at(body, "message")
        case "view_submission", _ if _at(body, "view", "callback_id") == FORM_ID:
            place = _metadata(body)
            action = _form_action(body, _at(place, "token"))
            channel = _string(place, "channel")
        case _:
            return None
    user_id, ts = _string(body, "user", "id"), _string(place, "ts")
    if not (action and channel and user_id and ts):
        return None
    # A message that has replies names itself as its thread.
    thread_ts = _string(place, "thread_ts")
    route = Route(
        platform=platform,
        chat_id=channel,
        thread_id=None if thread_ts == ts else thread_ts,
        scope_id=_string(body, "view", "app_installed_team_id") or _string(body, "team", "id"),
    )
    return Press(action=action, route=canonical(route), user_id=user_id, message_id=ts, event=body)


def typed_message(message: Message) -> Message | None:
    """The words as they were typed, without Slack's escapes or what Hermes added for the agent.

    Hermes puts a thread's history in front of the text, and quotes and link previews after it.
    """
    source = _string(message.raw, "text")
    if source is None:
        return None
    # Hermes takes out the bot's own mention, wherever it stands.
    for mention in _maybe_the_bots(source, message.text):
        rest = source.replace(mention, "").strip()
        if rest and _unescape(message.text).endswith(typed := _unescape(rest)):
            return replace(message, text=typed)
    return replace(message, text=_unescape(source))


def _maybe_the_bots(source: str, from_hermes: str) -> list[str]:
    """The first mention, and the last that Hermes's text lacks. No other can be the bot's."""
    written, kept = _MENTION.findall(source), _MENTION.findall(from_hermes)
    pairs = zip_longest(reversed(written), reversed(kept))
    lacking = next((mention for mention, other in pairs if mention != other), None)
    return [mention for mention in dict.fromkeys((*written[:1], lacking)) if mention]


def _control_action(control: object) -> Action | None:
    action_id = _string(control, "action_id") or ""
    if menu := _MENU.fullmatch(action_id):
        return _menu_action(control, read_token(menu[1]), int(menu[2]))
    action = read_token(_at(control, "value")) if action_id.startswith(PREFIX) else None
    return action if action and action.kind is not ActionKind.TEXT else None


def _menu_action(control: object, first: Action | None, count: int) -> Action | None:
    if first is None or not first.positions:
        return None
    among = tuple(range(first.positions[0], first.positions[0] + count))
    offered = [replace(first, positions=(position,)) for position in among]
    if _at(control, "type") == "static_select":
        picked = read_token(_at(control, "selected_option", "value"))
        return picked if picked in offered else None
    options = _at(control, "selected_options")
    if not isinstance(options, list):
        return None
    ticked = {read_token(_at(option, "value")) for option in options}
    if not ticked.issubset(offered):
        return None
    positions = tuple(action.positions[0] for action in offered if action in ticked)
    return Action(ActionKind.SELECT, first.question_id, positions, among)


def _form_action(body: object, token: object) -> Action | None:
    action = read_token(token)
    if action is None or action.kind is not ActionKind.TEXT:
        return None
    text = _string(body, "view", "state", "values", INPUT_ID, INPUT_ID, "value")
    return replace(action, text=text or "")


def _metadata(body: object) -> Any:
    try:
        return json.loads(_string(body, "view", "private_metadata") or "")
    except ValueError:
        return None


def _unescape(text: str) -> str:
    text = _LINK.sub(lambda link: link[2] or link[1], text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _at(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _string(value: object, *keys: str) -> str | None:
    found = _at(value, *keys)
    return found if isinstance(found, str) and found else None
