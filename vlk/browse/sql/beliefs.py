"""Facts, with their revisions and evidence."""

from collections.abc import Iterable

from vlk.browse.sql.listing import LAST_ID
from vlk.db.database import Database, listed
from vlk.facts.sql.facts import SELECT_FACT, fact_of
from vlk.model import MACHINE, Fact
from vlk.tuples import NamedTuple

FACT_IN_PROJECT = f"(:project IS NULL OR project IN (:project, '', '{MACHINE}'))"


class Witness(NamedTuple):
    """One time that a fact was seen to hold. The command and the line are empty where its log is gone."""

    project: str | None  # None if this database does not hold the session
    session_id: str
    origin: str
    seen_at: float
    timeline_id: int | None
    command: str
    line: str


async def facts_from(db: Database, ids: Iterable[int]) -> list[Fact]:
    """The live facts that have one of these entries as evidence, newest first."""
    rows = await db.all(
        f"""{SELECT_FACT} WHERE +status = 'live' AND id IN (
                SELECT fact_id FROM fact_evidence WHERE timeline_id IN (SELECT value FROM json_each(?)))
            ORDER BY id DESC""",
        (listed(ids),),
    )
    return [fact_of(row) for row in rows]


async def fix_found(db: Database, project: str, session: str, diagnostic: str) -> Fact | None:
    """The fix of this diagnostic that the session bore out, if it still holds."""
    row = await db.one(
        f"""{SELECT_FACT} f WHERE project = ? AND diagnostic = ? AND status = 'live' AND +type = 'fix' AND +holds
              AND EXISTS (SELECT 1 FROM fact_evidence WHERE fact_id = f.id AND session_id = ?) ORDER BY id DESC""",
        (project, diagnostic, session),
    )
    return fact_of(row) if row else None


async def facts(
    db: Database, project: str | None, among: Iterable[int] | None, type: str | None, limit: int, before: int | None
) -> list[Fact]:
    """Live facts with an id below `before`, newest first."""
    chosen = "true" if among is None else "id IN (SELECT value FROM json_each(:among))"
    rows = await db.all(
        f"""{SELECT_FACT} f WHERE +status = 'live' AND id < :before AND {FACT_IN_PROJECT} AND {chosen}
              AND (:type IS NULL OR type = :type) ORDER BY id DESC LIMIT :limit""",
        {"project": project, "among": listed(among or ()), "type": type, "limit": limit, "before": before or LAST_ID},
    )
    return [fact_of(row) for row in rows]


async def revisions(db: Database, fact: int) -> list[Fact]:
    """Every revision in this fact's line, itself included, oldest first."""
    rows = await db.all(
        f"""WITH RECURSIVE
                earlier(id) AS (SELECT :id UNION SELECT supersedes FROM semantic_facts JOIN earlier USING (id)),
                later(id) AS (SELECT :id UNION SELECT f.id FROM semantic_facts f JOIN later ON f.supersedes = later.id)
            {SELECT_FACT} WHERE id IN (SELECT id FROM earlier UNION SELECT id FROM later) AND status <> 'forgotten'
            ORDER BY revision, id""",
        {"id": fact},
    )
    return [fact_of(row) for row in rows]


async def witnesses(db: Database, fact: int, limit: int) -> list[Witness]:
    """The latest first."""
    rows = await db.all(
        """WITH latest AS (SELECT * FROM fact_evidence WHERE fact_id = ? ORDER BY seen_at DESC LIMIT ?)
           SELECT coalesce(t.project, s.project,
                           (SELECT project FROM sessions WHERE project = f.project AND id = e.session_id)),
                  e.session_id, e.origin, e.seen_at, ifnull(t.id, s.timeline_id),
                  ifnull(s.command, ''), ifnull(s.line, '')
           FROM latest e CROSS JOIN semantic_facts f ON f.id = e.fact_id
           LEFT JOIN agent_timeline t ON t.id = e.timeline_id AND t.temporal_state <> 'PURGED'
           LEFT JOIN showings s ON s.id = coalesce(
               (SELECT min(id) FROM showings WHERE timeline_id = t.id AND diagnostic = f.diagnostic),
               (SELECT min(id) FROM showings WHERE timeline_id = t.id),
               (SELECT min(id) FROM showings
                WHERE f.type = 'correction' AND session_id = e.session_id AND at = e.seen_at))
           ORDER BY e.seen_at DESC""",
        (fact, limit),
    )
    return [Witness(*row) for row in rows]
