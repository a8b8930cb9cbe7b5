"""Writing many entries and facts that the store does not have, in a few statements."""

import json
from collections.abc import Iterable, Mapping

from vlk.db.database import Database, listed
from vlk.model import Role, State
from vlk.text import opposition
from vlk.text.times import utc
from vlk.text.tokens import estimate
from vlk.timeline.rules.transitions import Reason
from vlk.transfer.rules import EntryRecord, FactRevision, KnowhowRecord

_GIVEN = "(SELECT value FROM json_each(?))"
_USE = ("pinned", "first_seen", "last_seen", "recurrence", "last_recalled", "recall_count", "resolved_at")


async def held(db: Database, table: str, uids: Iterable[str]) -> set[str]:
    return {row[0] for row in await db.all(f"SELECT uid FROM {table} WHERE uid IN {_GIVEN}", (listed(uids),))}


async def held_episodes(db: Database, names: Iterable[str]) -> set[tuple[str, str]]:
    """Each with its project."""
    rows = await db.all(f"SELECT episode_id, project FROM episodes WHERE episode_id IN {_GIVEN}", (listed(names),))
    return {(row[0], row[1]) for row in rows}


async def corrected_episodes(db: Database, names: Iterable[str]) -> set[str]:
    """Those whose correction has come before them."""
    sql = f"SELECT supersedes FROM episodes WHERE supersedes IS NOT NULL AND supersedes IN {_GIVEN}"
    return {row[0] for row in await db.all(sql, (listed(names),))}


async def last_ids(db: Database) -> tuple[int, int]:
    """The highest ids that an entry and a fact have had."""
    last = {row[0]: row[1] for row in await db.all("SELECT name, seq FROM sqlite_sequence")}
    return last.get("agent_timeline", 0), last.get("semantic_facts", 0)


async def own_entries(db: Database, ids: Iterable[int]) -> set[int]:
    """Those of the ids that entries have which were not imported."""
    rows = await db.all(
        f"""SELECT id FROM agent_timeline t WHERE id IN {_GIVEN}
            AND NOT EXISTS (SELECT 1 FROM transitions WHERE timeline_id = t.id AND reason = 'import')""",
        (listed(ids),),
    )
    return {row[0] for row in rows}


async def add_entries(db: Database, records: Mapping[int, EntryRecord], arrival: Reason, now: float) -> None:
    """Add each under its id, with its own times and counts."""
    content, orders = await db.value("SELECT ifnull(max(id), 0) FROM memory_contents"), await _last_orders(db, records)
    contents, rows = [], []
    for entry, record in records.items():
        session, content = (record.project, record.session_id), content + 1
        orders[session] = _order_after(orders[session], record.sequence_order)
        contents.append((content, record.raw_log, record.file_context, record.tool_payload))
        rows.append((entry, content, *session, orders[session], *_entry_row(record, arrival)))
    await db.insert("memory_contents (id, raw_log, file_context, tool_payload)", contents)
    await db.insert(
        """agent_timeline (id, content_id, project, session_id, sequence_order, uid, role, origin, private,
                           learning_summary, constraint_type, fingerprint, expires_at, tokens,
                           temporal_state, reason, moved_at, created_at, scanned)""",
        rows,
    )
    await _link_revisions(db, records)
    await _restore_use(db, records)
    await _restore_moves(db, records, arrival, now)


async def _last_orders(db: Database, records: Mapping[int, EntryRecord]) -> dict[tuple[str, str], int | None]:
    sessions = list({(record.project, record.session_id) for record in records.values()})
    rows = await db.all(
        """SELECT (SELECT max(sequence_order) FROM agent_timeline
                   WHERE project IN (json_extract(value, '$[0]'), '') AND session_id = json_extract(value, '$[1]'))
           FROM json_each(?)""",
        (listed(sessions),),
    )
    return {session: row[0] for session, row in zip(sessions, rows, strict=True)}


def _order_after(last: int | None, wanted: int | None) -> int:
    if wanted is None:
        return (last or 0) + 1
    return wanted if last is None else max(wanted, last + 1)


def _entry_row(it: EntryRecord, arrival: Reason) -> tuple[object, ...]:
    state, reason, moved_at = it.moves[-1]
    tokens = estimate(it.learning_summary or it.raw_log) if it.tokens is None else it.tokens
    says = (it.learning_summary, it.constraint_type, it.fingerprint or _topic_of(it), it.expires_at, tokens)
    moved = (state.value, (reason if it.moves[1:] else arrival).value, moved_at)
    scanned = (it.role, state) != (Role.LOG, State.PRESENT)
    created_at = it.created_at or utc(it.moves[0].moved_at)
    return (it.uid, it.role.value, it.origin, int(it.private), *says, *moved, created_at, int(scanned))


