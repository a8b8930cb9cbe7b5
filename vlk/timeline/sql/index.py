"""The search index: filling it, and erasing from it.

Each entry and each live fact is on one shelf, which says what it is and who may find it, and its keys are filed with
that shelf's number in front. So a query reads nothing of other projects or kinds, and needs no filter, which would cost
five times what the look-up does.
"""

import json
import sqlite3
from collections.abc import Iterable
from itertools import accumulate

from vlk.db.database import Database, listed
from vlk.db.faults import code_of
from vlk.timeline.rules.terms import terms_of

FACTS_FROM = 1 << 48  # an entry is filed under its id, and a fact under this plus its id

Shelf = tuple[str, str, str]  # a project, a role or "fact", and the session that it is private to

_FACT_TOKENS = 100
_TEXTS = f"""
    SELECT t.id, t.project, t.role, iif(t.private, t.session_id, ''), c.raw_log, ifnull(e.cues, '[]'),
           t.learning_summary, c.file_context, e.proposition
    FROM json_each(:ids) CROSS JOIN agent_timeline t ON t.id = value JOIN memory_contents c ON c.id = t.content_id
    LEFT JOIN episodes e ON e.timeline_id = t.id WHERE t.temporal_state <> 'PURGED'
    UNION ALL
    SELECT value, f.project, 'fact', '', f.line, '[]', f.statement, f.kind || ' ' || f.subject,
           (SELECT group_concat(atom, ' ') FROM json_tree(f.changes))
    FROM json_each(:ids) CROSS JOIN semantic_facts f ON f.id = value - {FACTS_FROM} WHERE +f.status = 'live'
"""


async def documents(db: Database, ids: Iterable[int]) -> list[tuple[int, Shelf, list[str]]]:
    """The shelf and the terms of each of these that belongs in the index."""
    rows = await db.all(_TEXTS, {"ids": listed(ids)})
    return [(row[0], row[1:4], terms_of(row[4], json.loads(row[5]), row[6:])) for row in rows]


async def index(db: Database, ids: list[int]) -> None:
    """File these under their keys, in place of any that they had. A fact that has ended is taken out."""
    found = await documents(db, ids)
    shelves = {shelf: await _number_of(db, shelf) for shelf in dict.fromkeys(shelf for _, shelf, _ in found)}
    filed = {number: " ".join(map(shelves[shelf].__add__, terms)) for number, shelf, terms in found}
    await db.many("INSERT OR REPLACE INTO search_index (rowid, keys) VALUES (?, ?)", filed.items())
    if ended := [(number,) for number in ids if number not in filed]:
        await db.many("DELETE FROM search_index WHERE rowid = ?", ended)


async def _number_of(db: Database, shelf: Shelf) -> str:
    return str(
        await db.value("SELECT id FROM shelves WHERE project = ? AND holds = ? AND private_to = ?", shelf)
        or await db.value("INSERT INTO shelves VALUES (NULL, ?, ?, ?) RETURNING id", shelf)
    )


async def next_batch(db: Database, most: int, tokens: int) -> list[int]:
    """The first that wait to be indexed, as many as hold about this many tokens."""
    rows = await db.all(
        f"""SELECT b.id, ifnull(t.tokens, {_FACT_TOKENS}) FROM backlog b LEFT JOIN agent_timeline t ON t.id = b.id
           WHERE b.job = 'index' ORDER BY b.id LIMIT ?""",
        (most,),
    )
    before = accumulate((row[1] for row in rows), initial=0)
    return [row[0] for row, held in zip(rows, before, strict=False) if held < tokens]


async def in_cyrillic(db: Database) -> list[int]:
    """Those that are filed under a Cyrillic word."""
    return [row[0] for row in await db.all("SELECT id FROM search_index_content WHERE c0 GLOB '*[а-я]*'")]


async def scrub(db: Database, first: bool) -> bool:
    """One short step of merging the index, which drops deleted keys. Returns whether more steps are needed."""
    before = await db.value("SELECT total_changes()")
    await db.all("INSERT INTO search_index (search_index, rank) VALUES ('merge', ?)", (-64 if first else 64,))
    return bool(await db.value("SELECT total_changes()") - before >= 2)


async def is_sound(db: Database) -> bool:
    """Whether the index agrees with itself, and holds or awaits just what belongs in it. Needs `db.write()`."""
    try:
        await db.all("INSERT INTO search_index (search_index) VALUES ('integrity-check')")
    except sqlite3.DatabaseError as error:
        if code_of(error) != sqlite3.SQLITE_CORRUPT:
            raise
        return False
    return not await db.value(
        f"""WITH belongs (id) AS (SELECT id FROM agent_timeline WHERE temporal_state <> 'PURGED'
                                  UNION ALL SELECT id + {FACTS_FROM} FROM semantic_facts WHERE status = 'live')
            SELECT 1 FROM (SELECT id FROM belongs UNION ALL SELECT id FROM search_index_content)
            WHERE id NOT IN (SELECT id FROM backlog WHERE job = 'index') GROUP BY id HAVING count(*) = 1 LIMIT 1"""
    )
