"""The projects that are shared with a team, and their outbox."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Literal

from vlk.db.database import Database, listed
from vlk.transfer.sql.outgoing import decided
from vlk.tuples import NamedTuple

_IDS = "(SELECT value FROM json_each(?))"


class Membership(NamedTuple):
    project: str
    name: str
    position: int
    mark: str
    refused: int
    can_write: bool
    rereads: bool  # an older Vlk has read the log so far


class Waiting(NamedTuple):
    id: int
    record: Literal["entry", "fact", "contradiction", "telling"]
    item: int
    witness: str | None


async def memberships(db: Database) -> list[Membership]:
    rows = await db.all(f"SELECT {', '.join(Membership._fields)} FROM team_projects WHERE joined ORDER BY project")
    return [Membership._make(row) for row in rows]


async def join(db: Database, project: str, name: str, worktree: str) -> None:
    if not await db.one("SELECT 1 FROM team_projects WHERE project = ?", (project,)):
        await _queue_everything(db, project)
    await db.all(
        """INSERT INTO team_projects (project, joined, name, worktree) VALUES (?, 1, ?, ?)
           ON CONFLICT DO UPDATE SET joined = 1, name = excluded.name, worktree = excluded.worktree""",
        (project, name, worktree),
    )


async def leave(db: Database, project: str) -> bool:
    """Returns whether it was joined."""
    return bool(
        await db.all("UPDATE team_projects SET joined = 0 WHERE project = ? AND joined RETURNING 1", (project,))
    )


async def rewind(db: Database, project: str) -> None:
    await db.all(
        "UPDATE team_projects SET position = 0, mark = '', refused = 0, rereads = 0 WHERE project = ?", (project,)
    )


async def start_over(db: Database, project: str) -> None:
    """Read a server that has another history from its start, and send it all that this machine had sent."""
    await rewind(db, project)
    await db.all("UPDATE outbox SET status = 'waiting' WHERE project = ? AND status = 'sent'", (project,))
    await _queue_everything(db, project)


async def _queue_everything(db: Database, project: str) -> None:
    """What this machine made, and teammates' records that have changed. What it forgot before is its own affair."""
    for select in (
        """SELECT 'entry', t.id, NULL FROM agent_timeline t LEFT JOIN episodes e ON e.timeline_id = t.id
           WHERE t.project = :project AND role IN ('lesson', 'episode') AND NOT private AND temporal_state <> 'PURGED'
             AND (reason IN ('revoked', 'superseded') OR superseded_by IS NOT NULL
                  OR (origin = '' AND (role = 'episode' OR temporal_state = 'FUTURE')))
           ORDER BY t.id""",
        """SELECT 'fact', id, witness FROM semantic_facts f
           LEFT JOIN fact_evidence e ON fact_id = id AND (e.origin = '' OR f.origin = '')
           WHERE project = :project AND status <> 'forgotten' AND type <> 'known_failure'
             AND (f.origin = '' OR flips OR witness IS NOT NULL)
           ORDER BY id""",
        f"""SELECT 'contradiction', id, NULL FROM fact_contradictions
            WHERE project = :project AND ({decided("resolution")} OR reopened_at)""",
        """SELECT 'telling', id, NULL FROM tellings
           WHERE project = :project AND worked IS NOT NULL AND session_id NOT LIKE 'team-%'""",
    ):
        await db.all(
            f"INSERT INTO outbox (project, record, item, witness) SELECT :project, * FROM ({select})",
            {"project": project},
        )


async def advance(db: Database, project: str, position: int, mark: str, refused: int) -> None:
    await db.all(
        "UPDATE team_projects SET position = ?, mark = ?, refused = refused + ? WHERE project = ?",
        (position, mark, refused, project),
    )


async def note_access(db: Database, can_write: bool) -> None:
    await db.all("UPDATE team_projects SET can_write = :can WHERE can_write <> :can", {"can": can_write})


@asynccontextmanager
async def unqueued(db: Database, project: str) -> AsyncIterator[None]:
    """Within a write: queue none of these changes. The triggers queue only for a project that has its row."""
    rows = await db.all("DELETE FROM team_projects WHERE project = ? RETURNING *", (project,))
    yield
    await db.insert("team_projects", [row[:] for row in rows])


async def waiting(db: Database, project: str, after: int, most: int) -> list[Waiting]:
    rows = await db.all(
        """SELECT id, record, item, witness FROM outbox WHERE project = ? AND status = 'waiting' AND id > ?
           ORDER BY id LIMIT ?""",
        (project, after, most),
    )
    return [Waiting._make(row) for row in rows]


async def count(db: Database, project: str, status: Literal["waiting", "held"]) -> int:
    """How many records have rows with this status."""
    sql = "SELECT count(*) FROM (SELECT DISTINCT record, item FROM outbox WHERE project = ? AND status = ?)"
    return int(await db.value(sql, (project, status)))


async def settle(
    db: Database, project: str, rows: list[Waiting], held: Iterable[int], tombstones: Iterable[int]
) -> None:
    """Take rows off the queue. Those that were `held` back and those of `tombstones` stay, under another status."""
    await db.all(
        f"DELETE FROM outbox WHERE project = ? AND status = 'held' AND record || item IN {_IDS}",
        (project, listed(f"{row.record}{row.item}" for row in rows)),
    )
    await db.all(f"UPDATE outbox SET status = 'held' WHERE id IN {_IDS}", (listed(held),))
    await db.all(f"UPDATE outbox SET status = 'sent' WHERE id IN {_IDS}", (listed(tombstones),))
    await db.all(f"DELETE FROM outbox WHERE id IN {_IDS} AND +status = 'waiting'", (listed(row.id for row in rows),))


async def projects_sharing(db: Database, entries: Iterable[int], facts: Iterable[int]) -> list[str]:
    rows = await db.all(
        f"""SELECT project FROM team_projects WHERE joined AND project IN (
                SELECT project FROM agent_timeline WHERE id IN {_IDS} AND role IN ('lesson', 'episode') AND NOT private
                UNION SELECT project FROM semantic_facts WHERE id IN {_IDS} AND type <> 'known_failure')""",
        (listed(entries), listed(facts)),
    )
    return [row[0] for row in rows]


async def worktrees(db: Database, project: str) -> list[str]:
    """Every folder in which this machine is known to have worked on the project."""
    tables = ("team_projects", "streaks", "changes", "transcripts")
    sql = " UNION ".join(f"SELECT worktree FROM {table} WHERE project = :project" for table in tables)
    return [row[0] for row in await db.all(sql, {"project": project})]


async def revisions_of_forgotten(db: Database, project: str) -> tuple[frozenset[int], frozenset[int]]:
    """The lessons and the facts that repeat the text of a forgotten one, because they revise it."""
    lessons = await db.all(
        """SELECT t.id FROM agent_timeline t INDEXED BY timeline_supersedes
           CROSS JOIN agent_timeline old ON old.id = t.supersedes
           WHERE t.supersedes IS NOT NULL AND t.project = ? AND t.role = 'lesson' AND t.temporal_state <> 'PURGED'
             AND old.reason = 'forgotten'""",
        (project,),
    )
    facts = await db.all(
        """SELECT f.id FROM semantic_facts f INDEXED BY facts_supersedes
           CROSS JOIN semantic_facts old ON old.id = f.supersedes
           WHERE f.supersedes IS NOT NULL AND f.project = ? AND f.status <> 'forgotten' AND old.status = 'forgotten'""",
        (project,),
    )
    return frozenset(row[0] for row in lessons), frozenset(row[0] for row in facts)
