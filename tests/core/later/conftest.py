import pytest

from tests.core.later.rig import LaterWorld


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.delenv("HERMES_TIMEZONE", raising=False)
    world = LaterWorld(tmp_path.resolve())
    yield world
    world.close()
