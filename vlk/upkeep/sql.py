"""What consolidation reads and writes: importance, entries that may be purged, and the size of the file."""

from collections.abc import Iterable

from vlk.db.database import Database, listed
from vlk.timeline.rules.importance import Standing
from vlk.timeline.sql.live import SELECT_STANDING
from vlk.tuples import NamedTuple

# Pins, stored episodes and a live fact's evidence are protected. So are live lessons, which are never in PAST.
_UNPROTECTED = """
    t.temporal_state = 'PAST' AND t.role <> 'episode' AND NOT m.pinned AND NOT EXISTS (
        SELECT 1 FROM fact_evidence e JOIN semantic_facts f ON f.id = e.fact_id
        WHERE e.timeline_id = t.id AND f.status = 'live')"""


class Unscanned(NamedTuple):
    id: int
    project: str
    session_id: str
    present_log: bool
    raw_log: str
    fingerprint: str | None


async def unevaluated(db: Database, most: int) -> list[Standing]:
    rows = await db.all(
        f"{SELECT_STANDING} WHERE t.id IN (SELECT timeline_id FROM memory_metadata WHERE evaluated = 0 LIMIT ?)",
        (most,),
    )
    return [Standing._make(row) for row in rows]


async def save_importance(db: Database, rows: Iterable[tuple[float, int]]) -> None:
    await db.many("UPDATE memory_metadata SET importance = ?, evaluated = 1 WHERE timeline_id = ?", rows)


async def unscanned(db: Database, most: int) -> list[Unscanned]:
    rows = await db.all(
        """SELECT id, project, session_id, present, iif(present, raw_log, ''), fingerprint FROM (
               SELECT t.*, c.raw_log, role = 'log' AND temporal_state = 'PRESENT' AS present
               FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id WHERE scanned = 0 LIMIT ?)""",
        (most,),
    )
    return [Unscanned._make(row) for row in rows]


async def mark_scanned(db: Database, rows: Iterable[tuple[str | None, int]]) -> None:
    """Each row is a fingerprint, or None to keep the entry's own, and an id."""
    await db.many(
        "UPDATE agent_timeline SET scanned = 1, "
        "fingerprint = iif(temporal_state = 'PURGED', NULL, ifnull(?, fingerprint)) WHERE id = ?",
        rows,
    )


async def schedule(db: Database, times: dict[int, float]) -> None:
    """Say when the sweep is to look at each of these entries. Only those that can age are looked at."""
    await db.many(
        """INSERT OR REPLACE INTO ageing SELECT id, ? FROM agent_timeline
           WHERE id = ? AND temporal_state = 'PAST' AND role <> 'episode'""",
        [(due_at, entry) for entry, due_at in times.items()],
    )


async def due(db: Database, now: float, most: int) -> list[Standing]:
    rows = await db.all(
        f"{SELECT_STANDING} WHERE t.id IN (SELECT timeline_id FROM ageing WHERE due_at <= ? LIMIT ?)", (now, most)
    )
    return [Standing._make(row) for row in rows]


async def unprotected(db: Database, ids: Iterable[int]) -> list[int]:
    rows = await db.all(
        f"{SELECT_STANDING} WHERE t.id IN (SELECT value FROM json_each(?)) AND {_UNPROTECTED}", (listed(ids),)
    )
    return [row[0] for row in rows]


async def first_to_fade(db: Database, after: tuple[float, int], most: int) -> list[tuple[float, int, int]]:
    """The unprotected entries that are due soonest: when, which, and the bytes of its text."""
    rows = await db.all(
        f"""SELECT a.due_at, t.id, length(CAST(c.raw_log AS BLOB)) + length(ifnull(c.tool_payload, ''))
            FROM ageing a CROSS JOIN agent_timeline t ON t.id = a.timeline_id
            CROSS JOIN memory_metadata m ON m.timeline_id = t.id CROSS JOIN memory_contents c ON c.id = t.content_id
            WHERE (a.due_at, a.timeline_id) > (?, ?) AND {_UNPROTECTED} ORDER BY a.due_at, a.timeline_id LIMIT ?""",
        (*after, most),
    )
    return [(row[0], row[1], row[2]) for row in rows]


async def drop_tombstones(db: Database, before: float, most: int) -> int:
    """Delete automatic tombstones with their log rows. Those of `forget` stay for ever."""
    rows = await db.all(
        """DELETE FROM agent_timeline WHERE id IN (
               SELECT id FROM agent_timeline INDEXED BY timeline_tombstones
               WHERE temporal_state = 'PURGED' AND reason <> 'forgotten' AND moved_at <= ? LIMIT ?)
           RETURNING content_id""",
        (before, most),
    )
    await db.many(
        "DELETE FROM memory_contents WHERE id = ? AND NOT EXISTS (SELECT 1 FROM agent_timeline WHERE content_id = ?)",
        [(row[0], row[0]) for row in rows],
    )
    return len(rows)


async def drop_dead_facts(db: Database, unused_since: float, most: int) -> int:
    """Delete retired and superseded facts with their evidence, but not what a standing fact has revised last.

    That revision holds who changed the fact, and why. The tombstones of `forget` stay too.
    """
    rows = await db.all(
        """DELETE FROM semantic_facts WHERE id IN (
               SELECT id FROM semantic_facts f WHERE status IN ('retired', 'superseded') AND last_used < ?
                 AND NOT EXISTS (
                     SELECT 1 FROM semantic_facts WHERE supersedes = f.id AND +status IN ('live', 'revoked'))
               LIMIT ?)
           RETURNING 1""",
        (unused_since, most),
    )
    return len(rows)


async def empty_sessions(db: Database, seen_before: float, most: int) -> list[tuple[str, str]]:
    """The project and id of old sessions that have no entry left, not even a tombstone."""
    rows = await db.all(
        """SELECT project, id FROM sessions s WHERE last_seen < ?
           AND NOT EXISTS (SELECT 1 FROM agent_timeline WHERE project = s.project AND session_id = s.id) LIMIT ?""",
        (seen_before, most),
    )
    return [(row[0], row[1]) for row in rows]


async def drop_sessions(db: Database, seen_before: float, most: int) -> int:
    """Delete empty sessions, with their turns and their transcripts' cursors."""
    found = await empty_sessions(db, seen_before, most)
    for table, column in (("sessions", "id"), ("turns", "session_id"), ("transcripts", "session_id")):
        await db.many(f"DELETE FROM {table} WHERE project = ? AND {column} = ?", found)
    return len(found)


async def release_pages(db: Database, most: int) -> int:
    """Give free pages back to the disk, and return how many."""
    before: int = await db.value("PRAGMA freelist_count")
    await db.all(f"PRAGMA incremental_vacuum({most:d})")
    # Each step frees one page, and Python 3.11 steps a statement without result columns only once.
    freed = before - await db.value("PRAGMA freelist_count")
    await db.many("PRAGMA incremental_vacuum(1)", [()] * (min(before, most) - freed))
    return before - int(await db.value("PRAGMA freelist_count"))
