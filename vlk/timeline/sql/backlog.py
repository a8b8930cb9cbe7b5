"""Work that writers leave for later. The schema's triggers add most of it."""

from collections.abc import Iterable

from vlk.db.database import Database, listed
from vlk.lean import Literal

Job = Literal["index", "stem", "place", "hub", "settle", "score"]
GRAPH: tuple[Job, ...] = ("place", "hub", "settle", "score")  # in the order in which they are done


async def add(db: Database, job: Job, ids: Iterable[int]) -> None:
    await db.all("INSERT OR IGNORE INTO backlog SELECT ?, value FROM json_each(?)", (job, listed(ids)))


async def first(db: Database, job: Job, most: int) -> list[int]:
    """The job's lowest ids, in order."""
    return [row[0] for row in await db.all("SELECT id FROM backlog WHERE job = ? ORDER BY id LIMIT ?", (job, most))]


async def done(db: Database, job: Job, ids: list[int]) -> None:
    """Remove ids that `first` gave in this transaction."""
    if ids:
        await db.all("DELETE FROM backlog WHERE job = ? AND id <= ?", (job, ids[-1]))


async def newest(db: Database, job: Job, most: int) -> list[int]:
    rows = await db.all("SELECT id FROM backlog WHERE job = ? ORDER BY id DESC LIMIT ?", (job, most))
    return [row[0] for row in rows]


async def has(db: Database, *jobs: Job) -> bool:
    sql = "SELECT 1 FROM backlog WHERE job IN (SELECT value FROM json_each(?)) LIMIT 1"
    return bool(await db.value(sql, (listed(jobs),)))
