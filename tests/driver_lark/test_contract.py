import hermes_dq.lark
from hermes_dq.core.testing import DriverContract
from tests.driver_lark.feishu import ADA, BOB, DM, GROUP, TOPIC, feishu


class TestLark(DriverContract):
    driver = hermes_dq.lark
    routes = (DM, GROUP, TOPIC)
    users = (ADA.open_id, BOB.open_id)

    def standin(self):
        return feishu()
