"""The one way in which a fact, a lesson or an episode gives way to another. Nothing is overwritten."""

from vlk.db.database import Database
from vlk.model import State
from vlk.revisions.sql import claims, contradictions, lineage
from vlk.revisions.sql.contradictions import Between
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries

# The grounds of a revision, unless somebody gave their own.
LATER_EVIDENCE = "later evidence"
BY_REQUEST = "by request"


async def revise(
    db: Database, between: Between, project: str, old: int, new: int, why: str, now: float, ground: str = LATER_EVIDENCE
) -> None:
    """Let `new`, which the caller has just added, take the place and the evidence of `old`, and record why."""
    if between == "facts":
        await lineage.carry_evidence(db, old, new)
    else:
        await entries.add_evidence(db, new, await entries.evidence_of(db, [old]))
        await contradictions.hand_over(db, old, new)
    await supersede(db, between, old, new, now)
    found = await contradictions.add(db, project, "fact" if between == "facts" else "entry", old, new, why, now)
    await contradictions.close(db, found, "second", ground, now)


async def supersede(db: Database, between: Between, loser: int, winner: int, now: float) -> None:
    """Take `loser` out of use. That closes its open contradictions."""
    match between:
        case "facts":
            await lineage.set_status(db, loser, "superseded")
        case "lessons":
            await entries.move(db, [loser], State.PAST, Reason.SUPERSEDED, now)
        case "episodes":
            await claims.retire(db, loser, await lineage.episode_id(db, winner), now)
