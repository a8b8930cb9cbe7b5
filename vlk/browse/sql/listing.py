"""Pages of the timeline, and all that is known about one entry."""

from collections.abc import Iterable

from vlk.db.database import Database, Row, listed
from vlk.model import Role, State
from vlk.timeline.sql.conditions import HAS_TIME_LEFT
from vlk.tuples import NamedTuple

EXCERPT = 4000  # characters of each text in a list

# The `+` keeps SQLite walking the timeline by id, where it can stop at the end of a page.
IN_PROJECT = "(:project IS NULL OR +t.project IN (:project, ''))"
# A constraint stays in FUTURE until the next cycle, though nobody is told it once its time is up.
UNEXPIRED = f"EXISTS (SELECT 1 FROM memory_metadata m WHERE m.timeline_id = t.id AND (m.pinned OR {HAS_TIME_LEFT}))"
LAST_ID = 2**63 - 1


class Item(NamedTuple):
    """An entry as a list shows it. Times are seconds since 1970, except `created_at`, which is UTC text."""

    id: int
    project: str
    session_id: str
    role: Role
    temporal_state: State
    reason: str  # of its last move
    raw_log: str  # a long one has its middle left out
    learning_summary: str | None
    constraint_type: str | None
    file_context: str | None
    fingerprint: str | None
    tokens: int
    pinned: bool
    private: bool
    occurrences: int
    origin: str
    created_at: str
    last_seen: float
    moved_at: float
    expires_at: float | None
    anchor: int | None  # of the loop that this log was part of
    author: str  # of a lesson: person or agent, or empty if that is unknown


class Filter(NamedTuple):
    """Which entries to list. Without `roles` and `states`: all but transcript records and tombstones."""

    project: str | None = None
    session: str | None = None
    states: tuple[State, ...] = ()
    roles: tuple[Role, ...] = ()
    since: float | None = None
    until: float | None = None
    pinned: bool = False
    unexpired_at: float | None = None


class Transition(NamedTuple):
    id: int
    timeline_id: int
    from_state: str | None
    to_state: str
    reason: str
    moved_at: float


_SELECT_ITEM = f"""
    SELECT t.id, t.project, t.session_id, t.role, t.temporal_state, t.reason,
           iif(length(c.raw_log) <= {EXCERPT}, c.raw_log,
               substr(c.raw_log, 1, {EXCERPT // 2}) || char(10, 8230, 10) || substr(c.raw_log, -{EXCERPT // 2})),
           substr(t.learning_summary, 1, {EXCERPT}), t.constraint_type, substr(c.file_context, 1, {EXCERPT}),
           t.fingerprint, t.tokens, m.pinned, t.private, m.recurrence + 1, t.origin, t.created_at, m.last_seen,
           t.moved_at, t.expires_at,
           (SELECT max(a.id) FROM entry_evidence e CROSS JOIN agent_timeline a ON a.id = e.timeline_id
            WHERE e.evidence_id = t.id AND a.role = 'anchor' AND a.temporal_state <> 'PURGED'),
           t.author
    FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id JOIN memory_metadata m ON m.timeline_id = t.id
"""


def _item(row: Row) -> Item:
    return Item._make(row)._replace(
        role=Role(row["role"]),
        temporal_state=State(row["temporal_state"]),
        pinned=bool(row["pinned"]),
        private=bool(row["private"]),
    )


async def items(db: Database, ids: Iterable[int]) -> list[Item]:
    """These entries, oldest first."""
    rows = await db.all(_SELECT_ITEM + "WHERE t.id IN (SELECT value FROM json_each(?)) ORDER BY t.id", (listed(ids),))
    return [_item(row) for row in rows]


def _matching(chosen: Filter) -> tuple[str, dict[str, object]]:
    tests = {
        IN_PROJECT: True,
        "+t.session_id = :session": chosen.session is not None,
        "+t.temporal_state IN (SELECT value FROM json_each(:states))": chosen.states,
        "t.temporal_state <> 'PURGED'": not chosen.states,
        "+t.role IN (SELECT value FROM json_each(:roles))": chosen.roles,
        "t.role <> 'transcript'": not chosen.roles,
        "t.created_at >= datetime(:since, 'unixepoch')": chosen.since is not None,
        "t.created_at < datetime(:until, 'unixepoch')": chosen.until is not None,
        "t.id IN (SELECT timeline_id FROM memory_metadata WHERE pinned = 1)": chosen.pinned,
        UNEXPIRED: chosen.unexpired_at is not None,
    }
    values = chosen._asdict() | {
        "states": listed(chosen.states),
        "roles": listed(chosen.roles),
        "now": chosen.unexpired_at,
    }
    return " AND ".join(test for test, applies in tests.items() if applies), values


async def timeline(db: Database, chosen: Filter, limit: int, before: int | None) -> list[Item]:
    """The newest entries with an id below `before`, newest first."""
    test, values = _matching(chosen)
    rows = await db.all(
        f"SELECT t.id FROM agent_timeline t WHERE t.id < :before AND {test} ORDER BY t.id DESC LIMIT :limit",
        values | {"before": before or LAST_ID, "limit": limit},
    )
    return (await items(db, (row[0] for row in rows)))[::-1]


async def moves_after(db: Database, chosen: Filter, after: int, limit: int) -> list[Transition]:
    """Arrivals and moves of the entries that match now, oldest first."""
    test, values = _matching(chosen)
    rows = await db.all(
        f"""SELECT x.* FROM transitions x CROSS JOIN agent_timeline t ON t.id = x.timeline_id
            WHERE x.id > :after AND {test} ORDER BY x.id LIMIT :limit""",
        values | {"after": after, "limit": limit},
    )
    return [Transition._make(row) for row in rows]


async def last_move(db: Database) -> int:
    return int(await db.value("SELECT max(id) FROM transitions") or 0)


async def moves_of(db: Database, entry: int) -> list[Transition]:
    return [Transition._make(row) for row in await db.all("SELECT * FROM transitions WHERE timeline_id = ?", (entry,))]


async def particulars(db: Database, entry: int) -> Row:
    (row,) = await db.all(
        """SELECT c.tool_payload, m.importance, m.connectivity, m.recall_count, m.resolved_at, t.supersedes,
                  max(m.last_seen, ifnull(m.last_recalled, 0)) AS last_used,
                  (SELECT max(id) FROM agent_timeline WHERE supersedes = t.id) AS superseded_by
           FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id
           JOIN memory_metadata m ON m.timeline_id = t.id WHERE t.id = ?""",
        (entry,),
    )
    return row


async def episode_of(db: Database, entry: int) -> Row | None:
    return await db.one(
        """SELECT episode_id, layer, source, revision, outcome, cues, proposition, polarity, supersedes, superseded_by,
                  metadata, strength FROM v_episodes WHERE id = ?""",
        (entry,),
    )


async def entries_of_episode(db: Database, episode_id: str) -> list[tuple[str, int]]:
    """The project and timeline id of the episode, in each project that has it."""
    rows = await db.all("SELECT project, timeline_id FROM episodes WHERE episode_id = ?", (episode_id,))
    return [(row[0], row[1]) for row in rows]


async def resting_on(db: Database, entry: int) -> list[int]:
    """The anchors and lessons that have this entry as evidence."""
    return [row[0] for row in await db.all("SELECT timeline_id FROM entry_evidence WHERE evidence_id = ?", (entry,))]


async def contradictions_of(db: Database, entry: int) -> list[int]:
    rows = await db.all(
        "SELECT id FROM fact_contradictions WHERE first_entry = :id OR second_entry = :id ORDER BY id", {"id": entry}
    )
    return [row[0] for row in rows]
