"""The search index: filling it, looking keys up in it, and erasing from it.

Each entry is on one shelf, which says who may find it, and its keys are filed with that shelf's number in front. So a
query reads nothing of other projects, and needs no filter, which would cost five times what the look-up does.
"""

import json
import sqlite3
from collections.abc import Iterable
from itertools import accumulate
from typing import Literal

from vlk.db.database import Database, Row, listed
from vlk.db.faults import code_of
from vlk.model import Scope
from vlk.text.keys import label_of, text_keys
from vlk.tuples import NamedTuple

# What goes between a shelf's number and a key: consonants, which do not change how the stemmer measures a word.
_WORD, _SUBJECT = "w", "s"

# The columns of `shelves`, for the entry `t`.
_SHELF = """
    t.project, iif(t.role IN ('episode', 'transcript'), t.role, 'other') AS holds,
    iif(t.private, t.session_id, '') AS private_to
"""
_IN_REACH = """
    (:all_projects OR project IN (:project, '')) AND holds <> iif(:purpose = 'search', 'transcript', 'other')
    AND (private_to = '' OR (private_to = :session AND project IN (:project, '')))
"""


class Reach(NamedTuple):
    """What a query may find. Search leaves out transcript records; recall finds only them and stored episodes."""

    purpose: Literal["search", "recall"]
    scope: Scope
    all_projects: bool


class Postings(NamedTuple):
    """For each key of a query, the ids of entries with commas between."""

    words: list[str]  # those that have the key
    subjects: list[str]  # those that have it in their label or cues, which say what they are about


def _values(reach: Reach) -> dict[str, object]:
    return reach._asdict() | reach.scope._asdict()


def _terms(mark: str, keys: list[str]) -> list[str]:
    # With a shelf in front, `js` and `os` would be long enough to pass for plurals.
    return [mark + key + "0" if len(key) == 2 and key[1] == "s" else mark + key for key in keys]


def _terms_of(row: Row) -> list[str]:
    cues = json.loads(row["cues"] or "[]")
    texts = (row["learning_summary"], row["raw_log"], row["file_context"], row["proposition"], *cues)
    subjects = text_keys("\n".join((label_of(row["raw_log"]), *cues)))
    return _terms(_WORD, text_keys("\n".join(filter(None, texts)))) + _terms(_SUBJECT, subjects)


_TEXTS = f"""
    SELECT t.id, {_SHELF}, t.learning_summary, c.raw_log, c.file_context, e.cues, e.proposition
    FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id LEFT JOIN episodes e ON e.timeline_id = t.id
    WHERE t.id IN (SELECT value FROM json_each(:ids)) AND t.temporal_state <> 'PURGED' ORDER BY t.id
"""


async def index(db: Database, ids: Iterable[int]) -> None:
    """File these entries under their keys, in place of any that they had."""
    rows = await db.all(_TEXTS, {"ids": listed(ids)})
    shelves = {shelf: await _number_of(db, shelf) for shelf in dict.fromkeys(row[1:4] for row in rows)}
    filed = [(row["id"], " ".join(map(shelves[row[1:4]].__add__, _terms_of(row)))) for row in rows]
    await db.many("INSERT OR REPLACE INTO search_index (rowid, keys) VALUES (?, ?)", filed)


async def _number_of(db: Database, shelf: tuple[str, ...]) -> str:
    return str(
        await db.value("SELECT id FROM shelves WHERE project = ? AND holds = ? AND private_to = ?", shelf)
        or await db.value("INSERT INTO shelves VALUES (NULL, ?, ?, ?) RETURNING id", shelf)
    )


async def next_batch(db: Database, most: int, tokens: int) -> list[int]:
    """The first entries that wait to be indexed, as many as hold about this many tokens."""
    rows = await db.all(
        """SELECT b.id, ifnull(t.tokens, 0) FROM backlog b LEFT JOIN agent_timeline t ON t.id = b.id
           WHERE b.job = 'index' ORDER BY b.id LIMIT ?""",
        (most,),
    )
    before = accumulate((row[1] for row in rows), initial=0)
    return [row[0] for row, held in zip(rows, before, strict=False) if held < tokens]


