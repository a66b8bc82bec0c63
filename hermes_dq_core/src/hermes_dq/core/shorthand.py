"""The arguments of `ask`, as the fields of a request."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hermes_dq.core.legacy.routes import read_target
from hermes_dq.core.questions import checks
from hermes_dq.core.questions.document import read_request
from hermes_dq.core.questions.errors import InvalidInput
from hermes_dq.core.questions.times import is_duration


def is_on(switch: object, name: str) -> bool:
    return switch is not None and checks.boolean(switch, name)


def _several(given: object, name: str) -> list[Any]:
    if isinstance(given, str):
        return [given]
    if not isinstance(given, Iterable) or isinstance(given, bytes | bytearray | Mapping):
        raise InvalidInput(f"{name} must be a list", field=name, hint=f"Give `{name}` as a list.")
    return list(given)


def _people(users: object) -> list[Any]:
    if users is None:
        return []
    people = [users] if isinstance(users, int) else _several(users, "users")
    if not people or users == "" or None in people:
        raise InvalidInput(
            "users must be one or more user ids",
            field="users",
            hint="Name who may answer, or leave it out to ask the chat's one person.",
        )
    return people


def _step(given: str | Mapping[str, Any], field: str) -> Mapping[str, Any]:
    if not isinstance(given, str):
        return given
    after, _, target = given.partition("=")
    if not target:
        raise InvalidInput(
            "an escalation is DURATION=ROUTE",
            field="escalate",
            hint="Write it as 30m=PLATFORM:CHAT_ID, or give the route as a JSON object.",
        )
    if not target.lstrip().startswith("{"):
        return {"after": after, **read_target(target)}
    try:
        route: Any = read_request(target.encode(errors="surrogatepass"))
    except InvalidInput as error:
        raise InvalidInput(error.message, field=field, hint=error.hint) from None
    return {**route, "after": after}


def ask_fields(
    question: str,
    options: Sequence[str | Mapping[str, Any]] = (),
    *,
    to: str | None = None,
    users: Sequence[str | int] | None = None,
    thread: str | int | None = None,
    parent: str | int | None = None,
    scope: str | int | None = None,
    chat_type: str | None = None,
    text: bool = False,
    multi: bool = False,
    default: str | None = None,
    quorum: int | None = None,
    details: str | None = None,
    language: str | None = None,
    expires: str | float | None = None,
    at: str | float | None = None,
    remind: str | float | None = None,
    urgent: bool = False,
    escalate: Sequence[str | Mapping[str, Any]] | None = None,
    context: str | None = None,
    tag: str | None = None,
    key: str | None = None,
    continue_agent: bool = False,
) -> dict[str, Any]:
    """A number for `expires` or `remind` is seconds from now; for `at`, a Unix time."""
    if to is not None and not isinstance(to, str):
        raise InvalidInput("to must be a string", field="to", hint="Write it as PLATFORM:CHAT_ID.")
    people = _people(users)
    steps = [] if escalate is None else _several(escalate, "escalate")
    relative = not isinstance(expires, str) or is_duration(expires)
    fields = {
        "question": question,
        "options": options,
        "user_id": people[0] if len(people) == 1 else None,
        "responders": people if len(people) > 1 else None,
        "thread_id": thread,
        "parent_chat_id": parent,
        "scope_id": scope,
        "chat_type": chat_type,
        "allow_text": is_on(text, "text") or not options,
        "multi_select": is_on(multi, "multi") or None,
        "default": default,
        "quorum": quorum,
        "details": None if details == "" else details,
        "language": language,
        "expires_in" if relative else "expires_at": expires,
        "deliver_at": at,
        "remind_every": remind,
        "urgent": is_on(urgent, "urgent") or None,
        "escalate": [_step(step, f"escalate[{n}]") for n, step in enumerate(steps)] or None,
        "context": context,
        "tag": tag,
        "idempotency_key": key,
        "continue_agent": is_on(continue_agent, "continue_agent") or None,
    }
    target = {} if to is None else read_target(to)
    if thread is not None and target.get("thread_id", str(thread)) != str(thread):
        raise InvalidInput(
            "two different threads are named", field="thread_id", hint="Give the topic once."
        )
    return {**{name: value for name, value in fields.items() if value is not None}, **target}
