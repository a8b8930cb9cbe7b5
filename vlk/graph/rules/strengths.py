"""How well supported each claim is. Strength is never truth: it only counts sources."""

import numpy as np

from vlk.graph.rules.arrays import Flags, Floats, Ints

PER_SOURCE = 0.25
PROMOTED = 1.0


def weigh(propositions: Ints, sources: Ints, supports: Flags, live: Flags) -> tuple[Floats, Flags]:
    """Each claim's strength, and whether it is disputed. Propositions are numbered from 0.

    A claim gains for each distinct live source on its proposition, unless they disagree. A superseded one has nothing.
    """
    count = int(propositions.max(initial=-1)) + 1
    sides = [np.bincount(propositions[live & side], minlength=count) > 0 for side in (supports, ~supports)]
    disputed = (sides[0] & sides[1])[propositions] & live

    order = np.lexsort((sources[live], propositions[live]))
    pairs = np.stack((propositions[live][order], sources[live][order]))
    first_of_its_kind = np.diff(pairs, prepend=-1).any(axis=0)
    agreeing = np.bincount(pairs[0, first_of_its_kind], minlength=count)[propositions]

    strength = np.minimum(PER_SOURCE * np.where(disputed, 1, agreeing), PROMOTED) * live
    return strength.astype(np.float32), disputed
