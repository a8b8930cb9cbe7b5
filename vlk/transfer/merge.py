"""Taking in records from an export or a teammate.

Every rule here only moves forward, so that neither the order of records nor their repetition changes the result.
"""

import time
from collections import Counter, deque
from contextlib import suppress
from typing import Literal

from vlk.db.database import Database, Row
from vlk.db.engine import Engine
from vlk.episodes.sql import episodes
from vlk.forget import erasing
from vlk.forget import sql as erasure
from vlk.lessons.keeping import find_opposition
from vlk.model import Role, Scope, State, StoreError
from vlk.revisions.sql import claims, contradictions
from vlk.text import opposition
from vlk.text.tokens import estimate
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries
from vlk.transfer.rules import ContradictionRecord, EntryRecord, EvidenceRecord, FactRecord, Record, SessionRecord
from vlk.transfer.sql import incoming

Arrival = Literal[Reason.IMPORT, Reason.SYNC]

# Seconds. A hook that waits for the lock looks again at least every 25 ms, so it gets in at the first breath.
_SLICE = 0.08


async def merge_slice(db: Database, waiting: deque[Record], arrival: Arrival, now: float) -> Counter[str]:
    """Take records off the queue for as long as one transaction may last. Counts those that changed anything."""
    changed: Counter[str] = Counter()
    deadline, rows = time.monotonic() + _SLICE, await incoming.rows_changed(db)
    while waiting:
        record = waiting.popleft()
        await _merge(db, record, arrival, now)
        before, rows = rows, await incoming.rows_changed(db)
        changed[record.record] += rows != before
        if time.monotonic() > deadline:
            break
    return +changed


async def erase_forgotten(engine: Engine) -> None:
    """Erase the bytes of what tombstones took away. If the store is busy, the next cycle does."""
    with suppress(StoreError):
        await erasing.scrub(engine)


async def _merge(db: Database, record: Record, arrival: Arrival, now: float) -> None:
    match record:
        case SessionRecord():
            await incoming.add_session(db, record)
        case EntryRecord():
            await _merge_entry(db, record, arrival, now)
        case EvidenceRecord():
            if (entry := await incoming.entry(db, record.entry)) is not None:
                await entries.add_evidence(db, entry["id"], await incoming.entry_ids(db, record.logs))
        case FactRecord():
            await _merge_fact(db, record, now)
        case ContradictionRecord():
            find = incoming.fact if record.between == "fact" else incoming.entry
            sides = [await find(db, uid) for uid in (record.first, record.second)]
            ids = [side["id"] for side in sides if side and side["project"] == record.project and not side["forgotten"]]
            if len(ids) == 2:
                await incoming.merge_contradiction(db, record, *ids)


async def _merge_entry(db: Database, record: EntryRecord, arrival: Arrival, now: float) -> None:
    if (known := await incoming.entry(db, record.uid)) is None:
        entry = await _add_entry(db, record, arrival, now)
    elif (known["project"], known["role"], known["private"]) == (record.project, record.role, record.private):
        entry = known["id"]
        await _advance(db, known, record)
    else:
        return  # a record has no say over another project's entry, or one of another kind
    if entry is None or record.episode is None:
        return
    winner, current = record.episode.superseded_by, known and known["superseded_by"]
    if winner and (not current or winner < current) and not (known and known["forgotten"]):
        await claims.retire(db, entry, winner, now)
    if record.episode.requests:
        await incoming.add_requests(db, entry, record.project, record.episode.requests)


async def _add_entry(db: Database, record: EntryRecord, arrival: Arrival, now: float) -> int | None:
    scope, part, born = Scope(record.project, record.session_id), record.episode, record.moves[0].moved_at
    await incoming.aim_for_id(db, "agent_timeline", record.id)
    if part and record.state is not State.PURGED:
        episode = part.with_text(record.raw_log)
        entry = await episodes.add(
            db, scope, episode, born, arrival, role=record.role, origin=record.origin, uid=record.uid
        )
        if entry is None:
            return None
        if part.local_to is not None:
            await incoming.keep_local(db, entry, part.local_to)
    else:
        entry = await entries.add(db, scope, await _draft(db, record, arrival), born)
        if part:
            await incoming.add_episode_tombstone(db, entry, record.project, part)
    await incoming.restore_history(db, entry, record, now)
    if record.role is Role.LESSON and record.state is State.FUTURE and record.learning_summary:
        await find_opposition(db, scope, entry, record.learning_summary, born)
    return entry


async def _draft(db: Database, record: EntryRecord, arrival: Arrival) -> entries.Draft:
    summary, fingerprint = record.learning_summary, record.fingerprint
    if arrival is Reason.SYNC and summary:
        fingerprint = opposition.topic(summary)
    older = await incoming.entry(db, record.supersedes) if record.supersedes else None
    return entries.Draft(
        record.role,
        record.state,
        arrival,
        record.raw_log,
        record.file_context,
        record.tool_payload,
        summary,
        record.constraint_type,
        fingerprint,
        record.expires_at,
        estimate(summary or record.raw_log) if record.tokens is None else record.tokens,
        record.private,
        older["id"] if older and older["project"] == record.project else None,
        record.uid,
        record.origin,
    )


async def _advance(db: Database, known: Row, record: EntryRecord) -> None:
    """Make the moves that the other store has made since. Its ageing into PURGED is its own affair."""
    entry = known["id"]
    if known["temporal_state"] == State.PURGED:
        if record.is_forgotten and not known["forgotten"]:
            await incoming.keep_tombstone(db, entry)
        return
    if record.is_forgotten:
        await _forget_entries(db, [entry], record.moves[-1].moved_at)
        return
    for state, reason, moved_at in record.moves[1:]:
        if (
            state is State.PAST
            and await entries.move(db, [entry], state, reason, moved_at)
            and reason is Reason.REVOKED
        ):
            await entries.set_pinned(db, entry, False)
    if record.role is Role.LESSON and record.state is State.FUTURE:
        await incoming.extend_lesson(db, entry, record.expires_at)


async def _forget_entries(db: Database, ids: list[int], now: float) -> None:
    await erasure.blank_excerpts(db, ids)
    await erasure.drop_traces(db, ids, ())
    await entries.move(db, ids, State.PURGED, Reason.FORGOTTEN, now)
    await erasing.request_scrub(db)


async def _merge_fact(db: Database, record: FactRecord, now: float) -> None:
    if (known := await incoming.fact(db, record.uid)) is None:
        await incoming.aim_for_id(db, "semantic_facts", record.id)
        fact = await incoming.add_fact(db, record, now)
        await incoming.add_witnesses(db, fact, record)
        for rival in await incoming.rival_revisions(db, fact) if record.supersedes else ():
            await contradictions.add(db, record.project, "fact", rival, fact, "two corrections of one fact", now)
    elif known["forgotten"] or known["project"] != record.project:
        return
    elif record.is_forgotten:
        if anchors := await incoming.anchors_quoting(db, known["id"]):
            await _forget_entries(db, anchors, now)
        await erasure.forget_facts(db, [known["id"]])
        await erasing.request_scrub(db)
    else:
        before = await incoming.rows_changed(db)
        await incoming.add_witnesses(db, known["id"], record)
        await incoming.catch_up(db, known["id"], record, witnessed=await incoming.rows_changed(db) != before)
