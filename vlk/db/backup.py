"""Copying the database while others write to it."""

import sqlite3
from collections.abc import Callable
from contextlib import closing

from vlk.db.connect import connect
from vlk.db.database import BUSY_SECONDS
from vlk.db.faults import explain
from vlk.settings import Location

_PAGES_A_STEP = 2000


def copy(location: Location, target: str, progress: Callable[[int, int], None]) -> None:
    """Write one moment of the database to an empty file. `progress` is told the pages done and their total."""
    at_fault = location
    try:
        with closing(connect(location, BUSY_SECONDS)) as source, closing(sqlite3.connect(target)) as backup:
            # Without a snapshot held open, each write by another process would start the copy again.
            source.execute("BEGIN")
            source.execute("SELECT count(*) FROM sqlite_master").fetchall()
            at_fault = Location(target)
            source.backup(backup, pages=_PAGES_A_STEP, progress=lambda _, left, total: progress(total - left, total))
    except sqlite3.Error as error:
        raise explain(error, at_fault) from error
