import pytest

from hermes_dq.core.desk import Desk
from hermes_dq.core.questions.waiting import Wait
from hermes_dq.core.waits import ledger


class Clock:
    now = 1_804_255_200.0  # Friday 5 March 2027, 14:00 UTC.

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def desk(tmp_path, monkeypatch, clock):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    monkeypatch.setenv("HERMES_TIMEZONE", "Asia/Tokyo")
    desk = Desk(tmp_path, clock)
    yield desk
    desk.store.close()


@pytest.fixture
def waited(desk, clock):
    def add(kind, wait_s, outcome="answered", *, ago=0, platform="telegram", session="s1"):
        ledger.add(desk, [Wait(clock.now - ago, session, platform, kind, outcome, wait_s)])

    return add
