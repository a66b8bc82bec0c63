"""The verb and the tool. `/later` is in the other files."""

import json
import re

import pytest

from hermes_dq.core import later
from hermes_dq.core.host import Call
from hermes_dq.core.later import SKILL
from hermes_dq.core.questions.errors import InvalidInput, NotFound
from hermes_dq.core.questions.origin import Origin
from hermes_dq.core.questions.route import Route
from tests.core.cli import conftest as terminal
from tests.core.later.rig import BOB, write_script

dq, home = terminal.dq, terminal.home

TO = ("--to", "telegram:2001")
AGENT_MARKS = ("HERMES_SESSION_ID", "HERMES_SESSION_KEY")


@pytest.fixture(autouse=True)
def outside_the_agent(monkeypatch):
    for name in AGENT_MARKS:
        monkeypatch.setenv(name, "")


def test_add_list_show_and_cancel(dq):
    added = dq("later", "add", "2090-03-04T17:30", "renew \x1b[2J", *TO)
    assert "set for Sat 4 Mar 2090, 17:30 JST" in added.out
    assert "No gateway is running" in added.err
    (row,) = dq("later", "list").result
    assert (row["kind"], row["made_by"], row["to"]["chat_id"]) == ("reminder", "operator", "2001")
    table = dq("later", "list", terminal=True).out
    assert row["id"] in table
    assert "\x1b" not in table + dq("later", "show", row["id"], terminal=True).out
    assert dq("later", "cancel", row["id"], "--json").result == {"cancelled": True}
    assert dq("later", "cancel", row["id"], "--json").result == {"cancelled": False}
    assert dq("later", "show", row["id"], "--json").result["outcome"] == "cancelled"


def test_evidence_implies_a_claim(dq, home):
    script = write_script(home, "a.sh", "")
    row = dq("later", "add", "1h", "fine", "--script", script, "--json").result
    assert (row["kind"], row["timeout_s"]) == ("claim", 30)


@pytest.mark.parametrize("mark", AGENT_MARKS)
def test_a_line_given_through_the_agents_terminal_needs_approval(dq, home, monkeypatch, mark):
    entry = {"deferred-questions": {"settings": {"allow_shell": True}}}
    (home / "config.yaml").write_text(json.dumps({"plugins": {"entries": entry}}))
    words = ("later", "add", "1h", "fine", "--cmd", "true", "--json")
    assert dq(*words).result["state"] == "scheduled"
    monkeypatch.setenv(mark, "1")
    assert dq(*words).result["state"] == "approving"


@pytest.mark.parametrize(
    ("words", "field"),
    [
        (("add", "2020-01-01", "x"), "WHEN"),
        (("add", "1h", " "), "TEXT"),
        (("add", "1h", "x", "--to", "telgram:1"), "--to"),
        (("add", "1h", "x", "--cmd", "true"), "--cmd"),
        (("add", "1h", "x", "--script", "../a.sh"), "--script"),
        (("add", "1h", "x", "--expect-exit", "0"), "--expect-exit"),
        (("show", "L1234"), "id"),
        (("cancel", "x"), "id"),
    ],
)
def test_bad_input_exits_2_and_names_the_flag(dq, words, field):
    ran = dq("later", *words, "--json")
    assert (ran.code, ran.envelope["field"]) == (2, field)
    assert dq("later", "list").result == []


def test_the_skills_examples_work(world):
    world.script("", "disk.sh")
    examples = re.findall(r"```json\n(.*?)```", SKILL.read_text(), re.DOTALL)
    added = [world.tool(json.loads(example)).result for example in examples]
    assert [(a["kind"], a["made_by"]) for a in added] == [("reminder", "agent"), ("claim", "agent")]


def test_the_tool_ignores_empty_arguments_and_refuses_unknown_ones(world):
    empty = {"claim": False, "script": "", "cmd": None, "timeout_s": 0, "expect_exit": 0, "id": ""}
    args = {"action": "add", "when": "1h", "text": "call", **empty}
    assert world.tool(args).result["due"] == "Fri 15 Jan, 13:00 UTC"
    for wrong in ({"made_by": "operator"}, {"action": ["add"]}, {"when": 60}):
        with pytest.raises(InvalidInput):
            world.tool(args | wrong)
    assert len(world.tool({"action": "list"})) == 1


@pytest.mark.parametrize("action", ["show", "cancel"])
def test_the_tool_does_not_find_another_chats_id(world, action):
    with pytest.raises(NotFound):
        world.tool({"action": action, "id": world.add(caller=BOB)})


def test_a_turn_with_no_chat_adds_for_the_home_channel_and_sees_no_others(world):
    world.add()
    call = Call(world.home, Origin(Route("webhook", "run-1"), "hook"), world.engine)
    added = later._run_tool({"action": "add", "when": "1h", "text": "call"}, call).result
    assert not world.show(added["id"])["to"]["platform"]
    assert later._run_tool({"action": "list"}, call) == []


def test_the_tool_shows_no_path_of_the_profile(world):
    entry = world.add(script=world.script("pwd"), expect_exit=0)
    world.advance(3600)
    shown = world.tool({"action": "show", "id": entry}).result
    assert shown["output"] == "HERMES_HOME/scripts\n"


def test_a_verdict_needs_its_ticket_and_is_one_line_without_secrets(world):
    entry = world.add(claim=True)
    world.advance(3600)
    reason = f"it\nprinted KEY{'7' * 30}"
    args = {"action": "verdict", "ticket": world.ticket(), "verdict": "held", "reason": reason}
    for field, wrong in (("ticket", entry), ("verdict", "true"), ("reason", "")):
        with pytest.raises(InvalidInput) as refusal:
            world.tool(args | {field: wrong})
        assert refusal.value.field == field
    assert world.tool(args).result == {"id": entry, "outcome": "held"}
    assert world.tool(args | {"verdict": "broken"}).result["outcome"] == "held"
    assert world.show(entry)["reason"] == "it printed ***"
