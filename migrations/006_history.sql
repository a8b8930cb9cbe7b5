-- What `learn` has read, and what `report` counts.

-- A hash of each learned call's id, so that neither a second run nor a fork's copy counts again.
CREATE TABLE learned_calls (mark INTEGER PRIMARY KEY);

ALTER TABLE sessions ADD COLUMN learned INTEGER NOT NULL DEFAULT 0 CHECK (learned IN (0, 1)); -- from its transcript
ALTER TABLE sessions ADD COLUMN calls INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN hooks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN hook_seconds REAL NOT NULL DEFAULT 0; -- of CPU, up to each hook's last write
