-- A fact keeps the key that it was learned under, and so do the teammates who have it. `current_key` is the key that
-- today's reader gives the same failure: NULL until it is worked out, and empty if the fact is about no one cause.
-- A change to the reader that alters keys comes with a migration that sets it to NULL again.
ALTER TABLE semantic_facts ADD COLUMN current_key TEXT;
CREATE INDEX facts_current_key ON semantic_facts (project, current_key, status);

CREATE TRIGGER fact_unkeyed AFTER UPDATE OF status ON semantic_facts WHEN new.status = 'forgotten' BEGIN
    UPDATE semantic_facts SET current_key = '' WHERE id = new.id;
END;
