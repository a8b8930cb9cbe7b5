"""The report. It has counts only: nothing in it estimates what would have happened without Vlk."""

from datetime import date

from vlk.db.engine import Engine
from vlk.facts.sql import facts, tellings
from vlk.facts.sql.tellings import TrackRecord
from vlk.model import Fact
from vlk.report import rules, sql
from vlk.report.rules import Tally
from vlk.report.sql import Occasion, Relapses
from vlk.tuples import NamedTuple

OCCASIONS = {
    "briefing": "In briefings",
    "hint": "At a failure",
    "notice": "With a loop notice",
    "guard": "By the guard",
}
CAVEAT = (
    "This is no controlled trial. The work differs, and the figure before Vlk leans low: "
    "a trap counts only once it has been learned, so early sessions had few to fall into."
)

_TRAPS = 8


class Trap(NamedTuple):
    fact: Fact
    relapses: Relapses
    record: TrackRecord


class Report(NamedTuple):
    total: Tally
    occasions: list[Occasion]
    loops: int
    loops_ended: int
    traps: list[Trap]
    period_days: int
    periods: dict[date, Tally]


async def report(engine: Engine, project: str | None, since: float = 0.0) -> Report:
    """Of the sessions that began from `since` on, in one project or all."""
    chosen: dict[str, object] = {"project": project, "since": since, "now": engine.clock()}
    async with engine.db.read() as db:
        days, worst = await sql.days(db, chosen), await sql.traps(db, chosen, _TRAPS)
        ids = [each.fact for each in worst]
        held, records = await facts.get(db, ids), await tellings.records(db, ids)
        return Report(
            rules.total(days.values()),
            await sql.occasions(db, chosen),
            *await sql.loops(db, chosen),
            [Trap(held[each.fact], each, records[each.fact]) for each in worst],
            *rules.periods(days),
        )
