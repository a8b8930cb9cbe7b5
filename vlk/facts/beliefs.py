"""Coming to believe a fact of any type, and ceasing to. What a person has said of it stands."""

from collections.abc import Sequence

from vlk.db.database import Database
from vlk.facts.sql import facts, tellings
from vlk.model import Fact, Scope
from vlk.revisions import revising


async def believe(db: Database, fact: Fact, why: str) -> int | None:
    """The id of the live fact that says this, made or restored if need be. None if it was revoked.

    `why` is the reason for the revision that restores it.
    """
    old = await facts.same_as(db, fact)
    if old is None:
        return await facts.add(db, fact)
    if old.status == "revoked":
        return None
    if old.holds or old.author:
        return old.id
    return await revise(db, old._replace(holds=True, statement=fact.statement, rule=fact.rule), why, fact.created_at)


async def revise(db: Database, fact: Fact, why: str, now: float, origin: str = "") -> int:
    """Store `fact` as the next revision of the one whose id it still has, and record why."""
    new = fact._replace(revision=fact.revision + 1, supersedes=fact.id, origin=origin, created_at=now)
    number = await facts.add(db, new)
    await revising.revise(db, "facts", fact.project, fact.id, number, why, now)
    return number


async def withdraw(db: Database, fact: Fact, why: str, now: float) -> None:
    """Stop believing a fact, unless its words are a person's."""
    if fact.author != "person":
        statement = fact.statement.replace("It went away", "It once went away", 1).removesuffix(".") + f", but {why}."
        await revise(db, fact._replace(holds=False, statement=statement), why, now)


async def note_trial(db: Database, scope: Scope, fact: Fact, worked: bool, now: float) -> bool:
    """Log that the agent applied a remedy, told or not. Returns whether it still holds."""
    if not await tellings.note_followed(db, scope, fact.id, worked, now):
        await tellings.note_untold(db, scope, fact.id, worked, now)
    if worked or not _is_disproved(await tellings.outcomes(db, fact.id)):
        return True
    await withdraw(db, fact, "that was applied again and did not help", now)
    return False


def _is_disproved(outcomes: Sequence[bool]) -> bool:
    failed_twice_running = list(outcomes[-2:]) == [False, False]
    return failed_twice_running or outcomes.count(True) <= outcomes.count(False)
