-- name: lagging_cards
-- The cards of open questions that are not in a chat, but for those that a question's own state
-- and reason, which are its furthest card's, already tell of.
SELECT code, cards.state, cards.reason
FROM questions INDEXED BY questions_deadlines JOIN cards ON question = seq
WHERE outcome IS NULL AND purpose = 'question' AND cards.state IN ('queued', 'unknown', 'refused')
    AND (cards.state, cards.reason) IS NOT (questions.state, questions.reason)
ORDER BY seq DESC, step;
