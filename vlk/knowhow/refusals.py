"""A command that was once refused is never taught, however it is wrapped."""

from vlk.commands.noise import without_noise
from vlk.db.database import Database
from vlk.facts import beliefs
from vlk.knowhow import sql
from vlk.knowhow.rules.forms import Form, forms_of, subjects_of
from vlk.knowhow.rules.outcome import Outcome
from vlk.knowhow.rules.recipes import Recipe, recipe_of
from vlk.model import MACHINE, Fact, Scope

_SESSIONS_TO_OVERRULE = 8


async def note(db: Database, scope: Scope, outcome: Outcome, now: float) -> None:
    """Remember the refused commands, and end the facts that teach them."""
    blamed = [complaint.form for complaint in outcome.complaints if complaint.form]
    working = [form for form in outcome.forms if not form.only_looks]
    refused = [form for form in blamed or working or outcome.forms if form.effect not in ("tool", "none")]
    for form in refused:
        await sql.note_refused(db, scope.project, _plain(form.core))
        if recipe := recipe_of(form):
            await sql.note_refused(db, scope.project, [recipe.key])
            await sql.drop_runs(db, scope.project, recipe.key)
    if not refused:
        return
    plain = {tuple(_plain(form.core)) for form in refused}
    known = await sql.corrections(db, scope.project, (), {each for form in refused for each in subjects_of(form)})
    for fact in known + await sql.best(db, scope.project, "recipe"):
        taught = {tuple(_plain(form.core)) for form in forms_of(_taught(fact), "", "")}
        is_refused_now = any(words[start:] in plain for words in taught for start in range(len(words)))
        if fact.project != MACHINE and is_refused_now:
            await beliefs.withdraw(db, fact, "that command was refused", now)


async def rule_out(db: Database, project: str, form: Form, recipe: Recipe, passes: int) -> bool:
    """People also refuse a test run just to interrupt it. The very same check may since have been let run often."""
    if passes >= _SESSIONS_TO_OVERRULE and await sql.was_refused(db, project, [recipe.key]):
        return False
    return await is_refused(db, project, form)


async def holds_refused(db: Database, project: str, command: str) -> bool:
    for form in forms_of(command, "", ""):
        if await is_refused(db, project, form):
            return True
    return False


async def is_refused(db: Database, project: str, form: Form) -> bool:
    return await sql.was_refused(db, project, _plain(form.core))


def _taught(fact: Fact) -> str:
    """The command that it tells an agent to run, as far as it gives one."""
    match fact.rule:
        case {"command": str(command)}:
            return command
        case {"trap": "variable" | "folder", "wrong": str(command)}:
            return command
    return str(fact.rule.get("right", ""))


def _plain(words: tuple[str, ...]) -> list[str]:
    return [words[0].rpartition("/")[2], *without_noise(words)]
