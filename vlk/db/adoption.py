"""Adopting a database of the Rust Vlk in place. First a backup, then one transaction: all or nothing.

That Vlk left most columns nullable, gave lessons no content row, and had no `constraint_type` before version 0.5.
"""

import filecmp
import json
import os
import re
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from vlk.db import schema
from vlk.db.legacy import ADOPTION, BACKUP, CARRIED, KEPT, Adoption, quoted
from vlk.db.meta import SCRUB_DUE
from vlk.model import ANCHOR_TAG, DAY, DEFAULT_SESSION, EVERY_PROJECT, Role, State, StoreError
from vlk.settings import Location
from vlk.text.digest import new_uid
from vlk.text.opposition import topic
from vlk.text.quote import encodable
from vlk.text.tokens import estimate

_COLUMNS = {
    "memory_contents": ("id", "raw_log", "file_context", "tool_payload"),
    "agent_timeline": (
        *("id", "content_id", "session_id", "sequence_order", "temporal_state"),
        *("learning_summary", "constraint_type", "created_at"),
    ),
}
_PIN_COLUMNS = ("pinned", "is_pinned", "pin", "pinned_at")
# What a column of the old memory_metadata may be called -> the column of the old timeline that it points to.
_KEYS = {"timeline_id": "id", "agent_timeline_id": "id", "entry_id": "id", "content_id": "content_id"}
_TIMES = re.compile(r"appeared (\d{1,9}) times")
_SIGNATURE = re.compile(r'signature: "(.{1,400})\.\.\."', re.DOTALL)


def prepare(connection: sqlite3.Connection, location: Location) -> str:
    """Back the file up before anything in it changes. Returns the backup's path, or "" if another process was first."""
    path = location.path
    if location.mode == "ro" or not os.access(path, os.W_OK):
        raise StoreError(f"{path} is the Rust Vlk's, and is read-only. To adopt it, make it writable and drop mode=ro.")
    connection.execute("BEGIN IMMEDIATE")  # one process at a time
    try:
        if schema.owner(connection) != "rust vlk":
            return ""
        _check_names(connection, path)
        return _back_up(path)
    finally:
        connection.rollback()


def _back_up(path: str) -> str:
    draft = f"{path}{BACKUP}.part"
    Path(draft).unlink(missing_ok=True)  # what a killed process left
    Path(draft + "-journal").unlink(missing_ok=True)
    Path(draft).touch(0o600)
    try:
        with closing(sqlite3.connect(path)) as reader:
            reader.execute("VACUUM INTO ?", (draft,))
        with open(draft, "rb+") as file:
            os.fsync(file.fileno())
        # An earlier backup is never replaced, and the same one is never kept twice.
        backup, number = path + BACKUP, 1
        while os.path.exists(backup) and not filecmp.cmp(backup, draft, shallow=False):
            backup = f"{path}{BACKUP}-{(number := number + 1)}"
        os.replace(draft, backup)
        return backup
    finally:
        Path(draft).unlink(missing_ok=True)


