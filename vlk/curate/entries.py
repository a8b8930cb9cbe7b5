"""Pins, and the resolution of contradictions.

`project` is the caller's own, or None for a person, who may reach any.
"""

from vlk.curate import rules, sql
from vlk.curate.overruling import ground_of
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.facts.sql import facts
from vlk.lessons.keeping import check_replaceable
from vlk.model import Entry, VlkError
from vlk.refs import fact_ref
from vlk.revisions.revising import LATER_EVIDENCE, supersede
from vlk.revisions.sql import contradictions, lineage
from vlk.revisions.sql.contradictions import Contradiction, Keep
from vlk.timeline.named import known_entries
from vlk.timeline.sql import entries, live


async def _current(db: Database, project: str | None, number: int) -> Entry:
    """The entry, or for a lesson that Vlk has revised since the caller saw it, the revision."""
    await known_entries(db, project, [number])
    return (await known_entries(db, project, [await live.latest_revision(db, number)]))[0]


async def pin(engine: Engine, project: str | None, number: int, pinned: bool) -> Entry:
    async with engine.db.write() as db:
        entry = await _current(db, project, number)
        await entries.set_pinned(db, entry.id, pinned)
    return entry._replace(pinned=pinned)


async def resolve(engine: Engine, project: str | None, number: int, keep: Keep, reason: str = "") -> Contradiction:
    """Settle a contradiction. The side that is not kept is superseded."""
    now = engine.clock()
    async with engine.db.write() as db:
        found = await contradictions.get(db, number)
        if found is None or project not in (None, found.project):
            raise VlkError(f"There is no contradiction {number}. The facts list the open ones.")
        # Vlk's own revision of a fact may be overruled; a lesson that has left FUTURE cannot come back.
        may_overrule = (found.between, found.resolution) == ("facts", LATER_EVIDENCE)
        if found.keep and not may_overrule:
            raise VlkError(f"Contradiction {number} is already resolved (kept: {found.keep}). Nothing is left to do.")
        winner, loser = (found.second, found.first) if keep == "second" else (found.first, found.second)
        if found.keep:
            await _check_not_overruled(db, found)
        if project is not None and keep != "both":
            await _check_not_a_persons(db, found, loser)
        await contradictions.close(db, number, keep, ground_of(reason), now)
        if found.between == "facts":
            for standing in (winner, loser) if keep == "both" else (winner,):
                await lineage.set_status(db, standing, "live")
        if keep != "both":
            await supersede(db, found.between, loser, winner, now)
    return found._replace(keep=keep)


async def _check_not_overruled(db: Database, revision: Contradiction) -> None:
    """Going back on an old revision of Vlk's must not undo what somebody has decided about the fact since."""
    latest = await lineage.latest_revision(db, revision.second)
    deed, _ = await sql.grounds(db, latest)
    if rules.doer(deed):
        raise VlkError(f"That fact has since been {deed}, and is now {fact_ref(latest)}. Correct or restore that.")


async def _check_not_a_persons(db: Database, dispute: Contradiction, loser: int) -> None:
    if dispute.between == "facts":
        rules.check_right("agent", fact_ref(loser), (await facts.get(db, [loser]))[loser].author == "person", "wrote")
    else:
        await check_replaceable(db, [loser])
