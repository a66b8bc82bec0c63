import hermes_dq.slack
from hermes_dq.core.testing import DriverContract
from tests.driver_slack.rig import ADA, BOB, CHANNEL, DM, THREAD, slack_rig


class TestSlack(DriverContract):
    driver = hermes_dq.slack
    routes = (DM, CHANNEL, THREAD)
    users = (ADA, BOB)

    def standin(self):
        return slack_rig()
