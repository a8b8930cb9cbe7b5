"""What people read: pages of the timeline, sessions, facts and counts. A `project` of None means every project."""

from collections.abc import Iterable

from vlk.db.database import Database, Row, listed
from vlk.facts.sql.facts import SELECT_FACT, fact_of
from vlk.model import MACHINE, Fact, Role, State
from vlk.timeline.sql.live import HAS_TIME_LEFT
from vlk.tuples import NamedTuple

EXCERPT = 4000  # characters of each text in a list

# The `+` keeps SQLite walking the timeline by id, where it can stop at the end of a page.
_IN_PROJECT = "(:project IS NULL OR +t.project IN (:project, ''))"
_FACT_IN_PROJECT = f"(:project IS NULL OR project IN (:project, '', '{MACHINE}'))"
# A constraint stays in FUTURE until the next cycle, though nobody is told it once its time is up.
_UNEXPIRED = f"EXISTS (SELECT 1 FROM memory_metadata m WHERE m.timeline_id = t.id AND (m.pinned OR {HAS_TIME_LEFT}))"
_LAST_ID = 2**63 - 1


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


class Session(NamedTuple):
    """Its counts leave out transcript records, which are `records`."""

    project: str
    id: str
    host: str
    started_at: float
    last_seen: float
    ended_at: float | None
    present: int
    past: int
    future: int
    loops: int
    records: int
    tokens: int  # of PRESENT and FUTURE, which the budget is over


class Witness(NamedTuple):
    """One time that a fact was seen to hold. The command and the line are empty where its log is gone."""

    project: str | None  # None if this database does not hold the session
    session_id: str
    origin: str
    seen_at: float
    timeline_id: int | None
    command: str
    line: str


class Holdings(NamedTuple):
    facts: dict[str, int]  # the live ones, by type
    contradictions: int
    is_empty: bool


class Transition(NamedTuple):
    id: int
    timeline_id: int
    from_state: str | None
    to_state: str
    reason: str
    moved_at: float


class Counts(NamedTuple):
    """`states` leaves out transcript records, which are `records`."""

    states: dict[State, int]
    loops: int
    open_loops: int
    lifted_loops: int
    lessons: int
    episodes: int
    records: int
    pins: int
    fixes: int
    patterns: int
    contradictions: int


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
        _IN_PROJECT: True,
        "+t.session_id = :session": chosen.session is not None,
        "+t.temporal_state IN (SELECT value FROM json_each(:states))": chosen.states,
        "t.temporal_state <> 'PURGED'": not chosen.states,
        "+t.role IN (SELECT value FROM json_each(:roles))": chosen.roles,
        "t.role <> 'transcript'": not chosen.roles,
        "t.created_at >= datetime(:since, 'unixepoch')": chosen.since is not None,
        "t.created_at < datetime(:until, 'unixepoch')": chosen.until is not None,
        "t.id IN (SELECT timeline_id FROM memory_metadata WHERE pinned = 1)": chosen.pinned,
        _UNEXPIRED: chosen.unexpired_at is not None,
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
        values | {"before": before or _LAST_ID, "limit": limit},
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


async def facts_from(db: Database, ids: Iterable[int]) -> list[Fact]:
    """The live facts that have one of these entries as evidence, newest first."""
    rows = await db.all(
        f"""{SELECT_FACT} WHERE +status = 'live' AND id IN (
                SELECT fact_id FROM fact_evidence WHERE timeline_id IN (SELECT value FROM json_each(?)))
            ORDER BY id DESC""",
        (listed(ids),),
    )
    return [fact_of(row) for row in rows]


async def fix_found(db: Database, project: str, session: str, diagnostic: str) -> Fact | None:
    """The fix of this diagnostic that the session bore out, if it still holds."""
    row = await db.one(
        f"""{SELECT_FACT} f WHERE project = ? AND diagnostic = ? AND status = 'live' AND +type = 'fix' AND +holds
              AND EXISTS (SELECT 1 FROM fact_evidence WHERE fact_id = f.id AND session_id = ?) ORDER BY id DESC""",
        (project, diagnostic, session),
    )
    return fact_of(row) if row else None


