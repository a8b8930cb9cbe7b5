"""One step of spreading: an episode borrows the keys that its neighbours in a source have, and it lacks."""

import numpy as np

from vlk.graph.rules.arrays import Flags, Floats, Ints
from vlk.tuples import NamedTuple

# The share of a key that goes this many places on. What follows a match says more about it than what came before.
_SHARES = {1: 0.6, 2: 0.5, -1: 0.4, -2: 0.4}
_TO_ANSWER = 0.25  # what a question hands over to the entry after it
_OF_SOURCE = 0.5  # the share of its source's best score that every entry gets
_UNORDERED = 0.4  # what is left of all this in a source that is a bare name, whose order may mean nothing


class Places(NamedTuple):
    """Where each entry stands in its source."""

    region: Ints
    position: Ints
    is_part: Flags  # its source has a `#`, so it is one part of a conversation or a document
    asks: Flags  # it ends in a question


def spread(evidence: Floats, places: Places) -> Floats:
    """Each entry's score, from a row for each key of what the key adds to each entry by itself.

    A key counts once, at its best, so that neighbours which repeat a word never outweigh one entry that has it.
    """
    trust = np.where(places.is_part, 1, _UNORDERED)
    handed = _TO_ANSWER * (places.asks & places.is_part)
    together = places.region[:, None] == places.region
    givers, takers = np.nonzero(together)
    steps = places.position[takers] - places.position[givers]

    best = evidence * (1 - handed)
    for step, share in _SHARES.items():
        giver, taker = givers[steps == step], takers[steps == step]
        given = (share + handed[giver] * (step == 1)) * trust[giver]
        best[:, taker] = np.maximum(best[:, taker], evidence[:, giver] * given)
    best_in_source = (together * evidence.sum(axis=0)).max(axis=1)
    scores: Floats = (best.sum(axis=0) + _OF_SOURCE * trust * best_in_source).astype(np.float32)
    return scores
