"""Taking what was forgotten out of the file's bytes: the search index, free space and the WAL."""

from collections.abc import Awaitable, Callable

from vlk.db import meta
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.db.meta import SCRUB_DUE
from vlk.forget.sql import records
from vlk.recall.indexing import scrub_index
from vlk.text.digest import new_uid


async def request_scrub(db: Database) -> None:
    """Note, in the transaction that forgets something, that its bytes are still to be erased."""
    await meta.put(db, SCRUB_DUE, new_uid(0))


async def scrub(engine: Engine) -> bool:
    """Erase what forgetting left in the index, the file's free space and the WAL. Returns whether all is done.

    Raises StoreError if the disk has no room for the rewrite. What is done is not done again, since a reader that
    stays would make the WAL grow by the whole file in every cycle.
    """
    async with engine.db.outside() as db:
        request = await meta.get(db, SCRUB_DUE)
    if request is None:
        return True
    try:
        await _once(engine, request, "index scrubbed", scrub_index)
        await _once(engine, request, "file rewritten", _rewrite)
    finally:
        emptied = await _empty_wal(engine)  # without the rewrite too: it takes out nearly all, and frees space
    if emptied:
        async with engine.db.write() as db:
            if await meta.get(db, SCRUB_DUE) == request:  # else someone has forgotten more meanwhile
                await meta.put(db, SCRUB_DUE, None)
    return emptied


async def _once(engine: Engine, request: str, name: str, work: Callable[[Engine], Awaitable[None]]) -> None:
    async with engine.db.outside() as db:
        if await meta.get(db, name) == request:
            return
    await work(engine)
    async with engine.db.write() as db:
        await meta.put(db, name, request)


async def _rewrite(engine: Engine) -> None:
    async with engine.db.outside() as db:
        await records.vacuum(db)


async def _empty_wal(engine: Engine) -> bool:
    for _ in range(20):
        async with engine.db.outside() as db:
            if await records.empty_wal(db):
                return True
        await engine.db.pause(0.05)
    return False
