"""`list`: questions as a table, as JSON or as CSV."""

from __future__ import annotations

import argparse
import csv
import re
import sys
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain

from hermes_dq.core.cli import exits
from hermes_dq.core.cli.answers import Question, chosen
from hermes_dq.core.cli.console import Console
from hermes_dq.core.cli.table import Column
from hermes_dq.core.cli.terminal import printable
from hermes_dq.core.questions.states import STATES

EXAMPLES = ("list --state sent", "list --all --tag deploy --format csv > deploys.csv")
FLAGS = {"limit": "--limit", "state": "--state", "tag": "--tag"}

_DEFAULT_LIMIT = 50
_CSV_COLUMNS = ("id", "tag", "created", "closed", "outcome", "question", "answer", "user_id")
_TABLE_COLUMNS = (
    Column("CODE"),
    Column("STATE"),
    Column("AGE", right=True),
    Column("TAG", shrinks=True, optional=True),
    Column("QUESTION", shrinks=True),
    Column("ANSWER", shrinks=True),
    Column("REASON", optional=True),
)


def configure(parser: argparse.ArgumentParser) -> None:
    how_many = parser.add_mutually_exclusive_group()
    how_many.add_argument("--limit", type=int, metavar="N", help="1 to 200; default: 50")
    how_many.add_argument("--all", action="store_true", help="every question")
    parser.add_argument("--state", metavar="S", help=", ".join(STATES))
    parser.add_argument("--tag", metavar="T", help="only those with this tag")
    parser.add_argument(
        "--format",
        choices=("table", "json", "csv"),
        help="default: a table on a terminal, else JSON",
    )


def run(args: argparse.Namespace, console: Console) -> int:
    form = "json" if console.json else args.format or ("table" if console.is_terminal else "json")
    console.json = form == "json"
    limit = None if args.all else _DEFAULT_LIMIT if args.limit is None else args.limit
    rows = console.desk.list(limit=limit, state=args.state, tag=args.tag)
    # Reading one row first makes any failure come before any output.
    first = next(rows, None)
    questions = [] if first is None else chain([first], rows)

    if form == "json":
        console.results(questions)
    elif form == "csv":
        _write_csv(console, questions)
    elif first is None:
        console.note("No questions match." if args.state or args.tag else "No questions yet.")
    else:
        console.table(_TABLE_COLUMNS, _table_rows(questions))
    return exits.DONE


def _table_rows(questions: Iterable[Question]) -> Iterator[tuple[object, ...]]:
    now = time.time()
    for question in questions:
        request = question.get("request", {})
        yield (
            question.get("code") or question["id"],
            question.get("outcome") or question["state"],
            _age(now - question["created"]) if "created" in question else None,
            request.get("tag"),
            request.get("question", "(deleted)"),
            ", ".join(chosen(question)),
            question.get("reason"),
        )


def _age(seconds: float) -> str:
    for unit, size_s in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size_s:
            return f"{seconds // size_s:.0f}{unit}"
    return f"{max(0, int(seconds))}s"


def _write_csv(console: Console, questions: Iterable[Question]) -> None:
    zone = console.desk.settings.zone()

    def iso(moment: float | None) -> str | None:
        if moment is None:
            return None
        return datetime.fromtimestamp(moment, zone).isoformat(timespec="seconds")

    writer = csv.writer(sys.stdout)
    writer.writerow(_CSV_COLUMNS)
    for question in questions:
        request, answer = question.get("request", {}), question.get("answer") or {}
        cells = (
            question["id"],
            request.get("tag"),
            iso(question.get("created")),
            iso(question.get("closed")),
            question.get("outcome"),
            request.get("question"),
            "\n".join(chosen(question)),
            answer.get("user_id"),
        )
        texts = (_as_text(cell or "") for cell in cells)
        writer.writerow(map(printable, texts) if console.is_terminal else texts)


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return "'" + cell if re.match(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@＝＋－＠]", cell) else cell
