-- The entries of a project's .vlk/knowledge.toml that a person has trusted, or that `share` wrote here, each with the
-- record that it stands for. They are neither exported nor shared: trust is given on each machine.
CREATE TABLE trusted (
    project     TEXT NOT NULL,
    digest      TEXT NOT NULL,
    timeline_id INTEGER REFERENCES agent_timeline (id) ON DELETE SET NULL,
    fact_id     INTEGER REFERENCES semantic_facts (id) ON DELETE SET NULL,
    once        INTEGER NOT NULL,          -- only one session has met it, so it is not briefed
    edition     TEXT NOT NULL DEFAULT '',  -- the digest of the whole file in which it was last seen
    PRIMARY KEY (project, digest)
);
CREATE INDEX trusted_entry ON trusted (timeline_id);
CREATE INDEX trusted_fact ON trusted (fact_id);
