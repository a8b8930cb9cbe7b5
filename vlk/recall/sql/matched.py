"""What recall asks about the episodes that it has matched. Long lists of ids come as one string with commas."""

from collections.abc import Iterable

from vlk.db.database import Database, Row, listed
from vlk.graph.sql import NEIGHBOURS
from vlk.recall.rules.reach import Reach

_IDS = "(SELECT value FROM json_each(:ids))"


def _in_reach(reach: Reach) -> str:
    return "true" if reach.all_projects else "project = :project"


async def layers(db: Database, reach: Reach) -> list[str]:
    """The records that are local to any session, those local to this one, and those of its current turn."""
    mine = "FROM episodes WHERE project = :project AND local_to = :session"
    (row,) = await db.all(
        f"""SELECT (SELECT group_concat(timeline_id) FROM episodes INDEXED BY episodes_local
                    WHERE local_to IS NOT NULL AND {_in_reach(reach)}),
                   (SELECT group_concat(timeline_id) {mine}),
                   (SELECT group_concat(timeline_id) {mine} AND timeline_id > (
                        SELECT after_id FROM turns WHERE project = :project AND session_id = :session))""",
        reach.scope._asdict(),
    )
    return [ids or "" for ids in row]


async def claims_and_superseded(db: Database, reach: Reach) -> list[str]:
    """The episodes that make a claim, and those that are superseded."""
    (row,) = await db.all(
        f"""SELECT (SELECT group_concat(timeline_id) FROM episodes INDEXED BY episodes_claims
                    WHERE proposition IS NOT NULL AND {_in_reach(reach)}),
                   (SELECT group_concat(timeline_id) FROM episodes INDEXED BY episodes_superseded
                    WHERE superseded_by IS NOT NULL AND {_in_reach(reach)})""",
        reach.scope._asdict(),
    )
    return [ids or "" for ids in row]


async def neighbours(db: Database, ids: Iterable[int]) -> list[int]:
    """The entries up to two places from these in their sources."""
    rows = await db.all(
        f"SELECT b.timeline_id FROM {NEIGHBOURS} WHERE a.timeline_id IN {_IDS} AND a.kind = 'source'",
        {"ids": listed(ids)},
    )
    return [row[0] for row in rows]


async def traits(db: Database, ids: Iterable[int]) -> list[Row]:
    """In order of id: id, tokens, source region and position, and whether it is a part and ends in a question."""
    return await db.all(
        f"""SELECT t.id, t.tokens, p.region, p.position, instr(e.source, '#') > 0,
                   (SELECT instr(substr(raw_log, -60), '?') FROM memory_contents
                    WHERE t.tokens < 500 AND id = t.content_id) IS TRUE
            FROM agent_timeline t CROSS JOIN places p ON p.timeline_id = t.id AND p.kind = 'source'
            CROSS JOIN episodes e ON e.timeline_id = t.id WHERE t.id IN {_IDS} ORDER BY t.id""",
        {"ids": listed(ids)},
    )


async def latest_revisions(db: Database, ids: Iterable[int]) -> dict[int, int]:
    """For each of these superseded episodes, the one that now stands in its place, unless that was forgotten."""
    rows = await db.all(
        f"""WITH RECURSIVE line (first, latest, project, next) AS (
                SELECT timeline_id, timeline_id, project, superseded_by FROM episodes WHERE timeline_id IN {_IDS}
                UNION SELECT first, e.timeline_id, e.project, e.superseded_by
                FROM line JOIN episodes e ON e.episode_id = line.next AND e.project = line.project)
            SELECT first, latest FROM line JOIN agent_timeline t ON t.id = latest
            WHERE next IS NULL AND t.temporal_state <> 'PURGED'""",
        {"ids": listed(ids)},
    )
    return {row[0]: row[1] for row in rows}


async def claims_beside(db: Database, ids: Iterable[int]) -> list[str]:
    """Every claim on the propositions of these claims, as five lists in step.

    They are its id, the id of one claim on its proposition, its source, whether it supports, and whether it stands.
    """
    (row,) = await db.all(
        f"""SELECT group_concat(e.timeline_id), group_concat(p.number), group_concat(e.source_region),
                   group_concat(e.polarity = 'support'), group_concat(e.superseded_by IS NULL)
            FROM (SELECT project, proposition, min(timeline_id) AS number FROM episodes
                  WHERE timeline_id IN {_IDS} GROUP BY 1, 2) p
            CROSS JOIN episodes e ON e.project = p.project AND e.proposition = p.proposition""",
        {"ids": listed(ids)},
    )
    return [column or "" for column in row]


async def both_kept(db: Database) -> list[int]:
    """A claim on each proposition whose opposed sides were both kept, and on which no contradiction is open since."""
    rows = await db.all(
        """SELECT a.timeline_id FROM fact_contradictions x CROSS JOIN episodes a ON a.timeline_id = x.first_entry
           CROSS JOIN episodes b ON b.timeline_id = x.second_entry
           WHERE x.keep = 'both' AND b.proposition = a.proposition AND b.polarity <> a.polarity
             AND a.superseded_by IS NULL AND b.superseded_by IS NULL AND NOT EXISTS (
                 SELECT 1 FROM episodes e CROSS JOIN fact_contradictions y ON y.first_entry = e.timeline_id
                 WHERE e.project = a.project AND e.proposition = a.proposition AND y.resolved_at IS NULL)"""
    )
    return [row[0] for row in rows]


async def propositions(db: Database, ids: list[int]) -> list[str | None]:
    """The proposition of each of these claims, or None for one that has been forgotten."""
    rows = await db.all(
        "SELECT (SELECT proposition FROM episodes WHERE timeline_id = value) FROM json_each(?)", (listed(ids),)
    )
    return [row[0] for row in rows]


async def open_contradictions(db: Database, project: str, propositions: Iterable[str]) -> list[int]:
    """The ids that vlk_resolve_contradiction takes for these propositions."""
    rows = await db.all(
        """SELECT x.id FROM json_each(:propositions)
           CROSS JOIN episodes e ON e.project = :project AND e.proposition = value
           CROSS JOIN fact_contradictions x ON x.first_entry = e.timeline_id WHERE +x.resolved_at IS NULL ORDER BY 1""",
        {"project": project, "propositions": listed(propositions)},
    )
    return [row[0] for row in rows]
