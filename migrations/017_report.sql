-- What the report counts, and what the page needs to stay quick.

ALTER TABLE sessions ADD COLUMN told_tokens INTEGER NOT NULL DEFAULT 0; -- of all that hooks said
