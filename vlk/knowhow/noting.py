"""Taking in a step's outcome. Most calls pass with nothing at stake, and load no more than this."""

from vlk.db.database import Database
from vlk.knowhow import correcting, recipes, refusals, selecting, sql, stumbling
from vlk.knowhow.rules.forms import keys_of, subjects_of
from vlk.knowhow.rules.outcome import Outcome
from vlk.lean import TYPE_CHECKING
from vlk.model import Scope

if TYPE_CHECKING:
    from vlk.knowhow.rules.paths import Exists
    from vlk.knowhow.stumbling import Met


async def take_in(
    db: Database, scope: Scope, outcome: Outcome, now: float, existed: "Exists | None" = None
) -> "list[Met]":
    """Learn from a call, inside the caller's transaction. Returns the known traps that it fell into.

    For a call of the past, `existed` says which paths there were, in place of the disk.
    """
    if not outcome.forms:
        return []
    keys = {key for form in outcome.forms for key in keys_of(form)}
    subjects = {subject for form in outcome.forms for subject in subjects_of(form)}
    known = await sql.corrections(db, scope.project, keys, subjects)
    exists = existed or (lambda path: selecting.exists_in(scope.worktree, path))
    waiting = []
    if outcome.refused:
        await refusals.note(db, scope, outcome, now)
    else:
        await _note_run(db, scope, outcome, now)
        if known:
            known = await correcting.put_to_the_test(db, scope, known, outcome, exists, now)
        waiting = await sql.waiting_stumbles(db, scope, now)
    if not waiting and not outcome.complaints:
        return []

    call = stumbling.Stumbling(db, scope, outcome, exists, now)
    for row in waiting:
        await call.follow(row)
    return list(filter(None, [await call.meet(complaint, known) for complaint in outcome.complaints]))


async def _note_run(db: Database, scope: Scope, outcome: Outcome, now: float) -> None:
    if any(form.commits for form in outcome.forms):
        await sql.note_commit(db, scope, now)
    if any(form.effect in ("run", "change") for form in outcome.forms):
        await recipes.take_in(db, scope, outcome, now)
