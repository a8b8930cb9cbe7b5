"""Array types, and sets of ids as sorted arrays. NumPy's own set functions sort again, and import `numpy.ma`."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def numbers(listed: str) -> Ints:
    """Whole numbers that have commas between them."""
    return np.fromstring(listed, np.int64, sep=",")


def positions(ids: Ints, wanted: Ints) -> Ints:
    """Where each wanted id stands among the sorted `ids`, or -1."""
    if not len(ids):
        return np.full(len(wanted), -1)
    found = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
    return np.where(ids[found] == wanted, found, -1)


def among(wanted: Ints, ids: Ints) -> Flags:
    """Which of the wanted ids are among the sorted `ids`."""
    if not len(ids):
        return np.zeros(len(wanted), bool)
    found: Flags = ids.take(ids.searchsorted(wanted), mode="clip") == wanted
    return found
