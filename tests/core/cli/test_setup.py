import json
import shlex
import sqlite3
import subprocess
from contextlib import closing

import pytest

from hermes_dq.core.cli import launcher as launcher_module


@pytest.fixture
def launcher(tmp_path):
    return tmp_path / ".local" / "bin" / "hermes-dq"


def test_the_launcher_runs_from_any_folder(dq, launcher, tmp_path):
    ran = dq("setup")
    assert ran.code == 0
    assert "not on your PATH" in ran.out
    assert "/sethome" in ran.out
    (tmp_path / "argparse.py").write_text("raise SystemExit('the wrong argparse')")
    words = [launcher, "ask", "It's $HOME?", "a b", "--json"]
    request = json.loads(subprocess.check_output(words, cwd=tmp_path))["result"]["request"]
    assert (request["question"], request["options"]) == ("It's $HOME?", ["a b"])
    assert dq("setup", "--json").result["launcher"]["state"] == "current"


def test_a_launcher_whose_python_has_gone_says_so_and_is_replaced(dq, launcher):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.executable", "/gone/it's/python")
        dq("setup")
    ran = subprocess.run([launcher, "list"], capture_output=True, text=True)
    assert ran.returncode == 1
    assert "hermes deferred-questions setup" in ran.stderr
    assert dq("setup", "--json").result["launcher"]["state"] == "written"


def test_someone_elses_file_or_link_is_left_alone(dq, launcher, tmp_path):
    launcher.parent.mkdir(parents=True)
    launcher.write_text("mine")
    assert dq("setup").code == 1
    assert launcher.read_text() == "mine"
    launcher.unlink()
    launcher.symlink_to(tmp_path / "nowhere")
    assert "Left" in dq("setup").out
    assert launcher.readlink() == tmp_path / "nowhere"
    assert not launcher.exists()


def test_a_package_needs_no_launcher(dq, launcher, tmp_path, monkeypatch):
    monkeypatch.setattr(launcher_module, "_SOURCE", tmp_path / "site-packages")
    assert dq("setup").code == 0
    assert not launcher.exists()


def session(day, platform, chat_id, chat_type, user_id, **more):
    origin = {"platform": platform, "chat_id": chat_id, "chat_type": chat_type, "user_id": user_id}
    return {"updated_at": f"2027-01-0{day}T00:00:00", "origin": {**origin, **more}}


def test_the_chats_are_flags_that_ask_accepts(dq, home):
    (home / ".env").write_text("TELEGRAM_HOME_CHANNEL=2001\nSLACK_HOME_CHANNEL=\n")
    (home / "config.yaml").write_text("platforms: {irc: {home_channel: {chat_id: '#ops'}}}")
    topic = session(3, "telegram", "-100", "group", "7", thread_id="5", chat_name="\x1b[2J\nrm x")
    with closing(sqlite3.connect(home / "state.db")) as database, database:
        database.execute("CREATE TABLE gateway_routing (entry_json TEXT)")
        database.execute("INSERT INTO gateway_routing VALUES (?)", [json.dumps(topic)])
    sessions = {
        "_README": "a note",
        "a": topic,
        "b": session(
            2, "slack", "D1", "dm", "U1", scope_id="T1", thread_id="1.2", message_id="1.2"
        ),
        "c": session(1, "irc", "#it's", "group", "ann"),
        "d": session(4, "local", "cli", "dm", None),
    }
    (home / "sessions").mkdir()
    (home / "sessions" / "sessions.json").write_text(json.dumps(sessions))

    ran = dq("setup")
    lines = [shlex.split(line) for line in ran.out.splitlines() if line.startswith("  --to")]
    assert [" ".join(line) for line in lines] == [
        "--to irc",
        "--to telegram",
        "--to telegram:-100 --user 7 --chat-type group --thread 5",
        "--to slack:D1 --user U1 --chat-type dm --scope T1",
        "--to irc:#it's --user ann --chat-type group",
    ]
    assert "  # \\x1b[2J rm x\n" in ran.out
    assert [dq("ask", "Q?", *line).code for line in lines] == [0] * 5


def test_unreadable_session_files_name_no_chat(dq, home):
    (home / "state.db").write_text("not a database")
    (home / "sessions").mkdir()
    (home / "sessions" / "sessions.json").write_text("{")
    assert dq("setup", "--json").result["chats"] == []
