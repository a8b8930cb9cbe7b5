"""What a judgement means for the timeline: which entry stands for a failure, and what a resolution archives."""

from vlk.db.database import Database
from vlk.loops.attempts import Judgement
from vlk.model import State
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries


async def archive_resolved(db: Database, judgement: Judgement, now: float) -> None:
    ended = [verdict.before for verdict in judgement.gone if verdict.before.is_open]
    if logs := {log for streak in ended for log in streak.logs}:
        await entries.move(db, logs, State.PAST, Reason.RESOLVED, now)
        await entries.note_resolved(db, logs, now)
    await entries.move(db, {streak.anchor for streak in ended if streak.anchor}, State.PAST, Reason.LIFTED, now)


def standing_anchor(judgement: Judgement, threshold: int) -> int | None:
    """The live anchor that this run belongs to. Two failures that take turns are one loop, and share one."""
    related = [verdict.streak for verdict in judgement.shown]
    if any(verdict.takes_turns and verdict.streak.attempts >= threshold for verdict in judgement.shown):
        owner = (related[0].session, related[0].agent)
        related += [streak for streak in judgement.hidden if (streak.session, streak.agent) == owner]
    lifted = {None, *(verdict.before.anchor for verdict in judgement.gone)}
    return next((streak.anchor for streak in related if streak.anchor not in lifted), None)


def needs_log(judgement: Judgement, anchor: int | None, threshold: int) -> bool:
    """An anchor stands for the later showings of its loop, unless another failure comes with them."""
    counted = [verdict.streak for verdict in judgement.shown if verdict.counts]
    return anchor is None or any(streak.anchor is None and streak.attempts < threshold for streak in counted)


async def repeated_log(db: Database, judgement: Judgement, now: float) -> int | None:
    """The last log, if it already says all that this run does."""
    first = judgement.shown[0]
    is_alike = first.before.last.fingerprint == first.streak.last.fingerprint
    if not is_alike or any(verdict.counts for verdict in judgement.shown):
        return None
    for last in (await entries.get(db, first.before.logs[-1:])).values():
        if last.temporal_state is State.PRESENT:
            await entries.note_recurrence(db, last.id, 1, now)
            return last.id
    return None
