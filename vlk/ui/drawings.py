"""Where things go in the two drawings. An `x` is a percentage of the width, so text keeps its size on any screen."""

from vlk.browse.sql import Item
from vlk.browse.views import Detail
from vlk.model import Role, State
from vlk.timeline.rules.transitions import MOVES, NEW
from vlk.tuples import NamedTuple

# PAST lies between the two lanes that feed it, so no move crosses a lane.
_LANES = {State.PRESENT: 32, State.PAST: 96, State.FUTURE: 160}
_LEAST_COLUMNS = 8
_BAND_MARGIN = 0.46  # of a column, from a mark to the edge of its loop's band

_ROW = 40
_IN_A_BRANCH = 8
_BRANCHES = {
    "evidence": "its evidence",
    "evidence for": "rests on it",
    "proposition": "same claim",
    "fingerprint": "same failure",
    "file": "same file",
    "source": "same source",
    "session": "near in session",
}


class Mark(NamedTuple):
    item: Item
    x: float
    y: int
    began: int  # the y of the lane that it arrived in


class Band(NamedTuple):
    """An anchor, and its occurrences among the marks."""

    anchor: Item
    x: float
    occurrences: list[Mark]
    left: float
    right: float
    label_width: float  # zero where there is no room for one


class Lanes(NamedTuple):
    columns: int
    marks: list[Mark]
    loops: list[Band]


class Branch(NamedTuple):
    label: str
    y: float
    leaves: list[tuple[Item, int]]
    has_more: bool


class Graph(NamedTuple):
    branches: list[Branch]
    height: int


def lanes(newest_first: list[Item]) -> Lanes:
    columns = max(len(newest_first), _LEAST_COLUMNS)
    column = 100 / columns
    marks = [
        Mark(item, round((place + 0.5) * column, 2), _LANES[item.temporal_state], _LANES[_first_state(item)])
        for place, item in enumerate(reversed(newest_first))
    ]
    loops: list[Band] = []
    for anchor in (mark for mark in marks if mark.item.role is Role.ANCHOR):
        occurrences = [mark for mark in marks if mark.item.anchor == anchor.item.id]
        places = [mark.x for mark in (anchor, *occurrences)]
        left, right = min(places) - _BAND_MARGIN * column, max(places) + _BAND_MARGIN * column
        room = right - (loops[-1].right if loops else 0)
        label_width = min(room, max(right - left, 3 * column)) if room > 2 * column else 0
        loops.append(Band(anchor.item, anchor.x, occurrences, left, right, label_width))
    return Lanes(columns, marks, loops)


def _first_state(item: Item) -> State:
    if item.temporal_state is not State.PAST or item.reason in MOVES[NEW, State.PAST]:
        return item.temporal_state
    return State.PRESENT if item.role is Role.LOG else State.FUTURE


def graph(detail: Detail) -> Graph:
    """The entry's neighbours, each once, under what joins them to it."""
    joined = [
        *(("evidence", item) for item in detail.evidence),
        *(("evidence for", item) for item in detail.evidence_for),
        *((link.kind, link.item) for link in detail.links),
    ]
    first = {item.id: (kind, item) for kind, item in reversed(joined) if item.temporal_state is not State.PURGED}
    branches, top = [], _ROW // 4
    for kind, label in _BRANCHES.items():
        if items := sorted(item for joint, item in first.values() if joint == kind):
            leaves = [(item, top + row * _ROW + _ROW // 2) for row, item in enumerate(items[-_IN_A_BRANCH:])]
            branches.append(Branch(label, top + len(leaves) * _ROW / 2, leaves, len(items) > len(leaves)))
            top += len(leaves) * _ROW + _ROW // 4
    return Graph(branches, top)
