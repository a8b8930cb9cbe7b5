"""Lessons: whose word each is, who revoked it, and what a wrong clock did to it."""

from collections.abc import Iterable

from vlk.db.database import Database, listed
from vlk.model import Author, State
from vlk.timeline.rules.clock import LEAP
from vlk.timeline.sql.conditions import HAS_TIME_LEFT
from vlk.tuples import NamedTuple


class Lesson(NamedTuple):
    id: int
    project: str
    session_id: str
    text: str
    state: State
    reason: str  # of its last move
    author: Author
    origin: str
    private: bool
    expires_at: float | None
    pinned: bool
    moved_at: float
    revoked_by: Author  # empty if it was not revoked, or not on this machine
    revoked_for: str


_SELECT = """
    SELECT t.id, t.project, t.session_id, t.learning_summary, t.temporal_state, t.reason, t.author, t.origin, t.private,
           t.expires_at, m.pinned, t.moved_at, ifnull(r.author, ''), ifnull(r.reason, '')
    FROM agent_timeline t CROSS JOIN memory_metadata m ON m.timeline_id = t.id
    LEFT JOIN revocations r ON r.timeline_id = t.id
    WHERE t.role = 'lesson' AND
"""
_LATEST = "NOT EXISTS (SELECT 1 FROM agent_timeline WHERE supersedes = t.id)"


async def _lessons(db: Database, condition: str, **values: object) -> list[Lesson]:
    return [Lesson(*row)._replace(state=State(row[4])) for row in await db.all(_SELECT + condition, values)]


async def get(db: Database, ids: Iterable[int]) -> dict[int, Lesson]:
    found = await _lessons(db, "t.id IN (SELECT value FROM json_each(:ids))", ids=listed(ids))
    return {lesson.id: lesson for lesson in found}


async def on_topic(db: Database, project: str, topic: str) -> list[Lesson]:
    """The latest revision of each lesson on a topic, in force or not, the newest first."""
    condition = f"t.project IN (:project, '') AND t.fingerprint = :topic AND {_LATEST} ORDER BY t.id DESC"
    return await _lessons(db, condition, project=project, topic=topic)


async def in_force(db: Database, project: str, now: float) -> list[Lesson]:
    """The lessons that every session of the project is told."""
    condition = (
        f"t.temporal_state = 'FUTURE' AND t.project = :project AND NOT t.private AND (m.pinned OR {HAS_TIME_LEFT})"
    )
    return await _lessons(db, condition, project=project, now=now)


async def revoked(db: Database, project: str | None, limit: int) -> list[Lesson]:
    """Those that were revoked and not restored, the latest first."""
    condition = f"""t.temporal_state = 'PAST' AND t.reason = 'revoked' AND ifnull(t.project IN (:project, ''), 1)
                    AND {_LATEST} ORDER BY t.moved_at DESC LIMIT :limit"""
    return await _lessons(db, condition, project=project, limit=limit)


async def expired_early(db: Database, now: float) -> list[Lesson]:
    """Lessons with time left, which expired under a clock that was far ahead of this one."""
    condition = f"""t.temporal_state = 'PAST' AND t.reason = 'expired' AND t.moved_at > :ahead
                    AND t.expires_at > :now AND m.first_seen <= :ahead AND {_LATEST}"""
    return await _lessons(db, condition, now=now, ahead=now + LEAP)


async def note_revocation(db: Database, lesson: int, author: Author, reason: str) -> None:
    await db.all("INSERT OR REPLACE INTO revocations VALUES (?, ?, ?)", (lesson, author, reason))


async def set_author(db: Database, lesson: int, author: Author) -> None:
    await db.all("UPDATE agent_timeline SET author = ? WHERE id = ?", (author, lesson))
