"""The one search, over facts, lessons, loops, logs, episodes and chat."""

from collections.abc import Iterable
from contextlib import suppress

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.episodes.rules import MAX_QUERY
from vlk.facts.sql import facts
from vlk.model import Entry, Fact, Scope, StoreError, VlkError
from vlk.recall.indexing import when_current
from vlk.recall.rules.reach import DEFAULT_KINDS, Kind, Reach
from vlk.recall.sql import lookups
from vlk.text.keys import query_keys
from vlk.text.quote import encodable, inline
from vlk.timeline.sql import entries
from vlk.timeline.sql.index import FACTS_FROM

ALL = "all"
_RECALLED = 5  # a match further down the list has not shown that it is of use


def kinds_named(names: Iterable[str], default: tuple[Kind, ...] = DEFAULT_KINDS) -> tuple[Kind, ...]:
    """Each name is a kind, `all`, or several with commas between. Raises VlkError for any other."""
    chosen = set(" ".join(names).replace(",", " ").lower().split())
    if unknown := chosen - {ALL, *Kind}:
        raise VlkError(f"There is no kind {inline(min(unknown), 40)!r}. Use {', '.join(Kind)} or {ALL}.")
    return tuple(kind for kind in Kind if chosen & {ALL, kind}) or default


async def search(
    engine: Engine,
    scope: Scope,
    query: str,
    limit: int = 20,
    all_projects: bool = False,
    *,
    kinds: tuple[Kind, ...] = DEFAULT_KINDS,
    since: float | None = None,
    until: float | None = None,
    counted: bool = True,
) -> list[Entry | Fact]:
    """The best matches first, of those made from `since` on and before `until`. Any text is a query.

    The leading entries gain importance as recalled, if the search is `counted`.
    """
    from vlk.recall.finding import best_matches  # it loads NumPy

    async def look(db: Database) -> list[Entry | Fact]:
        async with db.read():
            numbers = await best_matches(db, Reach(kinds, scope, all_projects, since, until), query, limit)
            found = await _load(db, numbers)
        if counted:
            await count_recalls(db, [each.id for each in found[:_RECALLED] if isinstance(each, Entry)], engine.clock())
        return found

    return await when_current(engine, scope, look)


async def _load(db: Database, numbers: list[int]) -> list[Entry | Fact]:
    found: dict[int, Entry | Fact] = {**await entries.get(db, numbers)}
    if wanted := [number - FACTS_FROM for number in numbers if number > FACTS_FROM]:
        found |= {FACTS_FROM + fact.id: fact for fact in (await facts.get(db, wanted)).values()}
    return [found[number] for number in numbers if number in found]


async def matching(engine: Engine, reach: Reach, query: str, every_word: bool = False) -> set[int]:
    """The ids of all that have a word of the query, or every word. Ask for facts and for entries apart."""
    keys = query_keys(encodable(query[:MAX_QUERY]))

    async def look(db: Database) -> list[str]:
        async with db.read():
            return (await lookups.postings(db, keys, reach, whole=True)).words

    holders = [set(ids.split(",")) - {""} for ids in await when_current(engine, reach.scope, look)] or [set()]
    found = set.intersection(*holders) if every_word else set.union(*holders)
    return {int(number) % FACTS_FROM for number in found}


async def count_recalls(db: Database, ids: list[int], now: float) -> None:
    """Best effort: an answer matters more than its count. For use within `db.together`."""
    if ids:
        with suppress(StoreError):
            async with db.write(patient=False):
                await entries.note_recall(db, ids, now)
