"""The catalogue of everything we say in a chat, in each language that ships."""

from __future__ import annotations

from datetime import datetime, tzinfo

from hermes_dq.core.questions.wording import calendar, cards, later, replies, waits

MESSAGES: dict[str, dict[str, str]] = {
    **calendar.MESSAGES,
    **cards.MESSAGES,
    **later.MESSAGES,
    **replies.MESSAGES,
    **waits.MESSAGES,
}
LAST_DATE = 253_370_764_800
"""In the year 9999. The older plugin accepted any expiry, one in milliseconds included."""


def say(language: str, key: str, /, **values: object) -> str:
    """One message; English for a language that does not ship. Values go in as they are."""
    versions = MESSAGES[key]
    return versions.get(language, versions["en"]).format(**values)


def say_time(language: str, at: float, now: float, zone: tzinfo) -> str:
    """A date and time that stays true however long the message sits in a chat."""
    local = datetime.fromtimestamp(min(at, LAST_DATE), zone)
    return say(
        language,
        "time" if local.year == datetime.fromtimestamp(now, zone).year else "time_with_year",
        weekday=say(language, "weekdays").split()[local.weekday()],
        day=local.day,
        month=say(language, "months").split()[local.month - 1],
        year=local.year,
        clock=f"{local:%H:%M} {local.tzname() or ''}".strip(),
    )


def say_duration(language: str, seconds: float) -> str:
    """The two largest units, such as `3 h 5 min`."""
    left = max(0, round(seconds))
    parts: list[tuple[int, str]] = []
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1)):
        count, left = divmod(left, size)
        if count or parts or size == 1:
            parts.append((count, unit))
    shown = [parts[0], *(part for part in parts[1:2] if part[0])]
    return " ".join(say(language, unit, count=count) for count, unit in shown)
