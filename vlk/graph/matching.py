"""Which entries have which of a query's keys, and BM25 over them. A key counts once in an entry."""

from typing import NamedTuple

import numpy as np

from vlk.graph.settling import Flags, Floats, Ints, positions

_K1, _B = 1.2, 0.3


class Matches(NamedTuple):
    holders: list[Ints]  # for each key, the entries that have it, in order of id
    rarity: Floats  # each key's inverse document frequency
    ids: Ints  # every entry that has a key, in order of id
    scores: Floats  # for each of them, the sum of its keys' rarities

    def best(self, most: int | None = None) -> Ints:
        """The entries with the highest scores, the newest first among equals."""
        ids, scores = self.ids[::-1], self.scores[::-1]
        if most is not None and most < len(ids):
            kept = scores >= np.partition(scores, -most)[-most]
            ids, scores = ids[kept], scores[kept]
        return ids[np.argsort(-scores, kind="stable")[:most]]

    def having(self, ids: Ints) -> Flags:
        """A row for each key, with a column for each of these entries."""
        return holding(self.holders, ids)

    def among(self, wanted: Flags) -> "Matches":
        return self._replace(ids=self.ids[wanted], scores=self.scores[wanted])


def id_array(listed: str) -> Ints:
    """Ids that have commas between them, in order."""
    return np.sort(np.fromstring(listed, np.int64, sep=","), kind="stable")


def holding(holders: list[Ints], ids: Ints) -> Flags:
    return np.array([positions(those, ids) >= 0 for those in holders], bool).reshape(len(holders), len(ids))


def match(postings: list[str], population: int) -> Matches:
    """Score the entries in each key's postings, out of this many entries in all."""
    holders = [id_array(listed) for listed in postings]
    counts = np.array([len(ids) for ids in holders], np.int64)
    rarity = np.log1p((np.maximum(population - counts, 0) + 0.5) / (counts + 0.5)).astype(np.float32)
    found = np.concatenate([np.empty(0, np.int64), *holders])
    first = found.min() if len(found) else 0
    totals = np.bincount(found - first, np.repeat(rarity, counts))
    present = np.flatnonzero(totals)
    return Matches(holders, rarity, present + first, totals[present].astype(np.float32))


def brevity(lengths: Floats) -> Floats:
    """BM25's factor for each entry's length, against the usual length among them."""
    usual = max(float(np.median(lengths)), 1.0)
    # A long log that has the words is still a match, so its length counts only up to a point.
    return ((_K1 + 1) / (1 + _K1 * (1 - _B + _B * np.minimum(lengths / usual, 3)))).astype(np.float32)
