"""A store written by any released version opens whole, and its unfinished work goes on."""

import json
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from hermes_dq.core import __version__
from hermes_dq.core.desk import Desk
from hermes_dq.core.later.agenda import Agenda
from hermes_dq.core.waits import ledger
from tests.core.engine.world import World
from tests.core.formats.write import FIXTURES, HOME

VERSIONS = sorted(path.stem for path in FIXTURES.glob("*.sql"))


@pytest.fixture(params=VERSIONS)
def written(request, tmp_path):
    def read(suffix):
        text = (FIXTURES / f"{request.param}.{suffix}").read_text(encoding="utf-8")
        return text.replace(HOME, str(tmp_path.resolve()))

    expected = json.loads(read("json"))
    desk = Desk(tmp_path, clock=lambda: expected["now"])
    desk.store.make_folder()
    with closing(sqlite3.connect(desk.store.path)) as connection:
        connection.executescript(read("sql") + "PRAGMA journal_mode = WAL;")
    by_key = {question["idem"]: question for question in expected["get"]}
    yield SimpleNamespace(desk=desk, by_key=by_key, **expected)
    desk.store.close()


def without_additions(now, before):
    """A later version may add fields at any depth."""
    if isinstance(now, dict) and isinstance(before, dict):
        return {name: without_additions(now[name], before[name]) for name in before if name in now}
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return list(map(without_additions, now, before))
    return now


def definitions(desk):
    with desk.store.read() as tx:
        return dict(tx.connection.execute("SELECT name, sql FROM sqlite_master").fetchall())


def test_this_version_has_a_fixture():
    assert __version__.partition("+")[0] in VERSIONS, "Run: python -m tests.core.formats.write"


def test_every_question_reads_as_it_did(written):
    shown = [written.desk.get(row["code"]) for row in written.desk.list(limit=None)]
    assert without_additions(shown, written.get) == written.get


def test_every_key_is_still_taken(written):
    for key, given in written.requests.items():
        repeat = written.desk.ask(given)
        assert repeat.get("tombstone") or repeat["id"] == written.by_key[key]["id"]
    assert len(list(written.desk.list(limit=None))) == len(written.get)


def test_reminders_and_claims_are_kept(written):
    rows = [(row["text"], row["state"]) for row in Agenda(written.desk).list()]
    assert rows == [("reminder", "scheduled"), ("claim", "scheduled"), ("gone", "closed")]


def test_the_ledger_of_waits_is_kept(written):
    outcomes = {wait.outcome for wait in ledger.since(written.desk, 0)}
    assert outcomes == {"answered", "timed_out", "withdrawn", "undelivered"}


def test_it_ends_up_with_the_schema_of_a_new_store(written, tmp_path):
    """It would not if a released migration had been edited."""
    fresh = Desk(tmp_path / "fresh")
    with closing(fresh.store):
        wanted = definitions(fresh)
    assert without_additions(definitions(written.desk), wanted) == wanted
    with written.desk.store.read() as tx:
        assert tx.connection.execute("PRAGMA foreign_key_check").fetchall() == []


def test_a_worker_finishes_what_was_left_and_repeats_nothing(written, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.core.engine.world.NOON", written.now)
    with closing(World(tmp_path)) as world:
        assert [post.route.chat_id for post in world.chats.posts] == ["queued"]
        assert [resume[0] for resume in world.host.resumed] == [
            written.by_key["resume-pending"]["id"]
        ]
        assert world.get(written.by_key["sending"])["state"] == "unknown"
