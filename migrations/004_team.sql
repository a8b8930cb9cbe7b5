-- Sharing with a team: the projects that were joined, and what waits to leave. It is neither exported nor shared.

-- How often a fact was superseded or restored. Of two copies the one with more flips is the later, on any clock.
ALTER TABLE semantic_facts ADD COLUMN flips INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER fact_flipped AFTER UPDATE OF status ON semantic_facts
WHEN new.status <> 'forgotten' AND (new.status = 'superseded') <> new.flips % 2 BEGIN
    UPDATE semantic_facts SET flips = flips + 1 WHERE id = new.id;
END;

CREATE TRIGGER fact_left AFTER UPDATE OF status ON semantic_facts WHEN new.status = 'superseded' BEGIN
    UPDATE fact_contradictions
    SET keep = iif(first_fact = new.id, 'second', 'first'), resolution = 'superseded',
        resolved_at = max(found_at, new.last_used)
    WHERE (first_fact = new.id OR second_fact = new.id) AND resolved_at IS NULL;
END;

CREATE TABLE team_projects (
    project   TEXT PRIMARY KEY,
    joined    INTEGER NOT NULL CHECK (joined IN (0, 1)), -- 0 after leaving
    name      TEXT NOT NULL, -- the origin that teammates see
    worktree  TEXT NOT NULL,
    position  INTEGER NOT NULL DEFAULT 0, -- of the last record read from the server
    mark      TEXT NOT NULL DEFAULT '', -- that record's, which shows whether the server still has the same history
    refused   INTEGER NOT NULL DEFAULT 0,
    can_write INTEGER NOT NULL DEFAULT 1 CHECK (can_write IN (0, 1))
) WITHOUT ROWID;

-- What has changed, by id alone: the text is read when it is sent. A tombstone's row stays once it is sent, in case
-- the server is restored from a backup that has the text.
CREATE TABLE outbox (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    record  TEXT NOT NULL,
    item    INTEGER NOT NULL,
    witness TEXT, -- a fact's new evidence
    status  TEXT NOT NULL DEFAULT 'waiting' CHECK (status IN ('waiting', 'held', 'sent'))
);
CREATE INDEX outbox_status ON outbox (project, status);

-- After leaving, changes to the machine's own records still queue up for the day that it joins again.
CREATE TRIGGER entry_to_share AFTER INSERT ON agent_timeline
WHEN new.role IN ('lesson', 'episode') AND NOT new.private AND new.temporal_state <> 'PURGED' BEGIN
    INSERT INTO outbox (project, record, item)
    SELECT project, 'entry', new.id FROM team_projects WHERE project = new.project;
END;

CREATE TRIGGER move_to_share AFTER UPDATE OF temporal_state, expires_at ON agent_timeline
WHEN new.role IN ('lesson', 'episode') AND NOT new.private AND iif(
    new.temporal_state = old.temporal_state,
    new.expires_at IS NOT old.expires_at,
    new.reason IN ('revoked', 'superseded', 'forgotten')
) BEGIN
    INSERT INTO outbox (project, record, item)
    SELECT project, 'entry', new.id FROM team_projects WHERE project = new.project AND (joined OR new.origin = '');
END;

CREATE TRIGGER correction_to_share AFTER UPDATE OF superseded_by ON episodes
WHEN new.superseded_by IS NOT old.superseded_by BEGIN
    INSERT INTO outbox (project, record, item)
    SELECT project, 'entry', new.timeline_id FROM team_projects WHERE project = new.project;
END;

-- Every fact has evidence, so this is also how a new one gets out.
CREATE TRIGGER evidence_to_share AFTER INSERT ON fact_evidence BEGIN
    INSERT INTO outbox (project, record, item, witness)
    SELECT project, 'fact', new.fact_id, new.witness FROM team_projects
    WHERE project = (SELECT project FROM semantic_facts WHERE id = new.fact_id);
END;

CREATE TRIGGER fact_to_share AFTER UPDATE OF status, flips ON semantic_facts
WHEN new.flips <> old.flips OR (new.status = 'forgotten' AND old.status <> 'forgotten') BEGIN
    INSERT INTO outbox (project, record, item)
    SELECT project, 'fact', new.id FROM team_projects WHERE project = new.project AND (joined OR new.origin = '');
END;

CREATE TRIGGER resolution_to_share AFTER UPDATE OF keep ON fact_contradictions BEGIN
    INSERT INTO outbox (project, record, item)
    SELECT project, 'contradiction', new.id FROM team_projects WHERE project = new.project;
END;
