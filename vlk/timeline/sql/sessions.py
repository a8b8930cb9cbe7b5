"""Sessions."""

from vlk.db.database import Database
from vlk.model import Scope


async def touch(db: Database, scope: Scope, now: float, calls: int = 0, hook_seconds: float = 0.0) -> bool:
    """Note that the session is active, reopening it if it had ended. Returns whether it is a host's own.

    The report's counts ride on this statement, so that they cost a hook nothing.
    """
    host = await db.value(
        """INSERT INTO sessions (project, id, host, started_at, last_seen, calls, hooks, hook_seconds)
           VALUES (:project, :session, :host, :now, :now, :calls, :seconds > 0, :seconds)
           ON CONFLICT DO UPDATE SET last_seen = :now, ended_at = NULL, host = iif(:host = '', host, :host),
               calls = calls + :calls, hooks = hooks + (:seconds > 0), hook_seconds = hook_seconds + :seconds
           RETURNING host""",
        {**scope._asdict(), "now": now, "calls": calls, "seconds": hook_seconds},
    )
    return bool(host)


async def count_told(db: Database, scope: Scope, tokens: int) -> None:
    await db.all(
        "UPDATE sessions SET told_tokens = told_tokens + ? WHERE project = ? AND id = ?",
        (tokens, scope.project, scope.session),
    )
