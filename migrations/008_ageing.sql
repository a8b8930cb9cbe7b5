-- Importance decides when an entry ages, and the sweep reads only the entries that are due.

CREATE TABLE ageing (
    timeline_id INTEGER PRIMARY KEY REFERENCES agent_timeline (id) ON DELETE CASCADE,
    due_at      REAL NOT NULL
);
-- The first sweep works out when each of these is due.
INSERT INTO ageing SELECT id, 0 FROM agent_timeline WHERE temporal_state = 'PAST' AND role <> 'episode';
CREATE INDEX ageing_due ON ageing (due_at);
DROP INDEX timeline_ageing;

CREATE TRIGGER entry_aged AFTER UPDATE OF temporal_state ON agent_timeline WHEN new.temporal_state = 'PURGED' BEGIN
    DELETE FROM ageing WHERE timeline_id = new.id;
END;

-- What a hub adds to the input of its entries, for being shared among sessions.
ALTER TABLE hubs ADD COLUMN reach REAL NOT NULL DEFAULT 0;
INSERT OR IGNORE INTO backlog SELECT 'hub', region FROM hubs;

CREATE INDEX facts_dead ON semantic_facts (last_used) WHERE status IN ('retired', 'superseded');
