"""The graph's links, which follow from entries' places in regions."""

from collections.abc import Iterable

from vlk.db.database import Database, Row, listed
from vlk.timeline.rules.regions import HUB_SIZE, KINDS
from vlk.timeline.sql.backlog import Job
from vlk.tuples import NamedTuple

# From the place `a` to each neighbouring place `b`, and what that link weighs.
NEIGHBOURS = """
    places a CROSS JOIN places b ON b.region = a.region AND b.position BETWEEN a.position - 2 AND a.position + 2
                                AND b.position <> a.position
"""
_NEIGHBOUR_WEIGHT = "1.0 / abs(a.position - b.position)"
# The link from the place `a`, with its entry's metadata `m`, to its hub. A claim's follows its strength and side.
_HUB_WEIGHT = """
    iif(a.kind = 'proposition',
        max(m.strength, 0.05)
        * (SELECT iif(polarity = 'refute', -1, 1) FROM episodes WHERE timeline_id = m.timeline_id),
        1.0)
"""
_KIND = "CASE a.kind " + " ".join(f"WHEN '{kind}' THEN {number}" for number, kind in enumerate(KINDS)) + " END"
# Whether the entry at the place `b` holds what is linked to it there. A third of all logs are a fact's evidence, so
# they hold only the logs of their own failure.
_KEEPS_ITS_LINKS = """EXISTS (
    SELECT 1 FROM agent_timeline t JOIN memory_metadata m ON m.timeline_id = t.id WHERE t.id = b.timeline_id AND (
        m.pinned OR t.role = 'episode' OR (t.role = 'lesson' AND t.temporal_state = 'FUTURE')
        OR (b.kind = 'fingerprint' AND EXISTS (
            SELECT 1 FROM fact_evidence w JOIN semantic_facts f ON f.id = w.fact_id
            WHERE w.timeline_id = t.id AND f.status = 'live'))))
"""
_IDS = "(SELECT value FROM json_each(:ids))"


class Link(NamedTuple):
    """Another entry, and what joins it to the one in question."""

    entry: int
    kind: str  # source, session, fingerprint, file or proposition
    weight: float  # 1 or 0.5 for a neighbour; otherwise that entry's link to the hub, negative if it refutes


async def connected(db: Database, ids: Iterable[int]) -> set[int]:
    """Those that are linked to a pin, a live lesson or a stored episode, or show the failure of a live fact's evidence.

    Sharing a hub is a link, and an entry shares its own hubs.
    """
    rows = await db.all(
        f"""WITH held AS MATERIALIZED (
                SELECT region
                FROM (SELECT DISTINCT region FROM places WHERE timeline_id IN {_IDS} AND position IS NULL) r
                WHERE EXISTS (SELECT 1 FROM places b WHERE b.region = r.region AND {_KEEPS_ITS_LINKS}))
            SELECT a.timeline_id FROM places a WHERE a.timeline_id IN {_IDS} AND +a.region IN held
            UNION SELECT a.timeline_id FROM {NEIGHBOURS} WHERE a.timeline_id IN {_IDS} AND {_KEEPS_ITS_LINKS}""",
        {"ids": listed(ids)},
    )
    return {row[0] for row in rows}


async def neighbourhood(db: Database, entry: int, limit: int) -> list[Link]:
    """The entries linked to this one, each once: its neighbours, then the newest that share a hub with it."""
    values = {"entry": entry, "limit": limit + 1}
    rows = await db.all(
        f"SELECT b.timeline_id, a.kind, {_NEIGHBOUR_WEIGHT} FROM {NEIGHBOURS} WHERE a.timeline_id = :entry "
        "ORDER BY 3 DESC, a.kind DESC, 1",
        values,
    )
    for (region,) in await db.all("SELECT region FROM places WHERE timeline_id = :entry AND position IS NULL", values):
        rows += await db.all(
            f"""SELECT a.timeline_id, a.kind, {_HUB_WEIGHT} FROM places a JOIN memory_metadata m USING (timeline_id)
                WHERE a.region = :region AND a.position IS NULL ORDER BY a.timeline_id DESC LIMIT :limit""",
            values | {"region": region},
        )
    links: dict[int, Link] = {}
    for row in rows:
        if row[0] != entry:
            links.setdefault(row[0], Link(*row))
    return list(links.values())[:limit]


async def to_place(db: Database, ids: list[int]) -> list[Row]:
    """What decides the regions of these entries. Transcript records are left out: a source is all that they have."""
    return await db.all(
        f"""SELECT t.id, t.project, t.session_id, t.fingerprint, c.file_context, e.source, e.proposition
            FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id
            LEFT JOIN episodes e ON e.timeline_id = t.id
            WHERE t.id IN {_IDS} AND t.role <> 'transcript' AND t.temporal_state <> 'PURGED' ORDER BY t.id""",
        {"ids": listed(ids)},
    )


async def last_position(db: Database, region: int) -> int:
    return int(await db.value("SELECT ifnull(max(position), 0) FROM places WHERE region = ?", (region,)))


async def place(db: Database, places: Iterable[tuple[int, str, int, int | None]]) -> None:
    """Each is an entry, a kind, a region, and its position there if the region is ordered."""
    await db.many("INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?)", places)


async def nodes(db: Database, ids: list[int]) -> list[Row]:
    """Id, strength, connectivity and memberships, in order of id."""
    return await db.all(
        f"""SELECT t.id, m.strength, m.connectivity, m.memberships
            FROM agent_timeline t JOIN memory_metadata m ON m.timeline_id = t.id
            WHERE t.id IN {_IDS} AND t.temporal_state <> 'PURGED' ORDER BY t.id""",
        {"ids": listed(ids)},
    )


