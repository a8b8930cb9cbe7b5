"""One transaction's worth of work on the graph.

The backlog holds entries to place in their regions, entries to settle, and hubs to settle. A batch settles while all
around it holds still; whatever moves puts its neighbours and hubs on the backlog. Each link passes on at most a fifth
of a change, so the ripple dies out within a few places.
"""

import json
from collections.abc import Iterator

import numpy as np

from vlk.db.database import Database, Row
from vlk.episodes.sql import episodes
from vlk.graph import sql
from vlk.graph.rules import settling
from vlk.graph.rules.arrays import Floats, positions
from vlk.graph.rules.strengths import weigh
from vlk.model import StoreError
from vlk.revisions.sql import claims
from vlk.timeline.rules import regions
from vlk.timeline.sql import backlog

BATCH = 400
TOLERANCE = 1e-5  # a score that moved less is not written
_LEAST_COST = 15  # of any step, in entries
_PAUSE = 0.002
_PAUSE_AFTER_LOCKING = 0.025  # SQLite's waiting writers look this often, so none misses the gap


async def advance(db: Database, now: float) -> tuple[int, float | None]:
    """Returns how many entries' values moved, and how long to pause before going on, or None if all is at rest.

    Most of a step is reading and computing, so it first tries without the write lock, which its first write then
    takes. SQLite refuses that if another has written meanwhile; then it starts again with the lock.
    """
    try:
        async with db.read():
            moved, more = await _work(db, now)
        pause = _PAUSE
    except StoreError:
        async with db.write():
            moved, more = await _work(db, now)
        pause = _PAUSE_AFTER_LOCKING
    return moved, pause if more else None


async def _work(db: Database, now: float) -> tuple[int, bool]:
    moved = spent = 0
    while spent < BATCH // 2:
        if ids := await backlog.first(db, "settle", BATCH):
            moved += await _settle(db, ids)
            spent += len(ids) + _LEAST_COST
        elif ids := await backlog.first(db, "place", BATCH):
            await _place(db, ids)
            spent += len(ids)
        elif ids := await backlog.first(db, "hub", BATCH):
            # A hub costs as much as it has entries, so hubs wait until the entries are at rest.
            for region in ids:
                if (spent := spent + await _settle_hub(db, region, now)) >= BATCH:
                    break
        else:
            return moved, False
    return moved, True


async def _place(db: Database, ids: list[int]) -> None:
    await sql.place(db, [place for row in await sql.to_place(db, ids) for place in _places(row)])
    await backlog.done(db, "place", ids)
    await sql.unsettle_with_neighbours(db, ids)
    await sql.unsettle_hubs_of(db, ids)


def _places(row: Row) -> Iterator[tuple[int, str, int, bool]]:
    names = {
        regions.SESSION: row["session_id"],
        regions.FINGERPRINT: row["fingerprint"],
        regions.FILE: row["file_context"] or regions.file_named_by(row["source"] or ""),
        regions.PROPOSITION: row["proposition"],
    }
    for kind, name in names.items():
        if name:
            yield row["id"], kind, regions.region_of(row["project"], kind, name), kind in regions.ORDERED


async def _settle(db: Database, queued: list[int]) -> int:
    if not (nodes := await sql.nodes(db, queued)):
        await backlog.done(db, "settle", queued)
        return 0
    ids = np.array([node[0] for node in nodes])
    strength, before = np.array([node[1:3] for node in nodes], np.float32).T
    table = np.array([row[:] for row in await sql.links_into(db, ids.tolist())]).reshape(-1, 5)
    target, other, kinds = table[:, (0, 1, 4)].astype(np.int64).T
    score, weight = table[:, 2:4].astype(np.float32).T
    edges = settling.Links(positions(ids, target), positions(ids, other), score, weight)

    after = settling.settle(settling.inputs(strength), edges)
    shares = _as_json(settling.memberships(edges, kinds, (len(ids), len(regions.KINDS))))
    moved = np.abs(after - before) > TOLERANCE
    changed = [
        (value, share, node[0])
        for node, value, share, has_moved in zip(nodes, after.tolist(), shares, moved.tolist(), strict=True)
        if has_moved or share != node[3]
    ]
    await backlog.done(db, "settle", queued)
    await sql.save_scores(db, changed)
    await backlog.add(db, "settle", other[moved[edges.target] & (edges.origin < 0) & (other > 0)].tolist())
    await sql.unsettle_hubs_of(db, ids[moved].tolist())
    return len(changed)


def _as_json(shares: Floats) -> list[str]:
    rows = list(map(tuple, shares.astype(float).round(3).tolist()))
    texts = {
        row: json.dumps({kind: share for kind, share in zip(regions.KINDS, row, strict=True) if share})
        for row in set(rows)
    }
    return [texts[row] for row in rows]


async def _settle_hub(db: Database, region: int, now: float) -> int:
    """Returns what it cost, in entries."""
    if rows := await sql.claims_in(db, region):
        await _weigh_claims(db, rows, now)
    size, pull, weight, before = await sql.hub(db, region)
    await backlog.done(db, "hub", [region])
    if not size:
        await sql.drop_hub(db, region)
    # Only this share of a hub's move reaches its entries.
    elif abs((after := settling.hub_score(pull, weight)) - before) * settling.PULL > TOLERANCE:
        await sql.save_hub(db, region, after)
    return 2 + size // 8


async def _weigh_claims(db: Database, rows: list[Row], now: float) -> None:
    ids, sources, supports, live = np.array([row[:4] for row in rows], np.int64).T
    strength, disputed = weigh(np.zeros_like(ids), sources, supports > 0, live > 0)
    changed = strength != [row[4] for row in rows]
    if changed.any():
        await sql.save_strengths(db, zip(strength[changed].tolist(), ids[changed].tolist(), strict=True))
        await backlog.add(db, "settle", ids[changed].tolist())
    if disputed.any():  # forgetting one side of a contradiction may have left another pair
        (claim,) = (await episodes.get(db, [rows[0][0]])).values()
        await claims.review(db, claim.project, claim.episode.proposition or "", now)
