"""A home as the older plugin leaves it, and what that plugin prints for each question."""

import hashlib
import json
import sqlite3
import time
import uuid
from contextlib import closing

TABLES_SINCE_0_2_4 = """
CREATE TABLE IF NOT EXISTS questions (
    id TEXT PRIMARY KEY, idem TEXT NOT NULL UNIQUE, request TEXT NOT NULL, snapshot TEXT NOT NULL,
    state TEXT NOT NULL, created REAL NOT NULL, message_id TEXT, answer TEXT, answered REAL,
    diagnostic TEXT
);
CREATE TABLE IF NOT EXISTS answer_actions (question_id TEXT PRIMARY KEY, state TEXT);
CREATE TABLE IF NOT EXISTS feedback_edits (
    question_id TEXT PRIMARY KEY, version INTEGER, target_state TEXT, message_id TEXT, state TEXT,
    attempts INTEGER, next_attempt REAL, diagnostic TEXT
);
"""
ADDED_BY_0_3_0 = """
ALTER TABLE questions ADD COLUMN delivery_nonce INTEGER;
CREATE TABLE completion_attempts (
    token TEXT UNIQUE, question_id TEXT UNIQUE, turn_id TEXT, state TEXT, completed REAL
);
CREATE TABLE tombstones (
    id TEXT PRIMARY KEY, idem TEXT UNIQUE, request_hash TEXT, state TEXT, completed REAL,
    retain_until REAL
);
CREATE TABLE delivery_sequence (value INTEGER);
INSERT INTO delivery_sequence VALUES (0);
"""
DM = {"platform": "telegram", "chat_id": "7100", "chat_type": "dm", "user_id": "7100"}
ONLY_IN_GET = ("continuation_state", "feedback_state", "feedback_version")
SECOND_OPTION = {"index": 2, "kind": "option", "value": "Green"}


