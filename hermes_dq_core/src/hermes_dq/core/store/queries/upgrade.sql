-- Writing what `legacy/` has read from the older plugin's tables.

-- name: question
INSERT INTO questions (
    id, code, idem, purpose, state, outcome, reason, created, expires_at, closed, answer, nonce,
    continuation, request, snapshot
) VALUES (
    :id, :code, :idem, 'question', :state, :outcome, :reason, :created, :expires_at, :closed,
    :answer, :nonce, :continuation, :request, :snapshot
);

-- name: tombstone
INSERT OR IGNORE INTO tombstones (
    id, code, idem, state, outcome, completed, request_hash, retain_until
) VALUES (:id, :code, :idem, :state, :outcome, :completed, :request_hash, :retain_until);

-- name: key
INSERT OR IGNORE INTO keys VALUES (:idem, :fingerprint, :id);

-- name: skip_nonces
UPDATE counters SET value = max(value, :highest) WHERE name = 'nonce';

-- name: interrupt
-- As a worker that died would have left it, so that the next one holds it.
UPDATE outbox SET state = 'claimed', generation = 'older' WHERE question = :seq AND kind = :kind;
