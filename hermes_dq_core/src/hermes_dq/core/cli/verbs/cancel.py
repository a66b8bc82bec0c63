"""`cancel`: withdraw a question."""

from __future__ import annotations

import argparse

from hermes_dq.core.cli import exits
from hermes_dq.core.cli.console import Console

EXAMPLES = ("cancel 4821",)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the question's id, or the code on its card")


def run(args: argparse.Namespace, console: Console) -> int:
    console.json = True
    cancelled = console.desk.cancel(args.id)
    console.result({"cancelled": cancelled})
    if not cancelled:
        question = console.desk.get(args.id)
        if question is None:
            console.note("No question has this id.")
        elif question.get("outcome"):
            console.note(f"The question had already closed: {question['outcome']}.")
        elif console.desk.wake():
            console.note("Its card is being sent right now. Try again in a moment.")
        else:
            console.note("The gateway stopped while sending its card. Start it, then try again.")
    return exits.DONE
