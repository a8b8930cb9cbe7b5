"""Searching logs, anchors, lessons and stored episodes, and keeping the index that recall shares."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from vlk.db.database import Database, T
from vlk.db.engine import Engine
from vlk.lessons import review
from vlk.model import Entry, Scope, StoreError
from vlk.timeline.sql import backlog, entries, index

_RECALLED = 5  # a match further down the list has not shown that it is of use
_BATCH, _BATCH_TOKENS = 250, 30_000


async def search(engine: Engine, scope: Scope, query: str, limit: int = 20, all_projects: bool = False) -> list[Entry]:
    """The best matches first. Any text is a query."""
    from vlk.recall.finding import find_entries  # it loads NumPy

    async def look(db: Database) -> list[Entry]:
        async with db.read():
            ids = await find_entries(db, index.Reach("search", scope, all_projects), query, limit)
            found = await entries.get(db, ids)
        await count_recalls(db, ids[:_RECALLED], engine.clock())
        return [found[entry] for entry in ids if entry in found]

    return await when_current(engine, scope, look)


async def when_current(engine: Engine, scope: Scope, look: Callable[[Database], Coroutine[Any, Any, T]]) -> T:
    """Run `look` once beliefs and the index are up to date, or as they are if the store takes no writes."""

    async def if_current(db: Database) -> list[T]:
        await review.reconsolidate(engine._replace(db=db), scope)
        async with db.outside():
            behind = await backlog.has(db, "index")
        return [] if behind else [await look(db)]

    async with engine.db.outside() as db:
        if answer := await db.together(if_current):
            return answer[0]
    with suppress(StoreError):
        await index_pending(engine, patient=False)
    async with engine.db.outside() as db:
        return await db.together(look)


async def count_recalls(db: Database, ids: list[int], now: float) -> None:
    """Best effort: an answer matters more than its count. For use within `db.together`."""
    if ids:
        with suppress(StoreError):
            async with db.write(patient=False):
                await entries.note_recall(db, ids, now)


async def index_pending(engine: Engine, patient: bool = True) -> int:
    """Index what writers left for later, and return how many entries that was."""

    async def step(db: Database) -> tuple[int, bool]:
        async with db.outside():
            if not await backlog.has(db, "index"):
                return 0, False
        async with db.write(patient=patient):
            ids = await index.next_batch(db, _BATCH, _BATCH_TOKENS)
            await index.index(db, ids)
            await backlog.done(db, "index", ids)
            return len(ids), await backlog.has(db, "index")

    done = 0
    while True:
        async with engine.db.outside() as db:
            count, more = await db.together(step)
        done += count
        if not more:
            return done
        await db.breathe()


async def scrub_index(engine: Engine) -> None:
    """Merge the index until no key of a purged or reworded entry is left in it."""
    await index_pending(engine)
    first = more = True
    while more:
        async with engine.db.write() as db:
            more = await db.together(index.scrub, first)
        first = False
        await db.breathe()
