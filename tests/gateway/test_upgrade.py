"""A real gateway takes over a home that the older plugin left."""

import json
import re
import time
from types import SimpleNamespace

import pytest

from hermes_dq.core.desk import Desk
from tests.core.legacy.older import SECOND_OPTION, OlderHome, dump
from tests.gateway.asking import adopt, ask
from tests.gateway.probe import PROBE, probe
from tests.harness import Gateway, wait_until
from tests.harness.profile import PLUGIN_ID
from tests.standins.telegram import TelegramStandIn


def status_path(gateway):
    return gateway.home / "deferred-questions" / "telegram-runtime.json"


def status_with(gateway, **wanted):
    def reached():
        path = status_path(gateway)
        status = json.loads(path.read_text()) if path.exists() else {}
        return wanted.items() <= status.items() and status

    return wait_until(reached, f"the status file to have {wanted}")


@pytest.fixture(scope="class")
def upgraded():
    """Each old question has a chat to itself, named after its key."""
    with Gateway(TelegramStandIn(), plugins=PROBE, start=False) as gateway:
        older, telegram = OlderHome(gateway.home), gateway["telegram"]
        chats, cards = {}, {}

        def add(key, state, *, posted=True, **rest):
            chat = chats[key] = telegram.dm()
            card = cards[key] = chat.post(telegram.bot, "An old card") if posted else None
            has_receipt = posted and state not in ("sending", "unknown")
            older.add(key, state, str(card.id) if has_receipt else None, **chat.route, **rest)
            if card:
                row = [
                    {"text": button["label"], "callback_data": button["token"]}
                    for button in older.printed[key]["snapshot"]["buttons"]
                ]
                card.markup = {"inline_keyboard": [row]}

        add("sending", "sending", posted=False)
        add("unknown", "unknown", diagnostic="transport_exception")
        add("dispatching", "answered", answer=SECOND_OPTION, resume="dispatching", edit="done")
        add("overdue", "sent", expires_at=older.now - 5, continue_agent=True)
        add("resume", "answered", answer=SECOND_OPTION, resume="pending", edit="pending")
        add("pressed", "sent")
        add("typed", "sent")
        add("queued", "queued", posted=False, expires_at=int(older.now * 1000))
        gateway.model.when(older.id("resume")).reply("Carrying on")
        gateway.start()
        status_with(gateway, live=True)
        desk = Desk(gateway.home)
        asked = {key: adopt(gateway, desk.get(older.id(key))) for key in chats}
        yield SimpleNamespace(gateway=gateway, chats=chats, cards=cards, asked=asked)


class TestAnOldHome:
    def test_a_button_in_the_chat_answers_for_its_responder_alone(self, upgraded):
        card, asked = upgraded.cards["pressed"], upgraded.asked["pressed"]
        card.press("Red", user=upgraded.gateway["telegram"].user()).wait()
        assert asked.is_open
        card.press("Green").wait()
        assert asked.answer == "Green"
        assert "Green" in card.wait_closed().text

    def test_the_long_id_still_answers(self, upgraded):
        asked = upgraded.asked["typed"]
        upgraded.chats["typed"].say(f"dq {asked.id} 2")
        assert asked.answer == "Green"

    def test_what_was_due_happens_once_and_what_was_in_doubt_never(self, upgraded):
        gateway, chats, asked = upgraded.gateway, upgraded.chats, upgraded.asked
        asked["queued"].posted(chats["queued"])
        chats["resume"].wait_for("Carrying on")
        asked["resume"].until(continuation_state="admitted", feedback_state="done")
        asked["overdue"].until(outcome="expired", feedback_state="done")
        assert not upgraded.cards["resume"].buttons
        assert not upgraded.cards["overdue"].buttons

        # A second worker finds nothing left to do either.
        first = status_with(gateway, live=True)["generation"]
        probe(gateway, "reload")
        wait_until(lambda: status_with(gateway, live=True)["generation"] != first, "a new worker")
        ask(gateway, gateway["telegram"].dm())

        def is_idle():
            with asked["queued"].desk.store.read() as tx:
                return not tx.connection.execute("SELECT 1 FROM outbox").fetchall()

        wait_until(is_idle, "the outbox to empty")
        posts = {
            key: len(chats[key].sent(asked[key].text)) for key in ("queued", "sending", "unknown")
        }
        assert posts == {"queued": 1, "sending": 0, "unknown": 0}
        assert asked["sending"].get()["state"] == asked["unknown"].get()["state"] == "unknown"
        turns = {
            key: len(gateway.model.requests_about(asked[key].id))
            for key in ("resume", "dispatching", "overdue")
        }
        assert turns == {"resume": 1, "dispatching": 0, "overdue": 0}

    def test_a_card_whose_delivery_was_unknown_takes_an_answer(self, upgraded):
        upgraded.cards["unknown"].press("Red").wait()
        assert upgraded.asked["unknown"].answer == "Red"

    def test_the_status_file_changes_only_with_the_gateway(self, upgraded):
        gateway = upgraded.gateway
        status = status_with(gateway, live=True)
        ask(gateway, gateway["telegram"].dm())
        assert status_with(gateway) == status
        assert status_path(gateway).stat().st_mode & 0o777 == 0o600
        assert re.fullmatch("[0-9a-f]{32}", status.pop("generation"))
        assert 0 < time.time() - status.pop("timestamp") < 600
        assert status == {
            **dict.fromkeys(("live", "bound", "worker_alive", "adapter_is_connected"), True),
            "pid": gateway.process.pid,
            "error_stage": None,
            "reason": None,
        }
        gateway.stop()
        status_with(gateway, live=False, worker_alive=False, reason="unloaded")


def test_the_store_waits_until_the_older_plugin_has_left_a_running_gateway():
    with Gateway(TelegramStandIn(), plugins=PROBE, start=False) as gateway:
        older, chat = OlderHome(gateway.home, "0.2.4"), gateway["telegram"].dm()
        queued = older.add("queued", "queued", **chat.route)
        before = dump(older.path)
        gateway.enabled.remove(PLUGIN_ID)
        gateway.start()
        refused = gateway.cli("get", queued)
        assert refused.returncode == 1
        assert "gateway restart" in json.loads(refused.stdout)["hint"]

        def beat(*, alive):
            """As 0.2.4 would, from inside the gateway."""
            status = {"pid": gateway.process.pid, "timestamp": time.time(), "generation": "0" * 32}
            draft = gateway.root / "heartbeat"
            draft.write_text(json.dumps({**status, "live": alive, "worker_alive": alive}))
            draft.replace(status_path(gateway))

        def was_refused():
            assert status_with(gateway)["generation"] == "0" * 32
            beat(alive=True)
            return "older plugin's gateway is using it" in gateway.log()

        gateway.enabled.append(PLUGIN_ID)
        gateway.write()
        beat(alive=True)
        probe(gateway, "reload")
        wait_until(was_refused, "the upgrade to be refused")
        assert dump(older.path) == before

        beat(alive=False)
        chat.wait_for(older.given["queued"]["question"]).press("Red").wait()
        assert Desk(gateway.home).get(queued)["answer"]["value"] == "Red"
        assert status_with(gateway, live=True)["reason"] is None
