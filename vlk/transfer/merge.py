"""Taking in records from an export or a teammate.

Every rule here only moves forward, so that neither the order of records nor their repetition changes the result.
"""

import time
from collections import Counter, deque
from contextlib import suppress
from typing import Literal

from vlk.db.database import Database, Row
from vlk.db.engine import Engine
from vlk.forget import erasing
from vlk.model import MACHINE, Role, State, StoreError
from vlk.revisions.sql import claims
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries
from vlk.transfer.newcomers import add_new
from vlk.transfer.reconciling import merge_contradiction
from vlk.transfer.rules import (
    ContradictionRecord,
    DetailsRecord,
    EntryRecord,
    EvidenceRecord,
    FactRevision,
    Record,
    ReopeningRecord,
    SessionRecord,
    TellingRecord,
    counted_as,
)
from vlk.transfer.sql import adding, incoming

Arrival = Literal[Reason.IMPORT, Reason.SYNC]

# Seconds. A hook that waits for the lock looks again at least every 25 ms, so it gets in at the first breath.
_SLICE = 0.08
_TOGETHER = 500  # records


async def merge_slice(db: Database, waiting: deque[Record], arrival: Arrival, now: float) -> Counter[str]:
    """Take records off the queue for as long as one transaction may last. Counts those that changed anything."""
    changed: Counter[str] = Counter()
    deadline = time.monotonic() + _SLICE
    while waiting:
        records = [waiting.popleft() for _ in range(min(_TOGETHER, len(waiting)))]
        added = await add_new(db, records, arrival, now)
        changed.update(counted_as(record.record) for record in added)
        for new in added:
            if isinstance(new, EntryRecord) and _has_episode_news(new):
                await _merge_entry(db, new, now)
        done, rows = set(map(id, added)), await incoming.rows_changed(db)
        for record in (record for record in records if id(record) not in done):
            await _merge(db, record, now)
            before, rows = rows, await incoming.rows_changed(db)
            changed[counted_as(record.record)] += rows != before
        if time.monotonic() > deadline:
            break
    del changed[""]
    return +changed


def _has_episode_news(record: EntryRecord) -> bool:
    part = record.episode
    return bool(part and (part.superseded_by or part.requests))


async def erase_forgotten(engine: Engine) -> None:
    """Erase the bytes of what tombstones took away. If the store is busy, the next cycle does."""
    with suppress(StoreError):
        await erasing.scrub(engine)


async def _merge(db: Database, record: Record, now: float) -> None:
    match record:
        case SessionRecord():
            await incoming.add_session(db, record)
        case EntryRecord():
            await _merge_entry(db, record, now)
        case EvidenceRecord():
            if (entry := await incoming.entry(db, record.entry)) is not None:
                await entries.add_evidence(db, entry["id"], await incoming.entry_ids(db, record.logs))
        case FactRevision():
            await _merge_fact(db, record, now)
        case DetailsRecord():
            if number := await _id_of(db, record.of, record.uid, record.project):
                add = incoming.add_fact_details if record.of == "fact" else incoming.add_lesson_details
                await add(db, number, record)
        case TellingRecord():
            if fact := await _id_of(db, "fact", record.fact, record.project, *[MACHINE] * (not record.origin)):
                await incoming.add_telling(db, fact, record)
        case ContradictionRecord() | ReopeningRecord():
            first, second = [
                await _id_of(db, record.between, uid, record.project) for uid in (record.first, record.second)
            ]
            if first and second:
                await merge_contradiction(db, record, first, second)


async def _id_of(db: Database, of: str, uid: str, *projects: str) -> int | None:
    """None unless the fact or entry is here, in one of these projects, and not forgotten."""
    found = await (incoming.fact if of == "fact" else incoming.entry)(db, uid)
    if found is None or found["forgotten"]:
        return None
    return found["id"] if found["project"] in projects else None


async def _merge_entry(db: Database, record: EntryRecord, now: float) -> None:
    known = await incoming.entry(db, record.uid)
    if known is None or known[1:4] != (record.project, record.role, record.private):
        return  # a record has no say over another project's entry, or one of another kind
    await _advance(db, known, record)
    if record.episode is None:
        return
    if _is_news(record.episode.superseded_by, known):
        await claims.retire(db, known["id"], record.episode.superseded_by or "", now)
    if record.episode.requests:
        await incoming.add_requests(db, known["id"], record.project, record.episode.requests)


def _is_news(winner: str | None, episode: Row) -> bool:
    """Of two episodes that supersede one, the lower id holds."""
    if winner is None or episode["forgotten"]:
        return False
    return episode["superseded_by"] is None or winner < episode["superseded_by"]


async def _advance(db: Database, known: Row, record: EntryRecord) -> None:
    """Make the moves that the other store has made since. Its ageing into PURGED is its own affair."""
    entry = known["id"]
    if known["temporal_state"] == State.PURGED:
        if record.is_forgotten and not known["forgotten"]:
            await incoming.keep_tombstone(db, entry)
        return
    if record.is_forgotten:
        await erasing.erase(db, erasing.Selection(entries=frozenset([entry])), record.moves[-1].moved_at)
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


async def _merge_fact(db: Database, record: FactRevision, now: float) -> None:
    known = await incoming.fact(db, record.uid)
    if known is None or known["forgotten"] or known["project"] != record.project:
        return
    if record.status == "revoked":
        await incoming.revoke_fact(db, known["id"])
    if record.is_forgotten:
        await erasing.erase(db, erasing.Selection(facts=frozenset([known["id"]])), now)
        return
    before = await incoming.rows_changed(db)
    await adding.add_witnesses(db, {known["id"]: record})
    await incoming.catch_up(db, known["id"], record, witnessed=await incoming.rows_changed(db) != before)
