"""What a story is read from. It writes nothing."""

import json
from collections.abc import Iterable

from vlk.db.database import Database, Row, listed
from vlk.tuples import NamedTuple

_SHOWN = 3000  # characters of a record
_OPENING = 40  # entries among which a session's first prompt is looked for
_OF_SESSION = "project = :project AND session_id = :session"
_TAUGHT_A_CORRECTION = """EXISTS (
    SELECT 1 FROM fact_evidence e CROSS JOIN semantic_facts f ON f.id = e.fact_id
    WHERE e.timeline_id = s.timeline_id AND f.type = 'correction')"""
_WAS_ANSWERED = """iif(s.said = '', 0, EXISTS (
    SELECT 1 FROM tellings t CROSS JOIN semantic_facts f ON f.id = t.fact_id
    WHERE t.session_id = s.session_id AND t.agent = s.agent AND t.told_at = s.at AND t.worked
      AND f.type = 'correction'))"""


class Telling(NamedTuple):
    at: float
    occasion: str
    agent: str
    facts: list[int]


class Trouble(NamedTuple):
    """One diagnostic, over a whole session."""

    entry: int
    line: str
    attempts: int
    event: str  # its last
    command: str  # likewise
    is_loop: bool
    was_avoided: bool  # another form of the call worked


async def entries(db: Database, project: str, session: str, after: int, limit: int) -> list[Row]:
    """The session's entries that follow a place in its order."""
    return await db.all(
        f"""SELECT t.id, t.sequence_order, t.role, m.first_seen AS at, substr(c.raw_log, 1, {_SHOWN}) AS text,
                   c.tool_payload, e.source, json_extract(e.metadata, '$.speaker') AS speaker
            FROM agent_timeline t INDEXED BY timeline_session CROSS JOIN memory_contents c ON c.id = t.content_id
            CROSS JOIN memory_metadata m ON m.timeline_id = t.id LEFT JOIN episodes e ON e.timeline_id = t.id
            WHERE t.project = ? AND t.session_id = ? AND t.sequence_order > ? AND t.temporal_state <> 'PURGED'
            ORDER BY t.sequence_order LIMIT ?""",
        (project, session, after, limit),
    )


async def speakers(db: Database, ids: Iterable[int]) -> dict[int, str]:
    rows = await db.all(
        """SELECT timeline_id, json_extract(metadata, '$.speaker') FROM episodes
           WHERE timeline_id IN (SELECT value FROM json_each(?))""",
        (listed(ids),),
    )
    return {row[0]: str(row[1]) for row in rows}


async def tellings(db: Database, project: str, session: str, start: float, end: float) -> list[Telling]:
    rows = await db.all(
        f"""SELECT told_at, occasion, agent, json_group_array(fact_id) FROM tellings
            WHERE {_OF_SESSION} AND occasion <> 'untold' AND told_at >= :start AND told_at < :end
              AND (SELECT status FROM semantic_facts WHERE id = fact_id) <> 'forgotten'
            GROUP BY 1, 2, 3 ORDER BY 1 LIMIT 100""",
        {"project": project, "session": session, "start": start, "end": end},
    )
    return [Telling(row[0], row[1], row[2], json.loads(row[3])) for row in rows]


async def troubles(db: Database, project: str, session: str) -> list[Trouble]:
    """The loops first, then those that took most attempts."""
    rows = await db.all(
        f"""WITH spans AS (
                SELECT min(id) AS first, max(id) AS last, max(attempt) AS attempts, max(anchor) AS anchor,
                       max({_TAUGHT_A_CORRECTION} OR {_WAS_ANSWERED}) AS avoided
                FROM showings s WHERE {_OF_SESSION} GROUP BY diagnostic)
            SELECT ifnull(s.anchor, a.timeline_id), a.line, s.attempts, z.event, z.command,
                   s.anchor IS NOT NULL, s.avoided
            FROM spans s CROSS JOIN showings a ON a.id = s.first CROSS JOIN showings z ON z.id = s.last
            WHERE a.event NOT IN ('passed', 'cleared', 'replaced')
            ORDER BY 6 DESC, 3 DESC, s.first""",
        {"project": project, "session": session},
    )
    return [Trouble(*row) for row in rows]


async def opening(db: Database, project: str, session: str) -> list[Row]:
    """The first entries, less the agent's own words and calls."""
    return await db.all(
        f"""SELECT t.id, t.role, substr(c.raw_log, 1, 400) AS text
            FROM (SELECT * FROM agent_timeline INDEXED BY timeline_session
                  WHERE {_OF_SESSION} ORDER BY sequence_order LIMIT {_OPENING}) t
            CROSS JOIN memory_contents c ON c.id = t.content_id LEFT JOIN episodes e ON e.timeline_id = t.id
            WHERE t.temporal_state <> 'PURGED'
              AND (t.role <> 'transcript' OR json_extract(e.metadata, '$.speaker') = 'user')
            ORDER BY t.sequence_order""",
        {"project": project, "session": session},
    )


async def edited(db: Database, project: str, session: str) -> list[str]:
    """The file of each edit that was made between two runs of a check."""
    rows = await db.all(
        f"""SELECT json_extract(c.value, '$[0]') AS path
            FROM (SELECT changes FROM showings WHERE {_OF_SESSION} LIMIT 200) s, json_each(s.changes) c
            WHERE path <> ''""",
        {"project": project, "session": session},
    )
    return [row[0] for row in rows]


async def calls(db: Database, project: str, session: str) -> tuple[int, bool]:
    """How many the session made, and whether it is known only from `learn`."""
    row = await db.one(
        "SELECT calls, learned AND NOT hooks FROM sessions WHERE project = ? AND id = ?", (project, session)
    )
    return (row[0], bool(row[1])) if row else (0, False)
