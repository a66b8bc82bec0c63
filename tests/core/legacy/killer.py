"""For each line `STEP HOME` on stdin, convert that home in a child that is killed at that step.

A step is a line of the conversion, when it is first reached. Prints each child's exit code.
"""

import os
import signal
import sys
from pathlib import Path

from hermes_dq.core.desk import Desk
from hermes_dq.core.legacy import tables, upgrade
from hermes_dq.core.store import schema


def convert(home, last_step):
    reached = set()

    def on_line(frame, _event, _argument):
        reached.add((frame.f_code, frame.f_lineno))
        if len(reached) == last_step:
            os.kill(os.getpid(), signal.SIGKILL)
        return on_line

    def on_call(frame, _event, _argument):
        code = frame.f_code
        is_step = code.co_filename == upgrade.__file__ or code in (
            schema.create.__code__,
            schema.apply_migrations.__code__,
            tables.convert.__code__,
            tables._Import.run.__code__,
        )
        return on_line if is_step else None

    sys.settrace(on_call)
    with Desk(home).store.read():
        os._exit(0)


if __name__ == "__main__":
    for line in sys.stdin:
        step, _, home = line.strip().partition(" ")
        if (child := os.fork()) == 0:
            convert(Path(home), int(step))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
