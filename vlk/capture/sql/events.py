"""What a host's event writes besides its steps: its place in the order, its transcript, tasks and notices."""

import json
from collections.abc import Mapping

from vlk.capture.rules import Position
from vlk.db.database import Database, Row
from vlk.model import DEFAULT_SESSION, Scope
from vlk.timeline.rules import clock


async def register(db: Database, scope: Scope, source: Mapping[str, object], starts: bool, forked_at: float) -> None:
    """Follow a file. The bytes that it has when it is first seen, or when its session starts again, are history."""
    await db.all(
        """INSERT INTO transcripts (path, project, session_id, worktree, host, agent, folder, keep, history, forked_at)
           VALUES (:path, :project, :session, :worktree, :host, :agent, :folder, :keep, :size, :forked_at)
           ON CONFLICT DO UPDATE SET keep = :keep, history = iif(:starts, :size, history)
           WHERE :starts OR keep <> :keep""",
        {**scope._asdict(), **source, "starts": starts, "forked_at": forked_at},
    )


async def position(db: Database, scope: Scope) -> Position:
    row = await db.one("SELECT * FROM positions WHERE session_id = ? AND agent = ?", (scope.session, scope.agent))
    return Position(*row[2:]) if row else Position()


async def save_position(db: Database, scope: Scope, position: Position) -> None:
    await db.all("INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?, ?, ?)", (scope.session, scope.agent, *position))


async def counted_calls(db: Database, session: str, ids: list[str]) -> set[str]:
    rows = await db.all(
        "SELECT id FROM calls WHERE session_id = ? AND id IN (SELECT value FROM json_each(?))",
        (session, json.dumps(ids)),
    )
    return {row[0] for row in rows}


async def keep_task(db: Database, scope: Scope, task: Mapping[str, object], batch: str, now: float) -> None:
    await db.all(
        """INSERT OR IGNORE INTO tasks
           VALUES (:project, :session, :agent, :id, :command, :folder, :output_file, :batch, :now)""",
        {**scope._asdict(), **task, "batch": batch, "now": now},
    )


async def task(db: Database, scope: Scope, id: str) -> Row | None:
    return await db.one(
        "SELECT * FROM tasks WHERE session_id = ? AND id = ? AND project = ?", (scope.session, id, scope.project)
    )


async def drop_task(db: Database, session: str, id: str) -> None:
    await db.all("DELETE FROM tasks WHERE session_id = ? AND id = ?", (session, id))


async def keep_notice(db: Database, scope: Scope, text: str, now: float, about: str = "") -> None:
    await db.all("INSERT INTO notices VALUES (?, ?, ?, ?, ?)", (scope.session, scope.agent, text, now, about))


async def drop_notices_about(db: Database, scope: Scope, about: str) -> None:
    await db.all(
        "DELETE FROM notices WHERE session_id = ? AND agent = ? AND about = ?", (scope.session, scope.agent, about)
    )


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
        (DEFAULT_SESSION, seen_before, seen_before + clock.LEAP),
    )
    return [row[0] for row in rows]


async def end_session(db: Database, session: str, now: float) -> list[str]:
    """End a session, and return the projects that it had touched."""
    for table in ("positions", "tasks"):
        await db.all(f"DELETE FROM {table} WHERE session_id = ?", (session,))
    rows = await db.all(
        "UPDATE sessions SET ended_at = ? WHERE id = ? AND ended_at IS NULL RETURNING project",
        (now, session),
    )
    return [row[0] for row in rows]


async def write_and_read(db: Database) -> bool:
    """Write a row, read it back and take it out again."""
    await db.all("INSERT OR REPLACE INTO hosts VALUES ('', 0)")
    return bool(await db.all("DELETE FROM hosts WHERE name = '' RETURNING name"))