def _check_names(connection: sqlite3.Connection, path: str) -> None:
    """Raises StoreError if the file also serves a program whose tables have names that Vlk needs."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as model:
        schema.apply(model, after=0)
        needed = {row[0] for row in model.execute("SELECT name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'")}
    needed |= {"legacy_" + table for table in KEPT}
    for name, table in connection.execute("SELECT lower(name), lower(tbl_name) FROM sqlite_master").fetchall():
        if name in needed and table not in (*CARRIED, *KEPT):
            raise StoreError(
                f"{path} is the Rust Vlk's, but it also has `{name}`, a name that this Vlk needs. Nothing was changed. "
                "Copy the file, drop that from the copy, and name the copy with --database."
            )


def adopt(connection: sqlite3.Connection, backup: str) -> None:
    """Whoever gets the lock second finds nothing to do."""
    connection.execute("PRAGMA temp_store = MEMORY")  # or each row's statement journal is written to a file
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        if schema.owner(connection) == "rust vlk":
            notes = _set_aside(connection)
            schema.apply(connection, after=0)
            _carry(connection, backup, notes)
    connection.execute("PRAGMA temp_store = DEFAULT")


def _carry(connection: sqlite3.Connection, backup: str, notes: list[str]) -> None:
    now = time.time()
    connection.text_factory = lambda data: data.decode("utf-8", "replace")
    oddities = _carry_entries(connection, now)
    notes += [f"{what}: {count:,}" for what, count in oddities.items() if count]
    pins = _carry_pins(connection, notes)
    connection.text_factory = str
    connection.execute(
        """INSERT INTO sessions (project, id, started_at, last_seen)
           SELECT project, session_id, strftime('%s', min(created_at)), strftime('%s', max(created_at))
           FROM agent_timeline GROUP BY session_id"""
    )
    # An id that the old file once used is never given again.
    connection.execute(
        """UPDATE sqlite_sequence SET seq = (SELECT max(seq) FROM sqlite_sequence WHERE name LIKE '%agent_timeline')
           WHERE name = 'agent_timeline'"""
    )
    for table in CARRIED:
        connection.execute(f"DROP TABLE adopted_{table}")
    count = connection.execute("SELECT count(*) FROM agent_timeline").fetchone()[0]
    # The scrub rewrites the file, which gives it the layout that lets freed pages return to the disk.
    values = {ADOPTION: Adoption(now, count, pins, backup, notes), SCRUB_DUE: new_uid(now)}
    connection.executemany("INSERT INTO meta VALUES (?, ?)", [(name, json.dumps(values[name])) for name in values])


def _columns(connection: sqlite3.Connection, table: str) -> list[str]:
    return [row[0].lower() for row in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def _set_aside(connection: sqlite3.Connection) -> list[str]:
    """Free the names that the new tables need. Returns a note on each thing that will not be carried."""
    notes = []
    written = connection.execute("SELECT type, name, lower(tbl_name) FROM sqlite_master WHERE sql NOT NULL").fetchall()
    for kind, name, table in written:
        if kind != "table" and table in (*CARRIED, *KEPT):
            connection.execute(f"DROP {kind} {quoted(name)}")
    for table in KEPT:
        if _columns(connection, table):
            # A copy has no foreign keys, which would hold on to entries that Vlk later purges.
            connection.execute(f"CREATE TABLE legacy_{table} AS SELECT * FROM {table}")
            connection.execute(f"DROP TABLE {table}")
            if rows := connection.execute(f"SELECT count(*) FROM legacy_{table}").fetchone()[0]:
                notes.append(f"Rows of {table}, which stay in legacy_{table}: {rows:,}")
    connection.execute("PRAGMA legacy_alter_table = ON")  # so that the user's own views keep naming the real tables
    for table in CARRIED:
        if extra := [name for name in _columns(connection, table) if name not in (*_COLUMNS[table], *_PIN_COLUMNS)]:
            notes.append(f"Columns of {table} that only the backup has: {', '.join(extra)}")
        connection.execute(f"ALTER TABLE {table} RENAME TO adopted_{table}")
    connection.execute("PRAGMA legacy_alter_table = OFF")
    return notes


def _known_columns_of(connection: sqlite3.Connection, table: str) -> str:
    present = _columns(connection, "adopted_" + table)
    names = ", ".join(name if name in present else f"NULL AS {name}" for name in _COLUMNS[table])
    return f"SELECT {names} FROM adopted_{table}"


def _old_rows(connection: sqlite3.Connection) -> sqlite3.Cursor:
    timeline, contents = (_known_columns_of(connection, table) for table in ("agent_timeline", "memory_contents"))
    return connection.execute(
        f"""SELECT t.*, c.id AS content, c.raw_log, c.file_context, c.tool_payload,
                   CASE WHEN typeof(created_at) = 'text' AND created_at GLOB '*-*' THEN datetime(created_at)
                        WHEN created_at + 0 > 1e11 THEN datetime(created_at / 1000, 'unixepoch')
                        WHEN created_at + 0 > 1e7 THEN datetime(created_at, 'unixepoch')
                        ELSE datetime(nullif(created_at + 0, 0)) END AS created
            FROM ({timeline}) t LEFT JOIN ({contents}) c ON c.id = t.content_id ORDER BY t.id"""
    )


def _text(value: object) -> str | None:
    if value is None:
        return None
    return encodable(value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value))


def _carry_entries(connection: sqlite3.Connection, now: float) -> Counter[str]:
    """Returns how often each kind of value could not be kept."""
    oddities, used = Counter[str](), set[int]()
    spare, contents = connection.execute("SELECT ifnull(max(id), 0), count(*) FROM adopted_memory_contents").fetchone()
    for row in _old_rows(connection):
        entry = _entry(row, now)
        # Each entry gets a content row of its own, so that erasing one never touches another.
        if row["content"] is None or row["content"] in used:
            entry["content_id"] = spare = spare + 1
        else:
            entry["content_id"] = row["content"]
            used.add(row["content"])
        _insert(connection, entry)
        oddities["Entries without a known state, now in PAST"] += _word(row["temporal_state"]) != entry["state"]
        oddities["Entries without a readable time, now dated at the adoption"] += row["created"] is None
    oddities["Logs that no entry pointed to, which only the backup has"] = contents - len(used)
    return oddities


def _word(value: object) -> str:
    return (_text(value) or "").strip().upper()


def _entry(row: sqlite3.Row, now: float) -> dict[str, object]:
    state = State.__members__.get(_word(row["temporal_state"]), State.PAST)
    log, summary, context, payload = (
        None if state is State.PURGED else _text(row[name])
        for name in ("raw_log", "learning_summary", "file_context", "tool_payload")
    )
    constraint = word if (word := _word(row["constraint_type"])) in ("DERIVED", "PROSPECTIVE") else None
    session = (_text(row["session_id"]) or "").strip() or DEFAULT_SESSION
    role, times = Role.LOG, None
    is_revoked_constraint = state is State.PAST and summary and not log
    if state is State.FUTURE or is_revoked_constraint:
        summary = summary or log or ""
        constraint = constraint or "DERIVED"
        role = Role.ANCHOR if summary.lstrip().startswith(ANCHOR_TAG) else Role.LESSON
        if role is Role.ANCHOR:
            times, signature = _TIMES.search(summary), _SIGNATURE.search(summary)
            log = log or (signature[1] if signature else "")
    elif not log:
        log = summary  # a note
    return {
        "id": row["id"],
        "session": session,
        "sequence": row["sequence_order"] if isinstance(row["sequence_order"], int) else row["id"],
        "state": state,
        "role": role,
        "raw_log": log or "",
        "file_context": context,
        "tool_payload": payload,
        "summary": summary,
        "constraint": constraint,
        "fingerprint": topic(summary or "") if role is Role.LESSON else None,
        # Nothing can lift an anchor whose check is unknown, so it must expire like any other.
        "expires_at": now + DAY if role is Role.ANCHOR else None,
        "tokens": estimate((log if role is Role.LOG else summary) or ""),
        "private": role is Role.LESSON and session != DEFAULT_SESSION,
        "recurrence": max(int(times[1]) - 1, 0) if times else 0,
        "created": row["created"],
        "project": EVERY_PROJECT,
        "uid": new_uid(now),
        "reason": "adoption",
        "now": now,
    }


def _insert(connection: sqlite3.Connection, entry: dict[str, object]) -> None:
    for statement in (
        "INSERT INTO memory_contents VALUES (:content_id, :raw_log, :file_context, :tool_payload)",
        """INSERT INTO agent_timeline (
               id, content_id, session_id, sequence_order, temporal_state, learning_summary, constraint_type,
               created_at, project, role, fingerprint, expires_at, tokens, private, uid, scanned, reason, moved_at)
           VALUES (
               :id, :content_id, :session, :sequence, :state, :summary, :constraint,
               ifnull(:created, datetime(:now, 'unixepoch')), :project, :role, :fingerprint, :expires_at, :tokens,
               :private, :uid, 0, :reason, :now)""",
        """UPDATE memory_metadata SET first_seen = ifnull(strftime('%s', :created), :now), recurrence = :recurrence
           WHERE timeline_id = :id""",
    ):
        connection.execute(statement, entry)


def _carry_pins(connection: sqlite3.Connection, notes: list[str]) -> int:
    """Pin what a column with a pin's name marks. Returns how many entries that was."""
    _pin_marked(connection, "adopted_agent_timeline", {"id": "id"})
    if _columns(connection, "legacy_memory_metadata") and not _pin_marked(connection, "legacy_memory_metadata", _KEYS):
        notes.append("Pins, if memory_metadata held any: Vlk did not recognise its columns")
    return int(connection.execute("SELECT count(*) FROM memory_metadata WHERE pinned = 1").fetchone()[0])


def _pin_marked(connection: sqlite3.Connection, table: str, keys: dict[str, str]) -> bool:
    """Returns whether the table has both a pin's column and one of the keys."""
    columns = _columns(connection, table)
    flag, key = (next((name for name in names if name in columns), None) for names in (_PIN_COLUMNS, keys))
    if flag is None or key is None:
        return False
    connection.execute(
        f"""UPDATE memory_metadata SET pinned = 1 WHERE timeline_id IN (
                SELECT t.id FROM agent_timeline t JOIN adopted_agent_timeline old USING (id)
                WHERE t.temporal_state <> 'PURGED' AND old.{keys[key]} IN (
                    SELECT {key} FROM {table} WHERE lower({flag}) NOT IN ('', '0', '0.0', 'false', 'f', 'no')))"""
    )
    return True
