"""Which know-how is sure enough to be told unasked, the most useful first."""

import os

from vlk.db.database import Database
from vlk.knowhow import sql
from vlk.model import MACHINE, Fact, Scope

SESSIONS_TO_BRIEF = 2  # one session's slip may be a typo
_MAX_INSTRUCTIONS = 200_000
_RECIPES_EACH = {"test": 3, "lint": 2}
_OWN_LINE = 1000  # so many calls' worth are a person's words, that they come first

# About how many calls it takes to get out of a trap, or to find out how a thing is run.
_CALLS = {"path": 1.5, "quoting": 1, "tool": 1, "count": 1, "leftover": 3, "route": 3, "variable": 3}
_USUAL_CALLS = 2
_RECIPE_CALLS = {"test": 8, "lint": 5, "build": 4, "type-check": 4, "format": 3}


async def briefable(db: Database, scope: Scope, instructions: tuple[str, ...]) -> list[Fact]:
    machine = await sql.best(db, MACHINE, "correction", SESSIONS_TO_BRIEF)
    met = await sql.widespread(db, [fact.id for fact in machine], scope.project) if machine else set()
    found = [
        *await sql.vouched_for(db, scope.project),
        *await sql.best(db, scope.project, "correction", SESSIONS_TO_BRIEF),
        *(fact for fact in machine if fact.id in met),
        *await sql.best(db, scope.project, "recipe"),
    ]
    facts = [fact for fact in {fact.id: fact for fact in found}.values() if is_current(fact, scope.worktree)]
    worth = {fact.id: _calls_saved(fact) for fact in facts if fact.type == "correction"}
    if recipes := [fact for fact in facts if fact.type == "recipe"]:
        known = " ".join(_text_of(os.path.join(scope.worktree, name)) for name in instructions)
        worth |= _chosen_recipes(recipes, known)
    ranked = sorted((fact for fact in facts if fact.id in worth), key=lambda fact: (-worth[fact.id], fact.id))
    return list({fact.statement: fact for fact in ranked}.values())


def is_current(fact: Fact, worktree: str) -> bool:
    """Whether the paths that it speaks of are still as it says."""
    wrong = fact.rule.get("wrong", "").rstrip("/")
    has_come = fact.kind == "path" and not fact.author and exists_in(worktree, wrong)
    return not has_come and not has_gone(fact, worktree)


def has_gone(fact: Fact, worktree: str) -> bool:
    """Whether the path that it leads to is no longer there."""
    if fact.author or not os.path.isdir(worktree):
        return False
    if fact.kind == "path":
        return not exists_in(worktree, fact.subject)
    folder = fact.rule.get("right" if fact.kind == "folder" else "folder", "")
    program = next((word for word in fact.rule.get("command", "").split() if "=" not in word), "")
    return not exists_in(worktree, os.path.join(folder, program if "/" in program else ""))


def exists_in(worktree: str, path: str) -> bool:
    return os.path.lexists(os.path.join(worktree, os.path.expanduser(path)))


def _calls_saved(fact: Fact) -> float:
    if fact.author == "person":
        return _OWN_LINE
    has_remedy = fact.kind != "path" or fact.subject
    return max(fact.evidence_count, SESSIONS_TO_BRIEF) * (_CALLS.get(fact.kind, _USUAL_CALLS) if has_remedy else 0.7)


def _chosen_recipes(recipes: list[Fact], known: str) -> dict[int, float]:
    """The few recipes of each purpose that differ in more than their arguments, and what each is worth.

    Those that the text `known` already gives are left out, and no lesser one takes their place.
    """
    worth = {fact.id: float(_OWN_LINE) for fact in recipes if fact.author == "person"}
    whole = {_stem(fact) for fact in recipes if "…" not in fact.subject}
    stems: dict[str, list[str]] = {}
    for fact in recipes:
        stem, taken = _stem(fact), stems.setdefault(fact.kind, [])
        is_lesser = "…" in fact.subject and (stem in whole or _goes_without_saying(fact))
        if is_lesser or stem in taken or len(taken) == _RECIPES_EACH.get(fact.kind, 1):
            continue
        taken.append(stem)
        if f"{fact.subject.removesuffix(' …')} " not in known:
            worth.setdefault(fact.id, _RECIPE_CALLS.get(fact.kind, 1) / len(taken))
    return worth


def _goes_without_saying(fact: Fact) -> bool:
    """`go test …` tells an agent nothing."""
    program, *rest = fact.subject.split()
    return program in ("go", "cargo", "gofmt") and len(rest) <= 2 and not fact.rule.get("slow")


def _stem(fact: Fact) -> str:
    return " ".join([fact.rule.get("folder", ""), *(word for word in fact.subject.split() if word[0] not in "-.…")])


def _text_of(path: str) -> str:
    """A file's words, each followed by one space."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return " ".join(file.read(_MAX_INSTRUCTIONS).replace("`", " ").split()) + " "
    except OSError:
        return ""
