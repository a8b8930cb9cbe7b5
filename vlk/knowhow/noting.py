"""Taking in a step's outcome. Most calls pass with nothing at stake, and load no more than this."""

from vlk.db.database import Database
from vlk.knowhow import sql
from vlk.knowhow.rules.forms import keys_of, subjects_of
from vlk.knowhow.rules.outcome import Outcome
from vlk.lean import TYPE_CHECKING
from vlk.model import Scope

if TYPE_CHECKING:
    from collections.abc import Callable

    from vlk.knowhow.correcting import Met


async def take_in(
    db: Database, scope: Scope, outcome: Outcome, now: float, existed: "Callable[[str], bool] | None" = None
) -> "list[Met]":
    """Learn from a call, inside the caller's transaction. Returns the known traps that it fell into.

    For a call of the past, `existed` says which paths there were, in place of the disk.
    """
    if not outcome.forms:
        return []
    if outcome.refused:
        from vlk.knowhow import refusals

        await refusals.note(db, scope, outcome, now)
    elif not all(form.only_looks for form in outcome.forms):
        from vlk.knowhow import recipes

        await recipes.take_in(db, scope, outcome, now)
        if any(form.commits for form in outcome.forms):
            await sql.note_commit(db, scope, now)
    keys = {key for form in outcome.forms for key in keys_of(form)}
    known = await sql.corrections(
        db, scope.project, keys, {each for form in outcome.forms for each in subjects_of(form)}
    )
    waiting = await sql.waiting_stumbles(db, scope, now)
    if not (known or waiting or outcome.complaints):
        return []

    from vlk.knowhow import correcting

    return await correcting.Correcting(db, scope, known, now, existed).take_in(outcome, waiting)
