-- One search: each role has a shelf of its own, and live facts are in the index under 2^48 plus their id.

UPDATE shelves SET holds = iif(private_to = '', 'log', 'lesson') WHERE holds = 'other';
INSERT OR IGNORE INTO backlog
SELECT 'index', id FROM agent_timeline WHERE role IN ('anchor', 'lesson') AND temporal_state <> 'PURGED'
UNION ALL SELECT 'index', id + (1 << 48) FROM semantic_facts WHERE status = 'live';

-- The job `stem` is to file again what holds Russian words.
INSERT INTO backlog SELECT 'stem', 0 FROM search_index_content LIMIT 1;

CREATE TRIGGER fact_queued AFTER INSERT ON semantic_facts WHEN new.status = 'live' BEGIN
    INSERT INTO backlog VALUES ('index', new.id + (1 << 48)) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER fact_reworded AFTER UPDATE OF project, status, kind, subject, line, statement, changes ON semantic_facts
BEGIN
    INSERT INTO backlog VALUES ('index', new.id + (1 << 48)) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER fact_dropped AFTER DELETE ON semantic_facts BEGIN
    INSERT INTO backlog VALUES ('index', old.id + (1 << 48)) ON CONFLICT DO NOTHING;
END;
