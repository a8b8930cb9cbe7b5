"""Finding facts by the keys of diagnostics, whichever version of the reader they were learned with."""

from collections.abc import Iterable

from vlk.db.database import Database, listed
from vlk.facts.sql.facts import FIELDS, fact_of, under_key
from vlk.model import Fact

_UNKEYED = "current_key IS NULL AND status IN ('live', 'revoked') AND type IN ('fix', 'pattern')"


async def about(db: Database, project: str, keys: Iterable[str]) -> list[tuple[Fact, str]]:
    """The live facts that have or had one of these keys, each with its current one, the best supported first."""
    rows = await db.all(
        f"""SELECT {FIELDS}, ifnull(current_key, '') AS current FROM semantic_facts
            WHERE id IN {under_key("IN (SELECT value FROM json_each(:keys))")} AND +status = 'live'
            ORDER BY author <> 'person', changes = '[]', evidence_count DESC, id DESC""",
        {"project": project, "keys": listed(keys)},
    )
    return [(fact_of(row), row["current"]) for row in rows]


async def unkeyed(db: Database, project: str, limit: int) -> list[Fact]:
    """Fixes and patterns whose current key is yet to be worked out, the last used first."""
    rows = await db.all(
        f"""SELECT {FIELDS} FROM semantic_facts INDEXED BY facts_unkeyed
            WHERE project = ? AND {_UNKEYED} ORDER BY last_used DESC LIMIT ?""",
        (project, limit),
    )
    return [fact_of(row) for row in rows]


async def projects_with_unkeyed(db: Database) -> list[str]:
    rows = await db.all(f"SELECT DISTINCT project FROM semantic_facts INDEXED BY facts_unkeyed WHERE {_UNKEYED}")
    return [row[0] for row in rows]


async def last_log(db: Database, fact: int) -> tuple[str, str]:
    """The command and the output of the latest failure in the fact's evidence, or empty strings."""
    row = await db.one(
        """SELECT iif(json_valid(c.tool_payload), json_extract(c.tool_payload, '$.command'), '') AS command, c.raw_log
           FROM fact_evidence e JOIN agent_timeline t ON t.id = e.timeline_id
           JOIN memory_contents c ON c.id = t.content_id
           WHERE e.fact_id = ? AND t.role = 'log' AND t.temporal_state <> 'PURGED' ORDER BY e.seen_at DESC LIMIT 1""",
        (fact,),
    )
    return (str(row["command"] or ""), row["raw_log"]) if row else ("", "")


async def set_current_key(db: Database, fact: Fact, key: str) -> None:
    """An older reader may have made two facts of one fix, for the cause and for its closing line. One is enough."""
    await db.all(
        f"""UPDATE semantic_facts AS f SET current_key = iif(diagnostic <> :key AND EXISTS (
                SELECT 1 FROM semantic_facts twin
                WHERE twin.id IN {under_key("= :key")} AND twin.type = f.type AND twin.changes = f.changes
            ), '', :key) WHERE id = :fact""",
        {"fact": fact.id, "project": fact.project, "key": key},
    )
