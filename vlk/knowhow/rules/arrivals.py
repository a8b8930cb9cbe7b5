"""Judging a correction or a recipe that was not learned here: one from an export, a teammate or a shared file."""

from collections.abc import Mapping

from vlk.commands.safety import hazard_in_prose
from vlk.knowhow.rules.corrections import Correction, Trap, correction_from
from vlk.knowhow.rules.forms import forms_of
from vlk.knowhow.rules.recipes import PURPOSES, Recipe
from vlk.knowhow.rules.teaching import fact_of, objection
from vlk.knowhow.rules.words import is_outside
from vlk.lean import Any
from vlk.model import Fact, VlkError
from vlk.secrets.redact import safe

_MAX_TEXT = 400
_MAX_ITEMS = 8
_HEADLESS = (Trap.PATH, Trap.QUOTING, Trap.LEFTOVER)
_NEEDS_MARK = (Trap.QUOTING, Trap.TOOL, Trap.ROUTE)


def vetted(fact: Fact) -> Fact:
    """The fact with all that follows from its rule made anew. Facts of other types come back as they are.

    Raises VlkError if the rule is malformed, or if it or the statement teaches what Vlk never does.
    """
    if fact.type not in ("correction", "recipe"):
        return fact
    rule = _recipe(fact.rule) if fact.type == "recipe" else _correction(fact.rule)
    agents_words = fact.statement if fact.author == "agent" else ""
    if why := objection(rule) or hazard_in_prose(agents_words):
        raise VlkError(f"This {fact.type} is never taught, since {why}. Remove it.")
    if isinstance(rule, Recipe) and not _could_be_learned(rule):
        raise VlkError("A recipe runs one program, in a folder of the project. Put the rest in a script, or a lesson.")
    made = fact_of(rule, fact.project, fact.line, fact.created_at)
    is_as_learned = fact.holds and not fact.author
    statement = made.statement if is_as_learned else safe(fact.statement)
    return fact._replace(
        diagnostic=made.diagnostic,
        kind=made.kind,
        subject=made.subject,
        statement=statement,
        rule=made.rule,
        changes=(),
    )


def _recipe(fields: Mapping[str, Any]) -> Recipe:
    _check_shape(fields, Recipe("", "")._asdict(), ("purpose", "command"))
    recipe = Recipe(**fields)
    if recipe.purpose not in PURPOSES:
        raise VlkError(f"A recipe's purpose must be one of {', '.join(PURPOSES)}.")
    if not recipe.command.strip():
        raise VlkError("A recipe's command is blank. Give the command.")
    return recipe


def _could_be_learned(recipe: Recipe) -> bool:
    return len(forms_of(recipe.command, "", "")) <= 1 and not is_outside(recipe.folder)


def _correction(fields: Mapping[str, Any]) -> Correction:
    _check_shape(fields, Correction("", "", "")._asdict(), ("trap", "wrong", "right"))
    rule = correction_from(fields)
    if rule.trap not in tuple(Trap):
        raise VlkError(f"A correction's trap must be one of {', '.join(Trap)}.")
    needed = ["head"] * (rule.trap not in _HEADLESS) + ["wrong"] * (rule.trap != Trap.LEFTOVER)
    needed += ["marks"] * (rule.trap in _NEEDS_MARK or (rule.trap == Trap.FLAG and not rule.right))
    if missing := [name for name in needed if not getattr(rule, name)]:
        raise VlkError(f"A correction of the trap `{rule.trap}` needs {' and '.join(missing)} in its rule.")
    return rule


def _check_shape(fields: object, example: Mapping[str, object], required: tuple[str, ...]) -> None:
    if not isinstance(fields, Mapping) or not all(name in fields for name in required):
        raise VlkError(f"A rule needs {', '.join(required)}.")
    for name, value in fields.items():
        if name not in example:
            raise VlkError(f"A rule has a field that this version does not know. It may have {', '.join(example)}.")
        if not _is_like(value, example[name]):
            kind = {str: "a short text", bool: "true or false"}.get(type(example[name]), "a short list of texts")
            raise VlkError(f"A rule's `{name}` must be {kind}, with no secret in it.")


def _is_like(value: object, example: object) -> bool:
    if isinstance(example, tuple):
        return (
            isinstance(value, list | tuple) and len(value) <= _MAX_ITEMS and all(_is_like(each, "") for each in value)
        )
    if isinstance(example, str):
        return isinstance(value, str) and len(value) <= _MAX_TEXT and safe(value) == value
    return isinstance(value, bool)
