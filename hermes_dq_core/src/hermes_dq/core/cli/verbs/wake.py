"""`wake`: nudge the gateway's worker."""

from __future__ import annotations

import argparse

from hermes_dq.core.cli import exits
from hermes_dq.core.cli.console import Console

EXAMPLES = ("wake",)


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes no arguments."""


def run(args: argparse.Namespace, console: Console) -> int:
    console.json = True
    console.result({"notification_sent": console.desk.wake()})
    return exits.DONE
