"""The reply to `/waits`.

A chat's font is proportional and a phone's line holds about 40 characters, so nothing is lined
up in columns: each row of the table is a few short lines in which every figure has its label.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hermes_dq.core.desk import Desk
from hermes_dq.core.engine.preferences import Preferences
from hermes_dq.core.questions.errors import InvalidInput
from hermes_dq.core.questions.wording import say, say_duration, say_time
from hermes_dq.core.waits import ledger, query
from hermes_dq.core.waits.report import report

MAX_GROUPS = 62
"""A month of days, each with its row of deferred questions."""


def reply(desk: Desk, arguments: str) -> str:
    preferences = Preferences.read(desk.settings)
    language, words = preferences.language, arguments.split()
    if query.is_clear(words):
        return say(language, "waits_cleared", count=ledger.clear(desk))
    if arguments.strip().lower() == "help":
        return query.usage(language, "/waits")
    try:
        asked = query.parse(words, language)
    except InvalidInput as error:
        return f"{error.message}.\n\n{error.hint}"
    figures = report(desk, asked, preferences.zone)
    rows, now = figures["rows"], desk.store.clock()
    if asked.view == "recent":
        blocks = [_one_wait(row, preferences, now) for row in rows]
    else:
        blocks = [_group(row, asked.view, language) for row in rows[:MAX_GROUPS]]
        if len(rows) > MAX_GROUPS:
            blocks.append(say(language, "waits_more", count=len(rows) - MAX_GROUPS))
    return "\n\n".join([heading(figures, language), *blocks])


def heading(figures: Mapping[str, Any], language: str) -> str:
    period = figures["period"]
    if isinstance(period, str):
        lines = [say(language, f"waits_of_{period}")]
    else:
        span = say(language, "hours", count=24) if period == 86400 else None
        lines = [say(language, "waits_of_last", span=span or say_duration(language, period))]
    if not figures["rows"]:
        return "\n".join([*lines, say(language, "waits_none")])
    still = say_duration(language, figures["stood_still_s"])
    lines.append(say(language, "waits_stood_still", total=still))
    if figures["deferred_s"]:
        apart = say_duration(language, figures["deferred_s"])
        lines.append(say(language, "waits_deferred_apart", total=apart))
    return "\n".join(lines)


def name_of(row: Mapping[str, Any], view: str, language: str) -> str:
    if view == "kinds":
        return say(language, f"waits_kind_{row['name']}")
    name: str = row["name"] or say(language, "waits_no_platform")
    return f"{name} ({say(language, 'waits_kind_deferred')})" if row["deferred"] else name


def describe(row: Mapping[str, Any], preferences: Preferences, now: float) -> dict[str, str]:
    """The cells of one row of `recent`."""
    language = preferences.language
    return {
        "when": say_time(language, row["ended"], now, preferences.zone),
        "kind": say(language, f"waits_kind_{row['kind']}"),
        "platform": row["platform"] or say(language, "waits_no_platform"),
        "ending": say(language, f"waits_ended_{row['outcome']}"),
        "wait": say_duration(language, row["wait_s"]),
    }


def _one_wait(row: Mapping[str, Any], preferences: Preferences, now: float) -> str:
    return say(preferences.language, "waits_one", **describe(row, preferences, now))


def _group(row: Mapping[str, Any], view: str, language: str) -> str:
    spans = {key: say_duration(language, row[f"{key}_s"]) for key in ("total", "median", "longest")}
    return say(language, "waits_group", **{**row, **spans, "name": name_of(row, view, language)})
