"""Reconsolidation: before beliefs are shown, they are checked against what has happened since.

Facts are revised by the step that tells against them (see `learning`), so what is left for readers is constraints.
"""

from contextlib import suppress

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.model import Scope, StoreError
from vlk.revisions.revising import revise
from vlk.text.times import day
from vlk.text.tokens import estimate
from vlk.timeline.sql import entries, live


async def reconsolidate(engine: Engine, scope: Scope) -> None:
    now = engine.clock()
    async with engine.db.outside() as db:
        due = await live.outdated_lessons(db, scope.project) or await live.expired(db, now)
    if due:
        with suppress(StoreError):  # a locked or read-only store can still be read
            async with engine.db.write(patient=False) as db:
                await live.expire(db, now)
                for lesson, resolved_at in await live.outdated_lessons(db, scope.project):
                    await _revise_lesson(db, lesson, resolved_at, now)


async def _revise_lesson(db: Database, lesson: int, resolved_at: float, now: float) -> None:
    # The lesson may be the very reason why the failure went away, so it is qualified and not dropped.
    old, draft = (await entries.get(db, [lesson]))[lesson], await live.as_draft(db, lesson)
    text = f"{old.learning_summary} (Its failure was resolved on {day(resolved_at)}; check that it still applies.)"
    draft = draft._replace(learning_summary=text, tokens=estimate(text))
    new = await entries.add(db, Scope(old.project, old.session_id), draft, now)
    await revise(db, "lessons", old.project, lesson, new, "its failure was resolved", now)
