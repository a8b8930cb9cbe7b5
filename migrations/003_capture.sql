-- What hooks and the tailer keep between events. It is neither exported nor shared.

-- The hosts' transcript files, each with the one cursor that hooks and the tailer share.
CREATE TABLE transcripts (
    path       TEXT PRIMARY KEY,
    project    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    worktree   TEXT NOT NULL,
    host       TEXT NOT NULL,
    agent      TEXT NOT NULL,
    folder     TEXT NOT NULL,
    keep       INTEGER NOT NULL CHECK (keep IN (0, 1)), -- whether its text is stored, or only its steps counted
    history    INTEGER NOT NULL, -- the bytes from before Vlk was watching, whose steps are not counted
    position   INTEGER NOT NULL DEFAULT 0, -- the bytes read
    mark       TEXT NOT NULL DEFAULT '', -- a hash of their two ends, which shows that the file was replaced
    waiting    TEXT NOT NULL DEFAULT '[]' CHECK (json_valid(waiting)), -- where the calls without a result start
    newest     REAL NOT NULL DEFAULT 0, -- the time of the newest record read
    since      REAL NOT NULL DEFAULT 0, -- `newest` when the file was last replaced; older steps are not counted again
    skipped    INTEGER NOT NULL DEFAULT 0,
    behind     INTEGER NOT NULL DEFAULT 0 CHECK (behind IN (0, 1)) -- there is more to read, even if the session ended
) WITHOUT ROWID;
CREATE INDEX transcripts_session ON transcripts (session_id);

-- Notices that wait for an event whose reply reaches the model.
CREATE TABLE notices (
    session_id TEXT NOT NULL,
    agent      TEXT NOT NULL,
    text       TEXT NOT NULL,
    raised_at  REAL NOT NULL
);

-- A notice quotes logs, and no copy of a forgotten one may stay.
CREATE TRIGGER notices_forgotten AFTER UPDATE OF temporal_state ON agent_timeline
WHEN new.temporal_state = 'PURGED' AND new.reason = 'forgotten' BEGIN
    UPDATE notices SET text = '';
END;

CREATE TABLE hosts (
    name     TEXT PRIMARY KEY,
    heard_at REAL NOT NULL
) WITHOUT ROWID;
