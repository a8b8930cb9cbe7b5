"""Contradictions that other stores have found or resolved, and what two stores did at the same time."""

from vlk.db.database import Database, Row
from vlk.model import SHARED_FILE
from vlk.revisions.sql.contradictions import Between, Keep
from vlk.transfer.rules import Sides
from vlk.transfer.sql.outgoing import decided, is_decided
from vlk.tuples import NamedTuple

_STANDS = f"({decided('resolution')} AND ifnull(resolved_at > reopened_at, 1))"


class Dispute(NamedTuple):
    id: int
    first: int
    second: int
    keep: Keep | None
    resolution: str | None
    resolved_at: float | None
    reopened_at: float | None

    @property
    def is_decided(self) -> bool:
        return is_decided(self.resolution, self.resolved_at, self.reopened_at)


def _columns(side: str) -> str:
    return f"id, first_{side}, second_{side}, keep, resolution, resolved_at, reopened_at"


async def between(db: Database, record: Sides, first: int, second: int) -> Dispute:
    """The contradiction between these two, in either order. It is added if the store lacks it."""
    side, values = record.between, vars(record) | {"first": first, "second": second}
    pair = f"first_{side} IN (:first, :second) AND +second_{side} IN (:first, :second)"
    await db.all(
        f"""INSERT INTO fact_contradictions (project, first_{side}, second_{side}, reason, found_at)
            SELECT :project, :first, :second, :reason, :found_at
            WHERE NOT EXISTS (SELECT 1 FROM fact_contradictions WHERE {pair})""",
        values,
    )
    await db.all(f"UPDATE fact_contradictions SET found_at = :found_at WHERE {pair} AND found_at > :found_at", values)
    return Dispute._make((await db.all(f"SELECT {_columns(side)} FROM fact_contradictions WHERE {pair}", values))[0])


async def take_resolution(db: Database, dispute: int, keep: Keep, resolution: str | None, resolved_at: float) -> None:
    """Of two the later holds, but what the schema closed by itself, when one side left, yields to a decision."""
    await db.all(
        f"""UPDATE fact_contradictions SET keep = :keep, resolution = :resolution, resolved_at = :at
            WHERE id = :id AND ifnull(:at > reopened_at, 1)
              AND (keep IS NULL OR ({decided(":resolution")}, :at) > ({_STANDS}, resolved_at))""",
        {"id": dispute, "keep": keep, "resolution": resolution, "at": resolved_at},
    )


async def void_resolutions(db: Database, dispute: int, up_to: float) -> None:
    await db.all(
        "UPDATE fact_contradictions SET reopened_at = :at WHERE id = :id AND ifnull(reopened_at < :at, 1)",
        {"id": dispute, "at": up_to},
    )


async def reopened(db: Database, project: str | None) -> list[tuple[Between, Dispute]]:
    found: list[tuple[Between, Dispute]] = []
    for side, kind in (
        ("fact", "'facts'"),
        ("entry", "(SELECT role || 's' FROM agent_timeline WHERE id = first_entry)"),
    ):
        rows = await db.all(
            f"""SELECT {kind}, {_columns(side)} FROM fact_contradictions INDEXED BY contradictions_reopened
                WHERE reopened_at IS NOT NULL AND ifnull(project = ?, 1) AND first_{side} IS NOT NULL""",
            (project,),
        )
        found += [(row[0], Dispute._make(row[1:])) for row in rows]
    return found


async def open_again(db: Database, dispute: int) -> None:
    await db.all(
        """UPDATE fact_contradictions SET keep = NULL, resolution = NULL, resolved_at = NULL
           WHERE id = ? AND keep IS NOT NULL""",
        (dispute,),
    )


async def has_lost_elsewhere(db: Database, side: str, loser: int, dispute: Dispute) -> bool:
    """Whether a fact or an entry has also given way to a third, by a revision or by another decision."""
    found = await db.value(
        f"""SELECT 1 FROM fact_contradictions WHERE id <> :dispute AND {_STANDS}
                AND ((first_{side} = :id AND keep = 'second') OR (second_{side} = :id AND keep = 'first'))
            UNION ALL SELECT 1 FROM {"semantic_facts" if side == "fact" else "agent_timeline"}
            WHERE supersedes = :id AND id NOT IN (:first, :second)""",
        {"id": loser, "dispute": dispute.id, "first": dispute.first, "second": dispute.second},
    )
    return bool(found)


async def bring_back_fact(db: Database, fact: int) -> None:
    await db.all("UPDATE semantic_facts SET status = 'live' WHERE id = ? AND status = 'superseded'", (fact,))


async def superseded_lesson(db: Database, lesson: int) -> Row | None:
    return await db.one(
        """SELECT uid, project, session_id, origin FROM agent_timeline
           WHERE id = ? AND temporal_state = 'PAST' AND reason = 'superseded'""",
        (lesson,),
    )


async def is_superseded(db: Database, between: Between, side: int) -> bool:
    sql = {
        "facts": "SELECT status = 'superseded' FROM semantic_facts WHERE id = ?",
        "episodes": "SELECT superseded_by IS NOT NULL FROM episodes WHERE timeline_id = ?",
    }
    return bool(await db.value(sql[between], (side,)))


async def doubled_lessons(db: Database, project: str | None) -> list[Row]:
    """Each shared lesson in force whose words one with a lower uid has too, and that one as `kept`."""
    return await db.all(
        """SELECT * FROM (
               SELECT t.id, t.expires_at, t.author, m.pinned, first_value(t.id) OVER (
                   PARTITION BY t.project, t.learning_summary ORDER BY t.uid) AS kept
               FROM agent_timeline t INDEXED BY timeline_lessons JOIN memory_metadata m ON m.timeline_id = t.id
               WHERE t.role = 'lesson' AND t.temporal_state = 'FUTURE' AND NOT t.private AND ifnull(t.project = ?, 1)
                 AND t.origin <> ?)
           WHERE id <> kept""",
        (project, SHARED_FILE),
    )
