"""The command, as `hermes-dq` and as `hermes deferred-questions`.

Both forms hand their words to one parser, so their output and exit codes cannot drift apart.
"""

from __future__ import annotations

import argparse
import gc
import sys
from collections.abc import Sequence
from pathlib import Path

from hermes_dq.core.cli.dispatch import dispatch


def main(argv: Sequence[str] | None = None) -> int:
    """Run `hermes-dq` and return its exit code."""
    code = dispatch("hermes-dq", sys.argv[1:] if argv is None else argv)
    if argv is None:
        gc.freeze()  # The process is about to end, and its last collections would take 15 ms.
    return code


def configure(parser: argparse.ArgumentParser) -> None:
    """Have Hermes's parser collect every word after `deferred-questions`, flags included."""
    parser.prefix_chars = "\0"
    parser.add_argument("words", nargs=argparse.REMAINDER)


def run(args: argparse.Namespace, home: Path) -> int:
    """Run `hermes deferred-questions` in the profile that Hermes chose."""
    return dispatch("hermes deferred-questions", _as_typed(args.words), home)


def _as_typed(words: list[str]) -> list[str]:
    """Hermes joins the words after `--continue` into one, taking them for a session's name."""
    if "deferred-questions" in sys.argv:
        typed = sys.argv[sys.argv.index("deferred-questions") + 1 :]
        if " ".join(typed) == " ".join(words):
            return typed
    return words
