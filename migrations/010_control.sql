-- Whose word a lesson is, who revoked it, and one sequence for facts and entries.

ALTER TABLE agent_timeline ADD COLUMN author TEXT NOT NULL DEFAULT '' CHECK (author IN ('', 'agent', 'person'));
-- A person's lesson was always PROSPECTIVE and in the default session. Those may be anyone's, and stay unknown.
UPDATE agent_timeline SET author = 'agent'
WHERE role = 'lesson' AND project <> '' AND origin = '' AND (constraint_type = 'DERIVED' OR session_id <> 'default');

CREATE TABLE revocations (
    timeline_id INTEGER PRIMARY KEY REFERENCES agent_timeline (id) ON DELETE CASCADE,
    author      TEXT NOT NULL CHECK (author IN ('agent', 'person')),
    reason      TEXT NOT NULL
);

CREATE INDEX timeline_ended_lessons ON agent_timeline (reason, moved_at) WHERE role = 'lesson' AND temporal_state = 'PAST';

-- A lesson was in use until it ended, so it ages from then, and there is time to restore it.
CREATE TRIGGER lesson_ended AFTER UPDATE OF temporal_state ON agent_timeline
WHEN new.role = 'lesson' AND new.temporal_state = 'PAST' BEGIN
    UPDATE memory_metadata SET last_seen = new.moved_at WHERE timeline_id = new.id;
END;

-- A new fact takes the timeline's next number, and the timeline then passes over it.
INSERT INTO sqlite_sequence SELECT 'agent_timeline', 0
WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'agent_timeline');
UPDATE sqlite_sequence SET seq = (SELECT max(seq) FROM sqlite_sequence WHERE name IN ('agent_timeline', 'semantic_facts'))
WHERE name = 'agent_timeline';

CREATE TRIGGER fact_numbered AFTER INSERT ON semantic_facts BEGIN
    UPDATE sqlite_sequence SET seq = max(seq, new.id) WHERE name = 'agent_timeline';
END;
