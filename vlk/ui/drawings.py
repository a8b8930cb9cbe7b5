"""Where things go in the drawings. An `x` is a percentage of the width, so text keeps its size on any screen."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import count

from vlk.browse.sql.listing import Item
from vlk.browse.views import Detail
from vlk.model import Role, State
from vlk.report.rules import Tally
from vlk.timeline.rules.transitions import MOVES, NEW
from vlk.tuples import NamedTuple

# PAST lies between the two lanes that feed it, so no move crosses a lane.
_LANES = {State.PRESENT: 32, State.PAST: 96, State.FUTURE: 160}
_LEAST_COLUMNS = 8
_BAND_MARGIN = 0.46  # of a column, from a mark to the edge of its loop's band

_PLOT_HEIGHT, _LOWEST_BAR = 150, 2
_PLOT_MARGIN, _WIDEST_BAR = 8, 9
_MOST_DATES = 5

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


class Bar(NamedTuple):
    x: float
    width: float
    y: float
    height: float
    tone: str
    label: str


class Plot(NamedTuple):
    levels: list[tuple[int, float]]  # each line's value, and its y
    bars: list[Bar]
    dates: list[tuple[float, str]]


def plot(periods: Mapping[date, Tally], series: Sequence[tuple[str, str, str]], beside: bool) -> Plot:
    """Each series is a field, its name and its tone. A period's bars stand behind one another, or else `beside`."""
    shown = [
        [(value, name, tone) for field, name, tone in series if _is_drawn(value := getattr(tally, field))]
        for tally in periods.values()
    ]
    highest = max((value for values in shown for value, _, _ in values), default=0)
    step = next(step for power in count() for step in (10**power, 2 * 10**power, 5 * 10**power) if 3 * step >= highest)
    scale, column = _PLOT_HEIGHT / (3 * step), (100 - _PLOT_MARGIN) / len(periods)
    width = min(0.7 * column, _WIDEST_BAR)
    bars, dates = [], []
    for at, (start, values) in enumerate(zip(periods, shown, strict=True)):
        middle, day = _PLOT_MARGIN + (at + 0.5) * column, f"{start.day} {start:%b}"
        dates.append((round(middle, 2), day))
        places = len(values) if beside else 1
        for place, (value, name, tone) in enumerate(values):
            x, height = middle - width / 2 + place % places * width / places, max(value * scale, _LOWEST_BAR)
            box = (round(each, 2) for each in (x, width / places, _PLOT_HEIGHT - height, height))
            bars.append(Bar._make((*box, tone, f"{day}: {value:,} {name}")))
    levels = [(level * step, round(_PLOT_HEIGHT - level * step * scale)) for level in range(4)]
    return Plot(levels, bars, dates[:: -1 - (len(dates) - 1) // _MOST_DATES])


def _is_drawn(value: float | None) -> bool:
    """A rate of zero is a finding, unlike a count of zero or the rate of no calls."""
    return bool(value) or isinstance(value, float)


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
