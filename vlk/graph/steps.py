"""One transaction's worth of work on the graph.

The backlog holds entries to place in their regions, hubs whose entries have changed, entries to settle, and hubs to
score. A batch settles while all around it holds still; whatever moves puts its neighbours and hubs on the backlog. Each
link passes on at most a fifth of a change, so the ripple dies out within a few places.
"""

import json
from functools import cache

import numpy as np

from vlk.db.database import Database, Row
from vlk.episodes.sql import episodes
from vlk.graph import sql
from vlk.graph.rules import settling
from vlk.graph.rules.arrays import Floats, Ints, numbers, positions
from vlk.graph.rules.strengths import weigh
from vlk.model import StoreError
from vlk.revisions.sql import claims
from vlk.timeline.rules import regions
from vlk.timeline.sql import backlog
from vlk.timeline.sql.backlog import Job

BATCH = 400
TOLERANCE = 2e-4  # a score that moved less is not written; the views show three decimals
_LEAST_COST = 15  # of any step, in entries
_PAUSE = 0.002
_PAUSE_AFTER_LOCKING = 0.025  # SQLite's waiting writers look this often, so none misses the gap


async def advance(db: Database, now: float, job: Job) -> tuple[int, Job | None, float]:
    """Returns how many entries' values moved, the job to go on with or None if all is at rest, and the pause till then.

    Most of a step is reading and computing, so it first tries without the write lock, which its first write then
    takes. SQLite refuses that if another has written meanwhile; then it starts again with the lock.
    """
    try:
        async with db.read():
            return *await _work(db, now, job), _PAUSE
    except StoreError:
        async with db.write():
            return *await _work(db, now, job), _PAUSE_AFTER_LOCKING


async def _work(db: Database, now: float, last: Job) -> tuple[int, Job | None]:
    moved = spent = 0
    while spent < BATCH // 2:
        # A job is finished before another begins. Hubs come in no order, so settling after each batch of them would
        # visit the same places again and again, all over the file.
        for job in (last, *backlog.GRAPH):
            if ids := await backlog.first(db, job, BATCH):
                break
        else:
            return moved, None
        match job:
            case "place":
                await _place(db, ids)
            case "hub":
                await _review_hubs(db, ids, now)
            case "settle":
                moved += await _settle(db, ids)
            case "score":
                await _score_hubs(db, ids)
        spent, last = spent + len(ids) + _LEAST_COST, job
    return moved, last


async def _place(db: Database, ids: list[int]) -> None:
    region_of, last, places = cache(regions.region_of), dict[int, int](), []
    for row in await sql.to_place(db, ids):
        for kind, name in _regions_named_in(row):
            region = region_of(row["project"], kind, name)
            if kind in regions.ORDERED:
                last[region] = (last.get(region) or await sql.last_position(db, region)) + 1
            places.append((row["id"], kind, region, last.get(region)))
    await sql.place(db, places)
    await backlog.done(db, "place", ids)
    await sql.unsettle(db, ids)
    await sql.queue_hubs_of(db, "hub", ids)


def _regions_named_in(row: Row) -> list[tuple[str, str]]:
    _, _, session, fingerprint, file, source, proposition = row
    names = (
        (regions.SESSION, session),
        (regions.FINGERPRINT, fingerprint),
        (regions.FILE, file or regions.file_named_by(source or "")),
        (regions.PROPOSITION, proposition),
    )
    return [(kind, name) for kind, name in names if name]


async def _review_hubs(db: Database, hubs: list[int], now: float) -> None:
    """Work out what follows from which entries a hub has: its old links, its reach, and its claims' strengths."""
    await backlog.add(db, "settle", await sql.cut_old_links(db, hubs))
    held = await sql.hub_sessions(db, hubs)
    reaches = {
        hub: reach for hub, kind, sessions, before in held if (reach := settling.reach_of(kind, sessions)) != before
    }
    await backlog.done(db, "hub", hubs)
    await sql.drop_hubs(db, set(hubs) - {row[0] for row in held})
    await sql.save_reaches(db, reaches)
    await sql.unsettle_entries_of(db, reaches)
    await backlog.add(db, "score", hubs)
    if rows := await sql.claims_in(db, hubs):
        await _weigh_claims(db, hubs, rows, now)


