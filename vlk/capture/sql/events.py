"""What a host's event writes besides its steps: where its transcript is, notices that wait, and its session."""

from vlk.db.database import Database
from vlk.model import DEFAULT_SESSION, Scope
from vlk.timeline.rules.clock import LEAP


async def register(db: Database, path: str, scope: Scope, folder: str, keep: bool, size: int, resumed: bool) -> None:
    """Follow a file. The `size` bytes that it has when it is first seen, or when its session resumes, are history."""
    await db.all(
        """INSERT INTO transcripts (path, project, session_id, worktree, host, agent, folder, keep, history)
           VALUES (:path, :project, :session, :worktree, :host, :agent, :folder, :keep, :size)
           ON CONFLICT DO UPDATE SET keep = :keep, history = iif(:resumed, :size, history)
           WHERE :resumed OR keep <> :keep""",
        {**scope._asdict(), "path": path, "folder": folder, "keep": keep, "size": size, "resumed": resumed},
    )


async def keep_notice(db: Database, scope: Scope, text: str, now: float) -> None:
    await db.all("INSERT INTO notices VALUES (?, ?, ?, ?)", (scope.session, scope.agent, text, now))


async def take_notices(db: Database, scope: Scope, raised_after: float) -> list[str]:
    """Remove the agent's waiting notices, and return those that are still fresh, oldest first."""
    rows = await db.all(
        "DELETE FROM notices WHERE session_id = ? AND agent = ? RETURNING rowid, raised_at, text",
        (scope.session, scope.agent),
    )
    return [text for _, raised_at, text in sorted(map(tuple, rows)) if text and raised_at > raised_after]


async def drop_notices(db: Database, raised_before: float) -> None:
    await db.all("DELETE FROM notices WHERE raised_at < ?", (raised_before,))


async def has_notices(db: Database, raised_before: float) -> bool:
    return bool(await db.value("SELECT 1 FROM notices WHERE raised_at < ?", (raised_before,)))


async def hear(db: Database, host: str, now: float) -> None:
    await db.all(
        "INSERT INTO hosts VALUES (?, ?) ON CONFLICT DO UPDATE SET heard_at = max(heard_at, excluded.heard_at)",
        (host, now),
    )


async def last_heard(db: Database) -> dict[str, float]:
    return {row[0]: row[1] for row in await db.all("SELECT name, heard_at FROM hosts ORDER BY name")}


async def idle_sessions(db: Database, seen_before: float) -> list[str]:
    """The hosts' open sessions that have been quiet in every project that they touched, or are dated far ahead."""
    rows = await db.all(
        """SELECT id FROM sessions WHERE ended_at IS NULL AND host <> '' AND id <> ?
           GROUP BY id HAVING max(last_seen) <= ? OR min(last_seen) > ?""",
        (DEFAULT_SESSION, seen_before, seen_before + LEAP),
    )
    return [row[0] for row in rows]


async def end_session(db: Database, session: str, now: float) -> list[str]:
    """End a session, and return the projects that it had touched."""
    rows = await db.all(
        "UPDATE sessions SET ended_at = ? WHERE id = ? AND ended_at IS NULL RETURNING project",
        (now, session),
    )
    return [row[0] for row in rows]


async def write_and_read(db: Database) -> bool:
    """Write a row, read it back and take it out again."""
    await db.all("INSERT OR REPLACE INTO hosts VALUES ('', 0)")
    return bool(await db.all("DELETE FROM hosts WHERE name = '' RETURNING name"))
