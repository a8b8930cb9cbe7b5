"""Turning what waits in the outbox into what leaves the machine."""

from collections.abc import Iterator

from vlk.db.database import Database
from vlk.db.plain import run_now
from vlk.model import VlkError
from vlk.team import sql
from vlk.team.boundary import Folders, Parcel, pack
from vlk.team.sql import Membership, Waiting
from vlk.transfer.sql import outgoing
from vlk.tuples import NamedTuple

_BATCH_ROWS, _BATCH_BYTES = 200, 1024 * 1024


class Shipment(NamedTuple):
    rows: list[Waiting]  # all that it deals with
    parcels: list[Parcel]
    held: dict[int, str]  # a row whose record must stay -> which record that is, and why
    tombstones: list[int]  # their rows


def batches(db: Database, member: Membership) -> Iterator[Shipment]:
    """Everything that waits, in the order in which it happened. Nothing is written."""
    after = 0
    while (batch := run_now(_next_batch(db, member, after))).rows:
        yield batch
        after = batch.rows[-1].id


async def _next_batch(db: Database, member: Membership, after: int) -> Shipment:
    batch, size = Shipment([], [], {}, []), 0
    async with db.read():
        if not (rows := await sql.waiting(db, member.project, after, _BATCH_ROWS)):
            return batch
        folders = Folders.here(await sql.worktrees(db, member.project))
        changes: dict[tuple[str, int], list[Waiting]] = {}
        for row in rows:
            changes.setdefault((row.record, row.item), []).append(row)
        for row in rows:
            if size > _BATCH_BYTES:
                break
            batch.rows.append(row)
            if not (same := changes.pop((row.record, row.item), None)) or not (fields := await _fields(db, same)):
                continue
            try:
                parcel = pack(fields, member.name, folders)
            except VlkError as why:
                batch.held[row.id] = f"{fields.get('role', row.record)} {row.item}: {why}"
                continue
            if parcel:
                batch.parcels.append(parcel)
                batch.tombstones.extend([row.id] * parcel.tombstone)
                size += len(parcel.body)
    return batch


async def _fields(db: Database, same: list[Waiting]) -> outgoing.Fields | None:
    """The record that these rows are about, as it is now."""
    record, item = same[0].record, same[0].item
    if record == "entry":
        return (await outgoing.entries(db, [item])).get(item)
    if record == "contradiction":
        return (await outgoing.contradictions(db, [item], for_team=True)).get(item)
    evidence = await outgoing.witnesses(db, item, [row.witness for row in same if row.witness])
    return (await outgoing.facts(db, [item]))[item] | {"evidence": evidence}
