"""The live entries, PRESENT and FUTURE: what a session sees, and what is due to leave."""

from vlk.db.database import Database
from vlk.model import Entry, Role, Scope, State
from vlk.timeline.rules import transitions
from vlk.timeline.rules.clock import LEAP
from vlk.timeline.rules.importance import STALE_AFTER, Standing
from vlk.timeline.sql import entries
from vlk.timeline.sql.conditions import HAS_TIME_LEFT, LIVE, LIVE_LESSON

SELECT_STANDING = """
    SELECT t.id, t.role, t.temporal_state, t.tokens, m.pinned, t.private, m.recurrence + m.recall_count, m.connectivity,
           max(m.last_seen, ifnull(m.last_recalled, 0))
    FROM agent_timeline t CROSS JOIN memory_metadata m ON m.timeline_id = t.id
"""
_IN_SESSION = f"agent_timeline t INDEXED BY timeline_live WHERE {LIVE} AND t.project IN (:project, '')"
_MOST_SEEN = 1000  # of each kind; no budget has room for more


async def visible(db: Database, scope: Scope, now: float) -> list[Standing]:
    """The session's own live entries, with the project's lessons and pins. Those past their time are left out."""
    own = f"SELECT t.id FROM {_IN_SESSION} AND t.session_id = :session AND t.temporal_state = '{{}}'"
    shared = (
        f"SELECT t.id FROM agent_timeline t INDEXED BY timeline_lessons WHERE {LIVE_LESSON} "
        "AND t.project IN (:project, '') AND NOT t.private"
    )
    newest = [
        f"SELECT * FROM ({part} ORDER BY t.id DESC LIMIT :most)"
        for part in (*map(own.format, ("PRESENT", "FUTURE")), shared)
    ]
    rows = await db.all(
        f"""{SELECT_STANDING}
            WHERE t.id IN ({" UNION ".join(newest)} UNION SELECT timeline_id FROM memory_metadata WHERE pinned = 1)
              AND +t.temporal_state IN ('PRESENT', 'FUTURE') AND +t.project IN (:project, '')
              AND (m.pinned OR ({HAS_TIME_LEFT} AND (t.temporal_state = 'FUTURE' OR m.last_seen > :stale)))""",
        {**scope._asdict(), "now": now, "stale": now - STALE_AFTER, "most": _MOST_SEEN},
    )
    return [Standing._make(row) for row in rows]


async def of_session(db: Database, project: str, session: str) -> list[Standing]:
    rows = await db.all(
        f"{SELECT_STANDING} WHERE t.id IN (SELECT t.id FROM agent_timeline t INDEXED BY timeline_live "
        f"WHERE {LIVE} AND t.project = ? AND t.session_id = ?)",
        (project, session),
    )
    return [Standing._make(row) for row in rows]


async def over_budget(db: Database, budget: int) -> list[tuple[str, str]]:
    """The project and id of each session whose live entries cost more than the budget."""
    rows = await db.all(
        f"SELECT project, session_id FROM agent_timeline t INDEXED BY timeline_live WHERE {LIVE} "
        "GROUP BY 1, 2 HAVING sum(tokens) > ?",
        (budget,),
    )
    return [(row[0], row[1]) for row in rows]


async def expired(db: Database, now: float) -> list[int]:
    rows = await db.all(
        f"""SELECT t.id FROM agent_timeline t INDEXED BY timeline_expiry JOIN memory_metadata m ON m.timeline_id = t.id
            WHERE t.expires_at IS NOT NULL AND {LIVE} AND t.expires_at <= ? AND NOT m.pinned""",
        (now,),
    )
    return [row[0] for row in rows]


async def expire(db: Database, now: float) -> int:
    return len(await entries.move(db, await expired(db, now), State.PAST, transitions.Reason.EXPIRED, now))


async def misdated(db: Database, now: float) -> list[int]:
    """Logs, anchors and timed lessons from under a clock far ahead of this one, and so would stay live until then."""
    rows = await db.all(
        f"""SELECT t.id FROM agent_timeline t INDEXED BY timeline_live JOIN memory_metadata m ON m.timeline_id = t.id
            WHERE {LIVE} AND (t.role <> 'lesson' OR t.expires_at IS NOT NULL)
              AND m.last_seen > ? AND NOT m.pinned""",
        (now + LEAP,),
    )
    return [row[0] for row in rows]


async def stale(db: Database, now: float) -> list[int]:
    rows = await db.all(
        f"""SELECT t.id FROM agent_timeline t INDEXED BY timeline_live JOIN memory_metadata m ON m.timeline_id = t.id
            WHERE {LIVE} AND t.temporal_state = 'PRESENT' AND m.last_seen <= ? AND NOT m.pinned""",
        (now - STALE_AFTER,),
    )
    return [row[0] for row in rows]


async def lessons_on(db: Database, scope: Scope, topic: str) -> list[Entry]:
    """The live lessons that this session sees on one topic."""
    rows = await db.all(
        f"""{entries.SELECT_ENTRY} WHERE t.project IN (:project, '') AND t.fingerprint = :topic AND {LIVE_LESSON}
            AND (NOT t.private OR t.session_id = :session)""",
        {**scope._asdict(), "topic": topic},
    )
    return [entries.entry_of(row) for row in rows]


async def outdated_lessons(db: Database, project: str) -> list[tuple[int, float]]:
    """Each lesson whose failures were all resolved after it was written, and when the last of them was."""
    rows = await db.all(
        f"""SELECT t.id, max(e.resolved_at) FROM agent_timeline t INDEXED BY timeline_lessons
            CROSS JOIN entry_evidence x ON x.timeline_id = t.id
            CROSS JOIN memory_metadata e ON e.timeline_id = x.evidence_id
            JOIN memory_metadata m ON m.timeline_id = t.id
            WHERE {LIVE_LESSON} AND t.project = ? AND t.supersedes IS NULL AND NOT m.pinned
            GROUP BY t.id HAVING count(e.resolved_at) = count(*) AND max(e.resolved_at) > m.first_seen""",
        (project,),
    )
    return [(row[0], row[1]) for row in rows]


async def as_draft(db: Database, lesson: int) -> entries.Draft:
    """A copy of a lesson, from which to make its next revision."""
    rows = await db.all(
        """SELECT c.raw_log, t.learning_summary, t.constraint_type, t.fingerprint, t.expires_at, t.private, t.author
           FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id WHERE t.id = ?""",
        (lesson,),
    )
    return entries.Draft(Role.LESSON, State.FUTURE, transitions.Reason.LESSON, **dict(rows[0]), supersedes=lesson)


async def latest_revision(db: Database, entry: int) -> int:
    latest: int = await db.value(
        """WITH RECURSIVE later(id) AS (
               SELECT ?
               UNION SELECT t.id FROM agent_timeline t JOIN later ON t.supersedes = later.id WHERE t.role = 'lesson')
           SELECT max(id) FROM later""",
        (entry,),
    )
    return latest
