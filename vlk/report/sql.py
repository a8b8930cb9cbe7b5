"""What the report counts. All that a session did is counted on the day that it began. It writes nothing."""

from dataclasses import replace
from datetime import date

from vlk.db.database import Database
from vlk.report.rules import Tally
from vlk.tuples import NamedTuple

_SESSIONS = """
    WITH chosen AS MATERIALIZED (
        SELECT *, learned AND NOT hooks AS before, date(min(max(started_at, 0), :now), 'unixepoch', 'localtime') AS day
        FROM sessions WHERE ifnull(project = :project, 1) AND started_at >= :since AND (calls OR hooks))
"""


class Occasion(NamedTuple):
    name: str
    told: int
    followed: int
    worked: int
    tokens: int


class Relapses(NamedTuple):
    fact: int
    since: int
    before: int
    last_at: float


async def days(db: Database, chosen: dict[str, object]) -> dict[date, Tally]:
    rows = await db.all(
        f"""{_SESSIONS},
            fallen AS (SELECT project, session_id AS id, count(*) AS relapses FROM relapses GROUP BY 1, 2),
            heard AS (
                SELECT project, session_id AS id, count(*) AS told, count(tried_at) AS followed,
                       total(worked) AS worked, total(tokens) AS tokens
                FROM tellings WHERE occasion <> 'untold' AND ifnull(project = :project, 1) GROUP BY 1, 2)
            SELECT day, total(NOT before), total(calls * NOT before), total(relapses * NOT before),
                   total(calls * before), total(relapses * before), total(told), total(followed), total(worked),
                   total(max(told_tokens, ifnull(tokens, 0))), total(hooks), total(hook_seconds)
            FROM chosen LEFT JOIN fallen USING (project, id) LEFT JOIN heard USING (project, id) GROUP BY day""",
        chosen,
    )
    return {date.fromisoformat(row[0]): replace(Tally(*map(int, row[1:-1])), hook_seconds=row[-1]) for row in rows}


async def occasions(db: Database, chosen: dict[str, object]) -> list[Occasion]:
    rows = await db.all(
        f"""{_SESSIONS}
            SELECT occasion, count(*), count(tried_at), count(*) FILTER (WHERE worked), sum(tokens)
            FROM chosen s CROSS JOIN tellings t ON t.session_id = s.id AND t.project = s.project
            WHERE occasion <> 'untold' GROUP BY 1 ORDER BY 2 DESC""",
        chosen,
    )
    return [Occasion(*row) for row in rows]


async def loops(db: Database, chosen: dict[str, object]) -> tuple[int, int]:
    """How many were pointed out, and how many of those then went away."""
    (row,) = await db.all(
        f"""{_SESSIONS}
            SELECT count(*), count(*) FILTER (WHERE reason = 'lifted')
            FROM chosen s CROSS JOIN agent_timeline t ON t.project = s.project AND t.session_id = s.id
            WHERE role = 'anchor' AND temporal_state <> 'PURGED' AND NOT before""",
        chosen,
    )
    return row[0], row[1]


async def traps(db: Database, chosen: dict[str, object], limit: int) -> list[Relapses]:
    """Of those that are still believed, the ones that agents have fallen into most since Vlk began to tell them."""
    rows = await db.all(
        f"""{_SESSIONS}
            SELECT fact_id, sum(NOT before), sum(before), max(at)
            FROM relapses r JOIN chosen s ON s.project = r.project AND s.id = r.session_id
            JOIN semantic_facts f ON f.id = fact_id WHERE f.status = 'live' AND f.holds
            GROUP BY 1 ORDER BY 2 DESC, 3 DESC, 4 DESC LIMIT :limit""",
        chosen | {"limit": limit},
    )
    return [Relapses(*row) for row in rows]
