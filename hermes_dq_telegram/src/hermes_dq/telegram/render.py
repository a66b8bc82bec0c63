"""Cards as Bot API payloads. No parse mode is ever set, so there is nothing to escape."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from hermes_dq.core.driver import Capabilities, Card, Choice, Part, clip, split_text, utf16_units

MAX_MESSAGE = 4096
MAX_TEXT = 3500
"""The rest of a message is kept for the line of mentions."""
MAX_BUTTONS = 24
MAX_LABEL = 32
"""The Bot API takes longer labels, but a phone cuts them at about this width."""
MAX_ENTITIES = 100
"""Telegram drops any beyond these without a word."""
MAX_MENTIONS = 50

_USERNAME = re.compile(r"(?<![A-Za-z0-9])@[A-Za-z0-9_]+")


def render_card(card: Card, limits: Capabilities) -> list[Part] | None:
    if len(card.choices) > MAX_BUTTONS:
        return None
    listed = not all(_fits(choice.label, _room(card)) for choice in card.choices)
    keyboard = _keyboard(card, numbered=listed) if card.is_open else []
    text = card.text(listed=listed, typed=not (card.choices and keyboard))
    *leading, last = split_text(text, limits.max_text)
    native = {"inline_keyboard": keyboard} if keyboard else None
    return [*map(Part, leading), Part(last, native, card.mentions)]


def _room(card: Card) -> int:
    """What is left of a button for its label."""
    return MAX_LABEL - (len("☐ ") if card.multi_select else 0)


def _fits(label: str, room: int) -> bool:
    return utf16_units(label) <= room and label.splitlines() == [label]


def _keyboard(card: Card, *, numbered: bool) -> list[list[dict[str, str]]]:
    captions = [_caption(card, choice, numbered=numbered) for choice in card.choices]
    buttons = [
        {"text": caption, "callback_data": choice.token}
        for caption, choice in zip(captions, card.choices, strict=True)
    ]
    # The buttons of a row share its width equally, and each loses some to padding.
    widest = max(map(utf16_units, captions), default=0)
    per_row = min(4, max(1, MAX_LABEL // (widest + 2)))
    rows = [buttons[start : start + per_row] for start in range(0, len(buttons), per_row)]
    extras = [
        {"text": button.label, "callback_data": button.token}
        for button in (card.other, card.done)
        if button
    ]
    return [*rows, extras] if extras else rows


def _caption(card: Card, choice: Choice, *, numbered: bool) -> str:
    caption = choice.label
    if numbered:
        caption = clip(f"{choice.position}. {' '.join(caption.split())}", _room(card))
    if card.multi_select:
        caption = f"{'☑' if choice.selected else '☐'} {caption}"
    return caption


def with_entities(text: str, names: Mapping[str, str]) -> tuple[str, list[dict[str, Any]]]:
    """`text` below a line that pings the users in `names`, and entities that ping nobody else."""
    entities: list[dict[str, Any]] = []
    line = ""
    for user_id, name in names.items():
        room = (MAX_MESSAGE - MAX_TEXT) // len(names) - len(", ")
        shown = clip(" ".join(name.replace("@", " ").split()) or user_id, room)
        line += ", " if line else ""
        user = {"id": int(user_id), "is_bot": False, "first_name": shown}
        entities.append(
            {**_span(line + shown, len(line), None), "type": "text_mention", "user": user}
        )
        line += shown
    text = f"{line}\n{text}" if line else text

    # Telegram makes a mention of every @username, except inside code.
    spans = [match.span() for match in _USERNAME.finditer(text)]
    last = MAX_ENTITIES - MAX_MENTIONS - 1
    if len(spans) > last:
        spans[last:] = [(spans[last][0], spans[-1][1])]
    entities += ({**_span(text, start, end), "type": "code"} for start, end in spans)
    return text, entities


def _span(text: str, start: int, end: int | None) -> dict[str, int]:
    return {"offset": utf16_units(text[:start]), "length": utf16_units(text[start:end])}
