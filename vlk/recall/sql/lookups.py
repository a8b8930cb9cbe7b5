"""Looking keys up in the index, at a cost that does not follow the size of the store.

A term that a shelf has more than `COMMON` times is common. Of those that have it, a look-up reads the newest, any that
also have a rare key of the query, and the newest that have all of its common keys. The rest rank last.
"""

from collections.abc import Iterable

from vlk.db.database import Database, Row, listed
from vlk.model import MACHINE
from vlk.recall.rules.reach import ROLES, Postings, Reach
from vlk.timeline.rules.terms import SUBJECT, WORD, all_of, any_of, marked
from vlk.timeline.sql import backlog, index
from vlk.timeline.sql.index import FACTS_FROM, Shelf

COMMON = 2000
_EVERY = -1
_MOST_COMPLETE = 100
_MOST_UNINDEXED = 200

_HOLDS = "(SELECT value FROM json_each(:holds))"
_IN_REACH = f"""
    holds IN {_HOLDS} AND (project IN (:project, '', '{MACHINE}') OR (:all_projects AND private_to = ''))
    AND private_to IN ('', :session)
"""
_DATED = f"""(
    SELECT id FROM agent_timeline WHERE role IN {_HOLDS}
        AND ifnull(created_at >= datetime(:since, 'unixepoch'), 1)
        AND ifnull(created_at < datetime(:until, 'unixepoch'), 1)
    UNION ALL SELECT id + {FACTS_FROM} FROM semantic_facts WHERE 'fact' IN {_HOLDS}
        AND ifnull(created_at >= :since, 1) AND ifnull(created_at < :until, 1))
"""


class _Reader:
    """Reads the part of the index that is within one reach."""

    def __init__(self, db: Database, reach: Reach) -> None:
        self._db = db
        self._values = {
            "project": reach.scope.project,
            "session": reach.scope.session,
            "all_projects": reach.all_projects,
            "holds": listed(ROLES.get(kind, kind) for kind in reach.kinds),
            "since": reach.since,
            "until": reach.until,
        }
        self._in_time = "true" if (reach.since, reach.until) == (None, None) else f"+rowid IN {_DATED}"

    async def shelves(self) -> list[str]:
        return [str(row[0]) for row in await self._db.all(f"SELECT id FROM shelves WHERE {_IN_REACH}", self._values)]

    async def newest(self, queries: Iterable[str], most: int) -> list[str]:
        """What each query matches. One string for each: a row for each match would cost Python many times as much."""
        rows = await self._db.all(
            f"""SELECT (SELECT ifnull(group_concat(id), '') FROM (
                            SELECT rowid AS id FROM search_index(value) WHERE {self._in_time}
                            ORDER BY rowid DESC LIMIT :most))
                FROM json_each(:queries)""",
            self._values | {"queries": listed(queries), "most": most},
        )
        return [row[0] for row in rows]

    async def unindexed(self) -> dict[str, set[str]]:
        """The terms of the newest that wait to be indexed."""
        if not (waiting := await backlog.newest(self._db, "index", _MOST_UNINDEXED)):
            return {}
        found = await index.documents(self._db, waiting)
        return {str(number): set(terms) for number, shelf, terms in found if await self._reaches(number, shelf)}

    async def _reaches(self, number: int, shelf: Shelf) -> bool:
        found = await self._db.value(
            f"""SELECT 1 FROM (SELECT :id AS rowid, :of AS project, :role AS holds, :to AS private_to)
                WHERE {_IN_REACH} AND {self._in_time}""",
            self._values | dict(zip(("id", "of", "role", "to"), (number, *shelf), strict=True)),
        )
        return bool(found)


