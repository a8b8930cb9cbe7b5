"""What passes from one revision to the next."""

from vlk.db.database import Database

_MOST_CARRIED = 20


async def set_status(db: Database, fact: int, status: str) -> None:
    await db.all("UPDATE semantic_facts SET status = ? WHERE id = ? AND status <> 'forgotten'", (status, fact))


async def carry_evidence(db: Database, old: int, new: int) -> None:
    """Only the latest, or a failure that comes and goes all year would copy ever more with each revision."""
    await db.all(
        """INSERT OR IGNORE INTO fact_evidence
           SELECT ?, witness, timeline_id, session_id, origin, seen_at FROM fact_evidence WHERE fact_id = ?
           ORDER BY seen_at DESC LIMIT ?""",
        (new, old, _MOST_CARRIED),
    )


async def episode_id(db: Database, entry: int) -> str:
    return str(await db.value("SELECT episode_id FROM episodes WHERE timeline_id = ?", (entry,)))


async def latest_revision(db: Database, fact: int) -> int:
    """The revision that stands in the fact's place: itself, unless it was superseded."""
    latest: int = await db.value(
        """WITH RECURSIVE later(id, gone) AS (
               SELECT id, status = 'superseded' FROM semantic_facts WHERE id = ?
               UNION SELECT f.id, f.status = 'superseded' FROM later JOIN semantic_facts f ON f.supersedes = later.id
               WHERE later.gone)
           SELECT id FROM later ORDER BY gone, id DESC LIMIT 1""",
        (fact,),
    )
    return latest
