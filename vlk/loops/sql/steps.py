"""What every step writes: its call id, its agent's count, and its changes. A hook loads this on every call."""

from collections.abc import Iterable, Sequence

from vlk.db.database import Database, listed
from vlk.model import DAY, IDLE_AFTER, Scope
from vlk.tuples import NamedTuple

KEPT_FOR = 14 * DAY
_LATEST = "SELECT max(id) FROM changes WHERE project = :project AND worktree = :worktree"


class Position(NamedTuple):
    """Where an agent stands, in its own steps."""

    step: int
    woke: int  # its first step after its last idle spell
    waited: int  # its last step that slept


async def is_new_call(db: Database, scope: Scope, call_id: str, now: float) -> bool:
    rows = await db.all("INSERT OR IGNORE INTO calls VALUES (?, ?, ?) RETURNING 1", (scope.session, call_id, now))
    return bool(rows)


async def advance(db: Database, scope: Scope, waits: bool, now: float) -> Position:
    """Count a step of this agent."""
    rows = await db.all(
        """INSERT INTO agents (project, session_id, agent, steps, woke, waited, last_seen)
           VALUES (:project, :session, :agent, 1, 1, :waits, :now)
           ON CONFLICT DO UPDATE SET steps = steps + 1, woke = iif(:now - last_seen >= :idle, steps + 1, woke),
                                     waited = iif(:waits, steps + 1, waited), last_seen = :now
           RETURNING steps, woke, waited""",
        {**scope._asdict(), "waits": waits, "now": now, "idle": IDLE_AFTER},
    )
    return Position(*rows[0])


async def has_sightings(db: Database, scope: Scope, checks: Sequence[str] | None = None) -> bool:
    """Whether a failure is unresolved in the worktree: of one of these checks, or of any."""
    of_checks = 'AND "check" IN (SELECT value FROM json_each(:checks))' if checks is not None else ""
    sql = f"SELECT 1 FROM sightings WHERE project = :project AND worktree = :worktree {of_checks} LIMIT 1"
    return bool(await db.all(sql, {**scope._asdict(), "checks": listed(checks or ())}))


async def add_changes(db: Database, scope: Scope, changes: Iterable[tuple[str, str, str]], now: float) -> None:
    """Each is a kind, a path and a text. A call that is made again and again is listed once."""
    await db.many(
        f"""INSERT INTO changes (project, worktree, session_id, kind, path, text, made_at)
            SELECT :project, :worktree, :session, :kind, :path, :text, :now
            WHERE :kind <> 'check' OR NOT EXISTS (
                SELECT 1 FROM changes WHERE id = ({_LATEST}) AND kind = :kind AND text = :text)""",
        [{**scope._asdict(), "kind": kind, "path": path, "text": text, "now": now} for kind, path, text in changes],
    )


async def prune(db: Database, now: float, most: int) -> int:
    """Drop working state that is too old to matter, and return how many of its most numerous rows went."""
    values = {"cutoff": now - KEPT_FOR, "never": now + KEPT_FOR, "most": most}
    dropped = 0
    # Changes outlast the streaks that point into them, so that no fix is made from half of its story.
    # They go in order, so those that a wrong clock dated far ahead must not stand in the way.
    for statement in (
        "DELETE FROM streaks WHERE rowid IN (SELECT rowid FROM streaks WHERE last_seen < :cutoff LIMIT :most)",
        """DELETE FROM changes WHERE id IN (SELECT id FROM changes ORDER BY id LIMIT :most)
           AND made_at NOT BETWEEN :cutoff - 86400 AND :never""",
        """DELETE FROM calls WHERE (session_id, id) IN (
               SELECT session_id, id FROM calls WHERE seen_at < :cutoff LIMIT :most)""",
    ):
        dropped += len(await db.all(statement + " RETURNING 1", values))
    if dropped:
        for table in ("sightings", "agents"):
            await db.all(f"DELETE FROM {table} WHERE last_seen < :cutoff", values)
    return dropped
