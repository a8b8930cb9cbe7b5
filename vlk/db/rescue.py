"""Getting the memory out of a file that cannot be used where it is, or that has been replaced."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from vlk.db.connect import connect
from vlk.db.database import BUSY_SECONDS
from vlk.db.faults import code_of
from vlk.model import StoreError, VlkError
from vlk.settings import Location

REPLACED, PARTIAL = ".replaced-", ".partial"

_NO_ROOM = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_TRIES = 5


@contextmanager
def readable(location: Location, scratch: str | None) -> Iterator[Location]:
    """The database, or a copy of it in `scratch` if its own folder is full or read-only.

    Even a reader makes files beside a database, and one of an older format must first be brought up to date.
    """
    if not os.path.isfile(location.path) or not _lacks_room(location):
        yield location
        return
    try:
        folder = tempfile.mkdtemp(prefix="vlk-rescue-", dir=scratch)
    except OSError as error:
        raise _no_room(location, error) from None
    try:
        yield Location(_copied(location, os.path.join(folder, "vlk.db")))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _lacks_room(location: Location) -> bool:
    folder = os.path.dirname(os.path.realpath(location.path))
    if not os.access(folder, os.W_OK) or not shutil.disk_usage(folder).free:
        return True
    try:
        connect(location, BUSY_SECONDS).close()
    except sqlite3.Error as error:
        return code_of(error) in _NO_ROOM
    return False


def _copied(location: Location, copy: str) -> str:
    """With its log and its spool. A process that has them open may still write, so they must have stood still."""
    source = os.path.realpath(location.path)
    try:
        for _ in range(_TRIES):
            before = _state(source)
            with suppress(FileNotFoundError):
                os.remove(copy + "-wal")
            for suffix in before:
                shutil.copyfile(source + suffix, copy + suffix)
            if before == _state(source):
                break
        else:
            raise StoreError(f"{location.path} keeps changing while it is copied. Stop your agents, and try again.")
        if os.path.isdir(spool := location.path + ".spool"):
            shutil.copytree(spool, copy + ".spool", copy_function=shutil.copyfile)
            os.chmod(copy + ".spool", 0o700)
    except OSError as error:
        raise _no_room(location, error) from None
    return copy


def _state(path: str) -> dict[str, tuple[int, int]]:
    found = {suffix: os.stat(path + suffix) for suffix in ("", "-wal") if os.path.exists(path + suffix)}
    return {suffix: (stat.st_size, stat.st_mtime_ns) for suffix, stat in found.items()}


def _no_room(location: Location, error: OSError) -> VlkError:
    return VlkError(
        f"The folder of {location.path} is full or read-only, and Vlk cannot work on a copy either: {error.strerror}. "
        "Write to another disk, with room for the database and for what you asked for."
    )


def set_aside(former: sqlite3.Connection, location: Location, inode: int) -> None:
    """Save what a connection still sees of a file that another copy of the same store has replaced.

    The next cycle adds it to the new file. A database that was deleted, or replaced by a different one, stays gone.
    """
    saved = f"{location.path}{REPLACED}{inode}"
    if not os.path.isfile(location.path) or os.path.exists(saved):
        return
    identity = "SELECT value FROM meta WHERE name = 'identity'"
    with suppress(sqlite3.Error, StoreError, OSError), closing(connect(location, BUSY_SECONDS)) as successor:
        if former.execute(identity).fetchall() != successor.execute(identity).fetchall():
            return
        os.close(os.open(saved + PARTIAL, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))  # one process saves it
        try:
            with closing(sqlite3.connect(saved + PARTIAL)) as copy:
                former.backup(copy)
            os.replace(saved + PARTIAL, saved)
        finally:
            os.remove(saved + PARTIAL)
