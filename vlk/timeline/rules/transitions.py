"""The state machine: every legal move, as data. Anything else is refused."""

from vlk.lean import StrEnum
from vlk.model import State

PRESENT, PAST, FUTURE, PURGED = State.PRESENT, State.PAST, State.FUTURE, State.PURGED
NEW = None


class Reason(StrEnum):
    RECORDED = "recorded"
    STORED = "stored"
    CAPTURED = "captured"
    LESSON = "lesson"
    IMPORT = "import"
    SYNC = "sync"
    ADOPTION = "adoption"
    LOOP = "loop"
    TIME_TRAVEL = "time travel"
    RESOLVED = "resolved"
    STALE = "stale"
    OVER_BUDGET = "over budget"
    REVOKED = "revoked"
    LIFTED = "lifted"
    EXPIRED = "expired"
    SUPERSEDED = "superseded"
    AGED = "aged"
    SIZE_CAP = "size cap"
    FORGOTTEN = "forgotten"


_ARRIVALS = (Reason.IMPORT, Reason.SYNC, Reason.ADOPTION)

MOVES: dict[tuple[State | None, State], tuple[Reason, ...]] = {
    (NEW, PRESENT): (Reason.RECORDED, *_ARRIVALS),
    (NEW, FUTURE): (Reason.LOOP, Reason.LESSON, *_ARRIVALS),
    (NEW, PAST): (Reason.STORED, Reason.CAPTURED, *_ARRIVALS),
    (NEW, PURGED): _ARRIVALS,
    (PRESENT, PAST): (Reason.LOOP, Reason.TIME_TRAVEL, Reason.RESOLVED, Reason.STALE, Reason.OVER_BUDGET),
    (FUTURE, PAST): (Reason.REVOKED, Reason.LIFTED, Reason.EXPIRED, Reason.SUPERSEDED, Reason.OVER_BUDGET),
    (PAST, PURGED): (Reason.AGED, Reason.SIZE_CAP, Reason.FORGOTTEN),
    (PRESENT, PURGED): (Reason.FORGOTTEN,),
    (FUTURE, PURGED): (Reason.FORGOTTEN,),
}

# A pinned entry makes none of these moves.
AUTOMATIC = frozenset(
    {Reason.LOOP, Reason.RESOLVED, Reason.STALE, Reason.OVER_BUDGET, Reason.LIFTED, Reason.EXPIRED}
    | {Reason.AGED, Reason.SIZE_CAP}
)


class IllegalMove(ValueError):
    """A move that the table does not have. It is always a fault in Vlk's own code."""


def check_arrival(state: State, reason: Reason) -> None:
    if reason not in MOVES[NEW, state]:
        raise IllegalMove(f"no entry starts in {state} for the reason {reason.value!r}")


def sources(target: State, reason: Reason) -> list[State]:
    """The states that an entry may leave for `target` for this reason."""
    found = [old for (old, new), reasons in MOVES.items() if old and new is target and reason in reasons]
    if not found:
        raise IllegalMove(f"no entry moves to {target} for the reason {reason.value!r}")
    return found
