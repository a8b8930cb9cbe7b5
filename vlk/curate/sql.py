"""The latest word on a fact."""

from vlk.db.database import Database
from vlk.model import MACHINE


async def last_holding(db: Database, fact: int) -> int:
    """The latest of the fact's revisions so far that was not in doubt, or else the fact itself."""
    found = await db.value(
        """WITH RECURSIVE earlier(id, holds, supersedes) AS (
               SELECT id, holds, supersedes FROM semantic_facts WHERE id = ?
               UNION SELECT f.id, f.holds, f.supersedes FROM earlier JOIN semantic_facts f ON f.id = earlier.supersedes
               WHERE NOT earlier.holds)
           SELECT id FROM earlier WHERE holds""",
        (fact,),
    )
    return int(found or fact)


async def grounds(db: Database, fact: int) -> tuple[str, str]:
    """Why this revision was made: what was done, and the reason that was given."""
    row = await db.one(
        """SELECT x.reason, x.resolution FROM fact_contradictions x
           JOIN semantic_facts f ON f.id = x.second_fact AND f.supersedes = x.first_fact WHERE f.id = ?""",
        (fact,),
    )
    return (row[0], row[1]) if row else ("", "")


async def revoked_facts(db: Database, project: str | None, limit: int) -> list[int]:
    rows = await db.all(
        """SELECT id FROM semantic_facts WHERE status = 'revoked'
           AND (:project IS NULL OR project IN (:project, :machine)) ORDER BY id DESC LIMIT :limit""",
        {"project": project, "machine": MACHINE, "limit": limit},
    )
    return [row[0] for row in rows]