async def postings(db: Database, keys: list[str], reach: Reach, whole: bool = False) -> Postings:
    """Look keys up, common ones too if `whole`. What waits to be indexed is read instead, and matches unstemmed."""
    reader, most = _Reader(db, reach), _EVERY if whole else COMMON
    shelves, words, subjects = await reader.shelves(), marked(WORD, keys), marked(SUBJECT, keys)

    async def read(terms: list[str]) -> dict[str, str]:
        found = await reader.newest((all_of([term]) for term in terms), most)
        return {term: ids for term, ids in zip(terms, found, strict=True) if ids}

    held = await read([shelf + word for shelf in shelves for word in words])
    held |= await read([term.replace(WORD, SUBJECT, 1) for term in held])
    counts: dict[str, float] = {term: ids.count(",") + 1 for term, ids in held.items()}
    if common := {term for term, count in counts.items() if count == most}:
        counts |= {term: _frequency(held[term]) for term in common}
        for shelf in shelves:
            present = [shelf + word for word in words if shelf + word in held]
            cut = [shelf + term for term in words + subjects if shelf + term in common]
            for term, older in await _older(reader, present, cut):
                held[term] += "," + older

    late = await reader.unindexed()

    def ids_with(term: str) -> str:
        indexed = [held[shelf + term] for shelf in shelves if shelf + term in held]
        return ",".join([*indexed, *(number for number, terms in late.items() if term in terms)])

    frequencies = [sum(counts.get(shelf + word, 0) for shelf in shelves) for word in words]
    return Postings(list(map(ids_with, words)), list(map(ids_with, subjects)), frequencies)


def _frequency(newest: str) -> float:
    """How many have a common term, if it is as dense among the older as among these."""
    first, last = int(newest.partition(",")[0]), int(newest.rpartition(",")[2])
    return COMMON * (first % FACTS_FROM) / (first - last + 1)


async def _older(reader: _Reader, words: list[str], common: list[str]) -> list[tuple[str, str]]:
    """More ids for the common terms of one shelf, which has these words of the query."""
    rare, frequent = [word for word in words if word not in common], [word for word in words if word in common]
    found: list[tuple[str, str]] = []
    if common and rare:
        beside_rare = await reader.newest((f"{any_of(rare)} AND {all_of([term])}" for term in common), _EVERY)
        found += zip(common, beside_rare, strict=True)
    if len(frequent) > 1:
        subjects = [term for term in common if term not in frequent]
        queries = [frequent, *([*frequent, term] for term in subjects)]
        complete, *about = await reader.newest(map(all_of, queries), _MOST_COMPLETE)
        found += [*((word, complete) for word in frequent), *zip(subjects, about, strict=True)]
    return [(term, ids) for term, ids in found if ids]


async def last_id(db: Database) -> int:
    """No fewer than the index holds."""
    sql = "SELECT max((SELECT ifnull(max(id), 0) FROM agent_timeline), (SELECT ifnull(max(id), 0) FROM semantic_facts))"
    return int(await db.value(sql))


async def traits(db: Database, ids: Iterable[int]) -> list[Row]:
    """What ranking needs of each, in order of id: its tokens and importance, whether it is superseded, and if chat."""
    return await db.all(
        f"""SELECT t.id, t.tokens, m.importance, t.reason = 'superseded' OR e.superseded_by IS NOT NULL,
                   t.role = 'transcript'
            FROM json_each(:ids) CROSS JOIN agent_timeline t ON t.id = value
            JOIN memory_metadata m ON m.timeline_id = t.id LEFT JOIN episodes e ON e.timeline_id = t.id
            UNION ALL
            SELECT value, length(f.statement) / 4, 1, NOT f.holds, 0
            FROM json_each(:ids) CROSS JOIN semantic_facts f ON f.id = value - {FACTS_FROM}
            WHERE value > {FACTS_FROM} AND +f.status = 'live'""",
        {"ids": listed(sorted(ids))},
    )


async def verbatim(db: Database, ids: Iterable[int], query: str) -> list[int]:
    """Those that hold the query as it was written, letter case aside."""
    rows = await db.all(
        f"""SELECT id FROM (
                SELECT t.id, c.raw_log AS text, t.learning_summary AS summary FROM json_each(:ids)
                CROSS JOIN agent_timeline t ON t.id = value JOIN memory_contents c ON c.id = t.content_id
                UNION ALL SELECT value, f.line, f.statement FROM json_each(:ids)
                CROSS JOIN semantic_facts f ON f.id = value - {FACTS_FROM})
            WHERE instr(lower(text), lower(:query)) OR instr(lower(summary), lower(:query))""",
        {"ids": listed(ids), "query": query},
    )
    return [row[0] for row in rows]
