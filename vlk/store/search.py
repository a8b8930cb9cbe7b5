"""The search index: filling it, looking keys up in it, and erasing from it.

Beside its keys, an entry is filed under tags that say who may find it. A tag starts with a character that no key has.
"""

import json
import sqlite3
from collections.abc import Iterable
from itertools import accumulate
from typing import Literal, NamedTuple

from vlk.model import EVERY_PROJECT, Role, Scope
from vlk.store.database import Database, Row
from vlk.store.entries import listed
from vlk.store.faults import code_of
from vlk.text.digest import digest
from vlk.text.keys import label_of, text_keys

# `search` finds everything but transcript records; `recall`, episodes and transcript records.
Shelf = Literal["search", "recall"]

_SHELVES: dict[str, tuple[Shelf, ...]] = {Role.EPISODE: ("search", "recall"), Role.TRANSCRIPT: ("recall",)}
_SUBJECT = "¶"  # marks a key of an entry's label or cues, which say what it is about


def subject_key(key: str) -> str:
    return _SUBJECT + key


class Reach(NamedTuple):
    """The entries that a query may find."""

    shelf: Shelf
    scope: Scope
    all_projects: bool

    @property
    def tags(self) -> list[str]:
        project, session = self.scope[:2]
        tags = [_tag(self.shelf) if self.all_projects else _tag(self.shelf, project)]
        if self.shelf == "search":
            tags += [_tag("search", EVERY_PROJECT), _tag("search", project, session)]
        return tags


def _tag(shelf: Shelf, *owner: str) -> str:
    return f"§{digest(shelf, *owner, size=6)}0"  # the stemmer leaves a final digit alone


def _keys(row: Row) -> list[str]:
    cues = json.loads(row["cues"] or "[]")
    texts = (row["learning_summary"], row["raw_log"], row["file_context"], row["proposition"], *cues)
    subjects = text_keys("\n".join((label_of(row["raw_log"]), *cues)))
    shelves = _SHELVES.get(row["role"], ("search",))
    owners = [(row["project"], row["session_id"])] if row["private"] else [(row["project"],), ()]
    tags = [_tag(shelf, *owner) for shelf in shelves for owner in owners]
    return [*text_keys("\n".join(filter(None, texts))), *map(subject_key, subjects), *tags]


async def _texts(db: Database, ids: Iterable[int]) -> list[Row]:
    return await db.all(
        """SELECT t.id, t.project, t.session_id, t.private, t.role, t.learning_summary, c.raw_log, c.file_context,
                  e.cues, e.proposition
           FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id
           LEFT JOIN episodes e ON e.timeline_id = t.id
           WHERE t.id IN (SELECT value FROM json_each(?)) AND t.temporal_state <> 'PURGED' ORDER BY t.id""",
        (listed(ids),),
    )


async def index(db: Database, ids: Iterable[int]) -> None:
    """File these entries under their keys, in place of any that they had."""
    rows = [(row["id"], " ".join(_keys(row))) for row in await _texts(db, ids)]
    await db.many("INSERT OR REPLACE INTO search_index (rowid, keys) VALUES (?, ?)", rows)


async def next_batch(db: Database, most: int, tokens: int) -> list[int]:
    """The first entries that wait to be indexed, as many as hold about this many tokens."""
    rows = await db.all(
        """SELECT b.id, ifnull(t.tokens, 0) FROM backlog b LEFT JOIN agent_timeline t ON t.id = b.id
           WHERE b.job = 'index' ORDER BY b.id LIMIT ?""",
        (most,),
    )
    before = accumulate((row[1] for row in rows), initial=0)
    return [row[0] for row, held in zip(rows, before, strict=False) if held < tokens]


async def postings(db: Database, keys: list[str], reach: Reach) -> list[str]:
    """For each key, the ids of the entries that have it, with commas between."""
    if len(tags := reach.tags) > 1:  # most are on no entry, yet each would cost a look-up for every key
        in_use = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM search_index(value))"
        tags = [tags[0], *(row[0] for row in await db.all(in_use, (listed(tags[1:]),)))]
    # Subjects only ever add to entries that a plain key has found, so they need no tags.
    queries = [f'"{key}"' if key.startswith(_SUBJECT) else f'"{key}" AND ({" OR ".join(tags)})' for key in keys]
    # One string for each key: a row for each entry would cost Python many times as much.
    rows = await db.all(
        "SELECT (SELECT group_concat(rowid) FROM search_index(value)) FROM json_each(?)", (listed(queries),)
    )
    return [row[0] or "" for row in rows]


async def unindexed_postings(db: Database, ids: list[int], keys: list[str], reach: Reach) -> list[str]:
    """Like `postings`, for entries that could not be indexed, and so without stemming."""
    tags = set(reach.tags)
    held = {row["id"]: found for row in await _texts(db, ids) if tags & (found := set(_keys(row)))}
    return [",".join(str(entry) for entry, found in held.items() if key in found) for key in keys]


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
