-- For each project, a log of the records that its members have sent. Members merge them; the server only orders them.

CREATE TABLE vlk.projects (
    project text PRIMARY KEY,
    head    bigint NOT NULL -- the position of its last record
);

CREATE TABLE vlk.records (
    project   text NOT NULL REFERENCES vlk.projects,
    position  bigint NOT NULL, -- 1, 2, 3... in the order of commit
    mark      uuid NOT NULL DEFAULT gen_random_uuid(), -- tells this history from that of a restored server
    uid       text NOT NULL,
    tombstone boolean NOT NULL,
    body      text CHECK (octet_length(body) <= 2097152), -- JSON; NULL once it is forgotten
    sender    text NOT NULL DEFAULT session_user,
    sent_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project, position)
);
CREATE INDEX records_uid ON vlk.records (uid, project);

-- One statement, so that a member who stalls or vanishes holds no lock. Its plans are made while the table may
-- still be empty, and must use the index all the same.
CREATE FUNCTION vlk.send(to_project text, uids text[], tombstones boolean[], bodies text[]) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '20s' SET enable_seqscan = off AS $$
DECLARE
    latest bigint;
    sent   record;
BEGIN
    -- The project's row stays locked until the commit, so no record appears behind a reader's cursor.
    INSERT INTO vlk.projects AS p VALUES (to_project, 0)
    ON CONFLICT (project) DO UPDATE SET head = p.head RETURNING head INTO latest;

    FOR sent IN SELECT * FROM unnest(uids, tombstones, bodies) AS given (uid, tombstone, body) LOOP
        CONTINUE WHEN EXISTS (
            SELECT FROM vlk.records WHERE uid = sent.uid AND project = to_project AND (tombstone OR body = sent.body));
        IF sent.tombstone THEN
            UPDATE vlk.records SET body = NULL WHERE uid = sent.uid AND project = to_project;
        END IF;
        latest := latest + 1;
        INSERT INTO vlk.records (project, position, uid, tombstone, body)
        VALUES (to_project, latest, sent.uid, sent.tombstone, sent.body);
    END LOOP;

    UPDATE vlk.projects SET head = latest WHERE project = to_project;
END
$$;
