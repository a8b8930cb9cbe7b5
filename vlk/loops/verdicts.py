"""Keeping a run's verdicts, so that `show` and the page can say why a showing counted or did not."""

from collections.abc import Mapping

from vlk.db.database import Database
from vlk.loops.attempts import Judgement
from vlk.loops.rules import changes
from vlk.loops.rules.streak import Verdict
from vlk.loops.sql import showings
from vlk.loops.sql.showings import Judged
from vlk.model import Change, Scope
from vlk.tuples import NamedTuple

_MAX_VERDICTS = 5  # of the diagnostics that show in one run, and of those that go
_MAX_CHANGES = 6
_MAX_TEXT = 600


class JudgedCall(NamedTuple):
    id: str
    command: str
    entry: int | None  # its log, or the anchor that stands for it
    said: str
    told_fact: int | None


async def keep(
    db: Database, scope: Scope, judgement: Judgement, call: JudgedCall, learned: Mapping[str, int], now: float
) -> None:
    def judged(verdict: Verdict, entry: int) -> Judged:
        before, streak = verdict.before, verdict.streak
        tried = changes.tried(judgement.since(before.last.change), before.last.habits) if before.attempts else []
        clipped = tuple(Change(path, text[:_MAX_TEXT]) for path, text in tried[-_MAX_CHANGES:])
        about = (streak.key, streak.diagnostic.line, call.command[:_MAX_TEXT], entry, streak.anchor or before.anchor)
        return Judged(now, call.id, *about, streak.attempts, verdict.event, clipped)

    # This agent's own come first. Of another session's, only a loop needs its ending.
    ended = [each for each in judgement.gone if each.before.is_open and each.before.logs]
    gone = [each for each in ended if each.before.session == scope.session or each.before.anchor]
    gone.sort(key=lambda each: (each.before.session != scope.session, each.before.agent != scope.agent))
    rows = [
        judged(verdict, verdict.before.anchor or verdict.before.logs[-1])._replace(
            fact_id=learned.get(verdict.before.key)
        )
        for verdict in gone[:_MAX_VERDICTS]
    ]
    if call.entry and judgement.shown:
        first, *rest = sorted(judgement.shown, key=lambda each: (not each.counts, -each.streak.attempts))
        rows.append(judged(first, call.entry)._replace(said=call.said, fact_id=call.told_fact))
        rows += [judged(verdict, call.entry) for verdict in rest[: _MAX_VERDICTS - 1]]
    await showings.add(db, scope, rows)
