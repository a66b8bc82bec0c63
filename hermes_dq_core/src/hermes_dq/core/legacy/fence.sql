-- The older plugin ignores `user_version`, and 0.2.4 takes no lock. Started by mistake, it would
-- take our `questions` for its own and post the queued ones. The other constraints already refuse
-- its inserts and its ways of closing a question; these refuse the rest.

-- Empty indexes that take the names of its tables: SQLite then refuses to create those, even
-- with IF NOT EXISTS, so it cannot finish opening the store.
CREATE INDEX answer_actions ON counters (value) WHERE 0;
CREATE INDEX feedback_edits ON counters (value) WHERE 0;
CREATE INDEX completion_attempts ON counters (value) WHERE 0;
CREATE INDEX delivery_sequence ON counters (value) WHERE 0;

-- One that is running already cannot claim a question, and so cannot post it.
CREATE TRIGGER progress_follows_a_card BEFORE UPDATE OF state ON questions
WHEN NEW.state IN ('queued', 'sending', 'sent', 'unknown')
    AND NOT EXISTS (SELECT 1 FROM cards WHERE question = NEW.seq AND state = NEW.state)
BEGIN
    SELECT RAISE(ABORT, 'this store has been upgraded');
END;

CREATE TRIGGER older_tombstones_stay BEFORE DELETE ON tombstones WHEN OLD.retain_until IS NOT NULL
BEGIN
    SELECT RAISE(ABORT, 'this store has been upgraded');
END;
