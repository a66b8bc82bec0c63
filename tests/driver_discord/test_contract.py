import hermes_dq.discord
from hermes_dq.core.testing import DriverContract
from tests.driver_discord.rig import ADA, BOB, CHANNEL, DM, THREAD, discord_rig


class TestDiscord(DriverContract):
    driver = hermes_dq.discord
    routes = (DM, CHANNEL, THREAD)
    users = (ADA, BOB)

    def standin(self):
        return discord_rig()