def stored_text(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


def as_before(now, before):
    """`now`, less the fields that `before` lacks, there and in its answer."""
    kept = {name: now[name] for name in before}
    if before.get("answer"):
        kept["answer"] = {name: now["answer"][name] for name in before["answer"]}
    return kept


class OlderHome:
    def __init__(self, home, version="0.3.0", now=None):
        self.home = home.resolve()
        self.folder = self.home / "deferred-questions"
        self.path = self.folder / "questions.sqlite3"
        self.is_0_3 = version == "0.3.0"
        self.now = now or time.time()
        self.given = {}
        """By key: the request that was handed to `request`."""
        self.printed = {}
        """By key: what `get` printed."""
        self.folder.mkdir(parents=True)
        with closing(self.connect()) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.executescript(TABLES_SINCE_0_2_4 + ADDED_BY_0_3_0 * self.is_0_3)
        (self.folder / "feedback.lock").touch()
        if self.is_0_3:
            for name in ("store.lock", "events.lock", "store-wake"):
                (self.folder / name).touch()
            pin = {"path": str(self.path), "header": self.path.read_bytes()[:24].hex()}
            (self.folder / "store-header.json").write_text(json.dumps({**pin, "checksum": "0"}))

    def connect(self):
        connection = sqlite3.connect(self.path, isolation_level=None)
        connection.execute("PRAGMA synchronous = OFF")
        return connection

    def sql(self, statement, *values):
        with closing(self.connect()) as connection:
            return connection.execute(statement, values).fetchall()

    def insert(self, table, **columns):
        values = [stored_text(v) if isinstance(v, dict) else v for v in columns.values()]
        marks = ", ".join("?" * len(columns))
        self.sql(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", *values)

    def id(self, key):
        return self.printed[key]["id"]

    def add(self, key, state, message_id=None, *, answer=None, diagnostic=None, **rest):
        """`rest` is `resume` and `edit`, the states of those rows, and fields of the request."""
        resume, edit = rest.pop("resume", None), rest.pop("edit", None)
        request = self._request(key, {"continue_agent": True} | rest if resume else rest)
        question_id, created = uuid.uuid4().hex, self._next_time()
        buttons = [
            {"label": label, "token": f"dq:{question_id}:{n}"}
            for n, label in enumerate(request["options"], 1)
        ]
        text = f"{request['question']} (as it was worded then)"
        row = {
            "id": question_id,
            "idem": key,
            "request": request,
            "snapshot": {"text": text, "buttons": buttons, "metadata": {"hermes_profile": "x"}},
            "state": state,
            "created": created,
            "message_id": message_id,
            "answer": answer,
            "answered": created + 0.125 if answer else None,
            "diagnostic": diagnostic,
        }
        if self.is_0_3:
            self.sql("UPDATE delivery_sequence SET value = value + 3")
            row["delivery_nonce"] = self.sql("SELECT value FROM delivery_sequence")[0][0]
        self.insert("questions", **row)
        row.setdefault("delivery_nonce", len(self.printed) + 1)
        if resume:
            self.insert("answer_actions", question_id=question_id, state=resume)
        if edit:
            self.insert(
                "feedback_edits",
                question_id=question_id,
                version=1,
                target_state=state,
                message_id=message_id,
                state=edit,
                attempts=0,
                next_attempt=0,
            )
        self.printed[key] = row | dict(zip(ONLY_IN_GET, (resume, edit, edit and 1), strict=True))
        return question_id

    def bury(self, key, state, **fields):
        request, completed = self._request(key, fields), self._next_time()
        row = {
            "id": uuid.uuid4().hex,
            "idem": key,
            "request_hash": hashlib.sha256(stored_text(request).encode()).hexdigest(),
            "state": state,
            "completed": completed,
            "retain_until": completed + 7 * 86400,
        }
        self.insert("tombstones", **row)
        self.printed[key] = {**row, "tombstone": True, "compacted": True}

    def fill(self):
        """A question in every state that the older plugin has."""
        past = int(self.now) - 60
        words = {"kind": "text", "value": "Бирюзовый 🎨\n'; --"}
        line = {"platform": "line", "chat_id": "U71", "user_id": "U71"}
        topic = {"chat_id": "-1007100", "chat_type": "forum", "thread_id": "9"}
        self.add("queued", "queued", expires_at=self.now + 86400.5)
        self.add("sending", "sending")
        self.add("sent", "sent", "11", allow_text=False, continue_agent=False)
        self.add("sent-in-topic", "sent", "12", question="何色にしますか", **topic)
        self.add("sent-without-id", "sent", options=[], **line)
        self.add("failed", "unknown", diagnostic="transport_exception")
        self.add("no-receipt", "unknown", diagnostic="no_confirmed_receipt")
        self.add("chosen", "answered", "13", answer=SECOND_OPTION, edit="done")
        self.add("written", "answered", "14", answer=words, edit="pending")
        for n, (resume, edit) in enumerate(
            [
                ("pending", "done"),
                ("dispatching", "held"),
                ("admitted", "deleted"),
                ("unknown", None),
            ]
        ):
            self.add(
                f"resume-{resume}",
                "answered",
                f"2{n}",
                answer=SECOND_OPTION,
                resume=resume,
                edit=edit,
            )
        self.add("cancelled-early", "cancelled")
        self.add("cancelled", "cancelled", "15", edit="pending")
        self.add("expired", "expired", "16", edit="done", expires_at=past, continue_agent=True)
        self.add("expired-early", "expired", expires_at=past)
        self.add("expired-without-id", "expired", expires_at=past, **line)
        if self.is_0_3:
            self.bury("buried-answer", "answered", continue_agent=True)
            self.bury("buried-expiry", "expired", expires_at=past)
        return self

    def _next_time(self):
        return self.now - 1000 + len(self.printed) * 1.1

    def _request(self, key, fields):
        usual = {"question": f"Which colour for {key}?", "options": ["Red", "Green"]}
        expiry = {"expires_at": int(self.now) + 86400}
        self.given[key] = {**DM, **usual, **expiry, "idempotency_key": key, **fields}
        defaults = {"allow_text": True, "thread_id": None, "scope_id": None, "parent_chat_id": None}
        return {**defaults, **self.given[key], "profile": "default", "profile_home": str(self.home)}
