"""What each agent has been briefed on, and the lessons and open failures that a briefing tells."""

import json

from vlk.db.database import Database, Row, listed
from vlk.model import DAY, HOUR, IDLE_AFTER, Scope
from vlk.revisions.sql import lineage
from vlk.timeline.sql.conditions import HAS_TIME_LEFT, LIVE_LESSON

_KEPT = 60 * DAY
_HANDED_ON_FOR = 3 * DAY
_OWN_FOR = 6 * HOUR
_OWN_FOR_STEPS = 60
_MOST_LESSONS = 60  # no briefing has room for more
_AGENT = "project = :project AND session_id = :session AND agent = :agent"
_IN_FORCE = f"""
    FROM agent_timeline t INDEXED BY timeline_lessons CROSS JOIN memory_metadata m ON m.timeline_id = t.id
    WHERE {LIVE_LESSON} AND t.project IN (:project, '') AND (NOT t.private OR t.session_id = :session)
      AND (m.pinned OR {HAS_TIME_LEFT})"""
_LESSON_IDS = f"(SELECT json_group_array(id) FROM (SELECT t.id {_IN_FORCE} ORDER BY t.id))"
# Behind a revision that is superseded too there may be an undo, or someone's later word.
_OVERRULED = """FROM semantic_facts WHERE supersedes IN (SELECT value FROM json_each({}))
                AND (status IN ('revoked', 'superseded') OR author <> '')"""


async def is_up_to_date(db: Database, scope: Scope, now: float) -> bool:
    """Whether the agent has been briefed, and no lesson has changed nor anyone overruled a fact since."""
    found = await db.value(
        f"""SELECT lessons = {_LESSON_IDS} AND NOT EXISTS (SELECT 1 {_OVERRULED.format("b.facts")})
            FROM briefings b WHERE {_AGENT}""",
        {**scope._asdict(), "now": now},
    )
    return bool(found)


async def last(db: Database, scope: Scope) -> Row | None:
    return await db.one(
        f"""SELECT lessons, facts, told_at,
                   compacted = (SELECT calls FROM sessions WHERE project = :project AND id = :session) AS just_compacted
            FROM briefings WHERE {_AGENT}""",
        scope._asdict(),
    )


async def latest_session(db: Database, scope: Scope, now: float) -> str:
    """The host's session in this project that was last heard from, other than this one."""
    found = await db.value(
        """SELECT s.id FROM briefings b JOIN sessions s ON s.project = b.project AND s.id = b.session_id
           WHERE b.project = :project AND b.agent = '' AND s.host = :host AND s.id <> :session AND s.last_seen > :since
           ORDER BY s.last_seen DESC LIMIT 1""",
        {**scope._asdict(), "since": now - DAY},
    )
    return str(found or "")


async def save(db: Database, scope: Scope, facts: list[int], compacted: bool, now: float) -> None:
    await db.all(
        f"""INSERT OR REPLACE INTO briefings VALUES (:project, :session, :agent, {_LESSON_IDS}, :facts,
                (SELECT calls FROM sessions WHERE project = :project AND id = :session AND :compacted), :now)""",
        {**scope._asdict(), "facts": listed(facts), "compacted": compacted, "now": now},
    )


async def prune(db: Database, now: float) -> None:
    await db.all("DELETE FROM briefings WHERE told_at < ?", (now - _KEPT,))
    await db.all("DELETE FROM denials WHERE told_at < ?", (now - DAY,))


async def note_denial(db: Database, scope: Scope, call: str, now: float) -> bool:
    """Returns whether it is the first of this call."""
    added = await db.all(
        "INSERT OR IGNORE INTO denials VALUES (:project, :session, :agent, :call, :now) RETURNING 1",
        {**scope._asdict(), "call": call, "now": now},
    )
    return bool(added)


async def has_lessons(db: Database, project: str) -> bool:
    found = await db.one(
        f"""SELECT 1 FROM agent_timeline t INDEXED BY timeline_lessons WHERE {LIVE_LESSON} AND t.project IN (?, '')""",
        (project,),
    )
    return bool(found)


async def lesson_ids(db: Database, scope: Scope, now: float) -> list[int]:
    ids: list[int] = json.loads(await db.value(f"SELECT {_LESSON_IDS}", {**scope._asdict(), "now": now}))
    return ids


async def lessons(db: Database, ids: list[int]) -> list[Row]:
    """Pinned ones first, then people's before agents', then the newest. One that was forgotten has no text left."""
    return await db.all(
        f"""SELECT t.id, t.learning_summary, t.author, t.origin,
                   EXISTS (SELECT 1 FROM fact_contradictions
                           WHERE (first_entry = t.id OR second_entry = t.id) AND resolved_at IS NULL)
            FROM agent_timeline t JOIN memory_metadata m ON m.timeline_id = t.id
            WHERE t.id IN (SELECT value FROM json_each(?)) AND t.learning_summary IS NOT NULL
            ORDER BY m.pinned DESC, t.author = 'agent', t.id DESC LIMIT {_MOST_LESSONS}""",
        (listed(ids),),
    )


async def overruled(db: Database, facts: list[int]) -> dict[int, int]:
    """Those of the facts that someone has reworded or revoked, each with the revision that stands now."""
    rows = await db.all(f"SELECT supersedes, id {_OVERRULED.format('?')}", (listed(facts),))
    return {row[0]: await lineage.latest_revision(db, row[1]) for row in rows}


async def left_open(db: Database, scope: Scope, now: float) -> list[Row]:
    """The streaks of the loops that other sessions, now ended or idle, left in this worktree. The latest first."""
    return await db.all(
        """SELECT s.session_id, s.agent, s.diagnostic, s.state, s.anchor FROM streaks s INDEXED BY streaks_age
           CROSS JOIN sessions x ON x.project = s.project AND x.id = s.session_id
           CROSS JOIN agent_timeline t ON t.id = s.anchor
           WHERE s.last_seen > :since AND s.project = :project AND s.worktree = :worktree AND s.session_id <> :session
             AND s.status IN ('open', 'returned') AND (x.ended_at IS NOT NULL OR x.last_seen < :idle)
             AND t.temporal_state <> 'PURGED' AND t.reason NOT IN ('revoked', 'lifted')
           ORDER BY s.last_seen DESC LIMIT 20""",
        {**scope._asdict(), "since": now - _HANDED_ON_FOR, "idle": now - IDLE_AFTER},
    )


async def still_failing(db: Database, scope: Scope, now: float) -> list[Row]:
    """The agent's own open streaks, those in a loop first. One that it has long left may have been mended unseen."""
    return await db.all(
        f"""SELECT session_id, agent, diagnostic, state, anchor FROM streaks
            WHERE {_AGENT} AND status IN ('open', 'returned') AND (anchor IS NOT NULL OR last_seen > :since
                AND json_extract(state, '$.last[0]') >= (SELECT steps - :steps FROM agents WHERE {_AGENT}))
            ORDER BY anchor IS NULL, last_seen DESC LIMIT 40""",
        {**scope._asdict(), "since": now - _OWN_FOR, "steps": _OWN_FOR_STEPS},
    )


async def showings(db: Database, streak: Row) -> list[Row]:
    """The streak's showings since it began, the latest first."""
    rows = await db.all(
        """SELECT at, line, command, changes, attempt, timeline_id FROM showings
           WHERE session_id = :session_id AND agent = :agent AND diagnostic = :diagnostic ORDER BY id DESC LIMIT 30""",
        dict(streak),
    )
    begun = next((at for at, row in enumerate(rows, 1) if row["attempt"] <= 1), len(rows))
    return rows[:begun]
