"""Settling what two stores did without knowing of each other. Each store comes to the same result by itself."""

from vlk.db.database import Database
from vlk.lessons import sql as lessons
from vlk.lessons.keeping import find_opposition
from vlk.model import Scope, State
from vlk.revisions.revising import LATER_EVIDENCE, supersede
from vlk.revisions.sql import claims, contradictions
from vlk.revisions.sql.contradictions import Between, Keep
from vlk.text.digest import digest
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries, live
from vlk.transfer.rules import ContradictionRecord, ReopeningRecord
from vlk.transfer.sql import disputes, incoming
from vlk.transfer.sql.disputes import Dispute

_OPPOSITE: dict[str | None, Keep] = {"first": "second", "second": "first"}


async def merge_contradiction(
    db: Database, record: ContradictionRecord | ReopeningRecord, first: int, second: int
) -> None:
    known = await disputes.between(db, record, first, second)
    if isinstance(record, ReopeningRecord):
        await disputes.void_resolutions(db, known.id, record.reopened_at)
    elif record.keep and record.resolved_at is not None:
        keep = record.keep if known.first == first else _OPPOSITE.get(record.keep, "both")
        theirs = known._replace(keep=keep, resolution=record.resolution, resolved_at=record.resolved_at)
        if _is_request(known) and _is_request(theirs) and keep == _OPPOSITE.get(known.keep):
            await disputes.void_resolutions(db, known.id, max(record.resolved_at, known.resolved_at or 0))
        else:
            await disputes.take_resolution(db, known.id, keep, record.resolution, record.resolved_at)


def _is_request(dispute: Dispute) -> bool:
    """Somebody's resolution, which is made once: so two of one contradiction were made at the same time."""
    return dispute.is_decided and dispute.resolution != LATER_EVIDENCE


async def reconcile(db: Database, project: str | None, now: float) -> None:
    """Call it once the last record is in. What it changes is news for the team."""
    for between, dispute in await disputes.reopened(db, project):
        if between == "lessons":
            await _give_lessons_again(db, dispute, now)
        else:
            await _follow(db, between, dispute, now)
    for double in await disputes.doubled_lessons(db, project):
        await incoming.extend_lesson(db, double["kept"], double["expires_at"])
        if double["author"] == "person":
            await lessons.set_author(db, double["kept"], "person")
        if double["pinned"]:
            await entries.set_pinned(db, double["kept"], True)
            await entries.set_pinned(db, double["id"], False)
        await entries.add_evidence(db, double["kept"], await entries.evidence_of(db, [double["id"]]))
        await entries.move(db, [double["id"]], State.PAST, Reason.SUPERSEDED, now)


async def _follow(db: Database, between: Between, dispute: Dispute, now: float) -> None:
    """Make two facts or episodes stand as their reopened contradiction does: both, unless it was resolved anew."""
    keep = dispute.keep if dispute.is_decided else None
    for name, side, other in (("first", dispute.first, dispute.second), ("second", dispute.second, dispute.first)):
        if keep != _OPPOSITE[name]:
            await _bring_back(db, between, side, dispute)
        elif not await disputes.is_superseded(db, between, side):
            await supersede(db, between, side, other, now)
    gone = [await disputes.is_superseded(db, between, side) for side in (dispute.first, dispute.second)]
    if keep is None and not any(gone):
        await disputes.open_again(db, dispute.id)


async def _bring_back(db: Database, between: Between, side: int, dispute: Dispute) -> None:
    if await disputes.has_lost_elsewhere(db, "fact" if between == "facts" else "entry", side, dispute):
        return
    if between == "facts":
        await disputes.bring_back_fact(db, side)
    else:
        await claims.reinstate(db, side)


async def _give_lessons_again(db: Database, dispute: Dispute, now: float) -> None:
    """A lesson never returns from PAST, so each side gets a next revision, under the same uid in every store."""
    for side in (dispute.first, dispute.second):
        old = await disputes.superseded_lesson(db, side)
        if old is None or await disputes.has_lost_elsewhere(db, "entry", side, dispute):
            continue
        if await incoming.entry(db, uid := digest("reopened", old["uid"], size=16)):
            continue
        scope, draft = Scope(old["project"], old["session_id"]), await live.as_draft(db, side)
        new = await entries.add(db, scope, draft._replace(uid=uid, origin=old["origin"]), now)
        await find_opposition(db, scope, new, draft.learning_summary or "", now)
    if dispute.resolution != "superseded":
        await contradictions.close(db, dispute.id, "both", "superseded", now)
