"""Sessions."""

from vlk.db.database import Database
from vlk.model import DEFAULT_SESSION, Scope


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


async def take_hint(db: Database, scope: Scope, most: int) -> bool:
    """Use up one of the session's hints, if it has any left."""
    taken = await db.all(
        "UPDATE sessions SET hints = hints + 1 WHERE project = ? AND id = ? AND hints < ? RETURNING 1",
        (scope.project, scope.session, most),
    )
    return bool(taken)


async def renew_hints(db: Database, project: str) -> None:
    """The default session never ends, so it gets a new allowance after each idle spell."""
    await db.all("UPDATE sessions SET hints = 0 WHERE project = ? AND id = ?", (project, DEFAULT_SESSION))
