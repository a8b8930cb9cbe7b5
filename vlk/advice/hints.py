"""Telling an agent of a fix that another session found."""

from collections.abc import Sequence

from vlk.advice.rules import notices
from vlk.db.database import Database
from vlk.facts.sql import facts
from vlk.loops.rules.loop import Streak
from vlk.model import DEFAULT_SESSION, IDLE_AFTER, Fact, Scope
from vlk.timeline.sql import sessions


async def hint(
    db: Database, scope: Scope, shown: list[Streak], known: Sequence[Fact], now: float
) -> tuple[list[Streak], str]:
    """Tell of a fix from another session, once for each failure. One hint speaks for the whole step."""
    waiting = {streak.key: streak for streak in shown if streak.diagnostic.subject and not streak.hinted}
    # The default session never ends, so there a fix from before the last break is as good as another session's.
    since = now - IDLE_AFTER if scope.session == DEFAULT_SESSION else 0
    for fix in known:
        if fix.diagnostic in waiting and await facts.is_news_to(db, fix.id, scope.session, since):
            if not await sessions.take_hint(db, scope, notices.MAX_HINTS):
                break
            await facts.note_use(db, [fix.id], now)
            told = {fact.diagnostic for fact in known}
            marked = [streak._replace(hinted=True) if streak.key in told else streak for streak in shown]
            return marked, notices.hint(waiting[fix.diagnostic].diagnostic, fix)
    return shown, ""
