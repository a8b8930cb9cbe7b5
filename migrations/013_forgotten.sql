-- Short hashes of forgotten chat (vlk/episodes/sql/marks.py). They are neither exported nor shared.
CREATE TABLE forgotten (
    mark TEXT PRIMARY KEY
) WITHOUT ROWID;
