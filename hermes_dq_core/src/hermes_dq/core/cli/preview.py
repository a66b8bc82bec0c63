"""A card on the terminal, for `ask --dry-run`."""

from __future__ import annotations

import json
from collections.abc import Sequence

from hermes_dq.core.cli.console import Console
from hermes_dq.core.driver import Part


def print_preview(console: Console, parts: Sequence[Part]) -> None:
    """Each message's text, and under it the platform's own payload if there is one."""
    messages = [{"text": part.text, "native": part.native} for part in parts]
    console.result(messages, "\n\n---\n\n".join(map(_shown, parts)))


def _shown(part: Part) -> str:
    if not part.native:
        return part.text
    return f"{part.text}\n\n{json.dumps(part.native, ensure_ascii=False)}"
