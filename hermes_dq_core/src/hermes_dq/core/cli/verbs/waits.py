"""`waits`: how long Hermes stood still for a person, and on what."""

from __future__ import annotations

import argparse
from dataclasses import replace

from hermes_dq.core.cli import exits
from hermes_dq.core.cli.console import Console
from hermes_dq.core.cli.table import Column
from hermes_dq.core.engine.preferences import Preferences
from hermes_dq.core.questions.wording import say, say_duration
from hermes_dq.core.waits import chat, ledger, query
from hermes_dq.core.waits.report import report

EXAMPLES = ("waits", "waits 7d days", "waits all recent 20 --json", "waits clear")

_GROUPS = {"kinds": "KIND", "platforms": "PLATFORM", "days": "DAY"}
_COUNTS = ("waits", "answered", "unanswered")
_SPANS = ("total", "median", "longest")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="WORD",
        help="a period (session, all, or a duration; 24h by default) and a view (platforms, days, "
        f"or recent with a count up to {query.MAX_RECENT}), in any order; or clear, alone",
    )


def run(args: argparse.Namespace, console: Console) -> int:
    if query.is_clear(args.words):
        count = ledger.clear(console.desk)
        console.result({"cleared": count}, say("en", "waits_cleared", count=count))
        return exits.DONE
    asked = query.parse(args.words, command=f"{console.program} waits")
    preferences = replace(Preferences.read(console.desk.settings), language="en")
    figures = report(console.desk, asked, preferences.zone)
    console.result(figures, chat.heading(figures, "en"))
    if console.json or not figures["rows"]:
        return exits.DONE
    console.print("")
    if asked.view == "recent":
        now = console.desk.store.clock()
        columns = [*map(Column, ("WHEN", "KIND", "PLATFORM", "ENDED")), Column("WAIT", right=True)]
        rows = [[*chat.describe(row, preferences, now).values()] for row in figures["rows"]]
    else:
        columns = [Column(_GROUPS[asked.view], shrinks=True)]
        columns += [Column(name.upper(), right=True) for name in _COUNTS + _SPANS]
        rows = [
            [
                chat.name_of(row, asked.view, "en"),
                *(row[name] for name in _COUNTS),
                *(say_duration("en", row[f"{name}_s"]) for name in _SPANS),
            ]
            for row in figures["rows"]
        ]
    console.table(columns, rows)
    return exits.DONE
