-- The fixes and patterns that wait for their `current_key`, of which a first sync may bring many thousands.
CREATE INDEX facts_unkeyed ON semantic_facts (project, last_used)
    WHERE current_key IS NULL AND status IN ('live', 'revoked') AND type IN ('fix', 'pattern');

-- For the report: the tokens of all that hooks said in a session.
ALTER TABLE sessions ADD COLUMN told_tokens INTEGER NOT NULL DEFAULT 0;
