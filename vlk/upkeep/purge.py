"""Automatic forgetting: by age, and to keep the file under its cap. Protected entries are never touched."""

from collections.abc import Awaitable, Callable

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.db.integrity import bytes_used
from vlk.graph import sql as links
from vlk.loops.sql import streaks
from vlk.model import State
from vlk.recall.indexing import scrub_index
from vlk.timeline.rules import importance
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries
from vlk.upkeep import sql

_BATCH = 200
_QUIET_WINDOWS = 5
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


class Sweep:
    """A walk through PAST that purges what is old, unimportant and disconnected."""

    def __init__(self, after: int, whole: bool) -> None:
        self.after = after
        self._whole = whole

    async def run(self, engine: Engine) -> int:
        now, purged, quiet = engine.clock(), 0, 0
        while self._whole or quiet < _QUIET_WINDOWS:
            async with engine.db.read() as db:
                old, self.after = await sql.past_window(db, self.after, _BATCH, now - importance.OLD_AFTER)
                faded = {entry.id for entry in old if importance.has_faded(entry, now)}
                faded -= await links.connected(db, faded) if faded else set()
            if faded:
                purged += await _purge(engine, sorted(faded), Reason.AGED)
            else:
                quiet += 1
            if not self.after:
                break
        return purged


async def _purge(engine: Engine, ids: list[int], reason: Reason) -> int:
    async with engine.db.write() as db:  # asked again under the lock: one may have been pinned meanwhile
        moved = await entries.move(db, await sql.unprotected(db, ids), State.PURGED, reason, engine.clock())
    await engine.db.breathe()
    return len(moved)


async def keep_size(engine: Engine) -> int:
    cap, purged = engine.settings.max_db_mb * 1024 * 1024, 0
    while (used := await _bytes_used(engine)) > cap:
        if await _drop_dead_facts(engine):
            continue
        trimmed = await _trim(engine, used - _HEADROOM * cap)
        if trimmed:
            await scrub_index(engine)  # the index gives its space back only when it is merged
        dropped = await _bytes_used(engine) > _HEADROOM * cap and await drop_tombstones(engine, age=0)
        if not trimmed and not dropped:
            break
        purged += trimmed
    return purged


async def _drop_dead_facts(engine: Engine) -> int:
    """Facts that retired or were superseded long ago stay addressable only while there is room for them."""
    before = engine.clock() - importance.FACTS_RETIRE_AFTER
    return await in_batches(engine, lambda db: sql.drop_dead_facts(db, before, _BATCH), _BATCH)


async def _trim(engine: Engine, excess: float) -> int:
    """Purge the oldest entries whose text, index entries and rows come to about `excess` bytes."""
    after = purged = 0
    while excess > 0:
        async with engine.db.outside() as db:
            oldest = await sql.oldest(db, after, _BATCH)
        if not oldest:
            break
        ids, text = [], 0
        for after, size in oldest:
            ids.append(after)
            text += size
            excess -= _BYTES_PER_TEXT_BYTE * size + _ROW_BYTES
            if excess <= 0 or text > 1 << 20:
                break
        purged += await _purge(engine, ids, Reason.SIZE_CAP)
    return purged


async def _bytes_used(engine: Engine) -> int:
    async with engine.db.outside() as db:
        return await bytes_used(db)


async def drop_tombstones(engine: Engine, age: float = importance.OLD_AFTER) -> int:
    return await in_batches(engine, lambda db: sql.drop_tombstones(db, engine.clock() - age, _BATCH), _BATCH)


async def drop_working_state(engine: Engine) -> int:
    """Drop what only served runs that are long over. Returns how many sessions went."""
    now = engine.clock()
    await in_batches(engine, lambda db: streaks.prune(db, now, _BATCH), _BATCH)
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
            await sql.checkpoint(db)
    return released
