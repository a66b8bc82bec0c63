"""Several profiles in one gateway."""

import pytest

from tests.gateway.asking import adopt, ask, converse, hold_turn, store, unique, use_tool
from tests.harness import Gateway
from tests.standins.telegram import TelegramStandIn


@pytest.fixture(scope="module")
def telegram_gateway():
    strict = TelegramStandIn(extra={"group_allow_admin_from": ["1"]})
    with Gateway(strict, settings={"enable_tool": True}, start=False) as gateway:
        gateway.add_profile("work", TelegramStandIn(), settings={"enable_tool": True})
        gateway.add_profile("homeless", TelegramStandIn(), env={"TELEGRAM_HOME_CHANNEL": None})
        yield gateway


@pytest.fixture
def work(gateway):
    return gateway.profiles[1]


@pytest.fixture
def work_chat(work, chat):
    """The same person, and so the same chat id, with the other profile's bot."""
    return work["telegram"].dm(chat.user)


def test_each_profile_asks_through_its_own_bot(gateway, work, chat, work_chat):
    personal, official = ask(gateway, chat), ask(work, work_chat)
    assert chat.sent(official.text) == work_chat.sent(personal.text) == []
    personal.card.press("Deploy")
    work_chat.say(f"dq {official.code} 2")
    assert (personal.answer, official.answer) == ("Deploy", "Hold")
    assert personal.desk.get(official.id) is official.desk.get(personal.id) is None


def test_a_profile_takes_no_answer_through_the_others_bot(gateway, work, chat, work_chat):
    personal, official = ask(gateway, chat), ask(work, work_chat)
    for question, other, other_chat in (
        (personal, official, work_chat),
        (official, personal, chat),
    ):
        other.card.press(data=question.card.data("Deploy")).wait()
        other_chat.wait_for(after=other_chat.say(f"dq {question.id} 1"))
        listing = other_chat.wait_for(other.code, after=other_chat.say("/questions"))
        assert question.text not in listing.text
        assert question.is_open


def test_a_busy_second_profile_takes_its_answer(work, work_chat, model):
    question = ask(work, work_chat)
    turn, reply = hold_turn(model, work_chat)
    work_chat.say(f"dq {question.code} 1")
    assert question.answer == "Deploy"
    turn.release()
    work_chat.wait_for(reply)
    assert [request.aborted for request in turn.requests] == [False]


def test_one_profiles_pairing_does_not_authorize_in_the_other(gateway, work, telegram):
    stranger = telegram.stranger()
    gateway.pair("telegram", stranger.id)
    ask(gateway, telegram.dm(stranger))
    question = store(work, work["telegram"].dm(stranger))
    assert question.until(reason="not_authorized")["state"] == "queued"


def test_the_second_profiles_agent_asks_and_resumes_there(gateway, work, chat, work_chat, model):
    text = unique("Approve the budget?")
    (envelope,) = use_tool(model, work_chat, {"action": "ask", "question": text, "options": ["Ok"]})
    question = adopt(work, envelope["result"]).posted(work_chat)
    assert use_tool(model, chat, {"action": "list"})[0]["result"] == []

    model.when(text).reply("Budget approved")
    question.card.press("Ok")
    work_chat.wait_for("Budget approved")
    converse(model, chat)
    assert chat.sent("Budget approved") == []


def test_the_second_profile_has_its_own_home_channel(work):
    text = unique("At work?")
    work.cli("ask", text, "Yes", check=True)
    assert work["telegram"].home.wait_for(text).labels == ["Yes"]


@pytest.mark.parametrize("flags", [[], ["--to", "telegram"]])
def test_a_profile_with_no_home_channel_is_told_to_set_one(gateway, flags):
    result = gateway.profiles[2].cli("ask", "Anyone?", "Yes", "--wait", *flags)
    assert result.returncode == 5
    assert "/sethome" in result.stderr


@pytest.mark.parametrize("busy", [False, True])
def test_questions_obeys_the_limits_on_slash_commands(gateway, telegram, model, busy):
    group = telegram.group()
    question = ask(gateway, group)
    if busy:
        hold_turn(model, group)
    refusal = group.wait_for(after=group.say("/questions")).text
    assert "admin" in refusal
    assert question.code not in refusal
