"""Reading the SQLite stores in which OpenCode and Hermes keep their sessions. Nothing is written to them."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from vlk.db.connect import uri
from vlk.model import VlkError

# For each host: the table that marks its store, its sessions with their folders, and one session's rows.
_STORES = {
    "opencode": (
        "part",
        "SELECT id, directory FROM session ORDER BY time_created",
        "SELECT id, session_id, time_created, data FROM part WHERE session_id = ? ORDER BY time_created, id",
    ),
    "hermes": (
        "messages",
        """SELECT s.id, coalesce(s.cwd, parent.cwd) FROM sessions s
           LEFT JOIN sessions parent ON parent.id = s.parent_session_id ORDER BY s.started_at""",
        """SELECT session_id, role, content, tool_calls, tool_call_id, timestamp FROM messages
           WHERE session_id = ? ORDER BY id""",
    ),
}


def is_sqlite(path: str) -> bool:
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    with open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\x00"


def sessions_in(path: str, wanted: Callable[[str], bool]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """The host's name and the rows of each session whose folder is `wanted`."""
    # Without a WAL nobody has the store open, and a plain reader would leave a new WAL behind.
    options = "mode=ro" if os.path.exists(os.path.realpath(path) + "-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(uri(os.path.abspath(path), options), uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            tables = {row[0] for row in connection.execute("SELECT name FROM sqlite_master")}
            if not (host := next((host for host, (mark, _, _) in _STORES.items() if mark in tables), "")):
                raise VlkError(
                    "a SQLite database, but not OpenCode's or Hermes's. Name a transcript or a file of runs."
                )
            _, sessions, rows = _STORES[host]
            for session, folder in connection.execute(sessions).fetchall():
                if wanted(str(folder or "")):
                    yield host, [{**row, "cwd": folder} for row in connection.execute(rows, (session,))]
    except sqlite3.Error as error:
        raise VlkError(f"cannot be read ({error}). Close its host and try again, or check its version.") from None
