"""Judging one run of a check: what it does to each streak that it bears on."""

from collections.abc import Sequence

from vlk.db.database import Database
from vlk.loops.rules import aim, changes, checks, events
from vlk.loops.rules import streak as table
from vlk.loops.rules.changes import Logged
from vlk.loops.rules.events import Around, Case, Run
from vlk.loops.rules.streak import RunEvent, Showing, Status, Streak, Verdict
from vlk.loops.sql import streaks
from vlk.model import Diagnostic, Nature, Scope
from vlk.output.identity import diagnostic_key, is_same
from vlk.tuples import NamedTuple

_REMEMBERED = 8  # calls and assertions of one streak


class Judgement(NamedTuple):
    shown: list[Verdict]
    gone: list[Verdict]  # anyone's
    hidden: list[Streak]  # anyone's that did not show, and are not known to have gone
    intended: set[str]  # of those gone, the tests that were written to fail first
    changes: list[Logged]  # since the earliest of all these began

    def since(self, change: int) -> list[Logged]:
        return [each for each in self.changes if each.id > change]

    def with_log(self, log: int | None) -> "Judgement":
        if log is None:
            return self
        return self._replace(shown=[each._replace(streak=each.streak.with_log(log)) for each in self.shown])

    def with_anchor(self, anchor: int | None, keys: Sequence[str]) -> "Judgement":
        def held(streak: Streak) -> Streak:
            return streak._replace(anchor=anchor) if streak.key in keys else streak

        return self._replace(shown=[each._replace(streak=held(each.streak)) for each in self.shown])


async def judge(db: Database, scope: Scope, run: Run, now: float) -> Judgement:
    failure = run.reading.failure
    found = failure.diagnostics if failure else ()
    showing = await _continued(db, scope, run, found, now)
    absent, standing = await _sighted(db, scope, run, showing, now)
    starts = [streak.began for streak in (*showing, *absent) if streak.attempts]
    logged = await streaks.changes_since(db, scope, min(starts)) if starts else []
    logged = changes.with_check(logged, run.line)

    arrivals = [streak for streak in showing if streak.key not in standing]
    gone = _departures(absent, run, bool(arrivals), logged)
    hidden = [streak for streak in absent if all(streak is not verdict.before for verdict in gone)]
    judgement = Judgement([], gone, hidden, set(), logged)
    judgement.intended.update([each.before.key for each in gone if await _was_intended(db, scope, each, judgement)])
    if failure is None:
        return judgement

    shrank = any(verdict.event is RunEvent.CLEARED for verdict in gone)
    has_new = any(not streak.attempts for streak in showing)
    around = Around(bool(judgement.intended), has_new, shrank)
    latest = await streaks.last_change(db, scope)
    for streak, diagnostic in zip(showing, found, strict=True):
        beside = around if streak.is_open else around._replace(has_arrivals=False)
        recent, earlier = judgement.since(streak.last.change), judgement.since(streak.began)
        judgement.shown.append(_verdict(Case(streak, diagnostic, failure.total, run, beside, recent, earlier), latest))
    return judgement


async def save(db: Database, scope: Scope, check: str, judgement: Judgement, now: float) -> None:
    shown, gone = ([verdict.streak for verdict in each] for each in (judgement.shown, judgement.gone))
    await streaks.save(db, scope, [*gone, *shown], now)
    await streaks.unsight(db, scope, (streak.key for streak in gone if streak.status is Status.RESOLVED))
    await streaks.sight(db, scope, check, (streak.key for streak in shown), now)


async def _continued(db: Database, scope: Scope, run: Run, found: Sequence[Diagnostic], now: float) -> list[Streak]:
    """For each diagnostic, the streak that it goes on from, or a new one."""
    if not found:
        return []
    known = await streaks.own(db, scope, found, now)
    left_open = await streaks.left_open(db, scope, map(diagnostic_key, found)) if run.reading.passing else set()
    continued = []
    for diagnostic in found:
        if old := next((streak for streak in known if is_same(streak.diagnostic, diagnostic)), None):
            known.remove(old)
        key = diagnostic_key(diagnostic)
        continued.append(old or Streak(key, scope.session, scope.agent, diagnostic, inherited=key in left_open))
    return continued


async def _sighted(
    db: Database, scope: Scope, run: Run, showing: Sequence[Streak], now: float
) -> tuple[list[Streak], set[str]]:
    """The streaks that this run would have shown and did not, and the keys that its check was showing already."""
    reading = run.reading
    all_pass = reading.passing and reading.failure is None
    own_checks = (run.check,) if reading.failure else (run.check, *run.parts)
    # A failing run looks only at the latest sightings, so that a check that never passes does not grow slow.
    most = len(showing) + (60 if reading.complete else 3) if showing else 1000
    pairs = await streaks.sightings(db, scope, None if all_pass else own_checks, most)
    shown_keys = {streak.key for streak in showing}
    standing = {streak.key for streak in showing if streak.attempts and streak.is_open} & {key for _, key in pairs}

    def is_covered(streak: Streak) -> bool:
        shown_by = [check for check, key in pairs if key == streak.key]
        if any(is_same(streak.diagnostic, each.diagnostic) for each in showing):
            return False
        if any(check in own_checks for check in shown_by):
            return True
        return any(checks.speaks_for(own, check, streak.diagnostic) for own in own_checks for check in shown_by)

    others = {key for _, key in pairs} - shown_keys
    candidates = await streaks.unresolved(db, scope, others, now) if others else []
    return list(filter(is_covered, candidates)), standing


def _departures(absent: Sequence[Streak], run: Run, has_arrivals: bool, logged: Sequence[Logged]) -> list[Verdict]:
    judged = ((streak, events.event_of_absence(streak, run, has_arrivals, logged)) for streak in absent)
    return [verdict for streak, event in judged if event and (verdict := table.absent(streak, event))]


def _verdict(case: Case, latest_change: int) -> Verdict:
    before, run, diagnostic = case.streak, case.run, case.diagnostic
    assert run.reading.failure is not None
    event = events.event_of_showing(case)
    calls = () if events.has_changed(case) else before.last.calls
    showing = Showing(
        step=run.step,
        change=latest_change,
        floor=events.floor_of(run.reading.failure),
        fingerprint=run.reading.failure.fingerprint,
        captured=run.captured,
        batch=run.batch,
        check=run.check,
        calls=_remembered(calls, run.call),
        habits=run.habits,
        details=_remembered(before.last.details, diagnostic.detail),
        tree=run.tree,
        output=run.output,
        launch=run.launch,
        in_shell=run.in_shell,
    )
    if before.attempts and events.is_compared(case):
        before = before._replace(inherited=True)
    placed = diagnostic._replace(home=diagnostic.home or before.diagnostic.home)
    return table.shown(before, event, placed, case.total, showing)


def _remembered(earlier: Sequence[str], latest: str) -> tuple[str, ...]:
    return tuple(filter(None, [*(each for each in earlier if each != latest), latest]))[-_REMEMBERED:]


async def _was_intended(db: Database, scope: Scope, verdict: Verdict, judgement: Judgement) -> bool:
    streak = verdict.before
    if streak.attempts > 1 or streak.status is not Status.OPEN:
        return False
    edits = await streaks.edits_before(db, scope, streak)
    if streak.diagnostic.nature is Nature.TEST:
        return aim.was_written(streak.diagnostic, edits)
    # A new test may fail to build or load. If it took a command to mend that, such as an install, it is worth knowing.
    tried = changes.tried(judgement.since(streak.last.change), streak.last.habits)
    return aim.is_in_new_test(streak.diagnostic, edits[-1:]) and all(change.path for change in tried)
