"""What an agent is up to, inferred from the worktree's recent changes."""

from vlk.memory.observe import Observation
from vlk.model import Nature, Scope
from vlk.rules import fixes, loop
from vlk.rules.loop import Intent, Moment, Past, Streak
from vlk.store import streaks
from vlk.store.database import Database


async def infer(db: Database, scope: Scope, seen: Observation, past: Past, keys: list[str], moment: Moment) -> Intent:
    since = max((streak.last_change for streak in past.own.values()), default=moment.change)
    changes = await streaks.changes_since(db, scope, since) if since < moment.change else []
    shown = seen.reading.failure.diagnostics if seen.reading.failure else ()
    return Intent(
        aimed={
            streak.key
            for streak in past.own.values()
            if loop.is_background(streak, seen.reading) and fixes.is_aimed_at(streak.diagnostic, seen.command, changes)
        },
        intended={streak.key for streak in past.absent if await _was_intended(db, scope, streak)},
        wrote_test=any(
            key not in past.own and fixes.was_written(d, changes) for key, d in zip(keys, shown, strict=True)
        ),
        rolled_back=fixes.ends_in_rollback(changes),
    )


async def _was_intended(db: Database, scope: Scope, streak: Streak) -> bool:
    if streak.diagnostic.nature is not Nature.TEST or streak.showings > 1 or streak.status != "open":
        return False
    return fixes.was_written(streak.diagnostic, await streaks.changes_before(db, scope, streak))
