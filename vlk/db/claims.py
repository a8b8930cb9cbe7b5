"""Keeping a database that was replaced clear of the former file's log.

SQLite finds a write-ahead log by its name alone. If a sync tool replaces the database while a server has it open, the
old file's log would be applied to the new one, and ruin it. So a server claims the pair in a locked note, and whoever
finds another file under the name removes that log first. Windows lets no open file be replaced, and makes no note.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_NOTE = ".open"


def inode_of(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def claim(real_path: str) -> int | None:
    """For a connection that stays open. Returns the note's descriptor, for `release`."""
    with suppress(OSError), _in_turn(real_path):
        note = os.open(real_path + _NOTE, os.O_CREAT | os.O_WRONLY, 0o600)
        with suppress(OSError):
            _lock(note, shared=True)
            os.write(note, f"{inode_of(real_path)} {inode_of(real_path + '-wal')}".ljust(48).encode())
        return note
    return None


def release(real_path: str, note: int) -> None:
    drop_stale_log(real_path)
    os.close(note)
    with suppress(OSError), _in_turn(real_path):
        if not _is_claimed(real_path):
            os.remove(real_path + _NOTE)


def drop_stale_log(real_path: str) -> None:
    """Call it before opening the file. A server that has the former one open can still read its log afterwards."""
    if _log_of_former_file(real_path) is None:
        return
    with suppress(OSError), _in_turn(real_path):
        if (log := _log_of_former_file(real_path)) is None:
            return
        # Only while the note is held are its inodes sure to be the files that it meant.
        if _is_claimed(real_path) and log == str(inode_of(real_path + "-wal")):
            os.remove(real_path + "-wal")
            with suppress(FileNotFoundError):
                os.remove(real_path + "-shm")
        os.remove(real_path + _NOTE)


def _log_of_former_file(real_path: str) -> str | None:
    try:
        with open(real_path + _NOTE, "rb") as note:
            database, log = note.read(100).decode().split()
    except (OSError, ValueError):
        return None
    return None if database == str(inode_of(real_path)) else log


def _is_claimed(real_path: str) -> bool:
    with open(real_path + _NOTE, "rb") as note:
        try:
            _lock(note.fileno(), waits=False)
        except BlockingIOError:
            return True
    return False


@contextmanager
def _in_turn(real_path: str) -> Iterator[None]:
    folder = os.open(os.path.dirname(real_path), os.O_RDONLY)  # Windows refuses this
    try:
        _lock(folder)
        yield
    finally:
        os.close(folder)


def _lock(descriptor: int, shared: bool = False, waits: bool = True) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if waits else fcntl.LOCK_NB))