async def facts(
    db: Database, project: str | None, among: Iterable[int] | None, type: str | None, limit: int, before: int | None
) -> list[Fact]:
    """Live facts with an id below `before`, newest first."""
    chosen = "true" if among is None else "id IN (SELECT value FROM json_each(:among))"
    rows = await db.all(
        f"""{SELECT_FACT} f WHERE +status = 'live' AND id < :before AND {_FACT_IN_PROJECT} AND {chosen}
              AND (:type IS NULL OR type = :type) ORDER BY id DESC LIMIT :limit""",
        {"project": project, "among": listed(among or ()), "type": type, "limit": limit, "before": before or _LAST_ID},
    )
    return [fact_of(row) for row in rows]


async def revisions(db: Database, fact: int) -> list[Fact]:
    """Every revision in this fact's line, itself included, oldest first."""
    rows = await db.all(
        f"""WITH RECURSIVE
                earlier(id) AS (SELECT :id UNION SELECT supersedes FROM semantic_facts JOIN earlier USING (id)),
                later(id) AS (SELECT :id UNION SELECT f.id FROM semantic_facts f JOIN later ON f.supersedes = later.id)
            {SELECT_FACT} WHERE id IN (SELECT id FROM earlier UNION SELECT id FROM later) AND status <> 'forgotten'
            ORDER BY revision, id""",
        {"id": fact},
    )
    return [fact_of(row) for row in rows]


async def sessions(db: Database, project: str | None, limit: int, offset: int, only: str | None) -> list[Session]:
    """The most recently active first. Entries that came by import or sync may have no row in `sessions`."""
    rows = await db.all(
        """WITH spans AS (
               SELECT project, session_id, min(id) AS first, max(id) AS last FROM agent_timeline GROUP BY 1, 2),
           known AS (
               SELECT project, id, host, started_at, last_seen, ended_at FROM sessions
               UNION ALL
               SELECT s.project, s.session_id, '', strftime('%s', a.created_at) + 0.0,
                      strftime('%s', z.created_at) + 0.0, NULL
               FROM spans s JOIN agent_timeline a ON a.id = s.first JOIN agent_timeline z ON z.id = s.last),
           page AS MATERIALIZED (
               SELECT project, id, max(host) AS host, min(started_at) AS started_at, max(last_seen) AS last_seen,
                      max(ended_at) AS ended_at
               FROM known t WHERE (:project IS NULL OR project IN (:project, '')) AND ifnull(id = :only, 1)
               GROUP BY 1, 2 ORDER BY 5 DESC, 2 LIMIT :limit OFFSET :offset)
           SELECT p.*,
                  count(*) FILTER (WHERE temporal_state = 'PRESENT'),
                  count(*) FILTER (WHERE temporal_state = 'PAST' AND role <> 'transcript'),
                  count(*) FILTER (WHERE temporal_state = 'FUTURE'),
                  count(*) FILTER (WHERE role = 'anchor'),
                  count(*) FILTER (WHERE role = 'transcript'),
                  ifnull(sum(tokens) FILTER (WHERE temporal_state IN ('PRESENT', 'FUTURE')), 0)
           FROM page p LEFT JOIN agent_timeline t
               ON t.project = p.project AND t.session_id = p.id AND t.temporal_state <> 'PURGED'
           GROUP BY p.project, p.id ORDER BY p.last_seen DESC, p.id""",
        {"project": project, "limit": limit, "offset": offset, "only": only},
    )
    return [Session._make(row) for row in rows]


async def sessions_starting(db: Database, project: str | None, start: str) -> list[str]:
    rows = await db.all(
        f"""SELECT DISTINCT session_id FROM agent_timeline t
            WHERE {_IN_PROJECT} AND instr(session_id, :start) = 1 ORDER BY 1 LIMIT 4""",
        {"project": project, "start": start},
    )
    return [row[0] for row in rows]


async def projects(db: Database) -> dict[str, int]:
    """Each project that holds something, with its number of entries, the largest first."""
    rows = await db.all(
        """SELECT project, sum(entries) FROM (
               SELECT project, count(*) AS entries FROM agent_timeline
               WHERE temporal_state <> 'PURGED' GROUP BY +project
               UNION ALL SELECT DISTINCT project, 0 FROM semantic_facts WHERE status = 'live' AND project <> ?)
           GROUP BY 1 ORDER BY 2 DESC, 1""",
        (MACHINE,),
    )
    return {row[0]: row[1] for row in rows}


