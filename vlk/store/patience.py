"""Writes that a reader would like to make, but must not wait for."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from vlk.store.database import Database

_MILLISECONDS = 100


@asynccontextmanager
async def brief_write(db: Database) -> AsyncIterator[Database]:
    """Like `db.write()`, but it soon gives up on a locked store. For use within `db.together`."""
    async with db.outside():
        await db.all(f"PRAGMA busy_timeout = {_MILLISECONDS}")
    try:
        async with db.write():
            yield db
    finally:
        await db.all(f"PRAGMA busy_timeout = {int(db.timeout * 1000)}")
