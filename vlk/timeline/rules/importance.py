"""How much an entry matters, and what follows for the budget and for forgetting."""

from collections.abc import Iterable
from math import log2

from vlk.model import DAY, Role, State
from vlk.tuples import NamedTuple

STALE_AFTER = DAY
OLD_AFTER = 30 * DAY
FACTS_RETIRE_AFTER = 90 * DAY
DEAD_FACTS_GO_AFTER = 2 * FACTS_RETIRE_AFTER
HALF_LIFE = 7 * DAY
ORDINARY = 0.125  # the importance of a PAST log that nothing has met again

_BASE = {Role.LESSON: 0.8, Role.ANCHOR: 0.6}


class Standing(NamedTuple):
    """What importance is made of, for one entry."""

    id: int
    role: str
    state: str
    tokens: int
    pinned: bool
    private: bool
    uses: int  # recurrences and recalls
    connectivity: float
    last_used: float


def importance(entry: Standing) -> float:
    """The value before decay, which is the one stored."""
    base = _BASE.get(Role(entry.role), 0.4 if entry.state == State.PRESENT else 0.1)
    return max(0.0, min(1.0, base + 0.1 * log2(1 + entry.uses) + 0.2 * entry.connectivity))


def decayed(value: float, last_used: float, now: float) -> float:
    return float(value * 0.5 ** (max(0.0, now - last_used) / HALF_LIFE))


def current(entry: Standing, now: float) -> float:
    return decayed(importance(entry), entry.last_used, now)


def ranked(entries: Iterable[Standing], now: float) -> list[Standing]:
    """The entries that most deserve a place first: pins, then by importance, then the newest."""
    return sorted(entries, key=lambda entry: (entry.pinned, current(entry, now), entry.id), reverse=True)


def over_budget(entries: list[Standing], budget: int, now: float) -> list[int]:
    """The least important of a session's live entries, enough of them to bring it within its budget."""
    excess = sum(entry.tokens for entry in entries) - budget
    archived = []
    for entry in reversed(ranked(entries, now)):
        if excess <= 0:
            break
        if not entry.pinned and (entry.role != Role.LESSON or entry.private):
            archived.append(entry.id)
            excess -= entry.tokens
    return archived


def fades_at(entry: Standing) -> float:
    """When an unused entry may be purged: after a month, and a month more for each doubling of its importance."""
    doublings = log2(max(1, importance(entry) / ORDINARY))
    return entry.last_used + OLD_AFTER + DAY * int(doublings * OLD_AFTER / DAY)
