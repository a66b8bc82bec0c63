import asyncio
import random
from types import SimpleNamespace

import pytest

import hermes_dq.text as driver
from hermes_dq.core.driver import (
    Connection,
    Message,
    Outgoing,
    Part,
    Refused,
    Route,
    Sent,
    utf16_units,
)
from hermes_dq.text import decode
from hermes_dq.text.platforms import traits_of
from hermes_dq.text.render import content_of, sent_size


class Recorder:
    is_connected = True

    def __init__(self):
        self.calls = []

    async def send(self, chat_id, content, reply_to=None, metadata=None):
        self.calls.append(SimpleNamespace(content=content, metadata=metadata))
        return SimpleNamespace(success=True, message_id="17")


def send(adapter, route, text):
    transport = driver.open_transport(
        Connection(platform=route.platform, adapter=adapter, decode=None, submit=None)
    )
    outgoing = Outgoing(route=route, part=Part(text), key="0" * 24, nonce=1)
    return driver.bind_receipt(Sent(route=route, response=asyncio.run(transport.send(outgoing))))


def sent(platform, text, **place):
    adapter = Recorder()
    send(adapter, Route(platform, "chat", **place), text)
    (call,) = adapter.calls
    return call


@pytest.mark.parametrize(
    ("platform", "ids"),
    [("sms", ("17",)), ("matrix", ("17",)), ("irc", ()), ("dingtalk", ()), ("brand_new", ())],
)
def test_only_a_platforms_own_id_is_a_receipt(platform, ids):
    assert send(Recorder(), Route(platform, "chat"), "Tea?").message_ids == ids


def test_the_thread_and_workspace_reach_the_adapter():
    assert sent("matrix", "Tea?").metadata is None
    call = sent("slack", "Tea?", thread_id="1.2", scope_id="T1")
    assert call.metadata == {"thread_id": "1.2", "slack_team_id": "T1"}


@pytest.mark.parametrize("text", ["@all", "x@everyone", "<!here>", "<at id=all>", "MEDIA:/a.png"])
def test_what_an_unknown_platform_might_act_on_is_disarmed(text):
    content = sent("brand_new", text).content
    assert text not in content
    assert content.replace("\u2060", "") == text


def test_an_email_address_stays_fit_to_copy():
    assert sent("brand_new", "Write to ada@example.com?").content == "Write to ada@example.com?"


def test_text_cannot_close_its_code_block():
    assert sent("mattermost", "```\n# big\n`````").content.count("```") == 2


def test_control_characters_are_shown_and_not_sent():
    assert sent("irc", "a\rQUIT\x01\0\x7f\tb").content == "a\nQUIT␁␀␡\tb"


@pytest.mark.parametrize(
    ("chat_type", "text", "added"),
    [
        ("group", "Tea?\nTo answer, send: dq 4821 NUMBER", "\n→ hermes_: dq 4821 …"),
        ("group", "Answered: Yes", ""),
        ("dm", "Tea?\nTo answer, send: dq 4821 NUMBER", ""),
    ],
)
def test_an_irc_channel_is_shown_how_to_address_the_bot(chat_type, text, added):
    adapter = Recorder()
    adapter._current_nick = "hermes_"
    send(adapter, Route("irc", "#ops", chat_type), text)
    assert adapter.calls[0].content == text + added


@pytest.mark.parametrize("route", [Route("raft", "chat"), Route("irc", "ada\r\nQUIT")])
def test_a_send_that_could_reach_nobody_is_refused(route):
    adapter = Recorder()
    with pytest.raises(Refused):
        send(adapter, route, "Tea?")
    assert not adapter.calls


def test_no_default_applies_where_nobody_can_reply():
    assert not driver.capabilities("homeassistant").takes_replies
    assert driver.capabilities("brand_new").takes_replies


@pytest.mark.parametrize(
    ("given", "resolved"),
    [
        (Route("irc", "ada"), Route("irc", "ada", "dm", dm_user_id="ada")),
        (Route("irc", "#ops", "channel"), Route("irc", "#ops", "group")),
        (Route("sms", "+15550100"), Route("sms", "+15550100", "dm", dm_user_id="+15550100")),
        (Route("matrix", "!room:example.com"), None),
    ],
)
def test_a_route_gains_only_what_its_id_makes_certain(given, resolved):
    assert driver.resolve_route(given) == resolved


def typed(platform, text):
    message = Message(route=Route(platform, "ada@example.com"), user_id="ada", text=text)
    return (driver.normalize_message(message) or message).text


@pytest.mark.parametrize(
    "quote",
    [
        "On Fri, 25 Dec 2026 at 09:00, Hermes <\r\nbot@example.com> wrote:\r\n\r\n> Name?\r\n>\r\n",
        "25.12.2026 09:00, Hermes пишет:\n> Name?\n> To answer, send: dq 4821 text: WORDS",
        "-----Original Message-----\nFrom: bot@example.com\n\nName?\ndq 4821 1",
        "_" * 32 + "\r\nVon: Hermes <bot@example.com>\r\n\r\nName?",
    ],
)
def test_the_mail_that_a_reply_quotes_is_not_part_of_the_answer(quote):
    answer = "dq 4821 text: Ada,\n\nor Grace"
    assert typed("email", f"{answer}\n\n{quote}") == answer
    assert quote in typed("matrix", f"{answer}\n\n{quote}")


@pytest.mark.parametrize(
    "text",
    [
        "dq 4821 text: Yes.\n\nUse this wording:\n> We are closed",
        "Hello\n\ndq 4821 text:\n> Write to ada@example.com",
        "dq 4821 text: Ada\n\nbot@example.com wrote:\n> Name?\n\nand Grace",
        "dq 4821 text: Ada\n--- or else ---\nGrace",
    ],
)
def test_what_the_sender_wrote_is_kept_whole(text):
    assert typed("email", text) == text


def test_only_the_ends_of_a_huge_mail_are_read(monkeypatch):
    read, own_words = [], decode._own_words
    monkeypatch.setattr(decode, "_own_words", lambda text: read.append(text) or own_words(text))
    mail = "dq 4821 2\r\n\r\nbot@example.org wrote:\r\n" + "> An earlier line\r\n" * 50_000
    assert typed("email", mail) == "dq 4821 2"
    for whole in (f"{mail}\r\ndq 4822 1", "My own line\n" * 50_000 + mail):
        message = Message(route=Route("email", "ada@example.org"), user_id="ada", text=whole)
        assert driver.normalize_message(message) is None
    assert max(map(len, read)) <= 40_000


@pytest.mark.parametrize("platform", ["irc", "matrix", "unknown"])
def test_a_text_is_measured_as_it_is_sent(platform):
    dice, traits = random.Random(3), traits_of(platform)
    pieces = (*"@<![|:` _\r\n\x01\x7fa🚀", "```", "here", "id1", "MEDIA", "at")
    for _ in range(2000):
        text = "".join(dice.choices(pieces, k=dice.randint(1, 12)))
        content = content_of(traits, text)
        breaks = traits.line_cost * content.count("\n")
        assert sent_size(traits, text) == utf16_units(content) + breaks
