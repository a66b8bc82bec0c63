"""What holds on every platform that is reached by webhook and cannot edit a message.

A subclass provides `choose`, and its module the fixtures `gateway` and `service`.
"""

import uuid

import pytest

from hermes_dq.core.desk import Desk
from hermes_dq.core.shorthand import ask_fields
from tests.harness import wait_until


class Asked:
    """A question put to a chat, as the asker and the person each see it."""

    def __init__(self, gateway, chat, options=("Deploy", "Hold"), *, question=None, **flags):
        self.desk, self.chat = Desk(gateway.home), chat
        self.question = question or f"Release {uuid.uuid4().hex[:8]}?"
        to = f"{chat.service.platform}:{chat.id}"
        stored = self.desk.ask(ask_fields(self.question, list(options), to=to, **flags))
        self.id, self.code = stored["id"], stored["code"]

    def get(self):
        return self.desk.get(self.id)

    def until(self, **fields):
        def matching():
            found = self.get()
            return fields.items() <= found.items() and found

        return wait_until(matching, f"the question to have {fields}")

    def card(self):
        self.until(state="sent")
        return self.chat.wait_for(f"dq {self.code}")

    def answer(self):
        return self.until(state="answered")["answer"]


def settle(gateway, chat):
    """Return all that was said so far. A chat is served in order, so a new card comes last."""
    card = Asked(gateway, chat, users=getattr(chat, "members", ())[:1]).card()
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
        asked = Asked(gateway, chat)
        card = asked.card()
        webhook = self.choose(card, 1)
        service.deliver(webhook)
        assert asked.answer()["user_id"] == chat.id
        assert asked.get()["message_id"] == card.id
        wait_until(lambda: chat.messages[1:], "the confirmation")
        service.deliver(webhook)
        _, confirmation = settle(gateway, chat)
        assert "Hold" in confirmation

    @pytest.mark.parametrize(
        ("typed", "flags", "labels", "value"),
        [
            ("DQ  {code} hold", {}, ["Hold"], "Hold"),
            ("dq {id} 2", {}, ["Hold"], "Hold"),
            ("dq {code} text: *after* lunch", {"text": True}, [], "*after* lunch"),
            ("dq {code} 1,2", {"multi": True}, ["Deploy", "Hold"], "Deploy, Hold"),
        ],
    )
    def test_a_typed_answer_is_taken(self, gateway, chat, typed, flags, labels, value):
        asked = Asked(gateway, chat, **flags)
        asked.card()
        text = typed.format(code=asked.code, id=asked.id)
        chat.reply_to(lambda: chat.say(text))
        assert (asked.answer()["labels"], asked.answer()["value"]) == (labels, value)
        assert len(settle(gateway, chat)) == 2
        assert not gateway.model.saw(text)

    def test_a_wrong_answer_is_told_how_to_fix_it(self, gateway, chat):
        asked = Asked(gateway, chat)
        asked.card()
        reply = chat.reply_to(lambda: chat.say(f"dq {asked.code} 7"))
        assert f"dq {asked.code}" in reply.text
        assert asked.get()["state"] == "sent"

    def test_a_bare_label_goes_to_the_agent(self, gateway, chat):
        gateway.model.when("Roll back").reply("Roll what back?")
        asked = Asked(gateway, chat, ("Roll back", "Hold"))
        asked.card()
        chat.say("Roll back")
        chat.wait_for("Roll what back?")
        assert asked.get()["state"] == "sent"

    def test_nobody_answers_from_another_chat(self, gateway, service, chat):
        asked, colleague, stranger = Asked(gateway, chat), service.dm(), self.outsider(service)
        asked.card()
        stranger.say(f"dq {asked.code} 1")
        reply = colleague.reply_to(lambda: colleague.say(f"dq {asked.code} 1"))
        assert asked.question not in reply.text
        assert (asked.get()["state"], stranger.messages) == ("sent", [])

    def test_someone_hermes_does_not_authorize_is_not_asked(self, gateway, service):
        stranger = self.outsider(service)
        assert Asked(gateway, stranger).until(reason="not_authorized")["state"] == "queued"
        assert service.calls_to(stranger) == []

    def outsider(self, service):
        """A direct chat with someone who is on no allowlist."""
        raise NotImplementedError

    def test_an_answer_neither_interrupts_a_busy_agent_nor_reaches_it(self, gateway, chat):
        turn = gateway.model.when("think hard").hold().reply("Thought it through")
        chat.say("think hard")
        request = turn.wait()
        pressed = Asked(gateway, chat, ("Carry on", "/stop"))
        card = pressed.card()
        chat.reply_to(lambda: self.choose(card, 1))
        typed = Asked(gateway, chat)
        typed.card()
        chat.reply_to(lambda: chat.say(f"dq {typed.code} 1"))
        assert (pressed.answer()["value"], typed.answer()["value"]) == ("/stop", "Deploy")
        turn.release()
        chat.wait_for("Thought it through")
        assert not request.aborted
        assert not gateway.model.saw(f"dq {typed.code}")
        assert not gateway.model.saw(f"dq {pressed.code}")

    def test_an_answer_resumes_the_agent(self, gateway, chat):
        asked = Asked(gateway, chat, continue_agent=True)
        gateway.model.when(asked.question).reply("Deploying now")
        self.choose(asked.card(), 0)
        chat.wait_for("Deploying now")

    def test_hostile_text_is_shown_as_written(self, gateway, chat):
        question = "@all @everyone <!channel> run `rm *.a *.b*` on _prod_ {m0}?\n> ```x```"
        details = "- old line\n+ **new** line\n" * 250
        labels = ("*Yes*, and say so to @all at once", "~No~")
        asked = Asked(gateway, chat, labels, question=question, details=details)
        card = asked.card()
        assert all(text in card.text for text in (question, *labels))
        assert "".join(message.text for message in chat.messages[:-1]).strip() == details.strip()
        self.choose(card, 0)
        assert asked.answer()["value"] == labels[0]

    def test_a_rate_limited_card_goes_out_later_once(self, gateway, service, chat):
        fault = service.faults.once(self.send_method, "429", chat_id=chat.id)
        Asked(gateway, chat).card()
        assert (fault.hits, len(chat.messages)) == (1, 1)

    def test_a_cancelled_card_says_so_once(self, gateway, chat):
        asked = Asked(gateway, chat)
        asked.card()
        assert "Cancelled" in chat.reply_to(lambda: asked.desk.cancel(asked.id)).text
        assert len(settle(gateway, chat)) == 2

    def test_a_card_outlives_a_crash_and_a_redelivery_changes_nothing(self, gateway, service, chat):
        other = service.dm()
        waiting, answered = Asked(gateway, chat), Asked(gateway, other)
        card, webhook = waiting.card(), self.choose(answered.card(), 0)
        wait_until(lambda: other.messages[1:], "the confirmation")
        before = answered.get()
        gateway.kill()
        gateway.start()
        service.deliver(webhook)
        self.choose(card, 1)
        assert waiting.answer()["value"] == "Hold"
        wait_until(lambda: other.messages[2:], "the reply to the redelivery")
        assert answered.get()["answered"] == before["answered"]
        assert len(chat.sent(f"dq {waiting.code}")) == 1