async def _weigh_claims(db: Database, hubs: list[int], rows: list[Row], now: float) -> None:
    ids, hub, sources, supports, live = np.array([row[:5] for row in rows], np.int64).T
    strength, disputed = weigh(positions(np.array(hubs), hub), sources, supports > 0, live > 0)
    changed = strength != [row[5] for row in rows]
    await sql.save_strengths(db, zip(strength[changed].tolist(), ids[changed].tolist(), strict=True))
    await backlog.add(db, "settle", ids[changed].tolist())
    # Forgetting one side of a contradiction may have left another pair.
    one_of_each = dict(zip(hub[disputed].tolist(), ids[disputed].tolist(), strict=True)).values()
    for claim in (await episodes.get(db, one_of_each)).values():
        await claims.review(db, claim.project, claim.episode.proposition or "", now)


async def _settle(db: Database, queued: list[int]) -> int:
    if not (nodes := await sql.nodes(db, queued)):
        await backlog.done(db, "settle", queued)
        return 0
    ids = np.array([node[0] for node in nodes])
    strength, before = np.array([node[1:3] for node in nodes], np.float32).T
    links, other, kinds, reach = await _links_into(db, ids)

    after = settling.settle(settling.inputs(strength, reach), links)
    shares = _as_json(settling.memberships(links, kinds, (len(ids), len(regions.KINDS))))
    moved = np.abs(after - before) > TOLERANCE
    changed = [
        (value, share, node[0])
        for node, value, share, has_moved in zip(nodes, after.tolist(), shares, moved.tolist(), strict=True)
        if has_moved or share != node[3]
    ]
    await backlog.done(db, "settle", queued)
    await sql.save_scores(db, changed)
    await backlog.add(db, "settle", set(other[moved[links.target] & (links.origin < 0)].tolist()) - {0})
    await sql.queue_hubs_of(db, "score", ids[moved].tolist())
    return len(changed)


async def _links_into(db: Database, ids: Ints) -> tuple[settling.Links, Ints, Ints, Floats]:
    """The links into these entries, each one's other end (0 for a hub) and kind, and each entry's reach."""
    entry, other, apart, kind = map(numbers, await sql.neighbour_links(db, ids.tolist()))
    origin = positions(ids, other)
    around = {row[0]: row[2] for row in await sql.nodes(db, list(set(other[origin < 0].tolist())))}
    score = np.zeros(len(other))
    score[origin < 0] = [around[each] for each in other[origin < 0].tolist()]

    to_hubs = np.array([row[:] for row in await sql.hub_links(db, ids.tolist())]).reshape(-1, 5)
    member, hub_kind = to_hubs[:, :2].astype(np.int64).T
    hub_weight, hub_score, hub_reach = to_hubs[:, 2:].T
    no_entry = np.zeros_like(member)
    links = settling.Links(
        positions(ids, np.concatenate((entry, member))),
        np.concatenate((origin, no_entry - 1)),
        np.concatenate((score, hub_score), dtype=np.float32),
        np.concatenate((1 / apart, hub_weight), dtype=np.float32),
    )
    reach = np.bincount(positions(ids, member), hub_reach, len(ids)).astype(np.float32)
    return links, np.concatenate((other, no_entry)), np.concatenate((kind, hub_kind)), reach


def _as_json(shares: Floats) -> list[str]:
    rows = list(map(tuple, shares.astype(float).round(3).tolist()))
    texts = {
        row: json.dumps({kind: share for kind, share in zip(regions.KINDS, row, strict=True) if share})
        for row in set(rows)
    }
    return [texts[row] for row in rows]


async def _score_hubs(db: Database, hubs: list[int]) -> None:
    moved = {
        hub: after
        for hub, pull, weight, before in await sql.hub_sums(db, hubs)
        # Only this share of a hub's move reaches its entries.
        if abs((after := settling.hub_score(pull, weight)) - before) * settling.PULL > TOLERANCE
    }
    await backlog.done(db, "score", hubs)
    await sql.save_hub_scores(db, moved)
    await sql.unsettle_entries_of(db, moved)
