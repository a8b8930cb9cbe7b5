"""The graph's links, which follow from entries' places in regions."""

from collections.abc import Iterable

from vlk.db.database import Database, Row, listed
from vlk.timeline.rules.regions import KINDS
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
_KEEPS_ITS_LINKS = """EXISTS (
    SELECT 1 FROM agent_timeline t JOIN memory_metadata m ON m.timeline_id = t.id WHERE t.id = b.timeline_id AND (
        m.pinned OR t.role = 'episode' OR (t.role = 'lesson' AND t.temporal_state = 'FUTURE') OR EXISTS (
            SELECT 1 FROM fact_evidence w JOIN semantic_facts f ON f.id = w.fact_id
            WHERE w.timeline_id = t.id AND f.status = 'live')))
"""
_IDS = "(SELECT value FROM json_each(:ids))"


class Link(NamedTuple):
    """Another entry, and what joins it to the one in question."""

    entry: int
    kind: str  # source, session, fingerprint, file or proposition
    weight: float  # 1 or 0.5 for a neighbour; otherwise that entry's link to the hub, negative if it refutes


async def connected(db: Database, ids: Iterable[int]) -> set[int]:
    """Those with a direct link to a pin, a live lesson, a live fact's evidence or a stored episode.

    Sharing a hub is a direct link, and an entry that is itself one of those four shares its own hubs.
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


async def place(db: Database, places: Iterable[tuple[int, str, int, bool]]) -> None:
    """Put entries in regions, each given as entry, kind, region and whether the region is ordered."""
    await db.many(
        """INSERT OR IGNORE INTO places
           SELECT entry, kind, r, iif(ordered, (SELECT ifnull(max(position), 0) + 1 FROM places WHERE region = r), NULL)
           FROM (SELECT ? AS entry, ? AS kind, ? AS r, ? AS ordered)""",
        places,
    )


async def nodes(db: Database, ids: list[int]) -> list[Row]:
    """Id, strength, connectivity and memberships, in order of id."""
    return await db.all(
        f"""SELECT t.id, m.strength, m.connectivity, m.memberships
            FROM agent_timeline t JOIN memory_metadata m ON m.timeline_id = t.id
            WHERE t.id IN {_IDS} AND t.temporal_state <> 'PURGED' ORDER BY t.id""",
        {"ids": listed(ids)},
    )


async def links_into(db: Database, ids: list[int]) -> list[Row]:
    """Each link's entry, its other end (0 for a hub), that end's score, its weight and the number of its kind."""
    return await db.all(
        f"""SELECT a.timeline_id, b.timeline_id, m.connectivity, {_NEIGHBOUR_WEIGHT}, {_KIND}
            FROM {NEIGHBOURS} CROSS JOIN memory_metadata m ON m.timeline_id = b.timeline_id
            WHERE a.timeline_id IN {_IDS}
            UNION ALL
            SELECT a.timeline_id, 0, ifnull(h.score, 0), {_HUB_WEIGHT}, {_KIND}
            FROM places a JOIN memory_metadata m USING (timeline_id) LEFT JOIN hubs h ON h.region = a.region
            WHERE a.timeline_id IN {_IDS} AND a.position IS NULL""",
        {"ids": listed(ids)},
    )


async def save_scores(db: Database, rows: Iterable[tuple[float, str, int]]) -> None:
    """Write connectivity and memberships, each row ending with its entry's id."""
    await db.many(
        "UPDATE memory_metadata SET connectivity = ?, memberships = ?, evaluated = 0 WHERE timeline_id = ?", rows
    )


async def unsettle_hubs_of(db: Database, ids: Iterable[int]) -> None:
    await db.all(
        f"""INSERT OR IGNORE INTO backlog
            SELECT 'hub', region FROM places WHERE timeline_id IN {_IDS} AND position IS NULL""",
        {"ids": listed(ids)},
    )


async def unsettle_with_neighbours(db: Database, ids: Iterable[int]) -> None:
    await db.all(
        f"""INSERT OR IGNORE INTO backlog SELECT 'settle', value FROM json_each(:ids)
            UNION ALL SELECT 'settle', b.timeline_id FROM {NEIGHBOURS} WHERE a.timeline_id IN {_IDS}""",
        {"ids": listed(ids)},
    )


async def claims_in(db: Database, region: int) -> list[Row]:
    """If the region is a proposition: each claim's entry, source, side, whether it stands, and its stored strength."""
    return await db.all(
        """SELECT a.timeline_id, e.source_region, e.polarity = 'support', e.superseded_by IS NULL, m.strength
           FROM places a CROSS JOIN episodes e USING (timeline_id) CROSS JOIN memory_metadata m USING (timeline_id)
           WHERE a.region = ? AND a.kind = 'proposition'""",
        (region,),
    )


async def save_strengths(db: Database, rows: Iterable[tuple[float, int]]) -> None:
    await db.many("UPDATE memory_metadata SET strength = ?, evaluated = 0 WHERE timeline_id = ?", rows)


async def hub(db: Database, region: int) -> tuple[int, float, float, float]:
    """A hub's number of entries, its S and W, and its stored score."""
    (row,) = await db.all(
        f"""SELECT count(*), total(score * weight), total(abs(weight)),
                   ifnull((SELECT score FROM hubs WHERE region = :region), 0)
            FROM (SELECT m.connectivity AS score, {_HUB_WEIGHT} AS weight
                  FROM places a JOIN memory_metadata m USING (timeline_id) WHERE a.region = :region)""",
        {"region": region},
    )
    return row[0], row[1], row[2], row[3]


async def save_hub(db: Database, region: int, score: float) -> None:
    """Write a hub's new score, which unsettles its entries."""
    await db.all("INSERT OR REPLACE INTO hubs VALUES (?, ?)", (region, score))
    await db.all("INSERT OR IGNORE INTO backlog SELECT 'settle', timeline_id FROM places WHERE region = ?", (region,))


async def drop_hub(db: Database, region: int) -> None:
    await db.all("DELETE FROM hubs WHERE region = ?", (region,))
