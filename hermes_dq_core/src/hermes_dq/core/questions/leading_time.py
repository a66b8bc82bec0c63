"""Telling where a time ends and a sentence begins, as in `/later tomorrow 9:00 call Bob`."""

from __future__ import annotations

import re
from itertools import islice

from hermes_dq.core.questions.errors import InvalidInput
from hermes_dq.core.questions.times import (
    AMBIGUOUS_DATE,
    DAY,
    MAX_CHARACTERS,
    UNITS_S,
    WEEKDAYS,
    WHEN_HINT,
    not_a_time,
    read_day_and_clock,
    read_duration,
    read_iso,
    tidy,
)

_MAX_WORDS = 12

# What may follow a time and still be part of it, by what the time has left unsaid.
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_EVENING = r"(?:in the |this |at )?(?:afternoon|evening|night|tonight)"
_MORE_CLOCK = (
    r"(?:(?:at|by|around|before|after|from) |@ ?)\d[\w:.]*"
    r"|(?!1[:-]1\b)\d{1,2}(?:(?:[:-]|[.h]\d)\d[\w:.]*|[,;:]| ?(?:[ap]\.?m|o.?clock))|0\d{3}"
    rf"|(?:in the |at |by )?(?:morning|noon|midday|midnight)|{_EVENING}"
)
_MORE_OF_CLOCK = (
    r"[ap]\.?m|(?:utc|gmt|msk|[ecmp][sd]t|[cew]es?t|[bijk]st|ae[sd]t)(?:[+-][\d:]+)?"
    r"|[+-](?:0\d|\d\d?:\d\d|\d{4})"
)
_MORE_DAY = (
    rf"(?:(?:on|this|next|from) )?(?:{DAY}|tues|thur|thurs)|next (?:week|month|year)"
    r"|(?:the )?day after tomorrow|in (?:\d+|a) ?(?:d|days?|w|weeks?|months?)"
    rf"|(?:on )?(?:{AMBIGUOUS_DATE}|{_MONTH} \d\w*|(?:the )?\d\w* (?:of )?{_MONTH})"
    r"|on the \d\d?(?:st|nd|rd|th)"
)
_MORE_DURATION = rf"and (?:a half|[\d.]+ ?(?:{'|'.join(UNITS_S)}))"


def split_when(text: str) -> tuple[str, str]:
    """The longest time that `text` starts with, and the rest as it was written.

    It is refused if the rest starts like more of the time, which would then be wrong.
    """
    ends = [word.end() for word in islice(re.finditer(r"\S+", text), _MAX_WORDS)]
    for end in reversed(ends):
        when, rest = re.sub(r"[,;:.]$", "", text[:end]).strip(), text[end:].strip()
        more = _what_could_follow(tidy(when))
        if more is None:
            continue
        start = tidy(rest[:MAX_CHARACTERS])
        for pattern in more:
            if found := re.match(rf"(?:{pattern})(?![\w'\u2019])", start):
                raise InvalidInput(
                    f"the time is unclear at '{found[0]}'",
                    field="when",
                    hint=f"{WHEN_HINT} If that is the text, start it with another word.",
                )
        return when, rest
    raise not_a_time(text[: ends[0]] if ends else "", "when", WHEN_HINT)


def _what_could_follow(words: str) -> list[str] | None:
    """Patterns for words that would change this time. `None` if `words` are no time."""
    if (seconds := read_duration(words)) is not None:
        return [_MORE_DURATION, _MORE_CLOCK, _MORE_DAY] if seconds >= 86400 else [_MORE_DURATION]
    if re.search(r" [+-](?:\d\d|[1-9]\d{3})$", words):
        return None  # Set apart, "-10" is more likely the text than an offset.
    named = read_day_and_clock(words)
    if named is None:
        return [_MORE_OF_CLOCK] if read_iso(words) else None
    day, clock = named
    more = [_MORE_CLOCK if clock is None else _MORE_OF_CLOCK]
    if clock is not None and clock.hour < 12:
        more.append(_EVENING)
    if day is None or day in WEEKDAYS:
        more.append(_MORE_DAY)
    return more
