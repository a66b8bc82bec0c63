import subprocess
import sys

import pytest

from hermes_dq.core.later import evidence
from hermes_dq.core.questions.errors import InvalidInput
from tests.core.later.rig import is_alive, redact, write_script
from tests.standins.waiting import wait_until

KEY = "KEY" + "7" * 30


@pytest.fixture
def run(tmp_path):
    def run(source, name="check.sh", timeout_s=60):
        command = evidence.script_command(tmp_path, write_script(tmp_path, name, source))
        return evidence.run(command, tmp_path, timeout_s, lambda: False)

    return run


def wait_dead(pids):
    assert pids
    wait_until(lambda: not any(is_alive(int(pid)) for pid in pids), "the processes to end")


@pytest.mark.parametrize(
    "name",
    [
        "../out.sh",
        "sub/../../out.sh",
        "{home}/out.sh",
        "{home}/scripts/in.sh",
        "link.sh",
        "up/out.sh",
    ],
)
def test_a_script_outside_the_folder_is_refused(tmp_path, name):
    write_script(tmp_path, "in.sh", "")
    (tmp_path / "out.sh").touch()
    (tmp_path / "scripts" / "link.sh").symlink_to(tmp_path / "out.sh")
    (tmp_path / "scripts" / "up").symlink_to(tmp_path)
    with pytest.raises(InvalidInput, match="outside scripts/"):
        evidence.find_script(tmp_path, name.format(home=tmp_path))


@pytest.mark.parametrize("name", [".", "loop", "\N{ROCKET}" * 200, "a\0b"])
def test_what_is_no_file_is_refused(tmp_path, name):
    write_script(tmp_path, "in.sh", "")
    (tmp_path / "scripts" / "loop").symlink_to("loop")
    with pytest.raises(InvalidInput):
        evidence.find_script(tmp_path, name)


def test_a_link_within_the_folder_is_followed(tmp_path):
    write_script(tmp_path, "in.sh", "")
    (tmp_path / "scripts" / "link").symlink_to("in.sh")
    assert evidence.script_command(tmp_path, "link").argv[0] == "bash"


def test_python_runs_with_no_input_and_none_of_the_gateways_keys(run, monkeypatch):
    monkeypatch.setenv("SOME_SERVICE", KEY)
    source = "import os, sys; sys.exit(repr((os.getenv('SOME_SERVICE'), sys.stdin.read())))"
    assert run(source, "check.py") == (1, False, b"(None, '')\n")


def test_a_timeout_ends_the_whole_group(run):
    ran = run("trap '' TERM; sleep 60 & echo $! $$; exec >&- 2>&-; wait", timeout_s=1)
    assert (ran.returncode, ran.timed_out) == (None, True)
    wait_dead(ran.head.split())


def test_a_child_left_behind_neither_delays_the_result_nor_survives(run):
    ran = run("sleep 600 & echo $!; exit 4")
    assert ran.returncode == 4
    wait_dead(ran.head.split())


def test_it_does_not_outlive_a_killed_parent(tmp_path):
    write_script(
        tmp_path, "a.sh", "trap '' TERM; kill 0; sleep 600 & echo $! $$ > p; mv p pids; wait"
    )
    source = (
        "from pathlib import Path; from hermes_dq.core.later import evidence as e; "
        "e.run(e.script_command(Path.cwd(), 'a.sh'), Path.cwd(), 600, bool)"
    )
    pids = tmp_path / "scripts" / "pids"
    with subprocess.Popen([sys.executable, "-c", source], cwd=tmp_path) as parent:
        try:
            wait_until(pids.exists, "the evidence to start")
        finally:
            parent.kill()
    wait_dead(pids.read_text().split())


def test_a_flood_is_dropped_and_the_exit_code_stands(run):
    ran = run("yes | head -c 100000000; exit 5")
    assert (ran.returncode, len(ran.head)) == (5, evidence.WINDOW_BYTES)
    assert evidence.keep(ran.head, redact) == ("y\n" * 1024, True)


@pytest.mark.parametrize("filler", [b"\xff", "\N{ROCKET}".encode(), b"a"])
def test_what_is_kept_is_valid_text_within_the_limit(filler):
    text, is_cut = evidence.keep(b"x" + filler * 3000, redact)
    assert is_cut
    assert evidence.KEPT_BYTES - 4 < len(text.encode()) <= evidence.KEPT_BYTES


@pytest.mark.parametrize(
    "output",
    [
        "x" * (evidence.KEPT_BYTES - 20) + KEY,
        f"{KEY[:9]}\x1b[31m{KEY[9:]}",
        ("\0" * (evidence.WINDOW_BYTES - 20) + KEY)[: evidence.WINDOW_BYTES],
        "-----BEGIN " + "RSA PRIVATE KEY-----\n7777",
    ],
    ids=["across the cut", "coloured", "across the window", "unfinished"],
)
def test_no_part_of_a_secret_is_kept(output):
    assert "77" not in evidence.keep(output.encode(), redact)[0]
