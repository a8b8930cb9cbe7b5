-- Attempts, and the evidence between a failure and its pass. None of it is exported or shared.

CREATE TABLE old_streaks AS SELECT * FROM streaks;
DROP TABLE streaks;

-- One agent's run-ins with one diagnostic.
CREATE TABLE streaks (
    project    TEXT NOT NULL,
    diagnostic TEXT NOT NULL,
    session_id TEXT NOT NULL,
    agent      TEXT NOT NULL,
    worktree   TEXT NOT NULL,
    status     TEXT NOT NULL CHECK (status IN ('open', 'replaced', 'returned', 'resolved')),
    anchor     INTEGER,
    state      TEXT NOT NULL,
    last_seen  REAL NOT NULL,
    name       TEXT NOT NULL, -- the diagnostic's key when the output does not show which file its test is in
    PRIMARY KEY (project, diagnostic, session_id, agent)
);
CREATE INDEX streaks_age ON streaks (last_seen);
CREATE INDEX streaks_name ON streaks (session_id, name);

INSERT INTO streaks
SELECT project, diagnostic, session_id, agent, worktree,
       iif(status = 'open' AND json_extract(state, '$.returned'), 'returned', status), anchor,
       json_object(
           'diagnostic', json_extract(state, '$.diagnostic'), 'attempts', json_extract(state, '$.repeats'),
           'fewest', json_extract(state, '$.fewest'), 'began', json_extract(state, '$.first_change'),
           'inherited', json_extract(state, '$.inherited'), 'logs', json_extract(state, '$.logs'),
           'last', json_extract(state, '$.last_step', '$.last_change', '$.floor', '$.fingerprint', '$.captured')),
       last_seen, diagnostic
FROM old_streaks WHERE json_valid(state);
DROP TABLE old_streaks;

ALTER TABLE changes ADD COLUMN kind TEXT NOT NULL DEFAULT 'edit';
ALTER TABLE changes ADD COLUMN credited INTEGER NOT NULL DEFAULT 0;
UPDATE changes SET kind = 'command' WHERE path = '';

-- The latest look at each worktree.
CREATE TABLE looks (
    project   TEXT NOT NULL,
    worktree  TEXT NOT NULL,
    head      TEXT NOT NULL,
    files     TEXT NOT NULL CHECK (json_valid(files)), -- {path: [size, time]} of those that differ from HEAD
    last_seen REAL NOT NULL,
    PRIMARY KEY (project, worktree)
);

-- The verdict on each showing of a diagnostic, and on the run that it went away in.
CREATE TABLE showings (
    id          INTEGER PRIMARY KEY,
    project     TEXT NOT NULL,
    session_id  TEXT NOT NULL,
    agent       TEXT NOT NULL,
    at          REAL NOT NULL,
    call_id     TEXT NOT NULL,
    diagnostic  TEXT NOT NULL,
    line        TEXT NOT NULL,
    command     TEXT NOT NULL,
    timeline_id INTEGER NOT NULL REFERENCES agent_timeline (id) ON DELETE CASCADE,
    anchor      INTEGER,
    attempt     INTEGER NOT NULL,
    event       TEXT NOT NULL,
    times       INTEGER NOT NULL,
    changes     TEXT NOT NULL CHECK (json_valid(changes)), -- [[path, diff or command], ...]
    said        TEXT NOT NULL,
    fact_id     INTEGER
);
CREATE INDEX showings_entry ON showings (timeline_id, diagnostic);
CREATE INDEX showings_session ON showings (session_id);

CREATE TRIGGER showings_purged AFTER UPDATE OF temporal_state ON agent_timeline
WHEN new.temporal_state = 'PURGED' BEGIN
    DELETE FROM showings WHERE timeline_id = new.id;
END;
