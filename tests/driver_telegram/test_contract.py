import hermes_dq.telegram
from hermes_dq.core.driver import Route
from hermes_dq.core.testing import DriverContract
from tests.driver_telegram.bot_api import ADA, BOB, FORUM_ID, GROUP_ID, TOPIC_ID, bot_api


class TestTelegram(DriverContract):
    driver = hermes_dq.telegram
    routes = (
        Route("telegram", str(ADA.id), "dm"),
        Route("telegram", str(ADA.id), "dm", str(TOPIC_ID)),
        Route("telegram", str(GROUP_ID), "group"),
        Route("telegram", str(FORUM_ID), "forum", str(TOPIC_ID)),
        Route("telegram", str(FORUM_ID), "group", "1"),
    )
    users = (str(ADA.id), str(BOB.id))

    def standin(self):
        return bot_api()
