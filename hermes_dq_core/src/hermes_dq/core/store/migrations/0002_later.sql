-- Reminders and claims. Their cards are questions, and their work is in the outbox.

CREATE TABLE later (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL CHECK (kind IN ('reminder', 'claim')),
    text TEXT NOT NULL,
    made_by TEXT NOT NULL CHECK (made_by IN ('operator', 'agent')),
    from_chat INTEGER NOT NULL,
    home TEXT NOT NULL,
    language TEXT NOT NULL,
    created REAL NOT NULL,
    due REAL NOT NULL,
    -- An empty platform, chat or person is for the gateway to fill in.
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    chat_type TEXT,
    thread_id TEXT,
    scope_id TEXT,
    parent_chat_id TEXT,
    user_id TEXT NOT NULL,
    state TEXT NOT NULL CHECK (
        state IN ('approving', 'scheduled', 'running', 'judging', 'closed')
    ),
    -- The reminder's present card, or the approval of a shell line. Pruning may delete it.
    question INTEGER REFERENCES questions ON DELETE SET NULL,
    snooze_s REAL,
    waiting_for TEXT, -- A reason code, while its chat cannot be reached.
    attempts INTEGER NOT NULL DEFAULT 0,
    script TEXT,
    cmd TEXT,
    timeout_s INTEGER,
    expect_exit INTEGER,
    started REAL,
    exit_code INTEGER,
    output TEXT, -- Redacted.
    is_output_cut INTEGER NOT NULL DEFAULT 0,
    ticket TEXT UNIQUE, -- Known only to the turn that judges it.
    outcome TEXT,
    reason TEXT,
    closed REAL,
    CONSTRAINT closed_has_outcome CHECK (
        (state = 'closed') = (outcome IS NOT NULL) AND (state = 'closed') = (closed IS NOT NULL)
    ),
    CONSTRAINT one_kind_of_evidence CHECK (script IS NULL OR cmd IS NULL)
);
CREATE INDEX later_by_chat ON later (platform, chat_id, closed);
CREATE INDEX later_by_closing ON later (closed, due);
CREATE INDEX later_by_question ON later (question) WHERE question IS NOT NULL;

CREATE TRIGGER later_stays_closed BEFORE UPDATE ON later
WHEN OLD.state = 'closed' AND (NEW.state, NEW.outcome, NEW.reason, NEW.closed, NEW.output)
    IS NOT (OLD.state, OLD.outcome, OLD.reason, OLD.closed, OLD.output)
BEGIN
    SELECT RAISE(ABORT, 'a closed reminder or claim cannot change');
END;
