-- name: add
INSERT INTO outbox (kind, question, step, platform, lane, due, payload)
VALUES (:kind, :question, :step, :platform, :lane, :due, :payload);

-- name: platforms
-- Those with pending work: one index probe each, however long the queue.
WITH RECURSIVE found (platform) AS (
    SELECT min(platform) FROM outbox WHERE state = 'pending'
    UNION ALL
    SELECT (SELECT min(platform) FROM outbox WHERE state = 'pending' AND platform > found.platform)
    FROM found WHERE platform IS NOT NULL
)
SELECT platform FROM found WHERE platform IS NOT NULL;

-- name: due
SELECT * FROM outbox INDEXED BY outbox_due
WHERE state = 'pending' AND platform = :platform AND due <= :now
    AND lane NOT IN (SELECT value FROM json_each(:busy))
ORDER BY due, id LIMIT :limit;

-- name: next_due
SELECT min(due) FROM outbox WHERE state = 'pending' AND platform = :platform AND due > :now;

-- name: claimed
SELECT * FROM outbox WHERE state = 'claimed';

-- name: by_id
SELECT * FROM outbox WHERE id = :id;

-- name: claim
UPDATE outbox SET state = 'claimed', generation = :generation, payload = :payload
WHERE id = :id AND state = 'pending';

-- name: owned
-- A worker may write over a row only as it last saw it: unclaimed, or claimed by itself.
SELECT 1 FROM outbox WHERE id = :id AND generation IS :generation;

-- name: release
UPDATE outbox SET
    state = 'pending', generation = NULL, platform = :platform, lane = :lane, due = :due,
    attempts = :attempts, payload = :payload
WHERE id = :id AND generation IS :generation;

-- name: finish
DELETE FROM outbox WHERE id = :id AND generation IS :generation;

-- name: drop_unclaimed
DELETE FROM outbox INDEXED BY outbox_by_question
WHERE question = :seq AND kind = :kind AND state <> 'claimed' AND step IS coalesce(:step, step);

-- name: hasten_next_step
UPDATE outbox SET due = :now WHERE id = (
    SELECT id FROM outbox INDEXED BY outbox_by_question
    WHERE question = :seq AND kind = 'send' AND step > :step AND due > :now
        AND attempts = 0
    ORDER BY due LIMIT 1
);

-- name: postpone_later_steps
UPDATE outbox INDEXED BY outbox_by_question SET due = due + :by
WHERE question = :seq AND kind = 'send' AND step > 0;

-- name: park
UPDATE outbox SET state = 'parked' WHERE id = :id AND state = 'pending';

-- name: clear_parked_cards
UPDATE cards SET reason = NULL WHERE state = 'queued' AND (question, step) IN (
    SELECT question, step FROM outbox WHERE state = 'parked' AND platform = :platform
);

-- name: clear_parked_questions
UPDATE questions SET reason = NULL WHERE +state = 'queued' AND seq IN (
    SELECT question FROM outbox WHERE state = 'parked' AND platform = :platform AND step = 0
);

-- name: unpark
UPDATE outbox SET state = 'pending' WHERE state = 'parked' AND platform = :platform;
