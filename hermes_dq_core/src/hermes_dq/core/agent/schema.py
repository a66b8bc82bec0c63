"""The tool as the model sees it. Every word here is paid for on every turn."""

from __future__ import annotations

from typing import Any

DESCRIPTION = """\
Ask a person a question in chat without waiting for the answer. It survives restarts and stays \
open for hours or days. Use it when the answer may be slow, when someone else must decide, or in \
a cron job; for a quick reply from the person you are talking to, use clarify or just ask.

`ask` returns at once. Then finish whatever does not depend on the answer and END YOUR TURN. \
Never poll with get or list, sleep, repeat the question or assume the answer: you are woken in \
this chat when it is answered or expires. You may remember nothing by then, so put in `context` \
what you were doing and what each answer means you should do. No answer is never approval.

By default it goes to this chat and person, or with no chat to the home channel. Never guess an \
id. Skill with examples: deferred-questions:asking."""


def _field(kind: str, description: str = "", **more: Any) -> dict[str, Any]:
    return {"type": kind, **({"description": description} if description else {}), **more}


_STRING = _field("string")
_OPTION = _field(
    "object",
    properties={"label": _STRING, "description": _STRING, "value": _STRING},
    required=["label"],
)
_PLACE = {
    "platform": _field("string", "Only to ask elsewhere. Alone, it means its home channel."),
    "chat_id": _field("string", "Only to ask in another chat."),
    "chat_type": _field("string", enum=["dm", "group", "forum", "channel", "thread"]),
    "thread_id": _STRING,
    "scope_id": _field("string", "The workspace or guild."),
    "parent_chat_id": _STRING,
    "user_id": _field("string", "Only if someone else is to answer."),
    "responders": _field("array", "User ids who may answer, instead of user_id.", items=_STRING),
}
_STEP = _field(
    "object",
    properties={"after": _field("string", "Like 2h."), **dict.fromkeys(_PLACE, _STRING)}
    | {"responders": _field("array", items=_STRING)},
    required=["after"],
)

ASK_FIELDS = {
    "question": _field("string", "Required for ask. It must make sense alone, hours later."),
    "options": _field("array", "Short labels.", items={"anyOf": [_STRING, _OPTION]}),
    "context": _field("string", "Your note to yourself. Not shown; returned with the answer."),
    "details": _field("string", "Long material, such as a diff, shown before the question."),
    "allow_text": _field("boolean", "Accept the person's own words too. Default true."),
    "multi_select": _field("boolean"),
    "default": _field("string", "A safe option's label, reported if nobody answers."),
    "expires_in": _field("string", "Like 90m or 3d. Default 24h."),
    "expires_at": _field("string", "Instead of expires_in: friday 5pm, or ISO 8601."),
    "deliver_at": _field("string", "Hold it until then: 2h, tomorrow 9:00."),
    "remind_every": _field("string", "Nudge this often, like 4h."),
    "remind_max": _field("integer"),
    "urgent": _field("boolean", "Ignore quiet hours."),
    **_PLACE,
    "quorum": _field("integer", "How many responders must choose the same option."),
    "escalate": _field("array", "If still open after a while, also ask there.", items=_STEP),
    "continue_agent": _field("boolean", "Wake you when it closes. Default true."),
    "resume_unanswered": _field("boolean", "Wake you even if nobody answers. Default true."),
    "language": _field("string", "Of the card's own wording.", enum=["en", "ru"]),
    "tag": _field("string", "A name to filter by."),
    "idempotency_key": _field("string", "The same key and content never ask twice."),
}

SCHEMA = {
    "name": "deferred_questions",
    "description": DESCRIPTION,
    "parameters": {
        "type": "object",
        "properties": {
            "action": _field("string", enum=["ask", "get", "list", "cancel", "request"]),
            **ASK_FIELDS,
            "id": _field("string", "For get and cancel: the question's id or code."),
            "limit": _field("integer", "For list: 1 to 200."),
            "request": _field("object", "For request: a complete request. Prefer ask."),
        },
        "required": ["action"],
    },
}