async def _link_revisions(db: Database, records: Mapping[int, EntryRecord]) -> None:
    await db.many(
        """UPDATE agent_timeline
           SET supersedes = (SELECT id FROM agent_timeline WHERE uid = ? AND project = ? AND id < ?) WHERE id = ?""",
        [(it.supersedes, it.project, number, number) for number, it in records.items() if it.supersedes],
    )


def _topic_of(record: EntryRecord) -> str | None:
    is_lesson = record.role is Role.LESSON and record.learning_summary is not None
    return opposition.topic(record.learning_summary or "") if is_lesson else None


async def _restore_use(db: Database, records: Mapping[int, EntryRecord]) -> None:
    await db.many(
        """UPDATE memory_metadata
           SET pinned = :pinned, first_seen = ifnull(:first_seen, :born), last_seen = ifnull(:last_seen, :born),
               recurrence = :recurrence, last_recalled = :last_recalled, recall_count = :recall_count,
               resolved_at = :resolved_at
           WHERE timeline_id = :entry""",
        [
            vars(record) | {"entry": entry, "born": record.moves[0].moved_at}
            for entry, record in records.items()
            if record.moves[1:] or not record.model_fields_set.isdisjoint(_USE)
        ],
    )


async def _restore_moves(db: Database, records: Mapping[int, EntryRecord], arrival: Reason, now: float) -> None:
    """Log each entry's earlier moves before its arrival."""
    log: list[tuple[object, ...]] = []
    for entry, record in records.items():
        before = None
        for state, reason, moved_at in record.moves:
            log.append((entry, before, state.value, reason.value, moved_at))
            before = state.value
        log.append((entry, None, before, arrival.value, now))
    await db.all("DELETE FROM transitions WHERE timeline_id >= ?", (min(records),))
    await db.insert("transitions (timeline_id, from_state, to_state, reason, moved_at)", log)


async def add_episode_tombstone(db: Database, entry: int, project: str, name: str, supersedes: str | None) -> None:
    await db.all(
        """INSERT INTO episodes (
               timeline_id, project, episode_id, source, revision, outcome, cues, supersedes, metadata, source_region)
           VALUES (?, ?, ?, '', '', '', '[]', ?, '{}', 0) ON CONFLICT DO NOTHING""",
        (entry, project, name, supersedes),
    )


async def add_facts(db: Database, records: Mapping[int, FactRevision], now: float) -> None:
    """Add each under its id."""
    into = """semantic_facts (id, uid, project, type, diagnostic, kind, subject, line, statement, changes, holds,
                              status, flips, revision, origin, created_at, last_used, rule, author, supersedes)"""
    await db.insert(into, [(*_fact_row(fact, it, now), None) for fact, it in records.items() if not it.supersedes])
    # A revision goes in with its link, on which the schema passes on the track record of the one before.
    for fact, record in records.items():
        if record.supersedes:
            before = await db.value(
                "SELECT id FROM semantic_facts WHERE uid = ? AND project = ? AND id < ?",
                (record.supersedes, record.project, fact),
            )
            await db.insert(into, [(*_fact_row(fact, record, now), before)])
    await add_witnesses(db, records)


_as_json = json.JSONEncoder(ensure_ascii=False).encode


def _fact_row(fact: int, it: FactRevision, now: float) -> tuple[object, ...]:
    about = (fact, it.uid, it.project, it.type, it.diagnostic, it.kind, it.subject, it.line, it.statement)
    standing = (int(it.holds), it.status, it.flips, it.revision, it.origin, it.created_at)
    last_used = now if it.last_used is None else it.last_used
    own = (_as_json(it.rule), it.author) if isinstance(it, KnowhowRecord) else ("{}", "")
    return (*about, _as_json(it.changes), *standing, last_used, *own)


async def add_witnesses(db: Database, records: Mapping[int, FactRevision]) -> None:
    witnesses = [(fact, record.project, seen) for fact, record in records.items() for seen in record.evidence]
    rows = await db.all(
        f"SELECT uid, project, id FROM agent_timeline WHERE uid IN {_GIVEN}",
        (listed(seen.log or seen.witness for *_, seen in witnesses),),
    )
    logs = {(row[0], row[1]): row[2] for row in rows}
    await db.insert(
        "fact_evidence (fact_id, witness, timeline_id, session_id, origin, seen_at)",
        [
            (
                fact,
                seen.witness,
                logs.get((seen.log or seen.witness, project)),
                seen.session_id,
                seen.origin,
                seen.seen_at,
            )
            for fact, project, seen in witnesses
        ],
        "ON CONFLICT DO NOTHING",
    )
