"""Searching logs, anchors, lessons and stored episodes, and keeping the index that recall shares."""

from contextlib import suppress

from vlk.memory.engine import Engine
from vlk.model import Entry, Scope, StoreError
from vlk.store import backlog, entries
from vlk.store import search as index
from vlk.store.database import Database
from vlk.store.patience import brief_write

_BATCH, _BATCH_TOKENS = 250, 30_000
_PAUSE = 0.005


async def search(engine: Engine, scope: Scope, query: str, limit: int = 20, all_projects: bool = False) -> list[Entry]:
    """The best matches first. Any text is a query."""
    writable = await prepare(engine, scope)
    from vlk.memory.finding import find_entries

    async def look(db: Database) -> list[Entry]:
        async with db.read():
            ids = await find_entries(db, index.Reach("search", scope, all_projects), query, limit)
            found = await entries.get(db, ids)
        if writable:
            await count_recalls(db, ids, engine.clock())
        return [found[entry] for entry in ids if entry in found]

    async with engine.db.outside() as db:
        return await db.together(look)


async def prepare(engine: Engine, scope: Scope) -> bool:
    """What precedes every search and recall. Returns false if the store turned out to take no writes just now."""
    try:
        await index_pending(engine, patient=False)
    except StoreError:
        return False
    return True


async def count_recalls(db: Database, ids: list[int], now: float) -> None:
    """Best effort: an answer matters more than its count. For use within `db.together`."""
    if ids:
        with suppress(StoreError):
            async with brief_write(db):
                await entries.note_recall(db, ids, now)


async def index_pending(engine: Engine, patient: bool = True) -> int:
    """Index what writers left for later, and return how many entries that was."""

    async def step(db: Database) -> tuple[int, bool]:
        async with db.outside():
            if not await backlog.has(db, "index"):
                return 0, False
        async with db.write() if patient else brief_write(db):
            ids = await backlog.take(db, "index", await index.next_batch(db, _BATCH, _BATCH_TOKENS))
            await index.index(db, ids)
            return len(ids), await backlog.has(db, "index")

    done = 0
    while True:
        async with engine.db.outside() as db:
            count, more = await db.together(step)
        done += count
        if not more:
            return done
        await db.pause(_PAUSE)


async def scrub_index(engine: Engine) -> None:
    """Merge the index until no key of a purged or reworded entry is left in it."""
    await index_pending(engine)
    first = more = True
    while more:
        async with engine.db.write() as db:
            more = await db.together(index.scrub, first)
        first = False
        await db.pause(_PAUSE)
