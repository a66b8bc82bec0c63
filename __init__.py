"""The entry that Hermes loads when this checkout is installed as a directory plugin."""

import sys
from pathlib import Path


def register(ctx: object) -> None:
    # The packages go on the path so that they outlive a reload, which evicts only this module.
    sources = sorted(Path(__file__).resolve().parent.glob("hermes_dq_*/src"))
    sys.path[:0] = [str(source) for source in sources if str(source) not in sys.path]

    from hermes_dq.core import plugin

    plugin.register(ctx)
