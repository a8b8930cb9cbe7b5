"""The loop rule, as a table. A streak is one agent's run-ins with one diagnostic.

A *showing* is the diagnostic in one output; an *attempt* is a try at getting past it. Each run of a check is one event
for each streak that it bears on. `COUNTS` says what a showing does to the count of attempts, and `MOVES` what any
event does to the streak's state. Which event a run is, `events.py` decides.
"""

from vlk.lean import Enum, StrEnum
from vlk.model import Diagnostic
from vlk.tuples import NamedTuple

_LOGS_KEPT = 20


class Status(StrEnum):
    OPEN = "open"
    REPLACED = "replaced"  # another failure took its place, and may only be hiding it
    RETURNED = "returned"  # it was replaced once, and came back
    RESOLVED = "resolved"


class RunEvent(StrEnum):
    FIRST = "first"
    AFTER_BREAK = "after a break"
    FEWER = "fewer"
    ADVANCED = "advanced"
    RED_GREEN = "red to green"
    CHANGED = "changed"
    RETRIED = "retried"
    OTHER_WAY = "another way"
    SAME_BATCH = "same batch"
    REPORTED = "reported"
    SECOND_LOOK = "second look"
    POLLED = "polled"
    DETOUR = "detour"
    MOVED_ON = "moved on"
    BUSY = "busy"
    BACKGROUND = "background"
    NO_CAUSE = "no cause"
    PASSED = "passed"
    CLEARED = "cleared"
    REPLACED = "replaced"


class Count(Enum):
    RESTARTS = "restarts"
    GOES_UP = "goes up"
    STANDS = "stands"


# Each kind of showing: what it does to the count, and the reason as people read it.
COUNTS = {
    RunEvent.FIRST: (Count.RESTARTS, "it showed for the first time"),
    RunEvent.AFTER_BREAK: (Count.RESTARTS, "it came after a break, or a long stretch of other work"),
    RunEvent.FEWER: (Count.RESTARTS, "there were fewer failures than before"),
    RunEvent.ADVANCED: (Count.RESTARTS, "the test got as far as another assertion"),
    RunEvent.RED_GREEN: (Count.RESTARTS, "a new test had just gone from red to green"),
    RunEvent.CHANGED: (Count.GOES_UP, "it was still there after a change"),
    RunEvent.RETRIED: (Count.GOES_UP, "the same call was made again with no change seen"),
    RunEvent.OTHER_WAY: (Count.GOES_UP, "another call met the same failure"),
    RunEvent.SAME_BATCH: (Count.STANDS, "the call was issued together with the one before"),
    RunEvent.REPORTED: (Count.STANDS, "the model reported what a hook had just seen"),
    RunEvent.SECOND_LOOK: (Count.STANDS, "it was a second look: only the output was cut, kept or narrowed otherwise"),
    RunEvent.POLLED: (Count.STANDS, "the agent was waiting for something that may pass by itself"),
    RunEvent.DETOUR: (Count.STANDS, "the run was of other code: a stash, a checkout or a rollback"),
    RunEvent.MOVED_ON: (Count.STANDS, "the agent had mended it in one place, and met it in the next"),
    RunEvent.BUSY: (Count.STANDS, "the other failures had changed, so the agent was at work on those"),
    RunEvent.BACKGROUND: (Count.STANDS, "it failed before the agent's work, and the agent was not working on it"),
    RunEvent.NO_CAUSE: (Count.STANDS, "the output gave no cause, so this may be another failure"),
}
# The runs in which it did not show, though it would have.
ABSENCES = {
    RunEvent.PASSED: "the check passed",
    RunEvent.CLEARED: "it was gone, while other failures stayed",
    RunEvent.REPLACED: "another failure took its place",
}

_SHOWN = None  # any of COUNTS
# A pair that is not here leaves the streak as it is.
MOVES: dict[tuple[Status, RunEvent | None], Status] = {
    (Status.OPEN, RunEvent.PASSED): Status.RESOLVED,
    (Status.OPEN, RunEvent.CLEARED): Status.RESOLVED,
    (Status.OPEN, RunEvent.REPLACED): Status.REPLACED,
    (Status.REPLACED, _SHOWN): Status.RETURNED,
    (Status.REPLACED, RunEvent.PASSED): Status.RESOLVED,
    (Status.RETURNED, RunEvent.PASSED): Status.RESOLVED,
    (Status.RETURNED, RunEvent.CLEARED): Status.RESOLVED,
}


class Showing(NamedTuple):
    """How a streak's diagnostic last showed."""

    step: int = 0
    change: int = 0  # the worktree's latest change at the time
    floor: int = 0  # the earliest stage that failed
    fingerprint: str = ""
    captured: bool = False  # a hook saw it, as against the model's own report
    batch: str = ""
    check: str = ""
    calls: tuple[str, ...] = ()  # hashes of the calls that have shown it since the last change
    habits: tuple[str, ...] = ()  # hashes of what the failing call itself did, which is therefore no remedy
    details: tuple[str, ...] = ()  # the assertions at which a test has failed, the latest last
    tree: str = ""  # empty if unknown
    output: str = ""  # a hash of its words
    launch: str = ""  # a hash of its programs, launchers and variables
    in_shell: bool = True


class Streak(NamedTuple):
    key: str
    session: str
    agent: str
    diagnostic: Diagnostic
    status: Status = Status.OPEN
    anchor: int | None = None
    attempts: int = 0
    fewest: int = 0  # the lowest number of failures that it has shown among
    began: int = 0  # the worktree's latest change at the first attempt
    inherited: bool = False  # it fails without this session's changes too
    logs: tuple[int, ...] = ()
    last: Showing = Showing()

    @property
    def is_open(self) -> bool:
        return self.status in (Status.OPEN, Status.RETURNED)

    def with_log(self, log: int) -> "Streak":
        return self if log in self.logs else self._replace(logs=(*self.logs[1 - _LOGS_KEPT :], log))


class Verdict(NamedTuple):
    """What one run did to one streak."""

    before: Streak
    event: RunEvent
    streak: Streak

    @property
    def counts(self) -> bool:
        return is_attempt(self.event)

    @property
    def takes_turns(self) -> bool:
        """It has come back after another failure took its place."""
        return self.streak.status is Status.RETURNED


def shown(before: Streak, event: RunEvent, diagnostic: Diagnostic, total: int, showing: Showing) -> Verdict:
    """`total` is the number of failures in the run."""
    status = MOVES.get((before.status, _SHOWN), before.status)
    streak = before._replace(diagnostic=diagnostic, status=status, last=showing)
    match COUNTS[event][0]:
        case Count.RESTARTS:
            streak = streak._replace(attempts=1, fewest=total, began=showing.change)
        case Count.GOES_UP:
            streak = streak._replace(attempts=streak.attempts + 1)
    return Verdict(before, event, streak)


def absent(before: Streak, event: RunEvent) -> Verdict | None:
    status = MOVES.get((before.status, event))
    return Verdict(before, event, before._replace(status=status, anchor=None)) if status else None


def is_attempt(event: RunEvent) -> bool:
    return event in COUNTS and COUNTS[event][0] is not Count.STANDS


def reason_for(event: RunEvent) -> str:
    return ABSENCES.get(event) or COUNTS[event][1]


def is_due(attempts: int, threshold: int) -> bool:
    """Whether a notice goes out at this count: the 3rd, 6th, 12th and so on."""
    doublings, rest = divmod(attempts, threshold)
    return rest == 0 and doublings.bit_count() == 1
