"""The named queries in `queries/`. `outbox.claim` is `-- name: claim` in `outbox.sql`."""

from __future__ import annotations

from functools import cache
from pathlib import Path


@cache
def _queries_in(file: str) -> dict[str, str]:
    source = (Path(__file__).parent / "queries" / f"{file}.sql").read_text(encoding="utf-8")
    sections = (section.partition("\n") for section in source.split("-- name: ")[1:])
    return {name.strip(): text.strip() for name, _, text in sections}


def query(name: str) -> str:
    file, _, inner = name.partition(".")
    return _queries_in(file)[inner]
