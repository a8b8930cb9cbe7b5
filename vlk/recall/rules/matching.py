"""Which entries have which of a query's keys, and BM25 over them. A key counts once in an entry."""

import numpy as np

from vlk.graph.rules.arrays import Flags, Floats, Ints, among, numbers
from vlk.recall.rules.reach import Postings
from vlk.tuples import NamedTuple

_K1, _B = 1.2, 0.3
_WIDEST = 1 << 19  # a slot for every id is quicker than sorting, until years or an import have spread the ids out
_FOCUS = 1.5  # an entry whose label or cues have a key is about the query, and does not just mention it


class Matches(NamedTuple):
    holders: list[Ints]  # for each key, the entries that have it, in order of id
    subjects: list[Ints]  # for each key, those of them that have it in their label or cues
    rarity: Floats  # each key's inverse document frequency
    ids: Ints  # every entry that has a key, in order of id
    scores: Floats  # for each of them, the sum of its keys' rarities, times its focus

    def best(self, most: int | None = None) -> Ints:
        """The entries with the highest scores, the newest first among equals."""
        if not len(self.ids):
            return self.ids
        # Sixteen bits tell these scores apart well enough, and NumPy sorts those in linear time.
        grades = (self.scores * (65_000 / self.scores.max())).astype(np.uint16)
        return self.ids[np.argsort(grades, kind="stable")[::-1][:most]]

    def having(self, ids: Ints) -> Flags:
        """A row for each key, with a column for each of these entries."""
        return _holding(self.holders, ids)

    def about(self, ids: Ints) -> Flags:
        """Like `having`, for keys in their labels and cues."""
        return _holding(self.subjects, ids)

    def only(self, wanted: Flags) -> "Matches":
        return self._replace(ids=self.ids[wanted], scores=self.scores[wanted])


def id_array(listed: str) -> Ints:
    """The distinct ones, in order."""
    ids = np.sort(numbers(listed), kind="stable")
    repeats = np.flatnonzero(ids[1:] == ids[:-1])
    return np.delete(ids, repeats) if len(repeats) else ids


def _holding(holders: list[Ints], ids: Ints) -> Flags:
    return np.array([among(ids, those) for those in holders], bool).reshape(len(holders), len(ids))


def match(postings: Postings, population: int) -> Matches:
    """Score the entries in each key's postings, out of this many entries in all."""
    holders, subjects = list(map(id_array, postings.words)), list(map(id_array, postings.subjects))
    counts = [len(ids) for ids in holders]
    frequency = np.maximum(np.minimum(postings.frequencies, population), counts)
    rarity = np.log1p((np.maximum(population - frequency, 0) + 0.5) / (frequency + 0.5)).astype(np.float32)
    found = np.concatenate([np.empty(0, np.int64), *holders])
    first = found.min() if len(found) else 0
    if len(found) and found.max() - first > _WIDEST:
        ids, places = np.unique(found, return_inverse=True)
        scores = np.bincount(places, np.repeat(rarity, counts)).astype(np.float32)
    else:
        totals = np.bincount(found - first, np.repeat(rarity, counts))
        present = np.flatnonzero(totals > 0)
        ids, scores = present + first, totals[present].astype(np.float32)
    scores *= focus(_holding([those for those in subjects if len(those)], ids))
    return Matches(holders, subjects, rarity, ids, scores)


def evidence(rarity: Floats, having: Flags, lengths: Floats) -> Floats:
    """What each key adds to each entry's BM25. The usual length is the median among these entries."""
    usual = max(float(np.sort(lengths)[len(lengths) // 2]), 1.0)
    # A long log that has the words is still a match, so its length counts only up to a point.
    brevity = (_K1 + 1) / (1 + _K1 * (1 - _B + _B * np.minimum(lengths / usual, 3)))
    added: Floats = (rarity[:, None] * having * brevity).astype(np.float32)
    return added


def focus(in_subject: Flags) -> Floats:
    """A factor for each entry, from a row for each key."""
    return np.where(in_subject.any(axis=0), _FOCUS, 1).astype(np.float32)
