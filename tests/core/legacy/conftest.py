import pytest

from hermes_dq.core.desk import Desk
from tests.core.legacy.older import OlderHome


@pytest.fixture
def older(tmp_path):
    return OlderHome(tmp_path)


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.store.close()
