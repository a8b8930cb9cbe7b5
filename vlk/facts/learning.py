"""Learning from steps: patterns from loops, fixes from resolutions, and revisions when either proves wrong."""

from collections.abc import Collection, Sequence
from typing import Literal

from vlk.db.database import Database
from vlk.facts import rules as fixes
from vlk.facts.sql import facts
from vlk.loops.rules.loop import Moment, Past, Streak, Verdict
from vlk.loops.sql import streaks
from vlk.model import Change, Diagnostic, Fact, Nature, Scope, State
from vlk.output.reader import diagnostic_key
from vlk.revisions import revising
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries

_MAX_FIXES = 10  # from one step; a change that mends fifty diagnostics is one lesson, not fifty
_LOOPS = "Agents have looped on this failure."


async def resolve(db: Database, scope: Scope, verdict: Verdict, intended: Collection[str], now: float) -> list[Streak]:
    """Archive, lift and learn for the diagnostics that went away. Returns their streaks, to be saved."""
    if not verdict.gone and not verdict.settled:
        return []
    logs = {log for streak in verdict.gone for log in streak.logs}
    await entries.move(db, logs, State.PAST, Reason.RESOLVED, now)
    await entries.note_resolved(db, logs, now)
    await entries.move(db, {s.anchor for s in verdict.gone if s.anchor}, State.PAST, Reason.LIFTED, now)
    known = await facts.about(db, scope.project, {streak.key for streak in verdict.gone})
    for pattern in known:
        if pattern.type == "pattern" and pattern.holds:
            await revise(db, pattern, False, f"{_LOOPS} It has since been resolved.", "its failure was resolved", now)

    learned: dict[str, int | None] = {}
    going_back = any(streak.returned for streak in verdict.shown)  # an older failure's return mends nothing
    # Of several agents that saw a diagnostic, the last one's view of what came after it is the true one.
    for streak in sorted(verdict.gone, key=lambda each: -each.last_change):
        if streak.key not in learned and streak.key not in intended and len(learned) < _MAX_FIXES and not going_back:
            learned[streak.key] = await _learn_fix(db, scope, streak, known, now)
    ended = [*(s._replace(anchor=None, fix=learned.get(s.key)) for s in verdict.gone), *verdict.settled]
    await streaks.unsight(db, scope, (streak.key for streak in ended if streak.status == "resolved"))
    return ended


async def _learn_fix(db: Database, scope: Scope, streak: Streak, known: Sequence[Fact], now: float) -> int | None:
    if streak.diagnostic.nature is Nature.EDIT:
        return None  # the file that an edit missed will read differently next time
    changes = await streaks.changes_since(db, scope, streak.last_change)
    fix = fixes.fix_of([change for change in changes if change != ("", streak.habit)])
    if fix is None or (not fix and streak.status == "replaced"):
        return None
    if not fix:
        await _withdraw_coincidences(db, scope, streak, known, now)
    fact = _fact(scope, "fix", streak.diagnostic, f"It {fixes.describe(fix)}.", fix, now)
    number = await _believe(db, fact, known, "it was followed by a pass after all")
    await facts.witness(db, number, streak.logs[-1] if streak.logs else streak.anchor, scope.session, now)
    return number


async def _withdraw_coincidences(db: Database, scope: Scope, streak: Streak, known: Sequence[Fact], now: float) -> None:
    """A failure that came and went by itself with an edit in place was not mended by that edit."""
    edits = [f for f in known if f.diagnostic == streak.key and f.holds and any(part.path for part in f.changes)]
    made = (await streaks.changes_before(db, scope, streak))[::-1] if edits else []
    for fix in edits:
        if fixes.was_applied(fix.changes, made):
            await _withdraw(db, fix, "it then came and went with no change seen", now)


async def _withdraw(db: Database, fix: Fact, why: str, now: float) -> None:
    await revise(db, fix, False, f"It once {fixes.describe(fix.changes)}, but {why}.", why, now)


async def note_pattern(db: Database, scope: Scope, diagnostic: Diagnostic, anchor: int, now: float) -> None:
    fact = _fact(scope, "pattern", diagnostic, _LOOPS, (), now)
    number = await _believe(db, fact, await facts.about(db, scope.project, [fact.diagnostic]), "it looped again")
    await facts.witness(db, number, anchor, scope.session, now)


def _fact(
    scope: Scope, type: Literal["pattern", "fix"], seen: Diagnostic, says: str, changes: tuple[Change, ...], now: float
) -> Fact:
    about = (diagnostic_key(seen), seen.kind, seen.subject, seen.line)
    return Fact(0, scope.project, type, *about, says, changes, True, "live", 1, None, 0, "", now)


async def _believe(db: Database, fact: Fact, known: Sequence[Fact], why: str) -> int:
    """The id of the live fact that says this, made or restored if need be."""
    for old in known:
        if (old.type, old.diagnostic, old.changes) == (fact.type, fact.diagnostic, fact.changes):
            return old.id if old.holds else await revise(db, old, True, fact.statement, why, fact.created_at)
    return await facts.add(db, fact)


async def revise(db: Database, old: Fact, holds: bool, statement: str, why: str, now: float) -> int:
    """Supersede a fact with a new revision, and record why."""
    new = old._replace(holds=holds, statement=statement, revision=old.revision + 1, supersedes=old.id)
    number = await facts.add(db, new._replace(origin="", created_at=now))
    await revising.revise(db, "facts", old.project, old.id, number, why, now)
    return number


async def test_fixes(db: Database, scope: Scope, past: Past, keys: list[str], moment: Moment, now: float) -> list[Fact]:
    """Check the known fixes for diagnostics that show now. Returns those that still hold, the best first."""
    holding = []
    for fix in await facts.about(db, scope.project, keys):
        if fix.type != "fix" or not fix.holds:
            continue
        if why := await _doubt(db, scope, fix, past.own.get(fix.diagnostic), moment):
            await _withdraw(db, fix, why, now)
        else:
            holding.append(fix)
    return holding


async def _doubt(db: Database, scope: Scope, fix: Fact, streak: Streak | None, moment: Moment) -> str:
    if streak is None or streak.status == "resolved":
        return ""
    if streak.status == "replaced":
        return "it had only been hidden by another failure, and came back" if streak.fix == fix.id else ""
    changes = await streaks.changes_since(db, scope, streak.last_change) if moment.change > streak.last_change else []
    return "that was applied again and did not help" if fixes.was_applied(fix.changes, changes) else ""
