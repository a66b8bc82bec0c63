import hermes_dq.vk
from hermes_dq.core.testing import DriverContract
from tests.driver_vk.community import ADA, BOB, DM, GROUP, LANE, community


class TestVk(DriverContract):
    driver = hermes_dq.vk
    routes = (DM, GROUP, LANE)
    users = (str(ADA), str(BOB))

    def standin(self):
        return community()
