"""A process that writes as fast as it can, once a line on stdin tells it to begin.

`ask HOME CHAT_ID...` asks one question in each chat. `commit DATABASE COUNT` makes that many bare
commits, as durable as the store's. Either prints how many failed, and when it finished.
"""

import sqlite3
import sys
import time

from hermes_dq.core import Client, Error


def asking(home, *chat_ids):
    client = Client(home)
    client.list(limit=1)
    return lambda chat_id: client.ask("Deploy?", ("Yes", "No"), to=f"telegram:{chat_id}"), chat_ids


def committing(path, count):
    database = sqlite3.connect(path, timeout=30, isolation_level=None)
    database.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
    return lambda n: database.execute("INSERT INTO numbers VALUES (?)", (n,)), range(int(count))


def main(kind, *arguments):
    write, items = {"ask": asking, "commit": committing}[kind](*arguments)
    failures = 0
    print("ready", flush=True)
    input()
    for item in items:
        try:
            write(item)
        except (Error, sqlite3.Error):
            failures += 1
    print(failures, time.monotonic(), flush=True)
    sys.stdin.read()  # Exiting now would take time from those that are still writing.


if __name__ == "__main__":
    main(*sys.argv[1:])
