-- What keeps each agent's steps in order. The rows of a session go when it ends.

CREATE TABLE positions (
    session_id TEXT NOT NULL,
    agent      TEXT NOT NULL,
    batch      TEXT NOT NULL, -- the batch that its last step was in, unless the host has ended that
    failed_at  REAL NOT NULL, -- when the hook began that brought its last failure, pass and change
    passed_at  REAL NOT NULL,
    changed_at REAL NOT NULL,
    PRIMARY KEY (session_id, agent)
) WITHOUT ROWID;

-- Commands that run in the background. A host reports the end of one by its id alone.
CREATE TABLE tasks (
    project     TEXT NOT NULL,
    session_id  TEXT NOT NULL,
    agent       TEXT NOT NULL,
    id          TEXT NOT NULL,
    command     TEXT NOT NULL,
    folder      TEXT NOT NULL,
    output_file TEXT NOT NULL,
    batch       TEXT NOT NULL,
    started_at  REAL NOT NULL,
    UNIQUE (session_id, id)
);

-- A fork's transcript begins with its parent's records, which are older than this.
ALTER TABLE transcripts ADD COLUMN forked_at REAL NOT NULL DEFAULT 0;

-- A hash of the check that a notice is about. One that still waits when the check passes is dropped.
ALTER TABLE notices ADD COLUMN about TEXT NOT NULL DEFAULT '';
