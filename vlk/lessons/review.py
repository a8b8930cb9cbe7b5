"""Reconsolidation: before lessons are shown, they are checked against what has happened since."""

from contextlib import suppress

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.lean import Any
from vlk.lessons import sql
from vlk.lessons.sql import Lesson
from vlk.model import Scope, StoreError
from vlk.revisions.revising import LATER_EVIDENCE, revise
from vlk.text.times import day
from vlk.text.tokens import estimate
from vlk.timeline.sql import entries, live


async def reconsolidate(engine: Engine, scope: Scope) -> None:
    now = engine.clock()
    async with engine.db.outside() as db:
        due = await _is_due(db, scope.project, now)
    if due:
        with suppress(StoreError):  # a locked or read-only store can still be read
            async with engine.db.write(patient=False) as db:
                await review(db, scope.project, now)


async def _is_due(db: Database, project: str, now: float) -> bool:
    return bool(
        await live.outdated_lessons(db, project) or await live.expired(db, now) or await sql.expired_early(db, now)
    )


async def review(db: Database, project: str, now: float) -> None:
    """Bring the lessons up to date, inside the caller's write."""
    await live.expire(db, now)
    await _reinstate(db, now)
    outdated = dict(await live.outdated_lessons(db, project))
    for old in (await sql.get(db, outdated)).values():
        # The lesson may be the very reason why the failure went away, so it is qualified and not dropped.
        text = f"{old.text} (Its failure was resolved on {day(outdated[old.id])}; check that it still applies.)"
        await add_revision(db, old, "its failure was resolved", now, learning_summary=text, tokens=estimate(text))


async def reinstate(engine: Engine) -> None:
    """Bring back the lessons that a wrong clock ended."""
    async with engine.db.outside() as db:
        due = await sql.expired_early(db, engine.clock())
    if due:
        async with engine.db.write() as db:
            await _reinstate(db, engine.clock())


async def _reinstate(db: Database, now: float) -> None:
    for old in await sql.expired_early(db, now):
        await add_revision(db, old, "it expired under a wrong clock", now, origin=old.origin)


async def add_revision(
    db: Database, old: Lesson, why: str, now: float, ground: str = LATER_EVIDENCE, **changed: Any
) -> int:
    """Put a copy of the lesson in its place, with the `changed` fields of its draft."""
    draft = (await live.as_draft(db, old.id))._replace(**changed)
    new = await entries.add(db, Scope(old.project, old.session_id), draft, now)
    await revise(db, "lessons", old.project, old.id, new, why, now, ground)
    if old.pinned:
        await entries.set_pinned(db, old.id, False)
        await entries.set_pinned(db, new, True)
    return new
