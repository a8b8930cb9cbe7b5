"""A database as the Rust Vlk leaves it."""

import sqlite3
from contextlib import closing

TABLES = """
CREATE TABLE memory_contents (id INTEGER PRIMARY KEY AUTOINCREMENT, raw_log TEXT, file_context TEXT, tool_payload TEXT);
CREATE TABLE agent_timeline (
    id INTEGER PRIMARY KEY AUTOINCREMENT, content_id INTEGER REFERENCES memory_contents (id), session_id TEXT,
    sequence_order INTEGER, temporal_state TEXT {check}, learning_summary TEXT, constraint_type TEXT,
    created_at DATETIME DEFAULT CURRENT_TIMESTAMP);
CREATE INDEX timeline_session ON agent_timeline (session_id, temporal_state);
"""
CHECK = "CHECK (temporal_state IN ('PRESENT', 'PAST', 'FUTURE'))"
BORROW = (
    "error[E0502]: cannot borrow `ledger` as mutable because it is also borrowed as immutable\n --> src/book.rs:9:5"
)
CONTENTS = [(1, BORROW, "src/book.rs", '{"tool": "cargo"}'), (2, "KeyError: 'invoice_total'", None, None)]
ANCHOR = f'[SYSTEM ANCHOR] The error appeared 4 times. Last signature: "{BORROW[:80]}...". Change course.'
TIMELINE = [
    (3, 1, "default", 1, "PAST", None, None, "2025-03-01 09:00:00"),
    (4, 1, "default", 2, "PAST", None, None, "2025-03-01 09:01:00"),
    (7, None, "default", 3, "FUTURE", ANCHOR, "DERIVED", "2025-03-01 09:02:00"),
    (8, None, "default", 4, "FUTURE", "Retry the ledger service on a timeout", "PROSPECTIVE", "2025-03-02 10:00:00"),
    (9, 2, "default", 5, "PRESENT", None, None, "2025-03-03 11:00:00"),
    (12, None, "task-b", 1, "FUTURE", "Regenerate the protobuf stubs first", "DERIVED", "2025-03-04 12:00:00"),
    (13, None, "task-b", 2, "PAST", "Vendor the zlib sources", "DERIVED", "2025-03-04 12:30:00"),
]


def make(path, contents=CONTENTS, timeline=TIMELINE, check=CHECK, then=""):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(TABLES.format(check=check))
        connection.executemany("INSERT INTO memory_contents VALUES (?, ?, ?, ?)", contents)
        connection.executemany("INSERT INTO agent_timeline VALUES (?, ?, ?, ?, ?, ?, ?, ?)", timeline)
        connection.commit()
        connection.executescript(then)
