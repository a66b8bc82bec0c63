"""Measure speed and memory on a real gateway, each figure beside its baseline.

It exits with 1 if a target is missed. Anything else that the machine is doing shows in the figures.
"""

import argparse
import os
import sys
import time

from tests.bench import figures
from tests.bench.rig import Sizes
from tests.bench.rows import ROWS, measure
from tests.harness.gateway import generation_of, hermes_python


def main(argv, sizes):
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; default: all")
    names = parser.parse_args(argv).rows or ROWS
    if unknown := set(names) - set(ROWS):
        parser.error(f"no row named {', '.join(unknown)}; choose from {', '.join(ROWS)}")

    print(f"{figures.machine()}, {generation_of(hermes_python())} Hermes")
    print(f"Load average before: {os.getloadavg()[0]:.2f}\n\n{figures.HEADING}", flush=True)
    started, verdicts = time.monotonic(), []
    for figure in measure(names, sizes):
        print(figure.line(), flush=True)
        verdicts.append(figure.is_met)
    print(
        f"\n{verdicts.count(True)} targets met and {verdicts.count(False)} missed, "
        f"in {time.monotonic() - started:.0f} s. Load average after: {os.getloadavg()[0]:.2f}"
    )
    return int(False in verdicts)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], Sizes()))
