-- Times are Unix seconds. Columns marked JSON hold canonical JSON text.

CREATE TABLE questions (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    code TEXT NOT NULL UNIQUE,
    idem TEXT NOT NULL,
    -- 'question', or the name of the feature that asked for its own ends.
    purpose TEXT NOT NULL,
    tag TEXT,
    state TEXT NOT NULL,
    outcome TEXT,
    reason TEXT,
    created REAL NOT NULL,
    expires_at REAL NOT NULL,
    lifetime_s REAL,
    closed REAL,
    answer TEXT, -- JSON
    nonce INTEGER NOT NULL,
    continuation TEXT,
    origin TEXT, -- JSON. Null: the chat and person of the first card.
    origin_chat TEXT, -- 'PLATFORM:CHAT_ID' of that JSON.
    request TEXT NOT NULL, -- JSON
    snapshot TEXT, -- JSON. Null: derived from the request.
    CONSTRAINT closed_has_outcome CHECK (
        (state IN ('queued', 'sending', 'sent', 'unknown') AND outcome IS NULL AND closed IS NULL)
        OR (state IN ('answered', 'expired', 'cancelled')
            AND outcome IS NOT NULL AND closed IS NOT NULL)
    ),
    CONSTRAINT answered_has_answer CHECK ((state = 'answered') = (answer IS NOT NULL)),
    CONSTRAINT known_continuation CHECK (
        continuation IN ('pending', 'dispatching', 'admitted', 'unknown', 'refused')
    )
);
CREATE INDEX questions_newest ON questions (purpose, created);
CREATE INDEX questions_by_state ON questions (purpose, state, created);
CREATE INDEX questions_by_tag ON questions (tag, created) WHERE tag IS NOT NULL;
CREATE INDEX questions_by_origin ON questions (origin_chat) WHERE origin_chat IS NOT NULL;
CREATE INDEX questions_deadlines ON questions (expires_at) WHERE outcome IS NULL;
CREATE INDEX questions_closed ON questions (closed) WHERE closed IS NOT NULL;

CREATE TRIGGER closed_stays_closed BEFORE UPDATE OF state, outcome, closed, answer ON questions
WHEN OLD.outcome IS NOT NULL
BEGIN
    SELECT RAISE(ABORT, 'a closed question cannot change');
END;

-- A key outlives its question, so that a script run again never asks again.
CREATE TABLE keys (
    idem TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    question_id TEXT NOT NULL
) WITHOUT ROWID;

-- What remains of a deleted question. Only the older plugin's have `retain_until`.
CREATE TABLE tombstones (
    id TEXT PRIMARY KEY,
    code TEXT UNIQUE,
    idem TEXT NOT NULL,
    state TEXT NOT NULL,
    outcome TEXT NOT NULL,
    completed REAL NOT NULL,
    request_hash TEXT,
    retain_until REAL
) WITHOUT ROWID;
CREATE INDEX tombstones_listed ON tombstones (completed) WHERE retain_until IS NOT NULL;

CREATE TABLE cards (
    question INTEGER NOT NULL REFERENCES questions ON DELETE CASCADE,
    step INTEGER NOT NULL, -- 0, then one for each escalation.
    -- An empty platform, chat or list of responders is for the gateway to fill in.
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    chat_type TEXT,
    thread_id TEXT,
    scope_id TEXT,
    parent_chat_id TEXT,
    responders TEXT NOT NULL, -- JSON
    state TEXT NOT NULL CHECK (state IN ('queued', 'sending', 'sent', 'unknown', 'refused')),
    reason TEXT,
    receipt TEXT, -- JSON
    has_controls INTEGER NOT NULL DEFAULT 1,
    parts INTEGER NOT NULL DEFAULT 1,
    takes_replies INTEGER NOT NULL DEFAULT 1,
    -- Of showing the result. 'deleted' can also be found out while the question is open.
    feedback TEXT CHECK (feedback IN ('pending', 'done', 'deleted', 'held')),
    feedback_version INTEGER,
    PRIMARY KEY (question, step)
) WITHOUT ROWID;
CREATE INDEX cards_by_chat ON cards (platform, chat_id);

-- One row a person: their vote, or with `is_cast` 0 their half-made selection.
CREATE TABLE votes (
    question INTEGER NOT NULL REFERENCES questions ON DELETE CASCADE,
    platform TEXT NOT NULL,
    user_id TEXT NOT NULL,
    step INTEGER NOT NULL,
    positions TEXT NOT NULL, -- JSON
    is_cast INTEGER NOT NULL,
    PRIMARY KEY (question, platform, user_id)
) WITHOUT ROWID;

CREATE TABLE history (
    question INTEGER NOT NULL REFERENCES questions ON DELETE CASCADE,
    n INTEGER NOT NULL,
    at REAL NOT NULL,
    event TEXT NOT NULL,
    user_id TEXT,
    detail TEXT,
    PRIMARY KEY (question, n)
) WITHOUT ROWID;

-- Messages sent for "Other…". A reply to one is an answer.
CREATE TABLE prompts (
    id INTEGER PRIMARY KEY,
    question INTEGER NOT NULL REFERENCES questions ON DELETE CASCADE,
    platform TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    message_id TEXT NOT NULL,
    user_id TEXT NOT NULL
);
CREATE INDEX prompts_by_question ON prompts (question);

-- Everything that is still to be done. A finished or held effect is deleted, in the transaction
-- that records its result. Ids are never reused: a worker may hold a stale one.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    question INTEGER REFERENCES questions ON DELETE CASCADE,
    step INTEGER,
    platform TEXT NOT NULL, -- Empty: it needs no platform, or does not know which yet.
    lane TEXT NOT NULL, -- Effects of one platform and lane run one at a time, in order.
    due REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'parked', 'claimed')),
    attempts INTEGER NOT NULL DEFAULT 0,
    generation TEXT,
    payload TEXT NOT NULL, -- JSON
    CONSTRAINT claimed_has_owner CHECK ((state = 'claimed') = (generation IS NOT NULL))
);
CREATE INDEX outbox_due ON outbox (state, platform, due, id, lane);
CREATE INDEX outbox_by_question ON outbox (question);

CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
-- A platform drops a message whose nonce it has just seen, and an earlier store may have used
-- the same bot, so no two stores start from the same number.
INSERT INTO counters VALUES ('nonce', random() & 0x3fffffff);
