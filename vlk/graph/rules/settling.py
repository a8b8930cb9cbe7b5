"""Settling and memberships, in float32."""

from math import tanh

import numpy as np

from vlk.graph.rules.arrays import Floats, Ints
from vlk.timeline.rules.regions import REACH
from vlk.tuples import NamedTuple

LEAST_INPUT = 0.1
PULL = 0.2
# Each round leaves at most PULL of the error, so this many reach the limit of float32.
_ROUNDS = 12


class Links(NamedTuple):
    """Links into the nodes that are being settled, which are numbered from 0."""

    target: Ints
    origin: Ints  # the node at the other end, or -1 for one that holds still
    score: Floats  # that of a node which holds still
    weight: Floats  # negative where the two ends are opposed


def inputs(strength: Floats, reach: Floats) -> Floats:
    return np.tanh(np.maximum(strength, np.float32(LEAST_INPUT)) + reach)


def reach_of(kind: str, sessions: int) -> float:
    """What a hub adds to the input of its entries: nothing while they are of one session, and half at two."""
    return REACH.get(kind, 0) * (1 - 1 / sessions)


def settle(given: Floats, links: Links) -> Floats:
    """The scores at which `score = 0.8 score + 0.2 tanh(input + 0.2 S / max(1, W))` comes to rest.

    The damping changes the path but not the resting point, so it is left out.
    """
    count = len(given)
    reach = np.float32(PULL) / np.maximum(_sums(links.target, np.abs(links.weight), count), np.float32(1))
    scores = np.tanh(given)
    for _ in range(_ROUNDS):
        ends = np.where(links.origin >= 0, scores[links.origin], links.score)
        scores = np.tanh(given + reach * _sums(links.target, ends * links.weight, count))
    return scores


def hub_score(pull: float, weight: float) -> float:
    """Where a hub, which has no input of its own, comes to rest, given its S and W."""
    return tanh(PULL * pull / max(1.0, weight))


def memberships(links: Links, kinds: Ints, shape: tuple[int, int]) -> Floats:
    """For each node and kind of region, the share of the node's link weight that leads there."""
    cells = np.ravel_multi_index((links.target, kinds), shape)
    weights = _sums(cells, np.abs(links.weight), shape[0] * shape[1]).reshape(shape)
    shares: Floats = weights / np.maximum(weights.sum(axis=1, keepdims=True), np.float32(1e-9))
    return shares


def _sums(groups: Ints, values: Floats, count: int) -> Floats:
    return np.bincount(groups, values, count).astype(np.float32)
