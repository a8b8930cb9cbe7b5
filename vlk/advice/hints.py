"""Telling an agent, at a failure, what made it go away before."""

import os
from collections.abc import Mapping, Sequence

from vlk.advice.rules import notices, telling
from vlk.db.database import Database
from vlk.facts.rules import diffs
from vlk.facts.sql import facts, tellings
from vlk.facts.sql.tellings import AT_A_FAILURE, Occasion
from vlk.knowhow import refusals
from vlk.loops.rules.streak import Streak
from vlk.model import Change, Fact, Scope
from vlk.text.decoding import decode
from vlk.text.tokens import estimate
from vlk.tuples import NamedTuple

_MAX_FILE = 4 * 1024 * 1024


class Told(NamedTuple):
    text: str = ""
    fact: int | None = None


async def useful(db: Database, scope: Scope, streak: Streak, known: Mapping[str, Sequence[Fact]]) -> list[Fact]:
    """The fixes of this streak's diagnostic that would give the agent something to do, the best first."""
    worthy = [fix for fix in known.get(streak.key, ()) if telling.is_worth_telling(fix, streak.diagnostic)]
    return [fix for fix in worthy if fix.author or not await _is_withheld(db, scope, fix)]


async def hint(
    db: Database, scope: Scope, shown: Sequence[Streak], known: Mapping[str, Sequence[Fact]], now: float
) -> Told:
    """One hint speaks for the whole run."""
    if not any(known.values()):
        return Told()
    heard = await tellings.heard(db, scope, AT_A_FAILURE, now)
    # One change may have mended several diagnostics, and is then a fact about each.
    stale = {fix.changes for found in known.values() for fix in found if fix.id in heard and fix.changes}
    for streak in shown:
        for fix in await useful(db, scope, streak, known):
            is_news = fix.id not in heard and fix.changes not in stale
            if is_news and (text := notices.hint(streak.diagnostic, fix)):
                await note_told(db, scope, fix, text, "hint", now)
                return Told(text, fix.id)
    return Told()


async def note_told(db: Database, scope: Scope, fix: Fact, text: str, occasion: Occasion, now: float) -> None:
    await tellings.add(db, scope, {fix.id: estimate(text)}, occasion, now)
    await facts.note_use(db, [fix.id], now)


async def _is_withheld(db: Database, scope: Scope, fix: Fact) -> bool:
    refused = [await refusals.holds_refused(db, scope.project, part.text) for part in fix.changes if not part.path]
    return any(refused) or any(_is_of_no_use(scope, part) for part in fix.changes if part.path)


def _is_of_no_use(scope: Scope, edit: Change) -> bool:
    """A file that cannot be read withholds nothing."""
    if not scope.worktree:
        return False
    if os.path.isabs(edit.path) or edit.path.startswith("../"):
        return True  # it is no file of this project's
    path = os.path.join(scope.worktree, edit.path)
    try:
        if not os.path.isfile(path):
            return False
        with open(path, "rb") as file:
            return diffs.is_in_place(edit.text, decode(file.read(_MAX_FILE), "replace"))
    except OSError:
        return False
