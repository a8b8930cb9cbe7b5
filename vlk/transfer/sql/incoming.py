"""Writing records from an export or a teammate. A statement that finds nothing new changes no row."""

import json
from typing import Literal

from vlk.db.database import Database, Row, listed
from vlk.episodes.sql import snapshots
from vlk.model import Role, State
from vlk.transfer.rules import ContradictionRecord, EntryRecord, EpisodePart, FactRecord, SessionRecord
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


async def aim_for_id(db: Database, table: Literal["agent_timeline", "semantic_facts"], wanted: int) -> None:
    """Let the table's next row have this id, unless that or a higher one has been given out."""
    sql = "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ? RETURNING 1"
    if wanted > 1 and not await db.all(sql, (wanted - 1, table)):
        await db.all("INSERT INTO sqlite_sequence (seq, name) VALUES (?, ?)", (wanted - 1, table))


async def restore_history(db: Database, entry: int, record: EntryRecord, now: float) -> None:
    """Give an entry that has just arrived its own times and counts, and log its earlier moves before its arrival."""
    first, last = record.moves[0], record.moves[-1]
    values = vars(record) | {
        "entry": entry,
        "born": first.moved_at,
        "moved_at": last.moved_at,
        "reason": last.reason if len(record.moves) > 1 else None,
        "scanned": not (record.role is Role.LOG and record.state is State.PRESENT),
    }
    await db.all(
        """UPDATE agent_timeline
           SET sequence_order = iif(sequence_order = 1 OR :sequence_order > sequence_order,
                                    ifnull(:sequence_order, 1), sequence_order),
               created_at = ifnull(:created_at, datetime(:born, 'unixepoch')), tokens = ifnull(:tokens, tokens),
               scanned = :scanned, reason = ifnull(:reason, reason), moved_at = :moved_at
           WHERE id = :entry""",
        values,
    )
    await db.all(
        """UPDATE memory_metadata
           SET pinned = :pinned, first_seen = ifnull(:first_seen, :born), last_seen = ifnull(:last_seen, :born),
               recurrence = :recurrence, last_recalled = :last_recalled, recall_count = :recall_count,
               resolved_at = :resolved_at
           WHERE timeline_id = :entry""",
        values,
    )
    arrival = await db.value("DELETE FROM transitions WHERE timeline_id = ? RETURNING reason", (entry,))
    earlier = [None, *(move.state for move in record.moves[:-1])]
    log = [(entry, before, *move) for before, move in zip(earlier, record.moves, strict=True)]
    await db.many(
        "INSERT INTO transitions (timeline_id, from_state, to_state, reason, moved_at) VALUES (?, ?, ?, ?, ?)",
        [*log, (entry, None, record.state, arrival, now)],
    )


async def add_episode_tombstone(db: Database, entry: int, project: str, episode: EpisodePart) -> None:
    await db.all(
        """INSERT INTO episodes (
               timeline_id, project, episode_id, source, revision, outcome, cues, supersedes, metadata, source_region)
           VALUES (?, ?, ?, '', '', '', '[]', ?, '{}', 0) ON CONFLICT DO NOTHING""",
        (entry, project, episode.episode_id, episode.supersedes),
    )


async def keep_tombstone(db: Database, entry: int) -> None:
    """An automatic tombstone is dropped in time, but one of `forget` stays."""
    await db.all("UPDATE agent_timeline SET reason = 'forgotten' WHERE id = ?", (entry,))


async def keep_local(db: Database, entry: int, session: str) -> None:
    await db.all("UPDATE episodes SET local_to = ? WHERE timeline_id = ?", (session, entry))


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


async def add_fact(db: Database, record: FactRecord, now: float) -> int:
    added: int = await db.value(
        """INSERT INTO semantic_facts (uid, project, type, diagnostic, kind, subject, line, statement, changes, holds,
                                       status, flips, revision, supersedes, origin, created_at, last_used)
           VALUES (:uid, :project, :type, :diagnostic, :kind, :subject, :line, :statement, :changes, :holds, :status,
                   :flips, :revision, (SELECT id FROM semantic_facts WHERE uid = :supersedes AND project = :project),
                   :origin, :created_at, ifnull(:last_used, :now))
           RETURNING id""",
        vars(record) | {"changes": json.dumps(record.changes, ensure_ascii=False), "now": now},
    )
    return added


async def add_witnesses(db: Database, fact: int, record: FactRecord) -> None:
    await db.many(
        """INSERT OR IGNORE INTO fact_evidence (fact_id, witness, timeline_id, session_id, origin, seen_at)
           VALUES (:fact, :witness, (SELECT id FROM agent_timeline WHERE uid = :witness AND project = :project),
                   :session_id, :origin, :seen_at)""",
        [vars(witness) | {"fact": fact, "project": record.project} for witness in record.evidence],
    )


async def catch_up(db: Database, fact: int, record: FactRecord, witnessed: bool) -> None:
    """Take the record's status if it is the later one. New evidence brings a retired fact back into use."""
    await db.all(
        """UPDATE semantic_facts SET status = :status, flips = :flips
           WHERE id = :fact AND (:flips > flips OR (:witnessed AND :flips = flips AND status = 'retired'))""",
        {"fact": fact, "status": record.status, "flips": record.flips, "witnessed": witnessed},
    )


async def rival_revisions(db: Database, fact: int) -> list[int]:
    """The other live revisions of what this live fact supersedes."""
    rows = await db.all(
        """SELECT b.id FROM semantic_facts a JOIN semantic_facts b ON b.supersedes = a.supersedes
           WHERE a.id = ? AND b.id <> a.id AND a.status = 'live' AND +b.status = 'live'""",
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
