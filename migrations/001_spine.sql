-- The timeline, what is known about each entry, the loop rule's counts, and facts.
-- Times are seconds since 1970 in UTC, except agent_timeline.created_at, which keeps Vlk²'s text form.

CREATE TABLE sessions (
    project    TEXT NOT NULL,
    id         TEXT NOT NULL,
    host       TEXT NOT NULL DEFAULT '',
    started_at REAL NOT NULL,
    last_seen  REAL NOT NULL,
    ended_at   REAL,
    hints      INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (project, id)
) WITHOUT ROWID;

CREATE TABLE memory_contents (
    id           INTEGER PRIMARY KEY,
    raw_log      TEXT NOT NULL,
    file_context TEXT,
    tool_payload TEXT
);

CREATE TABLE agent_timeline (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    content_id       INTEGER NOT NULL REFERENCES memory_contents (id),
    session_id       TEXT NOT NULL,
    sequence_order   INTEGER NOT NULL,
    temporal_state   TEXT NOT NULL CHECK (temporal_state IN ('PRESENT', 'PAST', 'FUTURE', 'PURGED')),
    learning_summary TEXT,
    constraint_type  TEXT CHECK (constraint_type IN ('DERIVED', 'PROSPECTIVE')),
    created_at       TEXT NOT NULL,
    project          TEXT NOT NULL,
    role             TEXT NOT NULL CHECK (role IN ('log', 'anchor', 'lesson', 'episode', 'transcript')),
    fingerprint      TEXT,
    expires_at       REAL,
    tokens           INTEGER NOT NULL DEFAULT 0 CHECK (tokens >= 0),
    private          INTEGER NOT NULL DEFAULT 0 CHECK (private IN (0, 1)), -- a lesson for its session alone
    supersedes       INTEGER REFERENCES agent_timeline (id) ON DELETE SET NULL,
    uid              TEXT NOT NULL UNIQUE, -- the same in every store that holds the entry
    origin           TEXT NOT NULL DEFAULT '', -- the teammate that it came from
    scanned          INTEGER NOT NULL DEFAULT 1 CHECK (scanned IN (0, 1)), -- 0 until the loop rule has seen it
    reason           TEXT NOT NULL, -- of the last move
    moved_at         REAL NOT NULL
);
CREATE INDEX timeline_content ON agent_timeline (content_id);
CREATE INDEX timeline_session ON agent_timeline (project, session_id, sequence_order);
CREATE INDEX timeline_live ON agent_timeline (project, session_id, temporal_state)
    WHERE temporal_state IN ('PRESENT', 'FUTURE');
CREATE INDEX timeline_lessons ON agent_timeline (project) WHERE role = 'lesson' AND temporal_state = 'FUTURE';
CREATE INDEX timeline_expiry ON agent_timeline (expires_at)
    WHERE expires_at IS NOT NULL AND temporal_state IN ('PRESENT', 'FUTURE');
