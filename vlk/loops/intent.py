"""What an agent is up to, inferred from the worktree's recent changes."""

from collections.abc import Sequence

from vlk.commands import detours
from vlk.commands.detours import Detour
from vlk.db.database import Database
from vlk.loops.rules import aim, loop
from vlk.loops.rules.loop import Intent, Moment, Past, Streak
from vlk.loops.sql import streaks
from vlk.model import Change, Diagnostic, Nature, Reading, Scope


async def infer(
    db: Database, scope: Scope, reading: Reading, command: str, log: str, past: Past, keys: list[str], moment: Moment
) -> Intent:
    since = max((streak.last_change for streak in past.own.values()), default=moment.change)
    changes = await streaks.changes_since(db, scope, since) if since < moment.change else []
    shown = reading.failure.diagnostics if reading.failure else ()
    taken = detours.latest(changes)
    return Intent(
        aimed={
            streak.key
            for streak in past.own.values()
            if loop.is_background(streak, reading)
            and aim.is_aimed_at(streak.diagnostic, command, log if len(keys) == 1 else "", changes)
        },
        intended={streak.key for streak in past.absent if await _was_intended(db, scope, streak)},
        wrote_test=any(key not in past.own and aim.was_written(d, changes) for key, d in zip(keys, shown, strict=True)),
        moved_on={
            key
            for key, diagnostic in zip(keys, shown, strict=True)
            if key in past.own and await _has_moved_on(db, scope, past.own[key], diagnostic, changes)
        },
        on_detour=bool(taken),
        not_its_doing={key for key in keys if await _is_comparing(db, scope, past.own.get(key), taken)},
    )


async def _is_comparing(db: Database, scope: Scope, streak: Streak | None, taken: set[Detour]) -> bool:
    """To discard edits is to start afresh, unless they came before the failure and so could be its cause."""
    if Detour.DISCARD in taken and Detour.ASIDE not in taken:
        return streak is None or any(change.path for change in await streaks.changes_before(db, scope, streak))
    return Detour.ASIDE in taken


async def _has_moved_on(db: Database, scope: Scope, streak: Streak, now: Diagnostic, changes: Sequence[Change]) -> bool:
    if not changes or now.path == streak.diagnostic.path:
        return False
    return aim.has_moved_on(
        streak.diagnostic, now, changes, await streaks.changes_since(db, scope, streak.first_change)
    )


async def _was_intended(db: Database, scope: Scope, streak: Streak) -> bool:
    if streak.showings > 1 or streak.status != "open":
        return False
    before = await streaks.changes_before(db, scope, streak)
    if streak.diagnostic.nature is Nature.TEST:
        return aim.was_written(streak.diagnostic, before)
    # A new test may fail to build or load. If it took a command to mend that, such as an install, it is worth knowing.
    return aim.is_in_new_test(streak.diagnostic, before[:1]) and all(
        change.path for change in await streaks.changes_since(db, scope, streak.last_change)
    )
