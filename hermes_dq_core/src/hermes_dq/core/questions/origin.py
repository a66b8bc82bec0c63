"""Who asked, and so who hears the result."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hermes_dq.core.questions.route import Route, route_fields, route_from


@dataclass(frozen=True, slots=True)
class Origin:
    """The chat and person of the turn that asked, else those of the question's first card."""

    route: Route
    user_id: str

    def to_json(self) -> dict[str, str | None]:
        return {**route_fields(self.route), "user_id": self.user_id}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Origin:
        return cls(route_from(fields), fields["user_id"])
