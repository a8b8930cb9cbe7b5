"""Bringing what the store has up to date from records. A statement that finds nothing new changes no row."""

from vlk.db.database import Database, Row, listed
from vlk.episodes.sql import snapshots
from vlk.transfer.rules import ContradictionRecord, FactRecord, SessionRecord
from vlk.transfer.sql.outgoing import decided


async def rows_changed(db: Database) -> int:
    return int(await db.value("SELECT total_changes()"))


async def add_session(db: Database, session: SessionRecord) -> None:
    await db.all(
        """INSERT OR IGNORE INTO sessions (project, id, host, started_at, last_seen, ended_at, hints)
           VALUES (:project, :id, :host, :started_at, :last_seen, :ended_at, :hints)""",
        vars(session),
    )


async def entry(db: Database, uid: str | None) -> Row | None:
    return await db.one(
        """SELECT id, t.project, role, private, temporal_state, reason = 'forgotten' AS forgotten, superseded_by
           FROM agent_timeline t LEFT JOIN episodes ON timeline_id = id WHERE uid = ?""",
        (uid,),
    )


async def entry_ids(db: Database, uids: tuple[str, ...]) -> list[int]:
    rows = await db.all("SELECT id FROM agent_timeline WHERE uid IN (SELECT value FROM json_each(?))", (listed(uids),))
    return [row[0] for row in rows]


async def keep_tombstone(db: Database, entry: int) -> None:
    """An automatic tombstone is dropped in time, but one of `forget` stays."""
    await db.all("UPDATE agent_timeline SET reason = 'forgotten' WHERE id = ?", (entry,))


async def add_requests(db: Database, entry: int, project: str, requests: tuple[str, ...]) -> None:
    # Snapshot ids are each store's own, so a retry is answered with one that this store knows.
    generation = (await snapshots.current(db, project)).generation
    await db.many("INSERT OR IGNORE INTO store_requests VALUES (?, ?, ?)", [(r, entry, generation) for r in requests])


async def extend_lesson(db: Database, entry: int, expires_at: float | None) -> None:
    """Of two expiries the later one holds."""
    await db.all(
        """UPDATE agent_timeline SET expires_at = :expiry
           WHERE id = :entry AND temporal_state = 'FUTURE' AND expires_at IS NOT NULL
             AND ifnull(:expiry > expires_at, 1)""",
        {"entry": entry, "expiry": expires_at},
    )


async def fact(db: Database, uid: str) -> Row | None:
    return await db.one(
        "SELECT id, project, status = 'forgotten' AS forgotten FROM semantic_facts WHERE uid = ?", (uid,)
    )


async def catch_up(db: Database, fact: int, record: FactRecord, witnessed: bool) -> None:
    """Take the record's status if it is the later one. New evidence brings a retired fact back into use."""
    await db.all(
        """UPDATE semantic_facts SET status = :status, flips = :flips
           WHERE id = :fact AND (:flips > flips OR (:witnessed AND :flips = flips AND status = 'retired'))""",
        {"fact": fact, "status": record.status, "flips": record.flips, "witnessed": witnessed},
    )


async def earlier_rivals(db: Database, fact: int) -> list[int]:
    """The earlier live revisions of what this live fact supersedes."""
    rows = await db.all(
        """SELECT b.id FROM semantic_facts a JOIN semantic_facts b ON b.supersedes = a.supersedes
           WHERE a.id = ? AND b.id < a.id AND a.status = 'live' AND +b.status = 'live'""",
        (fact,),
    )
    return [row[0] for row in rows]


async def anchors_quoting(db: Database, fact: int) -> list[int]:
    """The anchors whose notice tells of a fix for this fact's failure."""
    rows = await db.all(
        """SELECT DISTINCT t.id FROM semantic_facts f
           CROSS JOIN semantic_facts g ON g.project = f.project AND g.diagnostic = f.diagnostic
           CROSS JOIN fact_evidence e ON e.fact_id = g.id CROSS JOIN agent_timeline t ON t.id = e.timeline_id
           WHERE f.id = ? AND f.type = 'fix' AND t.role = 'anchor' AND instr(t.learning_summary, 'went away after')""",
        (fact,),
    )
    return [row[0] for row in rows]


async def merge_contradiction(db: Database, record: ContradictionRecord, first: int, second: int) -> None:
    """Add it, or bring the one between the same two sides up to date. Of two resolutions the later one holds."""
    columns = f"first_{record.between}, second_{record.between}"
    values = vars(record) | {"first": first, "second": second}
    if await db.one(f"SELECT 1 FROM fact_contradictions WHERE ({columns}) = (:second, :first)", values):
        keep = {"first": "second", "second": "first"}.get(record.keep or "", record.keep)
        values |= {"first": second, "second": first, "keep": keep}
    await db.all(
        f"""INSERT INTO fact_contradictions (project, {columns}, reason, found_at)
            SELECT :project, :first, :second, :reason, :found_at
            WHERE NOT EXISTS (SELECT 1 FROM fact_contradictions WHERE ({columns}) = (:first, :second))""",
        values,
    )
    pair = f"({columns}) = (:first, :second)"
    await db.all(f"UPDATE fact_contradictions SET found_at = :found_at WHERE {pair} AND found_at > :found_at", values)
    # What the schema closed by itself, when one side left, yields to what somebody decided.
    await db.all(
        f"""UPDATE fact_contradictions SET keep = :keep, resolution = :resolution, resolved_at = :resolved_at
            WHERE {pair} AND :keep IS NOT NULL
              AND (keep IS NULL
                   OR ({decided(":resolution")}, :resolved_at) > ({decided("resolution")}, resolved_at))""",
        values,
    )
