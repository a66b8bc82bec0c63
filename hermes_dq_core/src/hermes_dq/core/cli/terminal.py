"""Showing other people's text on a terminal: measuring it, and keeping it from being obeyed."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from typing import TextIO

# Controls but tab and newline, line separators, bidi overrides and isolates, lone surrogates.
UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"

_JOINER = "\u200d"
_AS_EMOJI = "\ufe0f"
_STYLES = {"bold": 1, "red": 31, "green": 32, "yellow": 33}


def printable(text: str) -> str:
    """`text` with everything that a terminal would act on written as an escape, such as `\\x1b`."""
    return re.sub(UNSAFE, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def width(text: str) -> int:
    """How many columns printable `text` takes."""
    return len(text) if text.isascii() else sum(size for _, size in _glyphs(text))


def shorten(text: str, columns: int) -> str:
    """`text` if it fits, else as many whole glyphs as do, and an ellipsis."""
    kept, used = "", 0
    for glyph, size in _glyphs(text):
        used += size
        if used > columns:
            return kept + "…"
        if used < columns:
            kept += glyph
    return text


def columns_of(stream: TextIO) -> int | None:
    """The width to fit into; None where the output is not for a screen."""
    if not stream.isatty():
        return None
    given = os.environ.get("COLUMNS", "")
    try:
        return (int(given) if given.isdecimal() else os.get_terminal_size(stream.fileno())[0]) or 80
    except (OSError, ValueError):
        return 80


def styled(text: str, style: str, stream: TextIO) -> str:
    if not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def _glyphs(text: str) -> Iterator[tuple[str, int]]:
    """Each run of characters that is drawn as one, and its width."""
    glyph, size = "", 0
    for character in text:
        if glyph and _continues(glyph, size, character):
            glyph += character
            if character == _AS_EMOJI or _is_flag_half(character):
                size = 2
            continue
        if glyph:
            yield glyph, size
        is_wide = unicodedata.east_asian_width(character) in ("W", "F")
        glyph, size = character, 0 if _takes_no_room(character) else 1 + is_wide
    if glyph:
        yield glyph, size


def _continues(glyph: str, size: int, character: str) -> bool:
    if _is_flag_half(character):
        return len(glyph) == 1 and _is_flag_half(glyph)
    is_skin_tone = "\U0001f3fb" <= character <= "\U0001f3ff"
    return _takes_no_room(character) or (size == 2 and (is_skin_tone or glyph[-1] == _JOINER))


def _takes_no_room(character: str) -> bool:
    is_hangul_tail = "\u1160" <= character <= "\u11ff"
    return is_hangul_tail or unicodedata.category(character) in ("Mn", "Me", "Cf")


def _is_flag_half(character: str) -> bool:
    return "\U0001f1e6" <= character <= "\U0001f1ff"
