"""Looking a query up in the index: the part that search and recall share, and search's own order."""

import numpy as np

from vlk.db.database import Database
from vlk.episodes.rules import MAX_QUERY, episode_ids_in, is_episode_id
from vlk.episodes.sql import episodes
from vlk.graph.rules.arrays import Flags, Floats, Ints, among
from vlk.recall.rules import matching
from vlk.recall.rules.matching import Matches
from vlk.recall.rules.reach import Reach
from vlk.recall.sql import lookups
from vlk.text.keys import query_keys
from vlk.text.quote import encodable
from vlk.tuples import NamedTuple

SUPERSEDED = 0.5  # what is left of a superseded entry's score
_SPARE = 40  # entries looked at closely, beyond those asked for
_CHAT = 0.7  # what is left of the score of chat, which repeats the words of much else
_MOST_VERBATIM = 100


class Lookup(NamedTuple):
    phrase: str
    keys: list[str]
    matches: Matches
    named: list[int]  # the entries of the episodes whose ids are in the query


async def look_up(db: Database, reach: Reach, query: str, population: int) -> Lookup:
    phrase = encodable(query[:MAX_QUERY]).strip()
    keys = [] if is_episode_id(phrase.lower()) else query_keys(phrase)
    postings = await lookups.postings(db, keys, reach)
    found = [await episodes.find(db, reach.scope.project, name, reach.all_projects) for name in episode_ids_in(phrase)]
    return Lookup(
        phrase,
        keys,
        matching.match(postings, population),
        [original.entry for original in found if original and not original.forgotten],
    )


async def verbatim(db: Database, lookup: Lookup, ids: Ints, having: Flags) -> Flags:
    """Which of the entries hold the query as it was written."""
    if lookup.phrase.isalpha() and len(lookup.keys) == 1:  # a plain word is no more exact than its other forms
        return np.zeros(len(ids), bool)
    complete = ids[having.all(axis=0)][-_MOST_VERBATIM:]
    found = await lookups.verbatim(db, complete.tolist(), lookup.phrase) if len(complete) else []
    return among(ids, np.array(sorted(found), np.int64))


def in_order(ids: Ints, scores: Floats, exact: Flags) -> Ints:
    """Exact matches first, then by score, then the newest."""
    return ids[np.lexsort((-ids, -scores, ~exact))]


async def best_matches(db: Database, reach: Reach, query: str, limit: int) -> list[int]:
    """A search's best matches in order, as the index numbers them."""
    lookup = await look_up(db, reach, query, await lookups.last_id(db))
    ranked = []
    if rows := await lookups.traits(db, lookup.matches.best(limit + _SPARE).tolist()):
        ids = np.array([row[0] for row in rows])
        tokens, importance, superseded, is_chat = np.array([row[1:] for row in rows], np.float32).T
        having = lookup.matches.having(ids)
        scores = matching.evidence(lookup.matches.rarity, having, tokens).sum(axis=0)
        scores *= matching.focus(lookup.matches.about(ids))
        scores *= (1 + 0.1 * importance.round(1)) * np.where(superseded, SUPERSEDED, 1) * np.where(is_chat, _CHAT, 1)
        ranked = in_order(ids, scores, await verbatim(db, lookup, ids, having) & (superseded == 0)).tolist()
    return list(dict.fromkeys((*lookup.named, *ranked)))[:limit]
