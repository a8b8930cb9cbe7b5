"""Turning what waits in the outbox into what leaves the machine."""

from collections.abc import Iterator

from vlk.db.database import Database
from vlk.db.plain import run_now
from vlk.model import VlkError
from vlk.team import sql
from vlk.team.boundary import Parcel, pack
from vlk.team.folders import Folders
from vlk.team.sql import Membership, Waiting
from vlk.transfer.sql import outgoing
from vlk.tuples import NamedTuple

_BATCH_ROWS, _BATCH_BYTES = 200, 1024 * 1024


class Shipment(NamedTuple):
    rows: list[Waiting]  # all that it deals with
    parcels: list[Parcel]
    held: dict[int, str]  # a row whose record must stay -> which record that is, and why
    tombstones: list[int]  # their rows
    sent: list[int]  # a row for each item among the parcels


def batches(db: Database, member: Membership) -> Iterator[Shipment]:
    """Everything that waits, in the order in which it happened. Nothing is written."""
    after = 0
    while (batch := run_now(_next_batch(db, member, after))).rows:
        yield batch
        after = batch.rows[-1].id


async def _next_batch(db: Database, member: Membership, after: int) -> Shipment:
    batch, size = Shipment([], [], {}, [], []), 0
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
            if same := changes.pop((row.record, row.item), None):
                size += _load(batch, row, await _records(db, same), member.name, folders)
    return batch


def _load(batch: Shipment, row: Waiting, records: list[outgoing.Fields], name: str, folders: Folders) -> int:
    """Add all of one item's records or none, and return their size."""
    try:
        parcels = pack(records, name, folders)
    except VlkError as why:
        batch.held[row.id] = f"{records[0].get('role', row.record)} {row.item}: {why}"
        return 0
    if parcels:
        batch.parcels.extend(parcels)
        batch.sent.append(row.id)
        batch.tombstones.extend([row.id] * parcels[0].tombstone)
    return sum(len(parcel.body) for parcel in parcels)


async def _records(db: Database, same: list[Waiting]) -> list[outgoing.Fields]:
    """The item that these rows are about, as it is now."""
    _, record, item, _ = same[0]
    match record:
        case "entry":
            found = await outgoing.entries(db, [item])
        case "contradiction":
            found = await outgoing.contradictions(db, [item], for_team=True)
        case "telling":
            found = await outgoing.tellings(db, [item], for_team=True)
        case "fact":
            if found := await outgoing.facts(db, [item]):
                news = [row.witness for row in same if row.witness]
                found[item][0]["evidence"] = await outgoing.witnesses(db, item, news)
    return found.get(item, [])
