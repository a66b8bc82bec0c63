"""A card as LINE message objects.

Quick replies vanish with the next message in the chat and never show on a computer, so the
text always lists every option and says how to type an answer.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hermes_dq.core.driver import Card, Part, clip, split_text, utf16_units

MAX_QUICK_REPLIES = 13
MAX_LABEL = 20
MAX_MENTIONS = 20
MAX_TEXT = 5000 - MAX_MENTIONS * len("{m00} ")


def text_size(text: str) -> int:
    return utf16_units(_escape(text))


def render_card(card: Card) -> list[Part] | None:
    """`None` for a card that quick replies cannot answer."""
    if not card.is_open or card.multi_select or not 1 <= len(card.choices) <= MAX_QUICK_REPLIES:
        return None
    labels = [choice.label for choice in card.choices]
    if any(label != _shorten(label) for label in labels):
        labels = [_shorten(choice.line) for choice in card.choices]
    if len(set(labels)) < len(labels):
        return None
    # Message actions, not postbacks: Hermes drops those, and in a group they may name no sender.
    items = [
        {"type": "action", "action": {"type": "message", "label": label, "text": choice.typed}}
        for choice, label in zip(card.choices, labels, strict=True)
    ]
    *before, last = split_text(card.text(), MAX_TEXT, text_size)
    return [*map(Part, before), Part(last, {"quickReply": {"items": items}}, card.mentions)]


def message_object(part: Part) -> dict[str, Any]:
    """A `text` message has no markup. Only a `textV2` can mention, through `{placeholders}`."""
    controls = part.native or {}
    if not part.mentions:
        return {"type": "text", "text": part.text, **controls}
    substitution = _substitution(part.mentions[:MAX_MENTIONS])
    names = " ".join(f"{{{key}}}" for key in substitution)
    text = f"{names}\n{_escape(part.text)}"
    return {"type": "textV2", "text": text, "substitution": substitution, **controls}


def _substitution(user_ids: Sequence[str]) -> dict[str, Any]:
    return {
        f"m{index}": {"type": "mention", "mentionee": {"type": "user", "userId": user_id}}
        for index, user_id in enumerate(user_ids)
    }


def _escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _shorten(text: str) -> str:
    return clip(" ".join(text.split()), MAX_LABEL)
