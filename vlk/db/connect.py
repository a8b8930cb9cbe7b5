"""Opening a file: whose it is, its pragmas, and its schema brought up to date."""

import os
import sqlite3
import time
from contextlib import closing, suppress

from vlk.db import claims, schema
from vlk.db.faults import code_of
from vlk.model import StoreError
from vlk.settings import MEMORY, Location

LOG_LIMIT = 4 * 1024 * 1024  # bytes. A log that starts over is cut back to this, so a longer one is due a checkpoint

_OLDEST = (3, 35)  # for RETURNING
_LOCK_SECONDS = 0.1


def uri(path: str, options: str) -> str:
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
    return f"file://{'' if escaped.startswith('/') else '/'}{escaped}?{options}"


def version() -> tuple[int, int, int]:
    return sqlite3.sqlite_version_info


def has_reset_bug() -> bool:
    backport = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}.get(version()[:2])
    return version() < (backport or (3, 51, 3))


def check_version() -> None:
    if version() < _OLDEST:
        raise StoreError(
            f"This Python has SQLite {'.'.join(map(str, version()))}, and Vlk needs 3.35 or newer. Install Vlk with "
            "a Python that brings its own, such as uv's or conda's."
        )


def connect(location: Location, timeout: float) -> sqlite3.Connection:
    path, mode = location
    check_version()
    if path != MEMORY:
        claims.drop_stale_log(os.path.realpath(path))
    if path != MEMORY and not os.path.exists(path):
        _create(location)
    target = path if path == MEMORY else uri(path, "mode=ro" if mode == "ro" else "mode=rw")
    connection = sqlite3.connect(target, timeout=timeout, isolation_level=None, check_same_thread=False, uri=True)
    try:
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        if schema.is_behind(connection, path):
            _bring_up_to_date(connection, location, timeout)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA temp_store = MEMORY")  # a tenth of a record's time, otherwise
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute(f"PRAGMA journal_size_limit = {LOG_LIMIT}")
    except BaseException:
        connection.close()
        raise
    return connection


def _bring_up_to_date(connection: sqlite3.Connection, location: Location, timeout: float) -> None:
    if schema.owner(connection) == "rust vlk":
        from vlk.db import adoption

        backup = adoption.prepare(connection, location)
        _use_wal(connection, timeout)
        adoption.adopt(connection, backup)
    else:
        _clear_leftovers(location.path, timeout)
        _use_wal(connection, timeout)
        schema.migrate(connection, location.path)
    if location.path != MEMORY:  # so that the file by itself is a database, to whatever copies it
        checkpoint(location.path)


def checkpoint(path: str) -> None:
    """Copy the log into the file. If the database is busy or the disk is full, a later write tries again.

    With SQLite's WAL-reset bug, pages are lost if a writer starts the log over just as a checkpoint begins. So no
    connection checkpoints by itself, and this checkpoint holds the write lock.
    """
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(uri(path, "mode=rw"), _LOCK_SECONDS, uri=True)) as holder,
        closing(sqlite3.connect(uri(path, "mode=rw"), _LOCK_SECONDS, uri=True)) as copier,
    ):
        holder.execute("BEGIN IMMEDIATE")
        copier.execute("PRAGMA wal_checkpoint(PASSIVE)")


def _create(location: Location) -> None:
    if location.mode != "rwc":
        raise StoreError(f"There is no database at {location.path}. Check the path, or use mode=rwc to create it.")
    os.makedirs(os.path.dirname(location.path), mode=0o700, exist_ok=True)
    try:
        # Exclusive, because closing a second descriptor of an open database would drop this process's locks on it.
        os.close(os.open(os.path.realpath(location.path), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        return


def _clear_leftovers(path: str, timeout: float) -> None:
    """A process that still has a deleted database open keeps its WAL index alive, and a new file must not adopt it."""
    if path == MEMORY or os.path.getsize(path) or not os.path.exists(index := os.path.realpath(path) + "-shm"):
        return
    # Under the lock nobody can begin the new file's own. A connection that has taken it can no longer set auto_vacuum.
    with closing(sqlite3.connect(uri(path, "mode=rw"), timeout, uri=True)) as holder, suppress(FileNotFoundError):
        holder.execute("BEGIN IMMEDIATE")
        if not os.path.getsize(path):
            os.remove(index)


def _use_wal(connection: sqlite3.Connection, timeout: float) -> None:
    # Among processes that start together this pragma fails at once, whatever the busy timeout.
    deadline = time.monotonic() + timeout
    while True:
        try:
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
