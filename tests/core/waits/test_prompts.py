"""Endings that a gateway cannot be led to. The rest are in `tests/gateway/test_waits.py`."""

import json
from types import SimpleNamespace

import pytest

from hermes_dq.core.host.prompts import watch_prompts


def watch(report, *, current):
    hooks = {}
    watch_prompts(SimpleNamespace(has_hook=lambda _: current, add_hook=hooks.__setitem__), report)
    return hooks


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("deny", "answered"),
        ("provided", "answered"),
        ("transport_timeout", "timed_out"),
        ("cancelled", "withdrawn"),
        ("notify_failed", "undelivered"),
        ("skipped", "empty"),
        ("error", "failed"),
        ("something a person typed", "failed"),
    ],
)
def test_overlapping_prompts_are_paired_by_id(said, outcome):
    waits = []
    hooks = watch(waits.append, current=True)
    for request_id in ("a", "b"):
        hooks["on_human_input_request"](request_id=request_id)
    for request_id in ("a", "a", "never begun"):
        hooks["on_human_input_resolved"](request_id=request_id, kind="sudo", outcome=said)
    assert [wait.outcome for wait in waits] == [outcome]


@pytest.mark.parametrize(
    ("result", "outcomes"),
    [
        ({"user_response": ""}, ["empty"]),
        (
            {"user_response": "The user did not provide a response within the time limit. Use"},
            ["timed_out"],
        ),
        ({"question": "[user did not respond within 1m]", "user_response": "No"}, ["answered"]),
        ({"error": "Failed to get user input: EOF"}, ["failed"]),
        ({"error": "Question text is required."}, []),
    ],
)
def test_the_older_clarify_is_read_from_its_result(result, outcomes):
    pytest.importorskip("gateway.session_context")
    waits = []
    after_tool = watch(waits.append, current=False)["post_tool_call"]
    for tool in ("clarify", "terminal"):
        after_tool(tool_name=tool, result=json.dumps(result), duration_ms=1500)
    assert [(wait.outcome, wait.wait_s) for wait in waits] == [(o, 1.5) for o in outcomes]


def test_an_older_approval_that_a_model_decides_is_no_wait_and_one_unsent_is_undelivered():
    pytest.importorskip("gateway.session_context")
    waits = []
    hooks = watch(waits.append, current=False)
    hooks["pre_tool_call"](turn_id="t", session_id="s")
    hooks["pre_approval_request"](turn_id="t", surface="smart")
    hooks["post_approval_response"](turn_id="t", surface="smart", choice="smart_deny")
    hooks["pre_approval_request"](turn_id="t", surface="gateway")
    hooks["post_tool_call"](tool_name="terminal")
    assert [(wait.session_id, wait.outcome) for wait in waits] == [("s", "undelivered")]


@pytest.mark.parametrize("current", [True, False])
def test_a_hook_never_raises_or_answers_and_logs_no_text(current, caplog):
    def report(_wait):
        raise RuntimeError("private")

    payloads = [{}, {"request_id": [], "turn_id": [1]}, {"request_id": "a", "kind": "sudo"}]
    for hook in watch(report, current=current).values():
        assert [hook(**payload) for payload in payloads] == [None] * 3
    assert "Could not time a prompt" in caplog.text
    assert "private" not in caplog.text
