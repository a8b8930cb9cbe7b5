"""Bringing what the store has up to date from records. A statement that finds nothing new changes no row."""

import json

from vlk.db.database import Database, Row, listed
from vlk.episodes.sql import snapshots
from vlk.transfer.rules import DetailsRecord, FactRevision, SessionRecord, TellingRecord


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


async def catch_up(db: Database, fact: int, record: FactRevision, witnessed: bool) -> None:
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


async def add_fact_details(db: Database, fact: int, details: DetailsRecord) -> None:
    """A revision's details are set once, but it may be that only one of two stores has revoked it."""
    values = vars(details) | {"fact": fact, "rule": json.dumps(details.rule, ensure_ascii=False)}
    await db.all(
        """UPDATE semantic_facts SET rule = :rule, author = :author, holds = :holds
           WHERE id = :fact AND type IN ('fix', 'pattern') AND (rule, author) = ('{}', '')
             AND (:rule, :author, :holds) <> (rule, author, holds)""",
        values,
    )
    if details.revoked:
        await revoke_fact(db, fact)


async def revoke_fact(db: Database, fact: int) -> None:
    """What is revoked is no rival to another revision."""
    sql = "UPDATE semantic_facts SET status = 'revoked' WHERE id = ? AND status IN ('live', 'retired') RETURNING 1"
    if await db.all(sql, (fact,)):
        await db.all(
            "DELETE FROM fact_contradictions WHERE (first_fact = :id OR second_fact = :id) AND resolved_at IS NULL",
            {"id": fact},
        )


async def add_lesson_details(db: Database, entry: int, details: DetailsRecord) -> None:
    """A lesson that a person has given too is a person's."""
    values = vars(details) | {"entry": entry}
    await db.all(
        """UPDATE agent_timeline SET author = :author
           WHERE id = :entry AND role = 'lesson' AND :author <> '' AND author NOT IN (:author, 'person')""",
        values,
    )
    await db.all(
        """INSERT OR IGNORE INTO revocations SELECT id, :revoked_by, :revoked_for FROM agent_timeline
           WHERE id = :entry AND reason = 'revoked' AND :revoked_by <> ''""",
        values,
    )


async def add_telling(db: Database, fact: int, telling: TellingRecord) -> None:
    """It goes to the fact's latest revision. One from the team has lost its session, so its time alone names it."""
    latest = await db.value(
        """WITH RECURSIVE later (id) AS (
               SELECT ? UNION SELECT f.id FROM later JOIN semantic_facts f ON f.supersedes = later.id)
           SELECT json_group_array(id) FROM later""",
        (fact,),
    )
    values = vars(telling) | {"line": latest}
    same = """fact_id IN (SELECT value FROM json_each(:line)) AND told_at = :told_at
              AND (:origin <> '' OR (+session_id, agent, occasion) = (:session_id, :agent, :occasion))"""
    await db.all(
        f"""INSERT INTO tellings (
                fact_id, project, session_id, agent, occasion, tokens, told_at, tried_at, worked, compacted)
            SELECT (SELECT max(value) FROM json_each(:line)), :project, :session_id, :agent, :occasion, :tokens,
                   :told_at, :tried_at, :worked, :compacted
            WHERE NOT EXISTS (SELECT 1 FROM tellings WHERE {same})""",
        values,
    )
    await db.all(
        f"""UPDATE tellings SET tried_at = :tried_at, worked = :worked
            WHERE {same} AND :origin = '' AND worked IS NULL AND :worked IS NOT NULL""",
        values,
    )
