"""Putting corrections to the test: use of the right form bears one out, and a pass of the wrong form ends it."""

from collections.abc import Callable, Sequence

from vlk.db.database import Database
from vlk.facts import beliefs
from vlk.facts.sql import facts, tellings
from vlk.knowhow.rules import corrections
from vlk.knowhow.rules.corrections import Correction, Trap, correction_from
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.outcome import Outcome
from vlk.model import Fact, Scope


async def put_to_the_test(
    db: Database, scope: Scope, known: Sequence[Fact], outcome: Outcome, exists: Callable[[str], bool], now: float
) -> list[Fact]:
    """Note what a call shows of the corrections that may be about it. Returns those that have not ended."""
    standing = []
    for fact in known:
        # A call from history says nothing of what was learned after it.
        is_exempt = fact.status != "live" or fact.created_at > now
        why = "" if is_exempt else await _test(db, scope, fact, outcome, exists, now)
        if why and fact.author != "person":
            await beliefs.withdraw(db, fact, why, now)
        else:
            standing.append(fact)
    return standing


async def _test(
    db: Database, scope: Scope, fact: Fact, outcome: Outcome, exists: Callable[[str], bool], now: float
) -> str:
    """Why the fact no longer holds, if it does not."""
    rule = correction_from(fact.rule)
    if any(corrections.is_disproved(rule, complaint) for complaint in outcome.complaints):
        await tellings.note_followed(db, scope, fact.id, False, now)
        return "the remedy then failed in the same way"
    if outcome.passed and any(_is_wrong_for_sure(rule, form, exists) for form in outcome.forms):
        return "the wrong form has since passed"
    if any(corrections.is_right_form(rule, form) for form in outcome.forms):
        # Whether clearing a folder has worked shows only in the next check.
        is_proved = outcome.got_going and rule.trap != Trap.LEFTOVER
        await tellings.note_followed(db, scope, fact.id, True if is_proved else None, now)
        await facts.note_use(db, [fact.id], now)
    return ""


def _is_wrong_for_sure(rule: Correction, form: Form, exists: Callable[[str], bool]) -> bool:
    if not corrections.always_fails(rule) or not form.seen:
        return False
    if not corrections.is_wrong_form(rule, form):
        return False
    is_only_a_word = rule.trap == Trap.PATH and not form.is_tool
    return exists(rule.wrong.rstrip("/")) if is_only_a_word else True
