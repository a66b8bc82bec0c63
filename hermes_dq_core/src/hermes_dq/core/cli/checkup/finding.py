"""One line of `doctor`'s report."""

from __future__ import annotations

from typing import Literal, NamedTuple

from hermes_dq.core.questions.errors import Error

RESTART = "Run: hermes gateway restart"


class Finding(NamedTuple):
    level: Literal["ok", "note", "fail"]
    message: str
    fix: str | None = None

    @classmethod
    def from_error(cls, error: Error) -> Finding:
        return cls("fail", f"{error.message[0].upper()}{error.message[1:]}.", error.hint)
