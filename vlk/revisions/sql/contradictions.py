"""Contradictions between two facts, or between two entries."""

import json

from vlk.db.database import Database
from vlk.lean import Literal
from vlk.tuples import NamedTuple

Between = Literal["facts", "lessons", "episodes"]
Keep = Literal["first", "second", "both"]


class Contradiction(NamedTuple):
    id: int
    project: str
    between: Between
    first: int  # a fact's id, or a timeline id
    first_text: str
    second: int
    second_text: str
    reason: str
    found_at: float
    keep: Keep | None
    resolution: str | None
    resolved_at: float | None


def _side(name: str) -> str:
    return f"""ifnull(x.{name}_fact, x.{name}_entry), ifnull(
        (SELECT iif(line = '', '', line || ': ') || statement FROM semantic_facts WHERE id = x.{name}_fact),
        (SELECT ifnull(t.learning_summary, substr(c.raw_log, 1, 1000))
         FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id WHERE t.id = x.{name}_entry))"""


_SELECT = f"""
    SELECT x.id, x.project, ifnull((SELECT role || 's' FROM agent_timeline WHERE id = x.first_entry), 'facts'),
           {_side("first")}, {_side("second")}, x.reason, x.found_at, x.keep, x.resolution, x.resolved_at
    FROM fact_contradictions x """


async def get(db: Database, number: int) -> Contradiction | None:
    row = await db.one(_SELECT + "WHERE x.id = ?", (number,))
    return Contradiction._make(row) if row else None


async def unresolved(db: Database, project: str | None, limit: int = 500) -> list[Contradiction]:
    """The open contradictions of one project or all, newest first."""
    rows = await db.all(
        _SELECT + "WHERE x.resolved_at IS NULL AND (:project IS NULL OR x.project = :project) "
        "ORDER BY x.id DESC LIMIT :limit",
        {"project": project, "limit": limit},
    )
    return [Contradiction._make(row) for row in rows]


async def opponents(db: Database, lessons: list[int]) -> dict[int, tuple[int, int]]:
    """For each of these lessons that is disputed: an open contradiction, and the lesson on its other side."""
    rows = await db.all(
        """SELECT value, x.id, first_entry + second_entry - value FROM json_each(?)
           CROSS JOIN fact_contradictions x ON first_entry = value OR second_entry = value
           WHERE +resolved_at IS NULL""",
        (json.dumps(lessons),),
    )
    return {row[0]: (row[1], row[2]) for row in rows}


async def of_fact(db: Database, fact: int) -> list[Contradiction]:
    rows = await db.all(_SELECT + "WHERE x.first_fact = :fact OR x.second_fact = :fact", {"fact": fact})
    return [Contradiction._make(row) for row in rows]


async def add(
    db: Database, project: str, side: Literal["fact", "entry"], first: int, second: int, reason: str, now: float
) -> int:
    added: int = await db.value(
        f"""INSERT INTO fact_contradictions (project, first_{side}, second_{side}, reason, found_at)
            VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET reason = excluded.reason RETURNING id""",
        (project, first, second, reason, now),
    )
    return added


async def close(db: Database, number: int, keep: Keep, resolution: str, now: float) -> None:
    await db.all(
        # After its reopening, whatever the clocks of the machines that led to that.
        """UPDATE fact_contradictions SET keep = ?, resolution = ?, resolved_at = max(?, ifnull(reopened_at + 0.001, 0))
           WHERE id = ?""",
        (keep, resolution, now, number),
    )


async def hand_over(db: Database, old: int, new: int) -> None:
    """A lesson's new revision takes its place in the contradictions that are still open."""
    for side in ("first_entry", "second_entry"):
        await db.all(f"UPDATE fact_contradictions SET {side} = ? WHERE {side} = ? AND resolved_at IS NULL", (new, old))
