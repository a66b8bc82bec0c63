-- The ledger of time spent waiting for a person. No column may hold a prompt, an answer, a
-- session key or anything that leads to a question.
CREATE TABLE waits (
    id INTEGER PRIMARY KEY,
    ended REAL NOT NULL,
    session_id TEXT NOT NULL, -- Empty if unknown, as is `platform`.
    platform TEXT NOT NULL,
    kind TEXT NOT NULL,
    outcome TEXT NOT NULL,
    wait_s REAL NOT NULL CHECK (wait_s >= 0)
);
CREATE INDEX waits_by_time ON waits (ended);

-- By time and not by id, since imported rows arrive out of order.
CREATE TRIGGER waits_keep_newest AFTER INSERT ON waits
WHEN (SELECT count(*) FROM waits) > 5000
BEGIN
    DELETE FROM waits WHERE id = (SELECT id FROM waits ORDER BY ended, id LIMIT 1);
END;

-- Any process may close a question, so the store itself keeps the ledger. This runs inside the
-- transaction that saves an answer: it looks rows up by key only, and no value makes it fail.
CREATE TRIGGER waits_record_question AFTER UPDATE OF outcome ON questions
WHEN OLD.outcome IS NULL AND NEW.outcome IS NOT NULL AND NEW.purpose = 'question'
BEGIN
    INSERT OR IGNORE INTO waits (ended, session_id, platform, kind, outcome, wait_s) VALUES (
        NEW.closed,
        '',
        coalesce((SELECT platform FROM cards WHERE question = NEW.seq AND step = 0), ''),
        'deferred',
        CASE NEW.outcome
            WHEN 'answered' THEN 'answered'
            WHEN 'cancelled' THEN 'withdrawn'
            WHEN 'undelivered' THEN 'undelivered'
            ELSE 'timed_out'
        END,
        -- Nobody is waited for until a question is due to be sent.
        max(0, NEW.closed - CASE
            WHEN NEW.lifetime_s IS NOT NULL THEN NEW.expires_at - NEW.lifetime_s
            WHEN instr(NEW.request, '"deliver_at":') = 0 THEN NEW.created
            ELSE coalesce(
                (SELECT min(at) FROM history WHERE question = NEW.seq AND event = 'sent'),
                NEW.closed
            )
        END)
    );
END;
