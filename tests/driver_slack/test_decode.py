import subprocess
import sys

import pytest

from hermes_dq.core.driver import Action, ActionKind, Inbound, Message, Route
from hermes_dq.slack import decode, decode_callback, normalize_message, resolve_route

ID = "bc0e36ccc60e46a4a98293ddf28a4e77"
BUTTON = {"type": "button", "action_id": "hermes_dq_1", "value": f"dq:{ID}:2"}


def press(action, **message):
    body = {
        "type": "block_actions",
        "team": {"id": "T1"},
        "user": {"id": "U1", "team_id": "T9"},
        "channel": {"id": "C1"},
        "message": {"ts": "1.10", **message},
        "actions": [action],
    }
    return decode_callback(Inbound(platform="slack", event=body))


def checkboxes(*tokens):
    ticked = [{"value": token} for token in tokens]
    menu_id = f"hermes_dq_menu/dq:{ID}:1/3"
    return {"type": "checkboxes", "action_id": menu_id, "selected_options": ticked}


def test_a_button_of_the_older_plugin_still_decodes():
    decoded = press(BUTTON)
    assert decoded.action == Action(ActionKind.CHOOSE, ID, (2,))
    assert decoded.route == Route("slack", "C1", "group", None, "T1")
    assert (decoded.user_id, decoded.message_id) == ("U1", "1.10")


def test_our_token_on_another_apps_button_is_not_ours():
    assert press(BUTTON | {"action_id": "hermes_approve_once"}) is None


@pytest.mark.parametrize(("thread_ts", "expected"), [("1.10", None), ("0.50", "0.50")])
def test_a_card_with_replies_is_not_in_a_thread(thread_ts, expected):
    assert press(BUTTON, thread_ts=thread_ts).route.thread_id == expected


@pytest.mark.parametrize("positions", [(), (1, 3)])
def test_checkboxes_report_all_that_is_ticked(positions):
    decoded = press(checkboxes(*(f"dq:{ID}:{n}" for n in reversed(positions))))
    assert decoded.action == Action(ActionKind.SELECT, ID, positions, (1, 2, 3))


@pytest.mark.parametrize("token", [f"dq:{ID}:4", f"dq:{'0' * 32}:1", f"dq:{ID}:done", None])
def test_a_menu_cannot_report_what_it_never_offered(token):
    assert press(checkboxes(token)) is None


def test_a_group_dm_is_a_group():
    assert resolve_route(Route("slack", "G1", "dm")).chat_type == "group"


@pytest.mark.parametrize(
    ("from_slack", "from_hermes", "typed"),
    [
        ("dq 4821 R&amp;D &lt;2&gt; &amp;lt;", None, "dq 4821 R&D <2> &lt;"),
        ("dq 4821 <http://a.example|a.example>", None, "dq 4821 a.example"),
        (
            "dq 4821 text: <https://a.example/?b&amp;c>",
            None,
            "dq 4821 text: https://a.example/?b&c",
        ),
        ("dq 4821 2", "[Thread context]\nBob: hi\ndq 4821 1\n\ndq 4821 2", "dq 4821 2"),
        ("dq 4821 text: no", "dq 4821 text: no\n\nA link's preview", "dq 4821 text: no"),
        ("dq 4821 2 <@UBOT>", "dq 4821 2", "dq 4821 2"),
        ("<@UBOT> dq 4821 2", "Bob: <@UBOT> hi\n\ndq 4821 2", "dq 4821 2"),
        ("dq 4821 text: ask <@U2>", "dq 4821 text: ask @Bob", "dq 4821 text: ask <@U2>"),
    ],
)
def test_typed_text_is_what_the_person_typed(from_slack, from_hermes, typed):
    message = Message(
        route=Route("slack", "C1"),
        user_id="U1",
        text=from_hermes or from_slack,
        raw={"text": from_slack},
    )
    assert normalize_message(message).text == typed


@pytest.mark.parametrize("is_removed", [True, False])
def test_a_crowd_of_mentions_takes_no_more_passes_than_one(monkeypatch, is_removed):
    passes, unescape = [], decode._unescape
    monkeypatch.setattr(decode, "_unescape", lambda text: passes.append(text) or unescape(text))
    crowd = "".join(f"<@U{number}> " for number in range(1000))
    source, without = f"dq {crowd}<@UBOT>{crowd}end", f"dq {crowd}{crowd}end"
    text = without if is_removed else source
    message = Message(route=Route("slack", "C1"), user_id="U1", text=text, raw={"text": source})
    assert normalize_message(message).text == text
    assert len(passes) <= 5


def test_loading_the_driver_imports_no_sdk():
    probe = "import sys, hermes_dq.slack; print({'slack_sdk', 'aiohttp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
