"""What the database holds under a project's name."""

from vlk.db import meta
from vlk.db.database import Database

_ORIGINS = "origins"


async def is_in_use(db: Database, project: str, since: float = 0) -> bool:
    query = """SELECT 1 FROM agent_timeline WHERE project = :project AND moved_at >= :since
               UNION ALL SELECT 1 FROM semantic_facts WHERE project = :project AND created_at >= :since LIMIT 1"""
    return bool(await db.one(query, {"project": project, "since": since}))


async def has_knowledge(db: Database, project: str) -> bool:
    """Whether it holds more than logs and chat, or is shared."""
    query = """SELECT 1 FROM semantic_facts WHERE project = :project
               UNION ALL SELECT 1 FROM agent_timeline WHERE project = :project AND role IN ('lesson', 'episode')
               LIMIT 1"""
    return bool(await db.one(query, {"project": project})) or await was_joined(db, project)


async def was_joined(db: Database, project: str) -> bool:
    return bool(await db.one("SELECT 1 FROM team_projects WHERE project = ?", (project,)))


async def rename(db: Database, project: str, name: str) -> None:
    """In every table that has the column, to a name that is not in use."""
    tables = await db.all(
        """SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c
           WHERE t.type = 'table' AND t.rootpage AND c.name = 'project'"""
    )
    await db.all("PRAGMA defer_foreign_keys = ON")
    for (table,) in tables:
        await db.all(f'UPDATE OR REPLACE "{table}" SET project = ? WHERE project = ?', (name, project))


async def keep_origins(db: Database, origins: dict[str, str]) -> None:
    """In a backup, which leaves without the list of folders."""
    async with db.write():
        await meta.put(db, _ORIGINS, (await meta.get(db, _ORIGINS) or {}) | origins)


async def project_of_origin(db: Database, origin: str) -> str:
    return str((await meta.get(db, _ORIGINS) or {}).get(origin, ""))
