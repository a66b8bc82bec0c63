"""What each `reason` of a waiting or undelivered question means, and what to do about it."""

from __future__ import annotations

HELD_ON_PURPOSE = ("scheduled", "quiet_hours")

_RETRIED = "It is tried again by itself."
_PICK_A_CHAT = "`hermes-dq setup` lists the chats that Hermes knows."
_LOOK = "Look in the chat. If the card is there it can be answered; if not, cancel and ask again."
_READ_LOG = "The gateway's log may say more."

_REASONS = {
    "not_authorized": (
        "Hermes does not authorize the person asked.",
        "Add them to the platform's allowlist or pair them, and it goes out; or cancel it.",
    ),
    "platform_offline": (
        "The platform is not connected.",
        "It goes out once it is; see `hermes gateway status`. If Hermes is not set up for that "
        "platform, run `hermes gateway setup`, or cancel it.",
    ),
    "no_driver": (
        "No driver can show the card.",
        "Install hermes_dq_text in Hermes's environment, and restart the gateway.",
    ),
    "other_home": (
        "It was asked in another profile, or before this one was moved.",
        "Cancel it, and ask again here.",
    ),
    "no_home_channel": (
        "No chat was named, and Hermes has no home channel.",
        "Add --to PLATFORM:CHAT_ID, or send Hermes /sethome in a chat.",
    ),
    "responder_not_in_chat": (
        "That is a private chat with someone other than the person asked.",
        "Ask in the person's own chat, or in a group.",
    ),
    "details_unconfirmed": (
        "A message of its details may not have arrived, so the card was not posted.",
        "Ask again.",
    ),
    "no_responder": ("Hermes knows of nobody in that chat.", "Add --user ID."),
    "ambiguous_responder": ("More than one person could be meant.", "Add --user ID."),
    "scope_needed": ("The chat's workspace is not certain.", "Add --scope ID."),
    "no_such_workspace": ("Hermes is not connected to that workspace.", "Check --scope."),
    "route_mismatch": (
        "--scope, --parent or --chat-type contradicts the chat.",
        "Leave them out.",
    ),
    "unsupported_route": (
        "The platform has no such kind of chat.",
        "Leave out --thread, --scope and --chat-type.",
    ),
    "no_such_chat": ("The chat does not exist, or the bot is not in it.", _PICK_A_CHAT),
    "no_such_user": ("The platform does not know that person.", _PICK_A_CHAT),
    "no_such_thread": ("The thread or topic does not exist.", "Check --thread."),
    "thread_closed": ("The thread or topic is closed.", "Reopen it, or ask elsewhere."),
    "chat_migrated": ("The group has a new id.", f"Write to Hermes there; then {_PICK_A_CHAT}"),
    "blocked": (
        "The bot is blocked, or may not write there.",
        "Have the person unblock it or let it into the chat, then ask again.",
    ),
    **dict.fromkeys(
        ("forbidden", "no_permission"),
        ("The bot lacks a permission.", "Let it post in that chat, then ask again."),
    ),
    "bad_credentials": (
        "The platform rejects the bot's credentials.",
        "Renew them with `hermes gateway setup`, and restart the gateway.",
    ),
    "account_restricted": (
        "The platform has restricted the bot's account.",
        "Resolve that in the platform's console, then ask again.",
    ),
    "window_closed": (
        "The person has not written to the bot in the last 24 hours.",
        "Have them send it any message, then ask again.",
    ),
    "quota_exhausted": (
        "The bot has used up its allowance of messages.",
        "Raise the allowance, or ask on another platform.",
    ),
    "platform_cannot_send": (
        "Hermes cannot start a conversation on this platform.",
        "Ask on another.",
    ),
    **dict.fromkeys(
        ("content_refused", "too_long", "card_refused"),
        ("The platform refused the card's content.", "Reword or shorten it, and ask again."),
    ),
    **dict.fromkeys(
        ("rejected", "undeliverable"),
        ("The platform refused the message.", "Check that Hermes itself can write in that chat."),
    ),
    "controls_refused": ("The platform refused the buttons.", "Numbered text goes out instead."),
    "rate_limited": ("The platform is limiting the bot's rate.", _RETRIED),
    "scheduled": ("It is not due yet.", "It goes out by itself."),
    "quiet_hours": ("Quiet hours hold it.", "--urgent ignores them."),
    "not_sent_in_time": (
        "No gateway sent it before it expired.",
        "Check the gateway with `hermes-dq doctor`, or allow longer with --expires.",
    ),
}


def explain(reason: str) -> tuple[str, str]:
    """The cause and the fix. A driver may give a reason that is not known here."""
    return _REASONS.get(reason, (f"The platform's driver reports {reason}.", _READ_LOG))


def explain_doubt() -> tuple[str, str]:
    """Whatever interrupted a send, the consequence is the same."""
    return "The card may have been posted, so it is not sent again.", _LOOK


def explain_other_card(state: str, reason: str | None) -> tuple[str, str] | None:
    """For any card of a question but its furthest. `None`: nothing is wrong with it."""
    if state == "unknown":
        cause, fix = explain_doubt()
    elif state in ("queued", "refused") and reason and reason not in HELD_ON_PURPOSE:
        cause, fix = explain(reason)
    else:
        return None
    status = "was never delivered" if state == "refused" else "is held up"
    return f"One of its cards {status}. {cause}", fix


def explain_entry(reason: str) -> tuple[str, str]:
    """For a reminder or a claim, which goes on trying where a question would have ended."""
    if reason == "unconfirmed":
        return explain_doubt()
    if reason == "not_admitted":
        return "Hermes has not taken the turn yet.", _RETRIED
    cause, fix = explain(reason)
    return cause, fix.replace(", then ask again", "")
