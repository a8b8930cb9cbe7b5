"""Known failures: those that a commit has before any agent has changed it."""

import os
from collections.abc import Collection, Mapping, Sequence

from vlk.db.database import Database
from vlk.facts import beliefs
from vlk.facts.sql import facts
from vlk.knowhow import sql
from vlk.model import Diagnostic, Fact, Nature, Scope
from vlk.output.identity import SOURCE_MARK, diagnostic_key, has_advanced, is_boilerplate
from vlk.text.digest import digest
from vlk.tuples import NamedTuple
from vlk.worktree.rules import Tree

_PREFIX = "failing:"
_STATEMENT = "It failed on a clean tree, before an agent had changed anything."
_MAX_LEARNED = 30
_MAX_FILE = 1024 * 1024


class Excused(NamedTuple):
    fact: Fact
    line: str
    seen_here: bool  # this session saw it on the clean tree
    older_commit: str  # empty if it failed at HEAD


async def take_in(
    db: Database, scope: Scope, shown: Sequence[Diagnostic], tree: Tree, folder: str, entry: int | None, now: float
) -> list[Excused]:
    """Learn from a failing check on a known tree. Returns its failures that were known before."""
    eligible = (each for each in shown if each.nature in (Nature.TEST, Nature.BUILD) and not is_boilerplate(each))
    by_key = {_PREFIX + diagnostic_key(each): each for each in eligible}
    if not by_key:
        return []
    base = await sql.base(db, scope, tree.head, not tree.is_clean, now)
    known = await sql.under_keys(db, scope.project, by_key)
    seen_here = await sql.seen_by(db, [fact.id for fact in known], scope.session)
    is_untouched = tree.is_clean and tree.head == base
    excused = []
    for fact in (fact for fact in known if fact.status == "live"):
        commit, files = fact.rule.get("commit"), fact.rule.get("files", {})
        if not is_untouched and _contents(scope.worktree, files) != files:
            await beliefs.withdraw(db, fact, "its files have changed since", now)
        elif commit in (tree.head, base) and _fails_alike(fact, by_key[fact.diagnostic]):
            line = fact.statement if fact.author else by_key[fact.diagnostic].line
            excused.append(Excused(fact, line, fact.id in seen_here, "" if commit == tree.head else base))
    await facts.note_use(db, [each.fact.id for each in excused], now)
    for key, diagnostic in list(by_key.items())[:_MAX_LEARNED] if is_untouched else ():
        paths = [os.path.join(start, name) for name in (diagnostic.path, diagnostic.home) for start in ("", folder)]
        rule = {"commit": tree.head, "files": _contents(scope.worktree, paths), "assertion": _assertion(diagnostic)}
        about = (key, diagnostic.kind, diagnostic.subject, diagnostic.line, _STATEMENT)
        fact = Fact(0, scope.project, "known_failure", *about, (), True, "live", 1, None, 0, "", now, rule)
        if number := await beliefs.believe(db, fact, "it failed on a clean tree again"):
            await sql.set_rule(db, number, rule)
            await sql.witness(db, number, scope, entry, now)
    return excused


async def resolve(db: Database, scope: Scope, keys: Collection[str], now: float) -> None:
    for fact in await sql.under_keys(db, scope.project, [_PREFIX + key for key in keys]) if keys else ():
        if fact.status == "live" and fact.created_at <= now:
            await beliefs.withdraw(db, fact, "it has since been resolved", now)


def _fails_alike(fact: Fact, diagnostic: Diagnostic) -> bool:
    """A test that now fails at another assertion may do so by the agent's doing."""
    return not has_advanced(str(fact.rule.get("assertion", "")), _assertion(diagnostic))


def _assertion(diagnostic: Diagnostic) -> str:
    """A hash of where a test fails, which can be compared as the text itself can."""
    mark = SOURCE_MARK * diagnostic.detail.startswith(SOURCE_MARK)
    return diagnostic.detail and mark + digest(diagnostic.detail)


def _contents(worktree: str, paths: Collection[str]) -> Mapping[str, str]:
    """A hash of each of these that is a file of the worktree. The paths come from an output, so may lead anywhere."""
    root, found = os.path.realpath(worktree) + os.sep, {}
    for path in (os.path.realpath(os.path.join(root, path)) for path in paths):
        if path.startswith(root) and os.path.isfile(path):
            try:
                with open(path, encoding="latin-1") as file:
                    found[path.removeprefix(root)] = digest(file.read(_MAX_FILE))
            except OSError:
                continue
    return found