async def postings(db: Database, keys: list[str], reach: Reach, unindexed: list[int]) -> Postings:
    """Look keys up. The `unindexed` entries are read instead, and so match without stemming."""
    terms = _terms(_WORD, keys) + _terms(_SUBJECT, keys)
    # One string for each term: a row for each entry would cost Python many times as much.
    rows = await db.all(
        f"""WITH reached AS MATERIALIZED (SELECT id FROM shelves WHERE {_IN_REACH})
            SELECT (SELECT group_concat(s.rowid) FROM reached r CROSS JOIN search_index('"' || r.id || value || '"') s)
            FROM json_each(:terms)""",
        _values(reach) | {"terms": listed(terms)},
    )
    found = [row[0] or "" for row in rows]
    if unindexed:
        rows = await db.all(f"SELECT * FROM ({_TEXTS}) WHERE {_IN_REACH}", _values(reach) | {"ids": listed(unindexed)})
        held = {str(row["id"]): set(_terms_of(row)) for row in rows}
        late = [[entry for entry in held if term in held[entry]] for term in terms]
        found = [",".join(filter(None, (ids, *more))) for ids, more in zip(found, late, strict=True)]
    return Postings(found[: len(keys)], found[len(keys) :])


async def last_id(db: Database) -> int:
    return int(await db.value("SELECT max(id) FROM agent_timeline") or 0)


async def traits(db: Database, ids: Iterable[int]) -> list[Row]:
    """What ranking needs of each entry, in order of id: its tokens, its importance, and whether it is superseded."""
    return await db.all(
        """SELECT t.id, t.tokens, m.importance, t.reason = 'superseded' OR e.superseded_by IS NOT NULL
           FROM agent_timeline t JOIN memory_metadata m ON m.timeline_id = t.id
           LEFT JOIN episodes e ON e.timeline_id = t.id
           WHERE t.id IN (SELECT value FROM json_each(?)) ORDER BY t.id""",
        (listed(ids),),
    )


async def verbatim(db: Database, ids: Iterable[int], query: str) -> list[int]:
    """Those of the entries that hold the query as it was written, letter case aside."""
    rows = await db.all(
        """SELECT t.id FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id
           WHERE t.id IN (SELECT value FROM json_each(:ids))
             AND (instr(lower(c.raw_log), lower(:query)) OR instr(lower(t.learning_summary), lower(:query)))""",
        {"ids": listed(ids), "query": query},
    )
    return [row[0] for row in rows]


async def scrub(db: Database, first: bool) -> bool:
    """One short step of merging the index, which drops deleted keys. Returns whether more steps are needed."""
    before = await db.value("SELECT total_changes()")
    await db.all("INSERT INTO search_index (search_index, rank) VALUES ('merge', ?)", (-64 if first else 64,))
    return bool(await db.value("SELECT total_changes()") - before >= 2)


async def is_sound(db: Database) -> bool:
    """Whether the index agrees with itself, and holds or awaits every entry but the purged. Needs `db.write()`."""
    try:
        await db.all("INSERT INTO search_index (search_index) VALUES ('integrity-check')")
    except sqlite3.DatabaseError as error:
        if code_of(error) != sqlite3.SQLITE_CORRUPT:
            raise
        return False
    return not await db.value(
        """SELECT 1 FROM agent_timeline t LEFT JOIN search_index_content s ON s.id = t.id
           WHERE s.id IS NULL AND t.temporal_state <> 'PURGED'
             AND NOT EXISTS (SELECT 1 FROM backlog WHERE job = 'index' AND id = t.id)
           UNION ALL
           SELECT 1 FROM search_index_content s LEFT JOIN agent_timeline t ON t.id = s.id
           WHERE ifnull(t.temporal_state, 'PURGED') = 'PURGED' LIMIT 1"""
    )
