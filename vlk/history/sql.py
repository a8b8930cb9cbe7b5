"""Which past calls have been learned, and reading the SQLite stores of hosts. Nothing is written to those."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import Any

from vlk.db.connect import uri
from vlk.db.database import Database, listed
from vlk.model import Scope, VlkError


async def watched_sessions(db: Database) -> set[str]:
    """The ids of the sessions that hooks have seen."""
    return {row[0] for row in await db.all("SELECT id FROM sessions WHERE host <> '' AND (hooks OR NOT learned)")}


async def learned_among(db: Database, marks: Iterable[int]) -> set[int]:
    rows = await db.all(
        "SELECT mark FROM learned_calls WHERE mark IN (SELECT value FROM json_each(?))", (listed(marks),)
    )
    return {row[0] for row in rows}


async def note_learned(db: Database, mark: int) -> bool:
    """Returns whether the call is new."""
    return bool(await db.all("INSERT OR IGNORE INTO learned_calls VALUES (?) RETURNING 1", (mark,)))


async def close_sessions(db: Database, scopes: Iterable[Scope]) -> None:
    await db.many(
        "UPDATE sessions SET learned = 1, ended_at = last_seen WHERE project = ? AND id = ? AND NOT hooks",
        {(scope.project, scope.session) for scope in scopes},
    )


async def last_fact(db: Database) -> int:
    return int(await db.value("SELECT max(id) FROM semantic_facts") or 0)


async def facts_after(db: Database, fact: int) -> dict[str, int]:
    """How many of each type are live and hold."""
    rows = await db.all(
        "SELECT type, count(*) FROM semantic_facts WHERE id > ? AND +status = 'live' AND holds GROUP BY 1", (fact,)
    )
    return {row[0]: row[1] for row in rows}


def is_sqlite(path: str) -> bool:
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    with suppress(OSError), open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\x00"
    return False


def tables_of(path: str) -> set[str]:
    return {row["name"] for row in rows_of(path, "SELECT name FROM sqlite_master")}


def rows_of(path: str, query: str, *values: object) -> Iterator[dict[str, Any]]:
    # Without a WAL nobody has the store open, and a plain reader would leave a new WAL behind.
    options = "mode=ro" if os.path.exists(os.path.realpath(path) + "-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(uri(os.path.abspath(path), options), uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            yield from map(dict, connection.execute(query, values))
    except sqlite3.Error as error:
        raise VlkError(f"cannot be read ({error}). Close its host and try again, or check its version.") from None
