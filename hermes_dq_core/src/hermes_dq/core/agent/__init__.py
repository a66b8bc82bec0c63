"""What the agent and the chat get: the tool, its skill and `/questions`."""

from __future__ import annotations

from hermes_dq.core.host import Extensions


def register(extensions: Extensions) -> None:
    pass
