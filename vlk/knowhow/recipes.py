"""Learning recipes from passes, and ending those that no longer work or have been replaced."""

from vlk.db.database import Database
from vlk.facts import beliefs
from vlk.facts.sql import facts, tellings
from vlk.knowhow import sql
from vlk.knowhow.rules.complaints import About
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.outcome import Outcome
from vlk.knowhow.rules.recipes import SESSIONS_NEEDED, SLOW_SECONDS, Recipe, recipe_of, task_of
from vlk.model import IDLE_AFTER, Fact, Scope

_FAILURES_TO_END = 2  # sessions in a row


async def take_in(db: Database, scope: Scope, outcome: Outcome, now: float) -> None:
    found = [(form, recipe) for form in outcome.forms if (recipe := recipe_of(form))]
    if not found:
        return
    known = {fact.diagnostic: fact for fact in await sql.under_keys(db, scope.project, [each.key for _, each in found])}
    at_fault = [each.form for each in outcome.complaints if each.about in (About.PROGRAM, About.ARGUMENT, About.START)]
    seconds = await _seconds(db, scope, outcome, now)
    for form, recipe in found:
        fact, passed = known.get(recipe.key), outcome.passed and form.seen
        if fact and fact.status == "revoked":
            continue
        if fact:
            worked = False if form in at_fault else outcome.got_going or None
            await tellings.note_followed(db, scope, fact.id, worked, now)
            await facts.note_use(db, [fact.id], now)
        if passed and await sql.note_run(db, scope, recipe.key, True, seconds, now):
            await _after_pass(db, scope, form, recipe, fact, now)
        elif fact and form in at_fault and await sql.note_run(db, scope, recipe.key, False, 0, now):
            latest = (await sql.runs(db, scope.project, recipe.key))[:_FAILURES_TO_END]
            if len(latest) == _FAILURES_TO_END and not any(run["passed"] for run in latest):
                await end(db, fact, "it kept failing before it came to the code", now)


async def end(db: Database, fact: Fact, why: str, now: float) -> None:
    """It takes as many sessions to learn it again as it did at first."""
    if fact.created_at <= now:  # a call from history says nothing of what was learned after it
        await beliefs.withdraw(db, fact, why, now)
        await sql.drop_runs(db, fact.project, fact.diagnostic)


async def _seconds(db: Database, scope: Scope, outcome: Outcome, now: float) -> float:
    """How long its one run took, or 0 if that is unknown. The time since the last call is near enough for minutes."""
    if sum(form.effect not in ("look", "none") for form in outcome.forms) > 1:
        return 0
    seconds = outcome.seconds or now - await sql.time_of_last_call(db, scope, now)
    return seconds if seconds < IDLE_AFTER else 0


async def _after_pass(db: Database, scope: Scope, form: Form, recipe: Recipe, fact: Fact | None, now: float) -> None:
    passes = [run for run in await sql.runs(db, scope.project, recipe.key) if run["passed"]]
    if fact:
        await sql.witness(db, fact.id, scope, None, now)
    if len(passes) < SESSIONS_NEEDED:
        return
    timed = sorted(run["seconds"] for run in passes if run["seconds"])
    was_slow = bool(fact and fact.rule.get("slow"))
    # Once slow it stays so down to half the time, or its wording would change with every other run.
    slow = timed[(len(timed) - 1) // 2] >= SLOW_SECONDS / (1 + was_slow) if len(timed) > 1 else was_slow
    if fact and (fact.author or slow == was_slow):
        return

    from vlk.knowhow import refusals
    from vlk.knowhow.rules.teaching import fact_of, objection

    if objection(recipe) or await refusals.is_refused(db, scope.project, form):
        return
    new = fact_of(recipe._replace(slow=slow), scope.project, "", now)
    if fact:
        await beliefs.revise(db, fact._replace(statement=new.statement, rule=new.rule), "its time changed", now)
    elif number := await beliefs.believe(db, new, "it has passed in three more sessions"):
        for run in passes:
            await sql.witness(db, number, scope._replace(session=run["session_id"]), None, run["seen_at"])
        await _end_rivals(db, scope.project, recipe, passes[-1]["seen_at"], now)


async def _end_rivals(db: Database, project: str, recipe: Recipe, since: float, now: float) -> None:
    """A recipe for the same task that has not passed since the new one first did has been replaced by it."""
    for fact in await sql.best(db, project, "recipe"):
        rival = Recipe(**fact.rule)
        is_rival = (task_of(rival), rival.folder) == (task_of(recipe), recipe.folder)
        if is_rival and not fact.origin and "…" not in recipe.command and rival.key != recipe.key:
            passes = [run["seen_at"] for run in await sql.runs(db, project, rival.key) if run["passed"]]
            if max(passes, default=0) < since:
                await end(db, fact, f"`{recipe.command}` has replaced it", now)
