"""Reading a request from the bytes of a file, however an editor or a shell saved it."""

from __future__ import annotations

import json
from typing import Any

from hermes_dq.core.questions.errors import InvalidInput
from hermes_dq.core.questions.text import clip

MAX_BYTES = 256 * 1024


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            shown = clip(name, 60)
            raise InvalidInput(
                f"repeated JSON key {shown!r}", field=shown, hint="Give each key once."
            )
        fields[name] = value
    return fields


def read_request(data: bytes) -> object:
    """Parse JSON in UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    if len(data) > MAX_BYTES:
        raise InvalidInput(
            "request is over 256 KiB", field="request", hint="Shorten it; link to long material."
        )
    try:
        return json.loads(data, object_pairs_hook=_refuse_repeats)
    except InvalidInput:
        raise
    except UnicodeDecodeError as error:
        raise InvalidInput(str(error), field="request", hint="Save the file as UTF-8.") from None
    except RecursionError:
        raise InvalidInput(
            "request is nested too deeply", field="request", hint="Send one flat JSON object."
        ) from None
    except ValueError as error:
        raise InvalidInput(
            str(error),
            field="request",
            hint="Send one JSON object, with straight double quotes, no comments and no "
            "trailing commas.",
        ) from None