async def neighbour_links(db: Database, ids: list[int]) -> list[str]:
    """Four lists in step, with commas: each link's entry, its other end, how far apart they are, and its kind."""
    (row,) = await db.all(
        f"""SELECT group_concat(a.timeline_id), group_concat(b.timeline_id),
                   group_concat(abs(a.position - b.position)), group_concat({_KIND})
            FROM {NEIGHBOURS} WHERE a.timeline_id IN {_IDS}""",
        {"ids": listed(ids)},
    )
    return [column or "" for column in row]


async def hub_links(db: Database, ids: list[int]) -> list[Row]:
    """Each link's entry, the number of its kind, its weight, and its hub's score and reach."""
    return await db.all(
        f"""SELECT a.timeline_id, {_KIND}, {_HUB_WEIGHT}, ifnull(h.score, 0), ifnull(h.reach, 0)
            FROM places a JOIN memory_metadata m USING (timeline_id) LEFT JOIN hubs h ON h.region = a.region
            WHERE a.timeline_id IN {_IDS} AND a.position IS NULL""",
        {"ids": listed(ids)},
    )


async def save_scores(db: Database, rows: Iterable[tuple[float, str, int]]) -> None:
    """Write connectivity and memberships, each row ending with its entry's id."""
    await db.many(
        "UPDATE memory_metadata SET connectivity = ?, memberships = ?, evaluated = 0 WHERE timeline_id = ?", rows
    )


async def unsettle(db: Database, ids: list[int]) -> None:
    """Queue new entries, with those before them that they are linked to."""
    await db.all(
        f"""INSERT OR IGNORE INTO backlog SELECT 'settle', value FROM json_each(:ids)
            UNION ALL SELECT 'settle', b.timeline_id FROM (
                SELECT region, min(position) AS first FROM places
                WHERE timeline_id IN {_IDS} AND position IS NOT NULL GROUP BY region) a
            CROSS JOIN places b ON b.region = a.region AND b.position BETWEEN a.first - 2 AND a.first - 1""",
        {"ids": listed(ids)},
    )


async def queue_hubs_of(db: Database, job: Job, ids: Iterable[int]) -> None:
    await db.all(
        f"""INSERT OR IGNORE INTO backlog
            SELECT :job, region FROM places WHERE timeline_id IN {_IDS} AND position IS NULL""",
        {"job": job, "ids": listed(ids)},
    )


async def unsettle_entries_of(db: Database, regions: Iterable[int]) -> None:
    await db.all(
        f"INSERT OR IGNORE INTO backlog SELECT 'settle', timeline_id FROM places WHERE region IN {_IDS}",
        {"ids": listed(regions)},
    )


async def cut_old_links(db: Database, regions: list[int]) -> list[int]:
    """Take all but the newest entries off each hub of a fingerprint or a file, and return those that came off."""
    rows = await db.all(
        f"""DELETE FROM places WHERE (timeline_id, kind) IN (
                SELECT a.timeline_id, a.kind FROM json_each(:ids) CROSS JOIN places a
                ON a.region = value AND a.position IS NULL AND a.kind <> 'proposition' AND a.timeline_id <= (
                    SELECT timeline_id FROM places WHERE region = value AND position IS NULL
                    ORDER BY timeline_id DESC LIMIT 1 OFFSET {HUB_SIZE}))
            RETURNING timeline_id""",
        {"ids": listed(regions)},
    )
    return [row[0] for row in rows]


async def hub_sessions(db: Database, regions: list[int]) -> list[Row]:
    """For each hub that has entries: its region and kind, how many sessions they are of, and its stored reach."""
    return await db.all(
        f"""SELECT a.region, a.kind, count(DISTINCT t.session_id), (SELECT reach FROM hubs WHERE region = a.region)
            FROM places a CROSS JOIN agent_timeline t ON t.id = a.timeline_id WHERE a.region IN {_IDS} GROUP BY 1""",
        {"ids": listed(regions)},
    )


async def save_reaches(db: Database, reaches: dict[int, float]) -> None:
    await db.many("INSERT INTO hubs VALUES (?, 0, ?) ON CONFLICT DO UPDATE SET reach = excluded.reach", reaches.items())


async def drop_hubs(db: Database, regions: Iterable[int]) -> None:
    await db.all(f"DELETE FROM hubs WHERE region IN {_IDS}", {"ids": listed(regions)})


async def claims_in(db: Database, regions: list[int]) -> list[Row]:
    """Each claim's entry, region, source and side, whether it stands, and its stored strength."""
    return await db.all(
        f"""SELECT a.timeline_id, a.region, e.source_region, e.polarity = 'support', e.superseded_by IS NULL, m.strength
            FROM places a CROSS JOIN episodes e USING (timeline_id) CROSS JOIN memory_metadata m USING (timeline_id)
            WHERE a.region IN {_IDS} AND a.kind = 'proposition'""",
        {"ids": listed(regions)},
    )


async def save_strengths(db: Database, rows: Iterable[tuple[float, int]]) -> None:
    await db.many("UPDATE memory_metadata SET strength = ?, evaluated = 0 WHERE timeline_id = ?", rows)


async def hub_sums(db: Database, regions: list[int]) -> list[Row]:
    """Each hub's region, its S and W, and its stored score."""
    return await db.all(
        f"""SELECT h.region, total(m.connectivity * {_HUB_WEIGHT}), total(abs({_HUB_WEIGHT})), h.score
            FROM hubs h CROSS JOIN places a USING (region) CROSS JOIN memory_metadata m USING (timeline_id)
            WHERE h.region IN {_IDS} GROUP BY 1""",
        {"ids": listed(regions)},
    )


async def save_hub_scores(db: Database, scores: dict[int, float]) -> None:
    await db.many("UPDATE hubs SET score = ? WHERE region = ?", [(score, hub) for hub, score in scores.items()])
