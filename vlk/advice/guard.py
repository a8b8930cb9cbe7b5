"""The guard: it denies a call in a form that is known to fail, once."""

from vlk.advice.rules import answers
from vlk.advice.sql import briefings
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.facts.sql import tellings
from vlk.knowhow import sql
from vlk.knowhow.rules.corrections import Trap, always_fails, correction_from, is_wrong_form
from vlk.knowhow.rules.forms import Form, keys_of
from vlk.knowhow.rules.outcome import forms_in
from vlk.knowhow.selecting import SESSIONS_TO_BRIEF, is_current
from vlk.model import MACHINE, Fact, Scope, Step
from vlk.secrets.stored import cleared
from vlk.text.digest import digest
from vlk.text.tokens import estimate
from vlk.trust import lapsing


async def denial(engine: Engine, scope: Scope, step: Step) -> str:
    """Why a call that is about to be made should not be, or an empty string."""
    forms = _sure_forms(forms_in(step, scope.worktree)) if step.tool != "edit" else []
    if not forms:
        return ""
    async with engine.db.read() as db:
        known = await sql.corrections(db, scope.project, {key for form in forms for key in keys_of(form)})
        wrong = [fact for fact in known if any(_forbids(fact, form) for form in forms)]
        wrong = [fact for fact in wrong if await _is_confirmed(db, scope, fact)]
    if not wrong:
        return ""
    async with engine.db.write() as db:
        if not await briefings.note_denial(db, scope, digest(repr([form.words for form in forms])), engine.clock()):
            return ""
        text = answers.denial(cleared(wrong[0]))
        await tellings.add(db, scope, {wrong[0].id: estimate(text)}, "guard", engine.clock())
    return text


def _sure_forms(forms: list[Form]) -> list[Form]:
    """Those that the line neither prepares for nor allows to fail."""
    prepared = next((at for at, form in enumerate(forms, 1) if form.effect in ("change", "edit")), len(forms))
    return [form for form in forms[:prepared] if form.seen]


def _forbids(fact: Fact, form: Form) -> bool:
    rule = correction_from(fact.rule)
    if (fact.status, fact.author) != ("live", "") or fact.evidence_count < SESSIONS_TO_BRIEF:
        return False
    match rule.trap:
        case Trap.POLICY:
            return False  # the policy denies it by itself
        case Trap.PATH if not form.only_looks:
            return False  # it may be about to make the path
    return always_fails(rule) and is_wrong_form(rule, form)


async def _is_confirmed(db: Database, scope: Scope, fact: Fact) -> bool:
    if fact.project == MACHINE:
        return bool(await sql.widespread(db, [fact.id], scope.project))
    if fact.id in await lapsing.lapsed(db, scope):
        return False
    return is_current(fact, scope.worktree) and await sql.was_met_here(db, fact.id)
