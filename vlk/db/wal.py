"""Checkpoints that cannot meet SQLite's WAL-reset bug.

With that bug, pages are lost if a writer starts the log over just as a checkpoint begins. So no connection checkpoints
by itself, and this checkpoint holds the write lock.
"""

import os
import sqlite3
from contextlib import closing, suppress

LIMIT = 4 * 1024 * 1024  # bytes. A log that is started over is cut back to this, so a longer one is due a checkpoint

_LOCK_SECONDS = 0.1


def has_reset_bug(version: tuple[int, int, int]) -> bool:
    backport = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}.get(version[:2])
    return version < (backport or (3, 51, 3))


def is_long(real_path: str) -> bool:
    try:
        return os.path.getsize(real_path + "-wal") > LIMIT
    except OSError:
        return False


def checkpoint(address: str) -> None:
    """If the database is busy or the disk is full, a later write tries again."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(address, _LOCK_SECONDS, uri=True)) as holder,
        closing(sqlite3.connect(address, _LOCK_SECONDS, uri=True)) as copier,
    ):
        holder.execute("BEGIN IMMEDIATE")
        copier.execute("PRAGMA wal_checkpoint(PASSIVE)")
