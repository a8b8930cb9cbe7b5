"""Which entries of a project's shared file are trusted, and the record that each stands for."""

from collections.abc import Iterable

from vlk.db.database import Database, listed
from vlk.facts.sql.facts import SELECT_FACT, fact_of
from vlk.model import SHARED_FILE, Fact
from vlk.refs import Ref
from vlk.tuples import NamedTuple


class Taken(NamedTuple):
    """A record in use that was made from an entry."""

    record: int
    digest: str
    edition: str


async def taken(db: Database, project: str) -> list[Taken]:
    rows = await db.all(
        """SELECT coalesce(f.id, t.id), s.digest, s.edition FROM trusted s
           LEFT JOIN semantic_facts f ON f.id = s.fact_id AND f.status = 'live'
           LEFT JOIN agent_timeline t ON t.id = s.timeline_id AND t.temporal_state = 'FUTURE'
           WHERE s.project = ? AND ? IN (f.origin, t.origin)""",
        (project, SHARED_FILE),
    )
    return [Taken(*row) for row in rows]


async def trusted(db: Database, project: str) -> dict[str, Ref | None]:
    """By digest. A record that has aged out of the store is None."""
    rows = await db.all("SELECT digest, timeline_id, fact_id FROM trusted WHERE project = ?", (project,))
    return {digest: _ref(entry, fact) for digest, entry, fact in map(tuple, rows)}


def _ref(entry: int | None, fact: int | None) -> Ref | None:
    if fact is not None:
        return Ref("fact", fact)
    return None if entry is None else Ref("entry", entry)


async def any_trusted(db: Database, entries: Iterable[int], facts: Iterable[int]) -> bool:
    given = "(SELECT value FROM json_each(?))"
    sql = f"SELECT 1 FROM trusted WHERE timeline_id IN {given} OR fact_id IN {given} LIMIT 1"
    return bool(await db.one(sql, (listed(entries), listed(facts))))


async def trust(db: Database, project: str, digest: str, record: Ref, once: bool) -> None:
    number = {record.kind: record.id}
    await db.all(
        "INSERT OR REPLACE INTO trusted (project, digest, timeline_id, fact_id, once) VALUES (?, ?, ?, ?, ?)",
        (project, digest, number.get("entry"), number.get("fact"), once),
    )


async def note_edition(db: Database, project: str, digests: list[str], edition: str) -> None:
    await db.all(
        "UPDATE trusted SET edition = ? WHERE project = ? AND digest IN (SELECT value FROM json_each(?))",
        (edition, project, listed(digests)),
    )


async def distrust(db: Database, project: str, digest: str) -> None:
    await db.all("DELETE FROM trusted WHERE project = ? AND digest = ?", (project, digest))


async def know_how(db: Database, project: str) -> list[Fact]:
    """The project's own corrections and recipes that hold or were revoked."""
    rows = await db.all(
        f"""{SELECT_FACT} WHERE project = ? AND type IN ('correction', 'recipe') AND holds
            AND status IN ('live', 'revoked') ORDER BY id""",
        (project,),
    )
    return [fact_of(row) for row in rows]
