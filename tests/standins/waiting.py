"""Tests wait for conditions, never for a length of time."""

import time

# Only a failing test waits this long, so it is sized for a machine under heavy load.
TIMEOUT_S = 90


def wait_until(condition, what="the condition", *, timeout=TIMEOUT_S, interval=0.02):
    """Return the first truthy value of `condition()`; fail, naming `what`, if none comes."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {timeout} s in vain for {what}")
        time.sleep(interval)
    return value
