"""The report's counts, and their periods."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from datetime import date, timedelta

_MOST_DAYS = 21  # a longer span is shown by the week
_MOST_WEEKS = 26


@dataclass(frozen=True)
class Tally:
    """Of sessions that hooks saw, but for the two counts `before`, which are of those that `learn` read."""

    sessions: int = 0
    calls: int = 0
    relapses: int = 0
    calls_before: int = 0
    relapses_before: int = 0
    told: int = 0
    followed: int = 0
    worked: int = 0
    tokens: int = 0
    hooks: int = 0
    hook_seconds: float = 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def rate(self) -> float | None:
        """Relapses per 1,000 calls."""
        return _share(1000 * self.relapses, self.calls)

    @property
    def rate_before(self) -> float | None:
        return _share(1000 * self.relapses_before, self.calls_before)

    @property
    def tokens_a_session(self) -> float | None:
        return _share(self.tokens, self.sessions)

    @property
    def hook_milliseconds(self) -> float | None:
        return _share(1000 * self.hook_seconds, self.hooks)


def _share(amount: float, among: int) -> float | None:
    return round(amount / among, 1) if among else None


def total(tallies: Iterable[Tally]) -> Tally:
    return sum(tallies, Tally())


def periods(days: Mapping[date, Tally]) -> tuple[int, dict[date, Tally]]:
    """The days in a period, and the latest periods by their first days, with no gaps."""
    if not days:
        return 1, {}
    first, last = min(days), max(days)
    length = 1 if (last - first).days < _MOST_DAYS else 7
    start = last - timedelta(last.weekday() % length)
    starts = [start - timedelta(length * back) for back in reversed(range(_MOST_WEEKS))]
    within = {start: [start + timedelta(offset) for offset in range(length)] for start in starts}
    return length, {
        start: total(days[day] for day in period if day in days)
        for start, period in within.items()
        if period[-1] >= first
    }
