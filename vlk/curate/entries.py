"""Correcting the memory: pins, revocations and the resolution of contradictions.

`project` is the caller's own, or None for a person, who may reach any.
"""

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.model import Entry, State, VlkError
from vlk.revisions.revising import LATER_EVIDENCE, supersede
from vlk.revisions.sql import contradictions, lineage
from vlk.revisions.sql.contradictions import Contradiction, Keep
from vlk.secrets.redact import safe_start
from vlk.timeline.named import known_entries
from vlk.timeline.rules.transitions import Reason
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


async def revoke(engine: Engine, project: str | None, number: int) -> Entry:
    async with engine.db.write() as db:
        entry = await _current(db, project, number)
        if not await entries.move(db, [entry.id], State.PAST, Reason.REVOKED, engine.clock()):
            raise VlkError(
                f"Timeline entry {entry.id} is in {entry.temporal_state}, and only a FUTURE constraint can be revoked. "
                f"{'The fetched context' if project else '`vlk-core timeline --state future`'} lists those."
            )
        await entries.set_pinned(db, entry.id, False)
    return entry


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
        await contradictions.close(db, number, keep, safe_start(reason, 1000).strip() or "by request", now)
        winner, loser = (found.second, found.first) if keep == "second" else (found.first, found.second)
        if found.between == "facts":
            for standing in (winner, loser) if keep == "both" else (winner,):
                await lineage.set_status(db, standing, "live")
        if keep != "both":
            await supersede(db, found.between, loser, winner, now)
    return found._replace(keep=keep)
