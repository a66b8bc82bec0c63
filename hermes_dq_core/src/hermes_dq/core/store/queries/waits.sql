-- name: add
INSERT INTO waits (ended, session_id, platform, kind, outcome, wait_s)
VALUES (:ended, :session_id, :platform, :kind, :outcome, :wait_s);

-- name: since
SELECT ended, session_id, platform, kind, outcome, wait_s FROM waits
WHERE ended >= :since ORDER BY ended DESC, id DESC;

-- name: of_latest_session
SELECT ended, session_id, platform, kind, outcome, wait_s FROM waits
WHERE session_id = (
    SELECT session_id FROM waits WHERE session_id <> '' ORDER BY ended DESC, id DESC LIMIT 1
)
ORDER BY ended DESC, id DESC;

-- name: clear
DELETE FROM waits;

-- name: has_twin
-- Two plugins that watch one prompt time it almost alike.
SELECT 1 FROM waits
WHERE ended BETWEEN :ended - 1 AND :ended + 1 AND kind = :kind AND outcome = :outcome
    AND abs(wait_s - :wait_s) < 1
LIMIT 1;

-- name: is_imported
SELECT 1 FROM counters WHERE name = 'waits_imported';

-- name: mark_imported
INSERT OR IGNORE INTO counters VALUES ('waits_imported', 1);
