"""Keeping the index that search and recall share up to date."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from vlk.db.database import Database, T
from vlk.db.engine import Engine
from vlk.lessons import review
from vlk.model import Scope, StoreError
from vlk.timeline.sql import backlog, index

_BATCH, _BATCH_TOKENS = 250, 30_000


async def when_current(engine: Engine, scope: Scope, look: Callable[[Database], Coroutine[Any, Any, T]]) -> T:
    """Run `look` once lessons and the index are up to date, or as they are if the store takes no writes."""

    async def if_current(db: Database) -> list[T]:
        await review.reconsolidate(engine._replace(db=db), scope)
        async with db.outside():
            behind = await backlog.has(db, "index", "stem")
        return [] if behind else [await look(db)]

    async with engine.db.outside() as db:
        if answer := await db.together(if_current):
            return answer[0]
    with suppress(StoreError):
        await index_pending(engine, patient=False)
    async with engine.db.outside() as db:
        return await db.together(look)


async def index_pending(engine: Engine, patient: bool = True) -> int:
    """Index what writers left for later, and return how many entries and facts that was."""

    async def step(db: Database) -> tuple[int, bool]:
        await _queue_unstemmed(db, patient)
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


async def _queue_unstemmed(db: Database, patient: bool) -> None:
    """An older Vlk filed Russian words with their endings. Finding them is too slow for a migration in a hook."""
    async with db.outside():
        if not (due := await backlog.first(db, "stem", 1)):
            return
        unstemmed = await index.in_cyrillic(db)
    async with db.write(patient=patient):
        await backlog.add(db, "index", unstemmed)
        await backlog.done(db, "stem", due)


async def scrub_index(engine: Engine) -> None:
    """Merge the index until no key of anything that was purged or reworded is left in it."""
    await index_pending(engine)
    first = more = True
    while more:
        async with engine.db.write() as db:
            more = await db.together(index.scrub, first)
        first = False
        await db.breathe()
