"""Learning recipes from passes, and ending those that no longer work or have been replaced."""

from collections.abc import Sequence

from vlk.db.database import Database, Row
from vlk.facts import beliefs
from vlk.facts.sql import facts, tellings
from vlk.knowhow import refusals, sql
from vlk.knowhow.rules import teaching
from vlk.knowhow.rules.complaints import About
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.outcome import Outcome
from vlk.knowhow.rules.recipes import SESSIONS_NEEDED, Recipe, is_slow, recipe_of, replaces
from vlk.model import IDLE_AFTER, Fact, Scope

_FAILURES_TO_END = 2  # sessions in a row
_OWN_FAULTS = (About.PROGRAM, About.ARGUMENT, About.START)


async def take_in(db: Database, scope: Scope, outcome: Outcome, now: float) -> None:
    at_fault = [each.form for each in outcome.complaints if each.about in _OWN_FAULTS]
    for form in outcome.forms:
        if not (recipe := recipe_of(form)):
            continue
        fact = next(iter(await sql.under_keys(db, scope.project, [recipe.key])), None)
        match fact:
            case Fact(status="revoked"):
                continue
            case Fact() if form in at_fault:
                await _after_failure(db, scope, fact, now)
            case Fact():
                await tellings.note_followed(db, scope, fact.id, True if outcome.got_going else None, now)
                await facts.note_use(db, [fact.id], now)
        if outcome.passed and form.seen:
            await _after_pass(db, scope, outcome, form, recipe, fact, now)


async def _after_failure(db: Database, scope: Scope, fact: Fact, now: float) -> None:
    await tellings.note_followed(db, scope, fact.id, False, now)
    await sql.note_run(db, scope, fact.diagnostic, False, now)
    latest = [run["passed"] for run in await sql.runs(db, scope.project, fact.diagnostic)]
    if latest[:_FAILURES_TO_END] == [False] * _FAILURES_TO_END:
        await _end(db, fact, "it kept failing before it came to the code", now)


async def _after_pass(
    db: Database, scope: Scope, outcome: Outcome, form: Form, recipe: Recipe, fact: Fact | None, now: float
) -> None:
    if not await sql.note_run(db, scope, recipe.key, True, now):
        return  # the session has passed it before
    await sql.time_run(db, scope, recipe.key, await _seconds(db, scope, outcome, now))
    passes = [run for run in await sql.runs(db, scope.project, recipe.key) if run["passed"]]
    times = [run["seconds"] for run in passes]
    if fact is None:
        if len(passes) >= SESSIONS_NEEDED:
            await _learn(db, scope, form, recipe._replace(slow=is_slow(times, False)), passes, now)
        return
    await sql.witness(db, fact.id, scope, None, now)
    was_slow = bool(fact.rule.get("slow"))
    if not fact.author and is_slow(times, was_slow) != was_slow:
        new = teaching.fact_of(recipe._replace(slow=not was_slow), scope.project, "", now)
        await beliefs.revise(db, fact._replace(statement=new.statement, rule=new.rule), "its time changed", now)


async def _seconds(db: Database, scope: Scope, outcome: Outcome, now: float) -> float:
    """How long its one run took, or 0 if that is unknown. The time since the last call is near enough for minutes."""
    seconds = outcome.seconds or now - await sql.time_of_last_call(db, scope, now)
    if sum(form.works for form in outcome.forms) > 1 or seconds > IDLE_AFTER:
        return 0
    return seconds


async def _learn(db: Database, scope: Scope, form: Form, recipe: Recipe, passes: Sequence[Row], now: float) -> None:
    if teaching.objection(recipe) or await refusals.rule_out(db, scope.project, form, recipe, len(passes)):
        return
    number = await beliefs.believe(
        db, teaching.fact_of(recipe, scope.project, "", now), "it has passed in three more sessions"
    )
    if number is None:
        return
    for run in passes:
        await sql.witness(db, number, scope._replace(session=run["session_id"]), None, run["seen_at"])
    # A recipe for the same task that has not passed since the new one first did has been replaced by it.
    for rival in await sql.best(db, scope.project, "recipe"):
        if not rival.origin and replaces(recipe, Recipe(**rival.rule)):
            its_passes = [
                run["seen_at"] for run in await sql.runs(db, scope.project, rival.diagnostic) if run["passed"]
            ]
            if max(its_passes, default=0) < passes[-1]["seen_at"]:
                await _end(db, rival, f"`{recipe.command}` has replaced it", now)


async def _end(db: Database, fact: Fact, why: str, now: float) -> None:
    """It takes as many sessions to learn it again as it did at first."""
    if fact.created_at <= now:  # a call from history says nothing of what was learned after it
        await beliefs.withdraw(db, fact, why, now)
        await sql.drop_runs(db, fact.project, fact.diagnostic)
