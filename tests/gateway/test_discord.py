"""Discord through the real gateway and Hermes's own adapter."""

import pytest

from tests.gateway.interactive_cards import InteractiveCards
from tests.gateway.probe import PROBE
from tests.harness import Gateway
from tests.standins.discord import ROLE, DiscordStandIn


@pytest.fixture(scope="module")
def gateway():
    service = DiscordStandIn()
    service.ignored = service.channel()
    options = {
        "plugins": PROBE,
        "settings": {"enable_tool": True},
        "env": {"DISCORD_IGNORED_CHANNELS": service.ignored.id},
        "config": {
            "platform_toolsets": {"discord": ["terminal", "deferred_questions"]},
            "approvals": {"mode": "manual"},
        },
    }
    with Gateway(service, **options) as running:
        yield running


@pytest.fixture
def service(gateway):
    return gateway["discord"]


class TestDiscord(InteractiveCards):
    def test_a_role_alone_is_enough_to_be_asked_to_answer_and_to_resume(
        self, gateway, ask, service
    ):
        chat = service.channel(service.stranger(ROLE))
        gateway.model.when("Page the owner").reply("Paging now")
        card = ask(chat, "Page the owner", "--continue").card()
        assert card.press("Page").wait() == "Saved: Page the owner"
        chat.wait_for("Paging now")

    def test_a_role_alone_is_enough_to_type(self, ask, service):
        chat = service.channel(service.stranger(ROLE))
        question = ask(chat, "Deploy", "Hold")
        question.card()
        chat.say(f"dq {question.code} 2", mention=True)
        assert question.answer()["value"] == "Hold"

    def test_losing_the_role_loses_the_right_to_answer(self, ask, service):
        chat = service.channel(service.stranger(ROLE))
        card = ask(chat, "Deploy").card()
        service.set_roles(chat.user)
        assert card.press("Deploy").wait() == "You cannot answer here."

    def test_a_role_does_not_reach_into_a_direct_chat(self, ask, service):
        chat = service.dm(service.stranger(ROLE))
        ask(chat, "Deploy").wait(reason="not_authorized")
        assert chat.sent() == []

    def test_a_thread_of_an_ignored_channel_gets_no_card(self, ask, service):
        thread = service.ignored.thread()
        ask(thread, "Deploy").wait(reason="not_authorized")
        assert thread.sent() == []

    @pytest.mark.parametrize("flag", ["--scope", "--parent"])
    def test_a_wrong_guild_or_parent_gets_no_card(self, ask, service, flag):
        thread = service.channel().thread()
        closed = ask(thread, "Deploy", flag, "7").wait(outcome="undelivered")
        assert (closed["reason"], thread.sent()) == ("route_mismatch", [])

    def test_a_dropped_connection_is_resent_under_its_nonce(self, ask, service):
        chat = service.dm()
        service.faults.once(service.send_method, "drop_after", chat_id=chat.id)
        card = ask(chat, "Deploy").card()
        first, second = service.calls_to(service.send_method, chat)
        assert first.params["nonce"] == second.params["nonce"]
        assert chat.sent() == [card]

    def test_words_joined_to_the_responders_message_are_not_theirs(self, gateway, ask, service):
        thread = service.channel().thread()
        question = ask(thread, "Deploy", "Hold")
        card = question.card()
        thread.say("let me think", mention=True)
        thread.say(f"dq {question.code} 1", by=service.user(), mention=True)
        gateway.model.wait_for("let me think")
        assert card.press("Hold").wait() == "Saved: Hold"
