"""The verdict on each showing and each resolution, kept as long as its log for people to read."""

import json
from collections.abc import Iterable, Sequence

from vlk.db.database import Database, listed
from vlk.loops.rules.streak import RunEvent, is_attempt, reason_for
from vlk.model import Change, Scope
from vlk.tuples import NamedTuple


class Judged(NamedTuple):
    at: float
    call_id: str
    diagnostic: str  # its key
    line: str
    command: str
    timeline_id: int  # the log, or the anchor that stands for it
    anchor: int | None
    attempt: int
    event: RunEvent
    changes: tuple[Change, ...]  # since it last showed
    said: str = ""
    fact_id: int | None = None  # the fact that was told, or that a resolution taught
    agent: str = ""
    times: int = 1  # showings in a row that were alike in all else

    @property
    def counted(self) -> bool:
        return is_attempt(self.event)

    @property
    def reason(self) -> str:
        return reason_for(self.event)


_NAMES = ", ".join(Judged._fields)


async def add(db: Database, scope: Scope, verdicts: Sequence[Judged]) -> None:
    for each in verdicts:
        values = {**each._asdict(), **scope._asdict(), "changes": json.dumps(each.changes, ensure_ascii=False)}
        if each.changes or not await _add_to_last(db, values):
            await db.all(
                f"INSERT INTO showings (project, session_id, {_NAMES}) "
                f"VALUES (:project, :session, {', '.join(':' + name for name in Judged._fields)})",
                values,
            )


async def _add_to_last(db: Database, values: dict[str, object]) -> bool:
    rows = await db.all(
        """UPDATE showings SET times = times + 1, attempt = :attempt, said = iif(:said = '', said, :said)
           WHERE id = (SELECT max(id) FROM showings WHERE timeline_id = :timeline_id AND diagnostic = :diagnostic)
             AND event = :event AND changes = '[]' AND fact_id IS :fact_id RETURNING 1""",
        values,
    )
    return bool(rows)


async def of_entry(db: Database, entry: int, limit: int = 100) -> list[Judged]:
    """The latest verdicts on a log, or on all that an anchor stands for, oldest first."""
    evidence = "SELECT :entry UNION SELECT evidence_id FROM entry_evidence WHERE timeline_id = :entry"
    in_loop = "session_id = (SELECT session_id FROM agent_timeline WHERE id = :entry) AND anchor = :entry"
    return await _select(db, f"timeline_id IN ({evidence}) OR ({in_loop})", {"entry": entry, "limit": limit})


async def of_entries(db: Database, session: str, entries: Iterable[int], limit: int = 400) -> list[Judged]:
    values = {"session": session, "entries": listed(entries), "limit": limit}
    return await _select(
        db, "+session_id = :session AND timeline_id IN (SELECT value FROM json_each(:entries))", values
    )


async def _select(db: Database, condition: str, values: dict[str, object]) -> list[Judged]:
    rows = await db.all(f"SELECT {_NAMES} FROM showings WHERE {condition} ORDER BY id DESC LIMIT :limit", values)
    return [
        found._replace(event=RunEvent(found.event), changes=tuple(Change(*each) for each in json.loads(row["changes"])))
        for row in reversed(rows)
        for found in [Judged._make(row)]
    ]