CREATE INDEX timeline_fingerprint ON agent_timeline (project, fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX timeline_supersedes ON agent_timeline (supersedes) WHERE supersedes IS NOT NULL;
CREATE INDEX timeline_unscanned ON agent_timeline (id) WHERE scanned = 0;
CREATE INDEX timeline_ageing ON agent_timeline (id) WHERE temporal_state = 'PAST' AND role <> 'episode';
CREATE INDEX timeline_tombstones ON agent_timeline (moved_at) WHERE temporal_state = 'PURGED' AND reason <> 'forgotten';

CREATE TABLE memory_metadata (
    timeline_id   INTEGER PRIMARY KEY REFERENCES agent_timeline (id) ON DELETE CASCADE,
    importance    REAL NOT NULL DEFAULT 0.1 CHECK (importance BETWEEN 0 AND 1), -- before decay
    connectivity  REAL NOT NULL DEFAULT 0,
    pinned        INTEGER NOT NULL DEFAULT 0 CHECK (pinned IN (0, 1)),
    first_seen    REAL NOT NULL,
    last_seen     REAL NOT NULL,
    recurrence    INTEGER NOT NULL DEFAULT 0 CHECK (recurrence >= 0), -- showings after the first
    last_recalled REAL,
    recall_count  INTEGER NOT NULL DEFAULT 0 CHECK (recall_count >= 0),
    resolved_at   REAL, -- when the failure in this log went away
    evaluated     INTEGER NOT NULL DEFAULT 0 CHECK (evaluated IN (0, 1)) -- 0 when importance is out of date
);
CREATE INDEX metadata_unevaluated ON memory_metadata (timeline_id) WHERE evaluated = 0;
CREATE INDEX metadata_pins ON memory_metadata (timeline_id) WHERE pinned = 1;

CREATE TABLE transitions (
    id          INTEGER PRIMARY KEY,
    timeline_id INTEGER NOT NULL REFERENCES agent_timeline (id) ON DELETE CASCADE,
    from_state  TEXT,
    to_state    TEXT NOT NULL,
    reason      TEXT NOT NULL,
    moved_at    REAL NOT NULL
);
CREATE INDEX transitions_entry ON transitions (timeline_id);

-- The logs behind an anchor or a lesson.
CREATE TABLE entry_evidence (
    timeline_id INTEGER NOT NULL REFERENCES agent_timeline (id) ON DELETE CASCADE,
    evidence_id INTEGER NOT NULL REFERENCES agent_timeline (id) ON DELETE CASCADE,
    PRIMARY KEY (timeline_id, evidence_id)
) WITHOUT ROWID;
CREATE INDEX entry_evidence_log ON entry_evidence (evidence_id);

-- The schema writes the log of moves, so no code path can leave one out.
CREATE TRIGGER entry_added AFTER INSERT ON agent_timeline BEGIN
    INSERT INTO memory_metadata (timeline_id, first_seen, last_seen) VALUES (new.id, new.moved_at, new.moved_at);
    INSERT INTO transitions (timeline_id, to_state, reason, moved_at)
    VALUES (new.id, new.temporal_state, new.reason, new.moved_at);
END;

CREATE TRIGGER entry_moved AFTER UPDATE OF temporal_state ON agent_timeline
WHEN new.temporal_state <> old.temporal_state BEGIN
    SELECT raise(ABORT, 'PURGED is final') WHERE old.temporal_state = 'PURGED';
    INSERT INTO transitions (timeline_id, from_state, to_state, reason, moved_at)
    VALUES (new.id, old.temporal_state, new.temporal_state, new.reason, new.moved_at);
    UPDATE memory_metadata SET evaluated = 0, pinned = pinned AND new.temporal_state <> 'PURGED'
    WHERE timeline_id = new.id;
END;

CREATE TRIGGER entry_purged AFTER UPDATE OF temporal_state ON agent_timeline
WHEN new.temporal_state = 'PURGED' AND old.temporal_state <> 'PURGED' BEGIN
    UPDATE memory_contents SET raw_log = '', file_context = NULL, tool_payload = NULL
    WHERE id = new.content_id AND NOT EXISTS (
        SELECT 1 FROM agent_timeline WHERE content_id = new.content_id AND temporal_state <> 'PURGED');
    UPDATE agent_timeline SET learning_summary = NULL, fingerprint = NULL, tokens = 0 WHERE id = new.id;
END;

CREATE TABLE semantic_facts (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    uid            TEXT NOT NULL UNIQUE,
    project        TEXT NOT NULL,
    type           TEXT NOT NULL CHECK (type IN ('pattern', 'fix')),
    diagnostic     TEXT NOT NULL,
    kind           TEXT NOT NULL,
    subject        TEXT NOT NULL,
    line           TEXT NOT NULL,
    statement      TEXT NOT NULL,
    changes        TEXT NOT NULL DEFAULT '[]' CHECK (json_valid(changes)), -- [[path, diff or command], ...]
    holds          INTEGER NOT NULL DEFAULT 1 CHECK (holds IN (0, 1)),
    status         TEXT NOT NULL DEFAULT 'live' CHECK (status IN ('live', 'superseded', 'retired', 'forgotten')),
    revision       INTEGER NOT NULL DEFAULT 1 CHECK (revision >= 1),
    supersedes     INTEGER REFERENCES semantic_facts (id) ON DELETE SET NULL,
    evidence_count INTEGER NOT NULL DEFAULT 0,
    origin         TEXT NOT NULL DEFAULT '',
    created_at     REAL NOT NULL,
    last_used      REAL NOT NULL
);
CREATE INDEX facts_diagnostic ON semantic_facts (project, diagnostic, status);
CREATE INDEX facts_live ON semantic_facts (last_used) WHERE status = 'live';
CREATE INDEX facts_supersedes ON semantic_facts (supersedes) WHERE supersedes IS NOT NULL;

-- One row for each time that a fact was seen to hold. `witness` is the uid of the entry that showed the failure.
CREATE TABLE fact_evidence (
    fact_id     INTEGER NOT NULL REFERENCES semantic_facts (id) ON DELETE CASCADE,
    witness     TEXT NOT NULL,
    timeline_id INTEGER REFERENCES agent_timeline (id) ON DELETE SET NULL,
    session_id  TEXT NOT NULL,
    origin      TEXT NOT NULL DEFAULT '',
    seen_at     REAL NOT NULL,
    PRIMARY KEY (fact_id, witness)
) WITHOUT ROWID;
CREATE INDEX fact_evidence_entry ON fact_evidence (timeline_id);

CREATE TRIGGER fact_witnessed AFTER INSERT ON fact_evidence BEGIN
    UPDATE semantic_facts SET evidence_count = evidence_count + 1, last_used = max(last_used, new.seen_at)
    WHERE id = new.fact_id;
END;

-- The two sides are both facts, or both entries (lessons or episodes).
CREATE TABLE fact_contradictions (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    project      TEXT NOT NULL,
    first_fact   INTEGER REFERENCES semantic_facts (id) ON DELETE CASCADE,
    second_fact  INTEGER REFERENCES semantic_facts (id) ON DELETE CASCADE,
    first_entry  INTEGER REFERENCES agent_timeline (id) ON DELETE CASCADE,
    second_entry INTEGER REFERENCES agent_timeline (id) ON DELETE CASCADE,
    reason       TEXT NOT NULL,
    found_at     REAL NOT NULL,
    keep         TEXT CHECK (keep IN ('first', 'second', 'both')),
    resolution   TEXT,
    resolved_at  REAL,
    CHECK ((first_fact IS NULL) = (second_fact IS NULL) AND (first_entry IS NULL) = (second_entry IS NULL)),
    CHECK ((first_fact IS NULL) <> (first_entry IS NULL)),
    CHECK ((keep IS NULL) = (resolved_at IS NULL)),
    UNIQUE (first_fact, second_fact),
    UNIQUE (first_entry, second_entry)
);
CREATE INDEX contradictions_second_fact ON fact_contradictions (second_fact);
CREATE INDEX contradictions_second_entry ON fact_contradictions (second_entry);
CREATE INDEX contradictions_open ON fact_contradictions (project) WHERE resolved_at IS NULL;

CREATE TRIGGER lesson_left AFTER UPDATE OF temporal_state ON agent_timeline
WHEN old.temporal_state = 'FUTURE' AND new.temporal_state <> 'FUTURE' AND new.role = 'lesson' BEGIN
    UPDATE fact_contradictions
    SET keep = iif(first_entry = new.id, 'second', 'first'), resolution = 'one side was ' || new.reason,
        resolved_at = new.moved_at
    WHERE (first_entry = new.id OR second_entry = new.id) AND resolved_at IS NULL;
END;

-- The loop rule's working state. It is neither exported nor shared.

-- A session's main agent ('') and its subagents.
CREATE TABLE agents (
    project    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    agent      TEXT NOT NULL,
    steps      INTEGER NOT NULL,
    woke       INTEGER NOT NULL, -- the first step after the last idle spell
    waited     INTEGER NOT NULL, -- the last step that slept
    last_seen  REAL NOT NULL,
    PRIMARY KEY (project, session_id, agent)
) WITHOUT ROWID;

-- One agent's run-ins with one diagnostic.
CREATE TABLE streaks (
    project    TEXT NOT NULL,
    diagnostic TEXT NOT NULL,
    session_id TEXT NOT NULL,
    agent      TEXT NOT NULL,
    worktree   TEXT NOT NULL,
    status     TEXT NOT NULL CHECK (status IN ('open', 'replaced', 'resolved')),
    anchor     INTEGER,
    state      TEXT NOT NULL,
    last_seen  REAL NOT NULL,
    PRIMARY KEY (project, diagnostic, session_id, agent)
);
CREATE INDEX streaks_age ON streaks (last_seen);

-- Which checks have shown which unresolved diagnostics.
CREATE TABLE sightings (
    project    TEXT NOT NULL,
    worktree   TEXT NOT NULL,
    "check"    TEXT NOT NULL,
    diagnostic TEXT NOT NULL,
    last_seen  REAL NOT NULL,
    PRIMARY KEY (project, worktree, "check", diagnostic)
) WITHOUT ROWID;
CREATE INDEX sightings_diagnostic ON sightings (diagnostic, worktree);

-- Recent edits and commands, of which fixes are made.
CREATE TABLE changes (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project    TEXT NOT NULL,
    worktree   TEXT NOT NULL,
    session_id TEXT NOT NULL,
    path       TEXT NOT NULL,
    text       TEXT NOT NULL,
    made_at    REAL NOT NULL
);
CREATE INDEX changes_worktree ON changes (project, worktree);

-- Hosts' call ids, so that a step that arrives by hook and by transcript counts once.
CREATE TABLE calls (
    session_id TEXT NOT NULL,
    id         TEXT NOT NULL,
    seen_at    REAL NOT NULL,
    PRIMARY KEY (session_id, id)
) WITHOUT ROWID;
CREATE INDEX calls_age ON calls (seen_at);

-- Small values about the store itself, such as the last cycle's report.
CREATE TABLE meta (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE VIEW v_timeline AS
SELECT t.id, nullif(t.project, '') AS project, t.session_id, t.sequence_order, t.temporal_state, t.role,
       t.learning_summary, t.constraint_type, c.raw_log, c.file_context, t.fingerprint,
       round(m.importance, 3) AS importance, round(m.connectivity, 3) AS connectivity, m.pinned, m.recurrence,
       t.tokens, nullif(t.origin, '') AS origin, t.created_at, datetime(m.last_seen, 'unixepoch') AS last_seen,
       datetime(t.expires_at, 'unixepoch') AS expires_at
FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id JOIN memory_metadata m ON m.timeline_id = t.id
WHERE t.role <> 'transcript';

CREATE VIEW v_loops AS
SELECT t.id, nullif(t.project, '') AS project, t.session_id, t.fingerprint, c.raw_log AS failure,
       m.recurrence + 1 AS occurrences, t.temporal_state,
       CASE t.temporal_state WHEN 'FUTURE' THEN 'open' ELSE t.reason END AS outcome, t.learning_summary AS notice,
       t.created_at, datetime(m.last_seen, 'unixepoch') AS last_seen
FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id JOIN memory_metadata m ON m.timeline_id = t.id
WHERE t.role = 'anchor' AND t.temporal_state <> 'PURGED';

CREATE VIEW v_facts AS
SELECT f.id, f.project, f.type, f.kind, f.subject, f.line, f.statement, f.changes, f.holds, f.status, f.revision,
       f.supersedes, f.evidence_count, nullif(f.origin, '') AS origin,
       (SELECT count(*) FROM fact_contradictions x
        WHERE (x.first_fact = f.id OR x.second_fact = f.id) AND x.resolved_at IS NULL) AS open_contradictions,
       datetime(f.created_at, 'unixepoch') AS created_at, datetime(f.last_used, 'unixepoch') AS last_used
FROM semantic_facts f WHERE f.status <> 'forgotten';

CREATE VIEW v_transitions AS
SELECT x.id, x.timeline_id, nullif(t.project, '') AS project, t.session_id, t.role, x.from_state, x.to_state, x.reason,
       datetime(x.moved_at, 'unixepoch') AS moved_at
FROM transitions x JOIN agent_timeline t ON t.id = x.timeline_id;
