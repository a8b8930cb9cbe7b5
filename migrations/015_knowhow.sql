-- What know-how is learned from. It is neither exported nor shared.

-- Calls that went wrong. One waits for its remedy while it has calls left, and then for a later session to find it.
CREATE TABLE stumbles (
    id          INTEGER PRIMARY KEY,
    project     TEXT NOT NULL,
    session_id  TEXT NOT NULL,
    agent       TEXT NOT NULL,
    timeline_id INTEGER REFERENCES agent_timeline (id) ON DELETE SET NULL,
    body        TEXT NOT NULL CHECK (json_valid(body)),
    calls_left  INTEGER NOT NULL,
    seen_at     REAL NOT NULL
);
CREATE INDEX stumbles_waiting ON stumbles (session_id, agent) WHERE calls_left > 0;
CREATE INDEX stumbles_age ON stumbles (project, seen_at);
CREATE INDEX stumbles_entry ON stumbles (timeline_id) WHERE timeline_id IS NOT NULL;

-- The latest sessions that ran a form of a check, known by its hash.
CREATE TABLE recipe_runs (
    project    TEXT NOT NULL,
    form       TEXT NOT NULL,
    session_id TEXT NOT NULL,
    passed     INTEGER NOT NULL CHECK (passed IN (0, 1)),
    seconds    REAL NOT NULL,
    seen_at    REAL NOT NULL,
    PRIMARY KEY (project, form, session_id)
) WITHOUT ROWID;

-- Hashes of the commands that a person, a permission rule or a policy refused.
CREATE TABLE refusals (
    project TEXT NOT NULL,
    command TEXT NOT NULL,
    PRIMARY KEY (project, command)
) WITHOUT ROWID;

-- The first time that an agent fell into a trap that another session had taught.
CREATE TABLE relapses (
    fact_id    INTEGER NOT NULL REFERENCES semantic_facts (id) ON DELETE CASCADE,
    project    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    agent      TEXT NOT NULL,
    at         REAL NOT NULL,
    PRIMARY KEY (fact_id, session_id, agent)
) WITHOUT ROWID;

-- The projects in which a machine's trap has been met.
CREATE TABLE fact_projects (
    fact_id INTEGER NOT NULL REFERENCES semantic_facts (id) ON DELETE CASCADE,
    project TEXT NOT NULL,
    PRIMARY KEY (fact_id, project)
) WITHOUT ROWID;

CREATE TRIGGER knowhow_revised AFTER INSERT ON semantic_facts WHEN new.supersedes IS NOT NULL BEGIN
    UPDATE relapses SET fact_id = new.id WHERE fact_id = new.supersedes;
    UPDATE fact_projects SET fact_id = new.id WHERE fact_id = new.supersedes;
END;

-- The commit that each session's work started from, as far as is known, and whether it has made any of its own.
CREATE TABLE bases (
    project    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    head       TEXT NOT NULL DEFAULT '',
    committed  INTEGER NOT NULL DEFAULT 0 CHECK (committed IN (0, 1)),
    seen_at    REAL NOT NULL,
    PRIMARY KEY (project, session_id)
) WITHOUT ROWID;

-- The agents that have been briefed.
CREATE TABLE briefings (
    project    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    agent      TEXT NOT NULL,
    lessons    TEXT NOT NULL, -- the ids of those that stood when it last heard of them
    facts      TEXT NOT NULL, -- the ids of those that it was told
    compacted  INTEGER, -- how many calls the session had made, if it was briefed after compaction
    told_at    REAL NOT NULL,
    PRIMARY KEY (project, session_id, agent)
) WITHOUT ROWID;
CREATE INDEX briefings_age ON briefings (told_at);

-- Hashes of the calls that the guard has denied, and lets through if they come again.
CREATE TABLE denials (
    project    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    agent      TEXT NOT NULL,
    call       TEXT NOT NULL,
    told_at    REAL NOT NULL,
    PRIMARY KEY (project, session_id, agent, call)
) WITHOUT ROWID;

-- These let a hook find the few facts that it needs among many thousands.
CREATE INDEX facts_remedy ON semantic_facts (project, subject) WHERE type = 'correction' AND status = 'live';
CREATE INDEX facts_briefed ON semantic_facts (project, type, evidence_count) WHERE status = 'live' AND holds;
CREATE INDEX facts_vouched ON semantic_facts (project)
    WHERE status = 'live' AND holds AND (author <> '' OR origin = '.vlk/knowledge.toml');
