"""Measuring and cutting text in a platform's own units."""

from __future__ import annotations

from collections.abc import Callable


def utf16_units(text: str) -> int:
    """The length that most chat platforms count: an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _longest_fit(text: str, limit: int, size: Callable[[str], int]) -> int:
    low, high = 1, min(len(text), limit)
    while low < high:
        middle = (low + high + 1) // 2
        if size(text[:middle]) <= limit:
            low = middle
        else:
            high = middle - 1
    return low


def split_text(text: str, limit: int, size: Callable[[str], int] = utf16_units) -> list[str]:
    """Cut `text` into pieces of at most `limit`, after a line or a word where one is near.

    Joined again, the pieces are `text`, less any piece that would hold only white space:
    platforms refuse such a message.
    """
    pieces = []
    while size(text) > limit and len(text) > 1:
        end = _longest_fit(text, limit, size)
        end = text.rfind("\n", end // 2, end) + 1 or text.rfind(" ", end // 2, end) + 1 or end
        pieces.append(text[:end])
        text = text[end:]
    return [piece for piece in (*pieces, text) if piece.strip()]


def clip(text: str, limit: int, size: Callable[[str], int] = utf16_units) -> str:
    """`text` if it fits in `limit`, else its start and an ellipsis."""
    if size(text) <= limit:
        return text
    return text[: _longest_fit(text, limit - size("…"), size)].rstrip() + "…"
