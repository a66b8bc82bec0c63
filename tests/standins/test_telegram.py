"""The Bot API stand-in refuses what Telegram refuses, as the real SDK sees it."""

import asyncio

import pytest
from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity
from telegram.error import BadRequest, Forbidden, NetworkError, RetryAfter, TimedOut

from tests.standins.faults import Faults
from tests.standins.telegram import TelegramStandIn
from tests.standins.telegram.rules import ApiError, RateLimits

ROCKET = "\N{ROCKET}"  # Two UTF-16 units, four bytes.


@pytest.fixture(scope="module")
def server():
    with TelegramStandIn() as server:
        yield server


@pytest.fixture(scope="module")
def call(server):
    bot = Bot(server.token, base_url=f"{server.url}/bot")
    with asyncio.Runner() as runner:
        runner.run(bot.initialize())
        yield lambda method, *args, **kwargs: runner.run(getattr(bot, method)(*args, **kwargs))
        runner.run(bot.shutdown())


def keyboard(rows=1, columns=1, data="x"):
    return InlineKeyboardMarkup([[InlineKeyboardButton("Go", callback_data=data)] * columns] * rows)


@pytest.mark.parametrize(
    ("accepted", "refused", "error"),
    [
        ({"text": ROCKET * 2048}, {"text": ROCKET * 2048 + "x"}, "too long"),
        ({"text": "."}, {"text": " \n"}, "empty"),
        *(
            ({"reply_markup": keyboard(**good)}, {"reply_markup": keyboard(**bad)}, error)
            for good, bad, error in [
                ({"data": ROCKET * 16}, {"data": ROCKET * 16 + "x"}, "data_invalid"),
                ({"columns": 8}, {"columns": 9}, "markup"),
                ({"rows": 100}, {"rows": 101}, "markup"),
            ]
        ),
        *(
            (
                {"text": ROCKET, "entities": [MessageEntity("code", 0, 2)]},
                {"text": ROCKET, "entities": [MessageEntity("code", 0, length)]},
                "(?i)entity",
            )
            for length in (1, 3)
        ),
        *(
            ({"text": good, "parse_mode": mode}, {"text": bad, "parse_mode": mode}, "parse")
            for mode, good, bad in [
                ("MarkdownV2", r"4\.2", "4.2"),
                ("MarkdownV2", "*a* [b](c)", "*a"),
                ("Markdown", "_a_", "a_b"),
                ("HTML", "<b>a</b> &lt;", "a < b"),
            ]
        ),
        ({}, {"chat_id": 1}, "Chat not found"),
        ({}, {"message_thread_id": 1}, "thread not found"),
        ({}, {"reply_to_message_id": 99}, "replied not found"),
    ],
)
def test_a_send_is_accepted_up_to_the_limit(server, call, accepted, refused, error):
    chat = server.dm()
    usual = {"chat_id": chat.id, "text": "Hello"}
    call("send_message", **usual | accepted)
    with pytest.raises(BadRequest, match=error):
        call("send_message", **usual | refused)
    assert len(chat.messages) == 1


def test_an_edit_needs_a_change_a_message_and_a_willing_person(server, call):
    chat = server.dm()
    where = (chat.id, call("send_message", chat.id, "Open", reply_markup=keyboard()).id)
    call("edit_message_text", "Closed", *where)
    assert (chat.messages[0].text, chat.messages[0].buttons) == ("Closed", [])
    with pytest.raises(BadRequest, match="not modified"):
        call("edit_message_text", "Closed", *where)
    chat.messages[0].delete()
    with pytest.raises(BadRequest, match="to edit not found"):
        call("edit_message_text", "Again", *where)
    chat.blocked = True
    with pytest.raises(Forbidden):
        call("send_message", chat.id, "Hello")


def test_pending_updates_are_kept_until_dropped(server, call):
    server.dm().say("Hello")
    assert [update.message.text for update in call("get_updates")] == ["Hello"]
    call("delete_webhook", drop_pending_updates=True)
    assert call("get_updates") == ()


@pytest.mark.filterwarnings("ignore::telegram.warnings.PTBDeprecationWarning")
@pytest.mark.parametrize(
    ("kind", "error", "posted"),
    [
        ("429", RetryAfter, 0),
        ("400", BadRequest, 0),
        ("500", NetworkError, 0),
        ("500_after", NetworkError, 1),
        ("drop_before", NetworkError, 0),
        ("drop_after", NetworkError, 1),
        ("hang_before", TimedOut, 0),
        ("hang_after", TimedOut, 1),
    ],
)
def test_a_fault_strikes_once(server, call, kind, error, posted):
    chat = server.dm()
    server.faults.once("sendMessage", kind, chat_id=chat.id)
    with pytest.raises(error):
        call("send_message", chat.id, "First", read_timeout=0.2 if error is TimedOut else 60)
    call("send_message", chat.id, "Second", read_timeout=60)
    assert len(chat.sent("First")) == posted


def test_random_faults_follow_their_seed():
    def draws(seed):
        faults = Faults()
        faults.randomly(seed=seed, rate=0.5, methods=["send"])
        return [getattr(faults.draw("send", 1), "kind", None) for _ in range(50)]

    assert draws(1) == draws(1) != draws(2)


@pytest.mark.parametrize(
    ("sends", "retry_after_s"),
    [
        ([(1, 0), (1, 1), (1, 1.5)], 1),
        ([(chat_id, 0) for chat_id in range(1, 32)], 1),
        ([(-1, second) for second in range(21)], 40),
    ],
    ids=["chat", "overall", "group"],
)
def test_only_the_send_past_a_rate_is_refused(sends, retry_after_s):
    limits = RateLimits()
    for send in sends[:-1]:
        limits.admit(*send)
    with pytest.raises(ApiError) as refusal:
        limits.admit(*sends[-1])
    assert refusal.value.body["parameters"] == {"retry_after": retry_after_s}
