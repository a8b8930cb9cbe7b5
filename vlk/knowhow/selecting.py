"""Which know-how is sure enough to be told unasked, the most useful first."""

import os

from vlk.db.database import Database
from vlk.knowhow import sql
from vlk.model import MACHINE, Fact, Scope

SESSIONS_TO_BRIEF = 2  # one session's slip may be a typo
_SESSIONS_FOR_EACH = 25  # that a correction is briefed to for each that has met it, before it has to be met again
_MAX_INSTRUCTIONS = 200_000
_RECIPES_EACH = {"test": 3, "lint": 2}
_OWN_LINE = 1000  # so many calls' worth are a person's words, that they come first

# About how many calls it takes to get out of a trap, or to find out how a thing is run.
_CALLS = {"absence": 0.7, "path": 1.5, "quoting": 1, "tool": 1, "count": 1, "leftover": 3, "route": 3, "variable": 3}
_USUAL_CALLS = 2
_RECIPE_CALLS = {"test": 8, "lint": 5, "build": 4, "type-check": 4, "format": 3}


async def briefable(db: Database, scope: Scope, instructions: tuple[str, ...]) -> list[Fact]:
    machine = await sql.best(db, MACHINE, "correction", SESSIONS_TO_BRIEF)
    met = await sql.widespread(db, [fact.id for fact in machine], scope.project) if machine else set()
    own = await sql.best(db, scope.project, "correction", SESSIONS_TO_BRIEF)
    machine = [fact for fact in machine if fact.id in met]
    rare = await sql.seldom_met(db, [fact.id for fact in own + machine], scope.project, _SESSIONS_FOR_EACH)
    found = [
        *await sql.vouched_for(db, scope.project),
        *(fact for fact in own + machine if fact.id not in rare),
        *await sql.best(db, scope.project, "recipe"),
    ]
    facts = [fact for fact in {fact.id: fact for fact in found}.values() if is_current(fact, scope.worktree)]
    worth = {fact.id: _calls_saved(fact) for fact in facts if fact.type == "correction"}
    if recipes := [fact for fact in facts if fact.type == "recipe"]:
        known = " ".join(_text_of(os.path.join(scope.worktree, name)) for name in instructions)
        remedies = (f"{fact.rule['right']} " for fact in facts if fact.kind == "program")
        unsaid = [recipe for recipe in recipes if not any(_gives(fact, recipe) for fact in facts)]
        worth |= _chosen_recipes(unsaid, " ".join([known, *remedies]))
    ranked = sorted((fact for fact in facts if fact.id in worth), key=lambda fact: (-worth[fact.id], fact.id))
    return list({fact.statement: fact for fact in ranked}.values())


def is_current(fact: Fact, worktree: str) -> bool:
    """Whether the paths that it speaks of are still as it says."""
    if (fact.kind, fact.author) == ("path", "") and exists_in(worktree, fact.rule["wrong"].rstrip("/")):
        return False
    return not has_gone(fact, worktree)


def has_gone(fact: Fact, worktree: str) -> bool:
    """Whether the path that it leads to is no longer there."""
    if fact.author or not os.path.isdir(worktree):
        return False
    match fact.kind:
        case "path":
            return not exists_in(worktree, fact.subject)
        case "folder":
            return not exists_in(worktree, fact.rule["right"])
    program = next((word for word in fact.rule.get("command", "").split() if "=" not in word), "")
    script = program if "/" in program else ""
    return not exists_in(worktree, os.path.join(fact.rule.get("folder", ""), script))


def exists_in(worktree: str, path: str) -> bool:
    return bool(worktree) and os.path.lexists(os.path.join(worktree, os.path.expanduser(path)))


def _calls_saved(fact: Fact) -> float:
    if fact.author == "person":
        return _OWN_LINE
    kind = "absence" if (fact.kind, fact.subject) == ("path", "") else fact.kind
    return max(fact.evidence_count, SESSIONS_TO_BRIEF) * _CALLS.get(kind, _USUAL_CALLS)


def _chosen_recipes(recipes: list[Fact], known: str) -> dict[int, float]:
    """The few recipes of each purpose that differ in more than their arguments, and what each is worth.

    Those that the text `known` already gives are left out, and no lesser one takes their place.
    """
    worth = {fact.id: float(_OWN_LINE) for fact in recipes if fact.author == "person"}
    whole = {each for fact in recipes if "…" not in fact.subject for each in (_stem(fact), fact.kind)}
    stems: dict[str, list[str]] = {}
    for fact in recipes:
        stem, taken = _stem(fact), stems.setdefault(fact.kind, [])
        if _adds_little(fact, whole):
            continue
        if stem in taken or len(taken) == _RECIPES_EACH.get(fact.kind, 1):
            continue
        taken.append(stem)
        if f"{fact.subject.removesuffix(' …')} " not in known:
            worth.setdefault(fact.id, _RECIPE_CALLS.get(fact.kind, 1) / len(taken))
    return worth


def _adds_little(recipe: Fact, whole: set[str]) -> bool:
    """It takes a task's arguments, and is known without them too, or goes without saying, as `go test …` does."""
    match recipe.subject.split():
        case "go" | "cargo" | "gofmt", _, "…" if not recipe.rule.get("slow"):
            return True
        case *_, "…":  # only of tests is it worth knowing how to run a few
            return (_stem(recipe) if recipe.kind == "test" else recipe.kind) in whole
    return False


def _gives(correction: Fact, recipe: Fact) -> bool:
    """A correction adds the very flags that the recipe is there for."""
    if correction.kind != "flag" or recipe.author or not (adds := correction.rule.get("adds")):
        return False
    return all(word in recipe.subject for word in (*correction.rule["head"], *adds))


def _stem(fact: Fact) -> str:
    words = (word for word in fact.subject.split() if word[0] not in "-.…" and word != "run")
    return " ".join([fact.rule.get("folder", ""), *words])


def _text_of(path: str) -> str:
    """A file's words, each followed by one space."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return " ".join(file.read(_MAX_INSTRUCTIONS).replace("`", " ").split()) + " "
    except OSError:
        return ""
