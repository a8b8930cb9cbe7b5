-- What a team needs beyond its first records. The server's tables stay as they are.

-- Two machines resolved it in opposite ways. No resolution up to this time counts.
ALTER TABLE fact_contradictions ADD COLUMN reopened_at REAL;
CREATE INDEX contradictions_reopened ON fact_contradictions (project) WHERE reopened_at IS NOT NULL;

-- An older Vlk has refused the records that it did not know, and moved its cursor past them.
ALTER TABLE team_projects ADD COLUMN rereads INTEGER NOT NULL DEFAULT 0 CHECK (rereads IN (0, 1));
UPDATE team_projects SET rereads = 1 WHERE position > 0;

CREATE TRIGGER trial_to_share AFTER INSERT ON tellings WHEN new.worked IS NOT NULL BEGIN
    INSERT INTO outbox (project, record, item)
    SELECT project, 'telling', new.id FROM team_projects
    WHERE project = (SELECT project FROM semantic_facts WHERE id = new.fact_id);
END;

CREATE TRIGGER outcome_to_share AFTER UPDATE OF worked ON tellings WHEN new.worked IS NOT NULL BEGIN
    INSERT INTO outbox (project, record, item)
    SELECT project, 'telling', new.id FROM team_projects
    WHERE project = (SELECT project FROM semantic_facts WHERE id = new.fact_id);
END;

CREATE TRIGGER author_to_share AFTER UPDATE OF author ON agent_timeline
WHEN new.author <> old.author AND NOT new.private BEGIN
    INSERT INTO outbox (project, record, item)
    SELECT project, 'entry', new.id FROM team_projects WHERE project = new.project;
END;
