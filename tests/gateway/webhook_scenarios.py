"""What holds on every platform that is reached by webhook and cannot edit a message.

A subclass provides `choose`, and its module the fixtures `gateway` and `service`.
"""

import pytest

from tests.gateway.asking import ask, hold_turn, store
from tests.harness import wait_until


def settle(gateway, chat):
    """Return all that was said so far. A chat is served in order, so a new card comes last."""
    card = ask(gateway, chat).card
    return [message.text for message in chat.messages[: chat.messages.index(card)]]


class Scenarios:
    send_method = None

    def choose(self, card, index):
        """Use the card's own control, and return the webhook."""
        raise NotImplementedError

    @pytest.fixture
    def chat(self, service):
        return service.dm()

    def test_a_script_gets_the_chosen_label(self, gateway, chat):
        to = f"{chat.service.platform}:{chat.id}"
        script = gateway.cli_popen("ask", "Ship it?", "Ship", "Park it", "--to", to, "--wait")
        self.choose(chat.wait_for("Ship it?"), 1)
        assert (script.communicate(timeout=90)[0], script.returncode) == ("Park it\n", 0)
        assert not gateway.model.saw("Park it")

    def test_one_message_confirms_however_often_the_webhook_comes(self, gateway, service, chat):
        asked = ask(gateway, chat)
        card = asked.card
        webhook = self.choose(card, 1)
        service.deliver(webhook)
        assert asked.until(state="answered")["answer"]["user_id"] == chat.id
        assert asked.get()["message_id"] == card.id
        wait_until(lambda: chat.messages[1:], "the confirmation")
        service.deliver(webhook)
        _, confirmation = settle(gateway, chat)
        assert "Hold" in confirmation

    @pytest.mark.parametrize(
        ("typed", "fields", "labels", "value"),
        [
            ("DQ  {code} hold", {}, ["Hold"], "Hold"),
            ("dq {id} 2", {}, ["Hold"], "Hold"),
            ("dq {code} text: *after* lunch", {"allow_text": True}, [], "*after* lunch"),
            ("dq {code} 1,2", {"multi_select": True}, ["Deploy", "Hold"], "Deploy, Hold"),
        ],
    )
    def test_a_typed_answer_is_taken(self, gateway, chat, typed, fields, labels, value):
        asked = ask(gateway, chat, **fields)
        text = typed.format(code=asked.code, id=asked.id)
        chat.reply_to(lambda: chat.say(text))
        assert (asked.answer, asked.get()["answer"]["labels"]) == (value, labels)
        assert len(settle(gateway, chat)) == 2
        assert not gateway.model.saw(text)

    def test_a_wrong_answer_is_told_how_to_fix_it(self, gateway, chat):
        asked = ask(gateway, chat)
        reply = chat.reply_to(lambda: chat.say(f"dq {asked.code} 7"))
        assert f"dq {asked.code}" in reply.text
        assert asked.is_open

    def test_a_bare_label_goes_to_the_agent(self, gateway, chat):
        gateway.model.when("Roll back").reply("Roll what back?")
        asked = ask(gateway, chat, options=("Roll back", "Hold"))
        chat.say("Roll back")
        chat.wait_for("Roll what back?")
        assert asked.is_open

    def test_nobody_answers_from_another_chat(self, gateway, service, chat):
        asked, colleague, stranger = ask(gateway, chat), service.dm(), self.outsider(service)
        stranger.say(f"dq {asked.code} 1")
        reply = colleague.reply_to(lambda: colleague.say(f"dq {asked.code} 1"))
        assert asked.text not in reply.text
        assert (asked.get()["state"], stranger.messages) == ("sent", [])

    def test_someone_hermes_does_not_authorize_is_not_asked(self, gateway, service):
        stranger = self.outsider(service)
        assert store(gateway, stranger).until(reason="not_authorized")["state"] == "queued"
        assert service.calls_to(stranger) == []

    def outsider(self, service):
        """A direct chat with someone who is on no allowlist."""
        raise NotImplementedError

    def test_an_answer_neither_interrupts_a_busy_agent_nor_reaches_it(self, gateway, chat):
        turn, reply = hold_turn(gateway.model, chat)
        request = turn.wait()
        pressed = ask(gateway, chat, options=("Carry on", "/stop"))
        card = pressed.card
        chat.reply_to(lambda: self.choose(card, 1))
        typed = ask(gateway, chat)
        chat.reply_to(lambda: chat.say(f"dq {typed.code} 1"))
        assert (pressed.answer, typed.answer) == ("/stop", "Deploy")
        turn.release()
        chat.wait_for(reply)
        assert not request.aborted
        assert not gateway.model.saw(f"dq {typed.code}")
        assert not gateway.model.saw(f"dq {pressed.code}")

    def test_an_answer_resumes_the_agent(self, gateway, chat):
        asked = ask(gateway, chat, continue_agent=True)
        gateway.model.when(asked.text).reply("Deploying now")
        self.choose(asked.card, 0)
        chat.wait_for("Deploying now")

    def test_hostile_text_is_shown_as_written(self, gateway, chat):
        question = "@all @everyone <!channel> run `rm *.a *.b*` on _prod_ {m0}?\n> ```x```"
        details = "- old line\n+ **new** line\n" * 250
        labels = ("*Yes*, and say so to @all at once", "~No~")
        asked = ask(gateway, chat, options=labels, question=question, details=details)
        card = asked.card
        assert all(text in card.text for text in (question, *labels))
        assert "".join(message.text for message in chat.messages[:-1]).strip() == details.strip()
        self.choose(card, 0)
        assert asked.answer == labels[0]

    def test_a_rate_limited_card_goes_out_later_once(self, gateway, service, chat):
        fault = service.faults.once(self.send_method, "429", chat_id=chat.id)
        ask(gateway, chat)
        assert (fault.hits, len(chat.messages)) == (1, 1)

    def test_a_cancelled_card_says_so_once(self, gateway, chat):
        asked = ask(gateway, chat)
        assert "Cancelled" in chat.reply_to(lambda: asked.desk.cancel(asked.id)).text
        assert len(settle(gateway, chat)) == 2

    def test_a_card_outlives_a_crash_and_a_redelivery_changes_nothing(self, gateway, service, chat):
        other = service.dm()
        waiting, answered = ask(gateway, chat), ask(gateway, other)
        card, webhook = waiting.card, self.choose(answered.card, 0)
        wait_until(lambda: other.messages[1:], "the confirmation")
        before = answered.get()
        gateway.kill()
        gateway.start()
        service.deliver(webhook)
        self.choose(card, 1)
        assert waiting.answer == "Hold"
        wait_until(lambda: other.messages[2:], "the reply to the redelivery")
        assert answered.get()["answered"] == before["answered"]
        assert len(chat.sent(f"dq {waiting.code}")) == 1
