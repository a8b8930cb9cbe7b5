"""The transcript files that are followed, and their cursors."""

import json

from vlk.capture.cursor import Cursor
from vlk.db.database import Database, Row
from vlk.model import Scope
from vlk.tuples import NamedTuple

_SELECT = """
    SELECT t.*, s.project IS NULL OR s.ended_at IS NOT NULL AS ended
    FROM transcripts t LEFT JOIN sessions s ON s.project = t.project AND s.id = t.session_id
"""


class Transcript(NamedTuple):
    path: str
    scope: Scope
    folder: str
    keep: bool
    cursor: Cursor
    behind: bool
    ended: bool
    forked_at: float


def _transcript(row: Row) -> Transcript:
    scope = Scope(*(row[name] for name in ("project", "session_id", "worktree", "host", "agent")))
    cursor = Cursor(*(row[name] for name in Cursor._fields))._replace(waiting=tuple(json.loads(row["waiting"])))
    keep, behind = bool(row["keep"]), bool(row["behind"])
    return Transcript(row["path"], scope, row["folder"], keep, cursor, behind, row["ended"], row["forked_at"])


async def get(db: Database, path: str) -> Transcript | None:
    row = await db.one(_SELECT + "WHERE t.path = ?", (path,))
    return _transcript(row) if row else None


async def paths_of(db: Database, session: str) -> list[str]:
    return [row[0] for row in await db.all("SELECT path FROM transcripts WHERE session_id = ?", (session,))]


async def followed(db: Database, ended_after: float) -> list[Transcript]:
    """The files of open sessions and of those that have only just ended, and any that are not read to their end."""
    rows = await db.all(
        _SELECT + "WHERE t.behind OR (s.project IS NOT NULL AND ifnull(s.ended_at > ?, 1))", (ended_after,)
    )
    return [_transcript(row) for row in rows]


async def advance(db: Database, path: str, cursor: Cursor, behind: bool) -> None:
    await db.all(
        """UPDATE transcripts SET history = :history, position = :position, mark = :mark, waiting = :waiting,
               newest = :newest, since = :since, skipped = :skipped, behind = :behind WHERE path = :path""",
        {**cursor._asdict(), "waiting": json.dumps(cursor.waiting), "behind": behind, "path": path},
    )


async def skipped_lines(db: Database) -> int:
    return int(await db.value("SELECT total(skipped) FROM transcripts"))
