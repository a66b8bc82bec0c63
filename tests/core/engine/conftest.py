import pytest

from tests.core.engine.world import World


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.delenv("HERMES_TIMEZONE", raising=False)
    world = World(tmp_path)
    yield world
    world.close()
