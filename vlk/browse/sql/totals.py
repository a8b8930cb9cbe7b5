"""Sessions, projects and counts."""

from vlk.browse.sql.beliefs import FACT_IN_PROJECT
from vlk.browse.sql.listing import IN_PROJECT, UNEXPIRED
from vlk.db.database import Database
from vlk.model import MACHINE, State
from vlk.tuples import NamedTuple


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


class Holdings(NamedTuple):
    facts: dict[str, int]  # the live ones, by type
    contradictions: int
    is_empty: bool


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
    corrections: int
    recipes: int
    contradictions: int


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
            WHERE {IN_PROJECT} AND instr(session_id, :start) = 1 ORDER BY 1 LIMIT 4""",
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
    live = f"SELECT count(*) FROM semantic_facts WHERE status = 'live' AND {FACT_IN_PROJECT} AND type"
    (row,) = await db.all(
        f"""SELECT {by_state},
                   count(*) FILTER (WHERE role = 'anchor' AND temporal_state <> 'PURGED'),
                   count(*) FILTER (WHERE role = 'anchor' AND temporal_state = 'FUTURE'),
                   count(*) FILTER (WHERE role = 'anchor' AND reason = 'lifted'),
                   count(*) FILTER (WHERE role = 'lesson' AND temporal_state = 'FUTURE' AND {UNEXPIRED}),
                   count(*) FILTER (WHERE role = 'episode' AND temporal_state <> 'PURGED'),
                   count(*) FILTER (WHERE role = 'transcript' AND temporal_state <> 'PURGED'),
                   (SELECT count(*) FROM memory_metadata m CROSS JOIN agent_timeline t ON t.id = m.timeline_id
                    WHERE m.pinned = 1 AND {IN_PROJECT}),
                   ({live} = 'fix' AND holds), ({live} = 'pattern'),
                   ({live} = 'correction' AND holds), ({live} = 'recipe' AND holds),
                   (SELECT count(*) FROM fact_contradictions WHERE resolved_at IS NULL AND {FACT_IN_PROJECT})
            FROM agent_timeline t WHERE {IN_PROJECT}""",
        {"project": project, "now": now},
    )
    return Counts(dict(zip(State, row, strict=False)), *row[len(State) :])


async def holdings(db: Database, project: str) -> Holdings:
    values = {"project": project}
    by_type = await db.all(
        f"SELECT type, count(*) FROM semantic_facts WHERE +status = 'live' AND {FACT_IN_PROJECT} GROUP BY 1", values
    )
    (row,) = await db.all(
        f"""SELECT (SELECT count(*) FROM fact_contradictions WHERE resolved_at IS NULL AND {FACT_IN_PROJECT}),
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


async def data_version(db: Database) -> int:
    """A number that changes whenever another connection commits."""
    return int(await db.value("PRAGMA data_version"))
