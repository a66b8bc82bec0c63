"""Takes docs/images/dashboard.png, of the real dashboard on made-up questions.

Run it with `python -m tests.dashboard.picture`.
"""

import random

from tests.dashboard.rig import Dashboard, open_browser
from tests.dashboard.stock import HOUR, Stock
from tests.harness import CHECKOUT, Gateway
from tests.standins.telegram import TelegramStandIn

PICTURE = CHECKOUT / "docs" / "images" / "dashboard.png"


def fill(stock):
    dice = random.Random(4)
    for days_ago in range(30):
        for kind, most_s in (("approval", 400), ("clarify", 900), ("deferred", 6 * HOUR)):
            if dice.random() < 0.75:
                stock.waited(kind, dice.uniform(0.1, 1) * most_s, days_ago)
    stock.ago_s = 5.5 * HOUR
    renewal = stock.deliver(stock.ask("Renew the staging certificate?", "Renew", "Skip", tag="ops"))
    stock.ago_s = 3.4 * HOUR
    stock.answer(renewal, "Renew")
    team = {"chat_id": "-1007345", "chat_type": "group", "responders": ["48211", "50977", "61304"]}
    vote = stock.ask("Deploy 4.2 to production?", "Deploy", "Hold", tag="release", quorum=2, **team)
    stock.deliver(vote)
    stock.ago_s = 0.8 * HOUR
    stock.answer(vote, "Deploy")
    slack = {"platform": "slack", "chat_id": "D07QK2M", "user_id": "U04H8LN", "scope_id": "T01"}
    stock.ask("Refund order 7731 in full?", "Refund", "Decline", tag="billing", **slack)
    stock.ago_s = 0.2 * HOUR
    stock.deliver(stock.ask("Which region gets the new replica?", "Ireland", "Ohio"))
    stock.ago_s = 0
    stock.later("2h30m", "The nightly backup finished", claim=True)


def main():
    with Gateway(TelegramStandIn(), start=False) as gateway, open_browser() as browser:
        fill(Stock(gateway.home))
        gateway.start()
        page = browser.new_page(viewport={"width": 1280, "height": 700}, locale="en-GB")
        page.goto(f"{Dashboard(gateway).url}/questions")
        for text in ("The platform is not connected", "nightly backup", "As a table"):
            page.get_by_text(text).wait_for()
        page.get_by_role("link", name="Questions").scroll_into_view_if_needed()
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
