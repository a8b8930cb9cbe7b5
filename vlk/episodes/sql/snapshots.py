"""How far a project's episodes have come, and which store requests have been answered."""

from vlk.db.database import Database
from vlk.episodes.rules import snapshot_id
from vlk.text.digest import digest
from vlk.tuples import NamedTuple


class Snapshot(NamedTuple):
    identity: str  # the store's
    project: str
    generation: int

    @property
    def id(self) -> str:
        return snapshot_id(*self)


async def current(db: Database, project: str) -> Snapshot:
    (row,) = await db.all(
        """SELECT (SELECT json_extract(value, '$') FROM meta WHERE name = 'identity'), ifnull(sum(changes), 0)
           FROM episode_counts WHERE project = ?""",
        (project,),
    )
    return Snapshot(row[0] or "", project, row[1])


async def outcome_counts(db: Database, project: str | None) -> dict[str, int]:
    """The episodes held with each outcome, in a project or in all."""
    rows = await db.all(
        "SELECT outcome, sum(held) FROM episode_counts WHERE project = ifnull(?, project) GROUP BY 1", (project,)
    )
    return {row[0]: row[1] for row in rows}


async def answered(db: Database, project: str, request_id: str) -> tuple[int, int] | None:
    """The entry that this request stored, and the generation that followed."""
    row = await db.one(
        "SELECT timeline_id, generation FROM store_requests WHERE request = ?", (_request(project, request_id),)
    )
    return (row[0], row[1]) if row else None


async def note_answer(db: Database, request_id: str, entry: int, snapshot: Snapshot) -> None:
    await db.all(
        "INSERT INTO store_requests VALUES (?, ?, ?)",
        (_request(snapshot.project, request_id), entry, snapshot.generation),
    )


def _request(project: str, request_id: str) -> str:
    return digest(project, request_id, size=16)