async def counts(db: Database, project: str | None, now: float) -> Counts:
    by_state = ", ".join(f"count(*) FILTER (WHERE temporal_state = '{s}' AND role <> 'transcript')" for s in State)
    (row,) = await db.all(
        f"""SELECT {by_state},
                   count(*) FILTER (WHERE role = 'anchor' AND temporal_state <> 'PURGED'),
                   count(*) FILTER (WHERE role = 'anchor' AND temporal_state = 'FUTURE'),
                   count(*) FILTER (WHERE role = 'anchor' AND reason = 'lifted'),
                   count(*) FILTER (WHERE role = 'lesson' AND temporal_state = 'FUTURE' AND {_UNEXPIRED}),
                   count(*) FILTER (WHERE role = 'episode' AND temporal_state <> 'PURGED'),
                   count(*) FILTER (WHERE role = 'transcript' AND temporal_state <> 'PURGED'),
                   (SELECT count(*) FROM memory_metadata m CROSS JOIN agent_timeline t ON t.id = m.timeline_id
                    WHERE m.pinned = 1 AND {_IN_PROJECT}),
                   (SELECT count(*) FROM semantic_facts
                    WHERE status = 'live' AND type = 'fix' AND holds AND {_FACT_IN_PROJECT}),
                   (SELECT count(*) FROM semantic_facts
                    WHERE status = 'live' AND type = 'pattern' AND {_FACT_IN_PROJECT}),
                   (SELECT count(*) FROM fact_contradictions WHERE resolved_at IS NULL AND {_FACT_IN_PROJECT})
            FROM agent_timeline t WHERE {_IN_PROJECT}""",
        {"project": project, "now": now},
    )
    return Counts(dict(zip(State, row, strict=False)), *row[len(State) :])


async def holdings(db: Database, project: str) -> Holdings:
    values = {"project": project}
    by_type = await db.all(
        f"SELECT type, count(*) FROM semantic_facts WHERE +status = 'live' AND {_FACT_IN_PROJECT} GROUP BY 1", values
    )
    (row,) = await db.all(
        f"""SELECT (SELECT count(*) FROM fact_contradictions WHERE resolved_at IS NULL AND {_FACT_IN_PROJECT}),
                   EXISTS (SELECT 1 FROM sessions WHERE project = :project)
                   OR EXISTS (SELECT 1 FROM agent_timeline WHERE project IN (:project, ''))""",
        values,
    )
    return Holdings({each[0]: each[1] for each in by_type}, row[0], is_empty=not (row[1] or by_type))


async def last_worktree(db: Database, project: str) -> str:
    return str(
        await db.value("SELECT worktree FROM streaks WHERE project = ? ORDER BY last_seen DESC LIMIT 1", (project,))
        or ""
    )


async def witnesses(db: Database, fact: int, limit: int) -> list[Witness]:
    """The latest first."""
    rows = await db.all(
        """WITH latest AS (SELECT * FROM fact_evidence WHERE fact_id = ? ORDER BY seen_at DESC LIMIT ?)
           SELECT coalesce(t.project, s.project,
                           (SELECT project FROM sessions WHERE project = f.project AND id = e.session_id)),
                  e.session_id, e.origin, e.seen_at, ifnull(t.id, s.timeline_id),
                  ifnull(s.command, ''), ifnull(s.line, '')
           FROM latest e CROSS JOIN semantic_facts f ON f.id = e.fact_id
           LEFT JOIN agent_timeline t ON t.id = e.timeline_id AND t.temporal_state <> 'PURGED'
           LEFT JOIN showings s ON s.id = coalesce(
               (SELECT min(id) FROM showings WHERE timeline_id = t.id AND diagnostic = f.diagnostic),
               (SELECT min(id) FROM showings WHERE timeline_id = t.id),
               (SELECT min(id) FROM showings
                WHERE f.type = 'correction' AND session_id = e.session_id AND at = e.seen_at))
           ORDER BY e.seen_at DESC""",
        (fact, limit),
    )
    return [Witness(*row) for row in rows]


async def data_version(db: Database) -> int:
    """A number that changes whenever another connection commits."""
    return int(await db.value("PRAGMA data_version"))
