-- More types of fact, and the track record.

-- SQLite cannot widen a CHECK, so the table is made anew. Foreign keys are off while migrations run.
CREATE TABLE old_facts AS SELECT * FROM semantic_facts;
UPDATE sqlite_sequence SET name = 'old_facts_sequence' WHERE name = 'semantic_facts';
DROP TABLE semantic_facts;

CREATE TABLE semantic_facts (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    uid            TEXT NOT NULL UNIQUE,
    project        TEXT NOT NULL,
    type           TEXT NOT NULL CHECK (type IN ('pattern', 'fix', 'correction', 'recipe', 'known_failure')),
    diagnostic     TEXT NOT NULL, -- the key under which it is looked up
    kind           TEXT NOT NULL,
    subject        TEXT NOT NULL,
    line           TEXT NOT NULL,
    statement      TEXT NOT NULL,
    changes        TEXT NOT NULL DEFAULT '[]' CHECK (json_valid(changes)), -- [[path, diff or command], ...]
    holds          INTEGER NOT NULL DEFAULT 1 CHECK (holds IN (0, 1)),
    status         TEXT NOT NULL DEFAULT 'live'
                   CHECK (status IN ('live', 'superseded', 'retired', 'revoked', 'forgotten')),
    revision       INTEGER NOT NULL DEFAULT 1 CHECK (revision >= 1),
    supersedes     INTEGER REFERENCES semantic_facts (id) ON DELETE SET NULL,
    evidence_count INTEGER NOT NULL DEFAULT 0,
    origin         TEXT NOT NULL DEFAULT '',
    created_at     REAL NOT NULL,
    last_used      REAL NOT NULL,
    flips          INTEGER NOT NULL DEFAULT 0,
    rule           TEXT NOT NULL DEFAULT '{}' CHECK (json_valid(rule)), -- what only its type has
    author         TEXT NOT NULL DEFAULT '' CHECK (author IN ('', 'agent', 'person')) -- of the statement
);
UPDATE sqlite_sequence SET name = 'semantic_facts' WHERE name = 'old_facts_sequence';
INSERT INTO semantic_facts SELECT *, '{}', '' FROM old_facts;
DROP TABLE old_facts;

CREATE INDEX facts_diagnostic ON semantic_facts (project, diagnostic, status);
CREATE INDEX facts_live ON semantic_facts (last_used) WHERE status = 'live';
CREATE INDEX facts_supersedes ON semantic_facts (supersedes) WHERE supersedes IS NOT NULL;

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

CREATE TRIGGER fact_to_share AFTER UPDATE OF status, flips ON semantic_facts
WHEN new.flips <> old.flips OR (new.status = 'forgotten' AND old.status <> 'forgotten') BEGIN
    INSERT INTO outbox (project, record, item)
    SELECT project, 'fact', new.id FROM team_projects WHERE project = new.project AND (joined OR new.origin = '');
END;

-- The track record: each time that a fact was told, or that an agent did what it says of its own accord.
CREATE TABLE tellings (
    id         INTEGER PRIMARY KEY,
    fact_id    INTEGER NOT NULL REFERENCES semantic_facts (id) ON DELETE CASCADE,
    project    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    agent      TEXT NOT NULL,
    occasion   TEXT NOT NULL CHECK (occasion IN ('hint', 'notice', 'briefing', 'guard', 'untold')),
    tokens     INTEGER NOT NULL DEFAULT 0,
    told_at    REAL NOT NULL,
    tried_at   REAL, -- when the agent followed it
    worked     INTEGER CHECK (worked IN (0, 1)),
    compacted  INTEGER NOT NULL DEFAULT 0 CHECK (compacted IN (0, 1)) -- the agent has since lost its context
);
CREATE INDEX tellings_fact ON tellings (fact_id);
CREATE INDEX tellings_agent ON tellings (session_id, agent);

-- The record goes on with the fact's next revision.
CREATE TRIGGER fact_revised AFTER INSERT ON semantic_facts WHEN new.supersedes IS NOT NULL BEGIN
    UPDATE tellings SET fact_id = new.id WHERE fact_id = new.supersedes;
END;

DROP VIEW v_facts;
CREATE VIEW v_facts AS
SELECT f.id, f.project, f.type, f.kind, f.subject, f.line, f.statement, f.changes, f.holds, f.status, f.revision,
       f.supersedes, f.evidence_count, nullif(f.origin, '') AS origin,
       (SELECT count(*) FROM fact_contradictions x
        WHERE (x.first_fact = f.id OR x.second_fact = f.id) AND x.resolved_at IS NULL) AS open_contradictions,
       datetime(f.created_at, 'unixepoch') AS created_at, datetime(f.last_used, 'unixepoch') AS last_used,
       'f' || f.id AS ref, f.rule, nullif(f.author, '') AS author,
       (SELECT count(*) FROM tellings WHERE fact_id = f.id AND occasion <> 'untold') AS told,
       (SELECT count(tried_at) FROM tellings WHERE fact_id = f.id AND occasion <> 'untold') AS followed,
       (SELECT count(*) FROM tellings WHERE fact_id = f.id AND occasion <> 'untold' AND worked) AS worked
FROM semantic_facts f WHERE f.status <> 'forgotten';

CREATE VIEW v_tellings AS
SELECT id, fact_id, project, session_id, nullif(agent, '') AS agent, occasion, tokens,
       datetime(told_at, 'unixepoch') AS told_at, tried_at IS NOT NULL AS followed, worked
FROM tellings WHERE occasion <> 'untold';
