"""The consolidation cycle: scan, evaluate, budget, archive, forget. It works in small transactions."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

from vlk.capture import spool
from vlk.capture.observe import observe_stored
from vlk.capture.record import apply
from vlk.capture.sessions import end_idle_sessions
from vlk.db import meta
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.db.faults import RefusedStatement
from vlk.facts.lookup import rekey
from vlk.facts.sql import facts, keys
from vlk.forget import erasing as forget
from vlk.graph.connectivity import update_graph
from vlk.lessons.review import reinstate
from vlk.model import Scope, State, StoreError, VlkError
from vlk.recall.indexing import index_pending
from vlk.secrets.redact import redact
from vlk.timeline.rules import importance
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries, live
from vlk.transfer.copies import finish_imports, take_in_replaced
from vlk.tuples import NamedTuple
from vlk.upkeep import purge, sql

_LAST_CYCLE = "last cycle"
_BATCH = 500

Task = Callable[[Engine], Awaitable[int]]


class Cycle(NamedTuple):
    """What one cycle did."""

    finished_at: float
    seconds: float
    did: dict[str, int]
    error: str = ""

    def summary(self) -> str:
        return ", ".join(f"{count:,} {what}" for what, count in self.did.items()) or "nothing was due"


async def consolidate(engine: Engine, ages: bool = True) -> Cycle:
    """Run one cycle. A stage that fails is reported, and the others still run.

    Unless it `ages`, nothing goes because of the time.
    """
    started, did, error = time.monotonic(), {}, ""
    by_age: dict[str, Task] = {
        "facts retired": _retire,
        "dead facts dropped": purge.drop_dead_facts,
        "purged with age": purge.sweep,
        "tombstones dropped": purge.drop_tombstones,
        "old sessions dropped": purge.drop_working_state,
    }
    stages: dict[str, Task] = {
        "spooled events taken in": spool.drain,
        "records imported": finish_imports,
        "records kept from a replaced file": take_in_replaced,
        "loops found": _scan,
        "idle sessions ended": end_idle_sessions,
        "facts keyed": _key_facts,
        "indexed": index_pending,
        "graph updates": update_graph,
        "archived over budget": _keep_budget,
        **({"archived as stale or expired": _archive} if ages else {}),
        "evaluated": _evaluate,
        **(by_age if ages else {}),
        "purged over the size cap": purge.keep_size,
        "pages freed": _tidy,
        "erased": _erase,
    }
    for name, stage in stages.items():
        try:
            if count := await stage(engine):
                did[name] = count
        except Exception as fault:
            error = str(fault) if isinstance(fault, VlkError) else redact(f"{stage.__name__} failed: {fault!r}"[:300])
            if isinstance(fault, StoreError) and not isinstance(fault, RefusedStatement):
                break  # every later stage would wait for the same lock
    cycle = Cycle(engine.clock(), time.monotonic() - started, did, error)
    try:
        async with engine.db.write(patient=not error) as db:
            await meta.put(db, _LAST_CYCLE, cycle)
    except StoreError as fault:
        cycle = cycle._replace(error=error or str(fault))
    return cycle


async def last_cycle(engine: Engine) -> Cycle | None:
    """The last cycle that any process ran on this store."""
    async with engine.db.outside() as db:
        stored = await meta.get(db, _LAST_CYCLE)
    return Cycle(*stored[: len(Cycle._fields)]) if stored else None


async def _scan(engine: Engine) -> int:
    """Find loops among the logs that came by import or adoption, and that the loop rule has never seen."""
    anchors: set[int | None] = set()
    while True:
        async with engine.db.outside() as db:
            batch = await sql.unscanned(db, 100)
        if not batch:
            return len(anchors - {None})
        # A log with a fingerprint was judged where it was recorded, along with the steps around it.
        logs = [entry for entry in batch if entry.present_log and not entry.fingerprint]
        seen = {log: await engine.db.offload(observe_stored, log.raw_log, engine.settings) for log in logs}
        async with engine.db.write() as db:
            prints = {}
            for log, observation in seen.items():
                done = await apply(
                    engine, Scope(log.project, log.session_id), observation, engine.clock(), stored=log.id
                )
                prints[log] = done.fingerprint
                anchors.add(done.anchor_id)
            await sql.mark_scanned(db, [(prints.get(entry), entry.id) for entry in batch])


async def _key_facts(engine: Engine) -> int:
    """Give today's key to the fixes that came from elsewhere, before a hook has to."""
    async with engine.db.outside() as db:
        projects = await keys.projects_with_unkeyed(db)
    return sum([await purge.in_batches(engine, partial(_key_some, project), 1) for project in projects])


async def _key_some(project: str, db: Database) -> int:
    return await db.together(rekey, project)


async def _evaluate(engine: Engine) -> int:
    async def batch(db: Database) -> int:
        due = await sql.unevaluated(db, _BATCH)
        await sql.save_importance(db, [(importance.importance(entry), entry.id) for entry in due])
        await sql.schedule(db, {entry.id: importance.fades_at(entry) for entry in due})
        return len(due)

    return await purge.in_batches(engine, batch, _BATCH)


async def _keep_budget(engine: Engine) -> int:
    budget, archived = engine.settings.token_budget, 0
    async with engine.db.outside() as db:
        crowded = await live.over_budget(db, budget)
    for project, session in crowded:
        async with engine.db.outside() as db:
            held = await live.of_session(db, project, session)
        surplus = await engine.db.offload(importance.over_budget, held, budget, engine.clock())
        archived += await _to_past(engine, surplus, Reason.OVER_BUDGET)
    return archived


async def _archive(engine: Engine) -> int:
    now = engine.clock()
    async with engine.db.outside() as db:
        stale, expired, misdated = await live.stale(db, now), await live.expired(db, now), await live.misdated(db, now)
    await reinstate(engine)
    archived = await _to_past(engine, stale + misdated, Reason.STALE)
    return archived + await _to_past(engine, expired + misdated, Reason.EXPIRED)


async def _to_past(engine: Engine, ids: list[int], reason: Reason) -> int:
    moved = 0
    for start in range(0, len(ids), _BATCH):
        async with engine.db.write() as db:
            moved += len(await entries.move(db, ids[start : start + _BATCH], State.PAST, reason, engine.clock()))
        await engine.db.breathe()
    return moved


async def _retire(engine: Engine) -> int:
    async with engine.db.write() as db:
        return await facts.retire(db, engine.clock() - importance.FACTS_RETIRE_AFTER)


async def _tidy(engine: Engine) -> int:
    await _evaluate(engine)  # what this cycle moved, so that the next one finds nothing to write
    return await purge.release_pages(engine)


async def _erase(engine: Engine) -> int:
    await forget.scrub(engine)
    return 0
