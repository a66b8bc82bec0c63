"""Input past a limit is refused by a process that has little memory and little CPU time."""

import json
import subprocess
import sys
from contextlib import suppress

import pytest

from hermes_dq.core.home import store_folder
from hermes_dq.core.questions.document import MAX_BYTES
from tests.standins.waiting import TIMEOUT_S

MEMORY_BYTES = 128 * 2**20
CPU_S = 3
CAPPED = f"""
import resource, runpy
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_BYTES}, {MEMORY_BYTES}))
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_S}, {CPU_S}))
runpy.run_module("hermes_dq.core", run_name="__main__")
"""
REQUEST = {
    "platform": "telegram",
    "chat_id": "2001",
    "chat_type": "dm",
    "user_id": "2001",
    "idempotency_key": "limits",
    "question": "Deploy?",
    "expires_in": "1h",
}
FROM_STDIN = ("request", "--json-file", "-")
ASK = ("ask", "--to", "telegram:2001", "Deploy?")

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")


def start(home, *words):
    return subprocess.Popen(
        [sys.executable, "-c", CAPPED, *words, "--json"],
        env={"HOME": str(home), "HERMES_HOME": str(home)},
        bufsize=0,
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
    )


def refusal(home, process, data=None):
    out, err = process.communicate(data, timeout=TIMEOUT_S)
    assert process.returncode == 2, err[-500:]
    assert len(out) + len(err) < 4000, "the input was echoed"
    assert not store_folder(home).exists()
    envelope = json.loads(out)
    assert envelope["hint"]
    return envelope["field"]


def request(**fields):
    return json.dumps({**REQUEST, **fields})


def with_raw(raw, **fields):
    return request(**fields).replace('"RAW"', raw)


def nested(depth):
    return "[" * depth + "]" * depth


DOCUMENTS = {
    "one byte too many": (request().ljust(MAX_BYTES + 1), "request"),
    "nested lists": (nested(MAX_BYTES // 2), "request"),
    "nested objects": ('{"a":' * 50_000, "request"),
    "a nested value": (
        with_raw(nested(500), options=[{"label": "Yes", "value": "RAW"}]),
        "options[0].value",
    ),
    "a nested language": (with_raw(nested(900), language="RAW"), "language"),
    "options": (request(options=list(map(str, range(25_000)))), "options"),
    "responders": (request(user_id=None, responders=list(range(30_000))), "responders"),
    "escalations": (request(escalate=[{}] * 50_000), "escalate"),
    "a question": (request(question="?" * 250_000), "question"),
    "unknown fields": (request(**{f"k{n}": 0 for n in range(18_000)}), "k0"),
    "a field's name": (request(**{"k" * 250_000: 0}), "k" * 59 + "…"),
    "an integer": (with_raw("9" * 250_000, chat_id="RAW"), "request"),
    "an exponent": (with_raw("1e999999999", expires_in="RAW"), "expires_in"),
    "a duration": (request(expires_in="1h" * 120_000), "expires_in"),
}
COMMANDS = {
    "options": ((*ASK, *map(str, range(20_000))), "options"),
    "users": ((*ASK, *(f"--user={n}" for n in range(1000))), "--user"),
    "a time": ((*ASK, "--expires", "1 " * 60_000), "--expires"),
    "a nested route": ((*ASK, "--escalate", '1h={"a":' + nested(60_000)), "--escalate"),
    "a target": ((*ASK, "--to", ":" * 120_000 + "1"), "--to"),
}


def test_the_largest_request_fits_under_the_caps(tmp_path):
    options = [{"label": str(n), "value": "v" * 1990} for n in range(100)]
    document = request(options=options, details="d" * 16_000, context="c" * 4000).ljust(MAX_BYTES)
    process = start(tmp_path, *FROM_STDIN)
    out, err = process.communicate(document.encode(), timeout=TIMEOUT_S)
    assert process.returncode == 0, err
    assert json.loads(out)["result"]["request"]["options"] == options


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_request_past_a_limit(tmp_path, name):
    document, field = DOCUMENTS[name]
    assert refusal(tmp_path, start(tmp_path, *FROM_STDIN), document.encode()) == field


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_past_a_limit(tmp_path, name):
    words, field = COMMANDS[name]
    assert refusal(tmp_path, start(tmp_path, *words)) == field


@pytest.mark.parametrize(
    ("words", "field"), [(FROM_STDIN, "request"), ((*ASK, "--details-file", "-"), "--details-file")]
)
def test_an_endless_stdin_is_not_read_to_its_end(tmp_path, words, field):
    process = start(tmp_path, *words)
    with suppress(BrokenPipeError):
        for _ in range(2 * MEMORY_BYTES // 4096):
            process.stdin.write(b" " * 4096)
        process.kill()
    assert refusal(tmp_path, process) == field
