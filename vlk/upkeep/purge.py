"""Automatic forgetting: by age, and to keep the file under its cap. Protected entries are never touched."""

from collections.abc import Awaitable, Callable
from math import inf

from vlk.advice.sql import briefings
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.db.integrity import bytes_used
from vlk.graph.sql import connected
from vlk.knowhow import sql as knowhow
from vlk.loops.sql import steps
from vlk.model import DAY, State
from vlk.recall.indexing import scrub_index
from vlk.timeline.rules import importance
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries
from vlk.upkeep import sql
from vlk.worktree import sql as looks

_BATCH = 200
_REPRIEVE = 10 * DAY  # until the sweep looks again at an entry that is protected, or linked to one that is
# Generous guesses at what an entry takes with its rows and index entries. Too high only costs another round.
_ROW_BYTES = 1500
_BYTES_PER_TEXT_BYTE = 4
_HEADROOM = 0.9  # trimming goes this far below the cap, so that it is not due again at once


async def in_batches(engine: Engine, batch: Callable[[Database], Awaitable[int]], size: int) -> int:
    """Run a job in transactions of its own until one does less than a full batch. Returns the total."""
    total = 0
    while True:
        async with engine.db.write() as db:
            done = await batch(db)
        total += done
        if done < size:
            return total
        await engine.db.breathe()


async def sweep(engine: Engine) -> int:
    """Purge what has faded and is linked to nothing protected. It reads only the entries that are due."""
    now, purged = engine.clock(), 0

    async def batch(db: Database) -> int:
        nonlocal purged
        times = {entry.id: importance.fades_at(entry) for entry in await sql.due(db, now, _BATCH)}
        faded = [entry for entry, fades_at in times.items() if fades_at <= now]
        loose = await sql.unprotected(db, set(faded) - await connected(db, faded))
        purged += len(await entries.move(db, loose, State.PURGED, Reason.AGED, now))
        await sql.schedule(db, times | dict.fromkeys(faded, now + _REPRIEVE))
        return len(times)

    await in_batches(engine, batch, _BATCH)
    return purged


async def _purge_for_room(engine: Engine, ids: list[int]) -> int:
    async with engine.db.write() as db:  # asked again under the lock: one may have been pinned meanwhile
        moved = await entries.move(db, await sql.unprotected(db, ids), State.PURGED, Reason.SIZE_CAP, engine.clock())
    await engine.db.breathe()
    return len(moved)


async def keep_size(engine: Engine) -> int:
    cap, purged = engine.settings.max_db_mb * 1024 * 1024, 0
    while (used := await _bytes_used(engine)) > cap:
        if await drop_dead_facts(engine, importance.FACTS_RETIRE_AFTER):
            continue
        trimmed = await _trim(engine, used - _HEADROOM * cap)
        if trimmed:
            await scrub_index(engine)  # the index gives its space back only when it is merged
        dropped = await _bytes_used(engine) > _HEADROOM * cap and await drop_tombstones(engine, age=0)
        if not trimmed and not dropped:
            break
        purged += trimmed
    return purged


async def drop_dead_facts(engine: Engine, unused_for: float = importance.DEAD_FACTS_GO_AFTER) -> int:
    before = engine.clock() - unused_for
    return await in_batches(engine, lambda db: sql.drop_dead_facts(db, before, _BATCH), _BATCH)


async def _trim(engine: Engine, excess: float) -> int:
    """Purge the entries that would fade first, until their text, keys and rows come to about `excess` bytes."""
    after, purged = (-inf, 0), 0
    while excess > 0:
        async with engine.db.outside() as db:
            fading = await sql.first_to_fade(db, after, _BATCH)
        if not fading:
            break
        ids, text = [], 0
        for due_at, entry, size in fading:
            after = (due_at, entry)
            ids.append(entry)
            text += size
            excess -= _BYTES_PER_TEXT_BYTE * size + _ROW_BYTES
            if excess <= 0 or text > 1 << 20:
                break
        purged += await _purge_for_room(engine, ids)
    return purged


async def _bytes_used(engine: Engine) -> int:
    async with engine.db.outside() as db:
        return await bytes_used(db)


async def drop_tombstones(engine: Engine, age: float = importance.OLD_AFTER) -> int:
    return await in_batches(engine, lambda db: sql.drop_tombstones(db, engine.clock() - age, _BATCH), _BATCH)


async def drop_working_state(engine: Engine) -> int:
    """Drop what only served runs that are long over. Returns how many sessions went."""
    now = engine.clock()
    if await in_batches(engine, lambda db: steps.prune(db, now, _BATCH), _BATCH):
        async with engine.db.write() as db:
            await looks.prune(db, now - steps.KEPT_FOR)
            await knowhow.prune(db, now)
            await briefings.prune(db, now)
    async with engine.db.outside() as db:
        found = await sql.empty_sessions(db, now - importance.OLD_AFTER, _BATCH)
    if not found:
        return 0
    async with engine.db.write() as db:
        return await sql.drop_sessions(db, now - importance.OLD_AFTER, _BATCH)


async def release_pages(engine: Engine) -> int:
    released = await in_batches(engine, lambda db: sql.release_pages(db, _BATCH), _BATCH)
    if released:
        async with engine.db.outside() as db:
            await db.checkpoint()
    return released
