"""The answer at the failure, for a trap that has been overcome before."""

import posixpath
from collections.abc import Sequence

from vlk.advice.rules import answers
from vlk.db.database import Database
from vlk.facts.sql import tellings
from vlk.knowhow import selecting
from vlk.knowhow.rules.outcome import Outcome
from vlk.lean import TYPE_CHECKING
from vlk.model import Fact, Failure, Scope
from vlk.secrets import stored
from vlk.text.tokens import estimate
from vlk.trust import lapsing

if TYPE_CHECKING:
    from vlk.knowhow.failing import Excused
    from vlk.knowhow.stumbling import Met


async def answer(db: Database, scope: Scope, outcome: Outcome, met: "Sequence[Met]", now: float) -> str | None:
    """One answer speaks for the whole step.

    It is empty if the trap was heard of or revoked, so that no fix says the same in other words. It is None if all
    that is known is of a missing path, which a fix may know how to make.
    """
    heard = await tellings.heard(db, scope, ("hint", "guard"), now)
    for _, fact, path in met:
        if fact is None:
            return answers.stray_shell(outcome.folder, path)
        if fact.status != "live" or fact.id in heard or fact.id in await lapsing.lapsed(db, scope):
            continue
        if _adds_to(fact, outcome.offer) and not selecting.has_gone(fact, scope.worktree):
            text = answers.correction(stored.cleared(fact), "" if path == fact.subject else path)
            await tellings.add(db, scope, {fact.id: estimate(text)}, "hint", now)
            return text
    return None if all(each.complaint.about == "path" for each in met) else ""


async def known_failures(db: Database, scope: Scope, found: "Sequence[Excused]", failure: Failure, now: float) -> str:
    """Name, once, the failures that are not the agent's. Those that it saw itself are news only among others."""
    if not found:
        return ""
    heard, shown = await tellings.heard(db, scope, ["hint"], now), len(failure.diagnostics)
    is_obvious = len(found) == shown and all(each.seen_here for each in found)
    if is_obvious or all(each.fact.id in heard for each in found):
        return ""
    text = answers.known_failures([each.line for each in found], shown, found[0].older_commit)
    await tellings.add(db, scope, {each.fact.id: estimate(text) // len(found) for each in found}, "hint", now)
    return text


def _adds_to(fact: Fact, offer: str) -> bool:
    """Whether the fact says more than the error does, with what it offers."""
    if fact.author:
        return True
    match fact.kind, fact.rule["right"].split():
        case ("policy", _) | ("path", []):
            return False
        case _, [*_, last]:
            return _name(last) not in map(_name, offer.split())
    return True


def _name(word: str) -> str:
    return posixpath.basename(word.strip("`'\"?,").rstrip("./")).lower()
