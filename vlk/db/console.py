"""A person's own SQL, on a connection that can change nothing and create no file."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from vlk.db.connect import connect
from vlk.db.database import BUSY_SECONDS
from vlk.db.faults import code_of, explain
from vlk.model import VlkError
from vlk.settings import MEMORY, Location

Rows = Iterator[tuple[Any, ...]]

_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
# Pragmas whose argument says what to look at, and those that only read when they have none.
_LOOKS = (
    *("table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo"),
    *("foreign_key_list", "foreign_key_check", "integrity_check", "quick_check"),
)
_VALUES = (
    *("application_id", "auto_vacuum", "compile_options", "data_version", "database_list", "encoding"),
    *("freelist_count", "function_list", "journal_mode", "page_count", "page_size", "schema_version", "user_version"),
)
_QUERY_FAULTS = (0, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_MISMATCH)


class _Guard:
    refused = False

    def __call__(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        name = (first or "").lower()
        if action == sqlite3.SQLITE_PRAGMA:
            allowed = name in _LOOKS or (name in _VALUES and second is None)
        else:  # SQLite asks to update the schema table when it first opens a virtual table such as json_each
            allowed = action in _READS or (action == sqlite3.SQLITE_UPDATE and name == "sqlite_master")
        self.refused |= not allowed
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


@contextmanager
def query(location: Location, sql: str) -> Iterator[tuple[list[str], Rows]]:
    """The columns' names, and the rows as SQLite finds them. Raises VlkError for all but one reading statement."""
    guard = _Guard()
    try:
        with ExitStack() as stack:
            # The first connection brings the schema up to date, and as the last to close it tidies the WAL away.
            connection = stack.enter_context(closing(connect(location, BUSY_SECONDS)))
            if location.path != MEMORY:
                connection = stack.enter_context(closing(connect(Location(location.path, "ro"), BUSY_SECONDS)))
            connection.execute("PRAGMA query_only = ON")
            connection.row_factory = None
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            connection.set_authorizer(guard)
            connection.set_progress_handler(lambda: 0, 10_000)  # Python notices Ctrl-C only while it runs
            cursor = connection.execute(sql)
            if cursor.description is None:
                raise VlkError("That is no query. Give one SELECT, such as: SELECT * FROM v_loops")
            yield [column[0] for column in cursor.description], cursor
    except sqlite3.Error as error:
        if code_of(error) == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        if guard.refused:
            raise VlkError("`sql` only reads. To change the memory, use pin, revoke, resolve or forget.") from None
        if code_of(error) in _QUERY_FAULTS:
            cause = str(error).rstrip(".")
            raise VlkError(f"SQLite says: {cause}. `vlk-core sql --help` names the views.") from None
        raise explain(error, location) from error
