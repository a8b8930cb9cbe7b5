-- Episodes, the search index and the connectivity graph.

-- An episode's text is its entry's raw_log. A tombstone keeps only ids.
CREATE TABLE episodes (
    timeline_id   INTEGER PRIMARY KEY REFERENCES agent_timeline (id) ON DELETE CASCADE,
    project       TEXT NOT NULL,
    episode_id    TEXT NOT NULL,
    source        TEXT NOT NULL,
    revision      TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    cues          TEXT NOT NULL, -- a JSON array
    proposition   TEXT,
    polarity      TEXT CHECK (polarity IN ('support', 'refute')),
    supersedes    TEXT, -- an episode id, whose episode may arrive later from a teammate
    metadata      TEXT NOT NULL, -- a JSON object
    superseded_by TEXT, -- an episode id
    local_to      TEXT, -- the session that alone recalls it; NULL in the project's main memory
    source_region INTEGER NOT NULL, -- as in `places`, and here so that an index alone can count a claim's sources
    UNIQUE (episode_id, project)
);
CREATE INDEX episodes_claims ON episodes (project, proposition, polarity, superseded_by, timeline_id, source_region)
    WHERE proposition IS NOT NULL;
CREATE INDEX episodes_superseded ON episodes (project) WHERE superseded_by IS NOT NULL;
CREATE INDEX episodes_corrections ON episodes (supersedes) WHERE supersedes IS NOT NULL;
CREATE INDEX episodes_local ON episodes (project, local_to) WHERE local_to IS NOT NULL;

-- What each memory_store request stored, so that a retry is harmless. `request` is a hash of the request id.
CREATE TABLE store_requests (
    request     TEXT PRIMARY KEY,
    timeline_id INTEGER NOT NULL, -- no foreign key: a stored episode's entry is never deleted
    generation  INTEGER NOT NULL
) WITHOUT ROWID;

-- The sum of a project's `changes` is its generation, from which its snapshot id is made.
CREATE TABLE episode_counts (
    project TEXT NOT NULL,
    outcome TEXT NOT NULL,
    held    INTEGER NOT NULL,
    changes INTEGER NOT NULL,
    PRIMARY KEY (project, outcome)
) WITHOUT ROWID;

INSERT INTO meta VALUES ('identity', '"' || lower(hex(randomblob(16))) || '"');

-- A session's current turn is its transcript records above this id.
CREATE TABLE turns (
    project    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    after_id   INTEGER NOT NULL,
    PRIMARY KEY (project, session_id)
) WITHOUT ROWID;

-- Entries that the same queries may find.
CREATE TABLE shelves (
    id         INTEGER PRIMARY KEY,
    project    TEXT NOT NULL,
    holds      TEXT NOT NULL, -- episode, transcript or other
    private_to TEXT NOT NULL, -- the session of a private lesson
    UNIQUE (project, holds, private_to)
);

-- Each entry's keys (vlk/text/keys.py), with its shelf's id in front, under its timeline id. SQLite stems them.
CREATE VIRTUAL TABLE search_index USING fts5 (keys, tokenize = 'porter ascii', detail = none, columnsize = 0);

-- A region is a source, session, fingerprint, file or proposition, and is named by a hash. In a source or session,
-- entries up to two positions apart are linked. In the others, each entry is linked to the region's hub.
CREATE TABLE places (
    timeline_id INTEGER NOT NULL REFERENCES agent_timeline (id) ON DELETE CASCADE,
    kind        TEXT NOT NULL,
    region      INTEGER NOT NULL,
    position    INTEGER,
    PRIMARY KEY (timeline_id, kind)
) WITHOUT ROWID;
CREATE INDEX places_region ON places (region, position);

CREATE TABLE hubs (
    region INTEGER PRIMARY KEY,
    score  REAL NOT NULL
);

ALTER TABLE memory_metadata ADD COLUMN strength REAL NOT NULL DEFAULT 0;
-- For each kind of region, the share of the entry's link weight that leads there.
ALTER TABLE memory_metadata ADD COLUMN memberships TEXT NOT NULL DEFAULT '{}';

-- Work that writers leave for later: to `index`, `place` or `settle` an entry, or to settle a region's `hub`.
CREATE TABLE backlog (
    job TEXT NOT NULL,
    id  INTEGER NOT NULL,
    PRIMARY KEY (job, id)
) WITHOUT ROWID;

CREATE TRIGGER entry_queued AFTER INSERT ON agent_timeline WHEN new.temporal_state <> 'PURGED' BEGIN
    INSERT INTO backlog VALUES ('place', new.id);
    INSERT INTO backlog SELECT 'index', new.id WHERE new.role <> 'episode';
END;

CREATE TRIGGER entry_reworded AFTER UPDATE OF learning_summary ON agent_timeline
WHEN new.temporal_state <> 'PURGED' AND new.learning_summary IS NOT old.learning_summary BEGIN
    INSERT OR IGNORE INTO backlog VALUES ('index', new.id);
END;

CREATE TRIGGER content_reworded AFTER UPDATE ON memory_contents BEGIN
    INSERT OR IGNORE INTO backlog
    SELECT 'index', id FROM agent_timeline WHERE content_id = new.id AND temporal_state <> 'PURGED';
END;

CREATE TRIGGER entry_unlinked AFTER UPDATE OF temporal_state ON agent_timeline
WHEN new.temporal_state = 'PURGED' AND old.temporal_state <> 'PURGED' BEGIN
    DELETE FROM search_index WHERE rowid = new.id;
    INSERT OR IGNORE INTO backlog
    SELECT 'settle', b.timeline_id FROM places a
    JOIN places b ON b.region = a.region AND b.position BETWEEN a.position - 2 AND a.position + 2
    WHERE a.timeline_id = new.id
    UNION ALL SELECT 'hub', region FROM places WHERE timeline_id = new.id AND position IS NULL;
    DELETE FROM backlog WHERE job IN ('index', 'place', 'settle') AND id = new.id;
    DELETE FROM places WHERE timeline_id = new.id;
    UPDATE memory_metadata SET strength = 0, connectivity = 0, memberships = '{}' WHERE timeline_id = new.id;
    DELETE FROM fact_contradictions
    WHERE new.role = 'episode' AND resolved_at IS NULL AND (first_entry = new.id OR second_entry = new.id);
    UPDATE episode_counts SET held = held - 1, changes = changes + 1
    WHERE project = new.project AND outcome = (SELECT outcome FROM episodes WHERE timeline_id = new.id);
    UPDATE episodes SET source = '', revision = '', outcome = '', cues = '[]', proposition = NULL, polarity = NULL,
                        metadata = '{}', local_to = NULL, source_region = 0
    WHERE timeline_id = new.id;
END;

CREATE VIEW v_episodes AS
SELECT t.id, e.episode_id, e.project, t.session_id, t.role, iif(e.local_to IS NULL, 'main', 'session') AS layer,
       c.raw_log AS text, e.source, e.revision, e.outcome, e.cues, e.proposition, e.polarity, e.supersedes,
       e.superseded_by, e.metadata, m.strength, round(m.connectivity, 3) AS connectivity, m.memberships,
       round(m.importance, 3) AS importance, m.pinned, nullif(t.origin, '') AS origin, t.created_at
FROM episodes e JOIN agent_timeline t ON t.id = e.timeline_id JOIN memory_contents c ON c.id = t.content_id
JOIN memory_metadata m ON m.timeline_id = t.id
WHERE t.temporal_state <> 'PURGED';
