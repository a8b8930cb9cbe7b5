"""The track record: to whom each fact was told, whether they followed it, and whether it worked."""

from collections.abc import Iterable, Mapping

from vlk.db.database import Database, listed
from vlk.lean import Literal
from vlk.model import DEFAULT_SESSION, IDLE_AFTER, Scope
from vlk.tuples import NamedTuple

# "untold" is an agent's own doing: it found the remedy, or applied it without having heard of it.
Occasion = Literal["hint", "notice", "briefing", "guard", "untold"]

AT_A_FAILURE: tuple[Occasion, ...] = ("hint", "notice", "untold")

_TO_AGENT = "session_id = :session AND agent = :agent AND project = :project"


class TrackRecord(NamedTuple):
    told: int = 0
    followed: int = 0
    worked: int = 0


async def add(db: Database, scope: Scope, tokens: Mapping[int, int], occasion: Occasion, now: float) -> None:
    """Log that these facts were told, each in so many tokens."""
    await db.many(
        "INSERT INTO tellings (fact_id, tokens, project, session_id, agent, occasion, told_at) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(*told, scope.project, scope.session, scope.agent, occasion, now) for told in tokens.items()],
    )


async def heard(db: Database, scope: Scope, occasions: Iterable[Occasion], now: float) -> set[int]:
    """The facts that this agent has heard on such occasions since it was last compacted."""
    # The default session never ends, so after a break it is as good as a new one.
    since = now - IDLE_AFTER if scope.session == DEFAULT_SESSION else 0
    rows = await db.all(
        f"""SELECT fact_id FROM tellings WHERE {_TO_AGENT} AND NOT compacted AND told_at >= :since
            AND occasion IN (SELECT value FROM json_each(:occasions))""",
        {**scope._asdict(), "since": since, "occasions": listed(occasions)},
    )
    return {row[0] for row in rows}


async def note_compaction(db: Database, scope: Scope) -> None:
    await db.all(f"UPDATE tellings SET compacted = 1 WHERE {_TO_AGENT} AND NOT compacted", scope._asdict())


async def note_followed(db: Database, scope: Scope, fact: int, worked: bool | None, now: float) -> bool:
    """Mark the latest telling to this agent that has no outcome yet. Returns whether there was one."""
    marked = await db.all(
        f"""UPDATE tellings SET tried_at = :now, worked = :worked WHERE id = (
                SELECT max(id) FROM tellings
                WHERE {_TO_AGENT} AND +fact_id = :fact AND worked IS NULL AND occasion <> 'untold')
            RETURNING 1""",
        {**scope._asdict(), "fact": fact, "worked": worked, "now": now},
    )
    return bool(marked)


async def note_untold(db: Database, scope: Scope, fact: int, worked: bool, now: float) -> None:
    await db.all(
        """INSERT INTO tellings (fact_id, project, session_id, agent, occasion, told_at, tried_at, worked)
           VALUES (:fact, :project, :session, :agent, 'untold', :now, :now, :worked)""",
        {**scope._asdict(), "fact": fact, "worked": worked, "now": now},
    )


async def outcomes(db: Database, fact: int) -> list[bool]:
    """Whether it worked, for each time that it was applied, in order."""
    rows = await db.all(
        "SELECT worked FROM tellings WHERE fact_id = ? AND worked IS NOT NULL ORDER BY tried_at, id", (fact,)
    )
    return [bool(row[0]) for row in rows]


async def records(db: Database, facts: Iterable[int]) -> dict[int, TrackRecord]:
    rows = await db.all(
        "SELECT id, told, followed, worked FROM v_facts WHERE id IN (SELECT value FROM json_each(?))", (listed(facts),)
    )
    return {row[0]: TrackRecord(*row[1:]) for row in rows}
