"""The loop rule: what one step does to an agent's streaks.

A streak is one agent's run-ins with one diagnostic. Its count goes up each time the diagnostic shows, and the
threshold makes a loop. The count starts again after progress, an idle spell or a long stretch of other work. It
stands still while the agent polls, trades one other diagnostic for another, works through file after file, runs a
test that it has just written or looks at the code without its own changes, and for a background test.
"""

from collections.abc import Collection, Mapping
from typing import Literal

from vlk.model import Diagnostic, Failure, Nature, Reading
from vlk.tuples import NamedTuple

MAX_STEPS_BETWEEN = 60
_LOGS_KEPT = 20
_CAN_PASS_BY_WAITING = (Nature.TRANSIENT, Nature.SETUP, Nature.CRASH, Nature.OTHER)
_SELECTORS = (
    *("--", "-k", "-t", "-g", "-p", "-x", "-run", "-count", "-Dtest", "--lf", "--last-failed", "--maxfail", "--exact"),
    *("--lib", "--test", "--tests", "--filter", "--grep", "--testNamePattern", "--testPathPattern", "--no-cov"),
)


class Streak(NamedTuple):
    key: str
    session: str
    agent: str
    diagnostic: Diagnostic
    status: Literal["open", "replaced", "resolved"] = "open"
    anchor: int | None = None
    repeats: int = 0  # showings that count towards a loop
    showings: int = 0
    fewest: int = 0  # the lowest number of diagnostics that it has shown among
    floor: int = 0  # the earliest stage that failed when it last showed
    fingerprint: str = ""  # of the failure that it last showed in
    last_step: int = 0
    first_change: int = 0  # places in the worktree's list of changes
    last_change: int = 0
    habit: str = ""  # a change that came with the failing command itself, and so is no fix
    logs: tuple[int, ...] = ()
    fix: int | None = None  # believed only while it does not return
    returned: bool = False
    inherited: bool = False  # it fails without this session's changes too
    hinted: bool = False
    captured: bool = False  # a hook saw it last


class Moment(NamedTuple):
    """Where an agent stands at this step."""

    session: str
    agent: str
    step: int
    woke: int  # the first step after its last idle spell
    waited: int  # its last step that slept
    change: int  # the worktree's latest change
    habit: str = ""  # what this step's command changed before it ran its check
    captured: bool = False  # the step came from a hook or a transcript, not from the model's own report


class Past(NamedTuple):
    """What the store knows that bears on a step."""

    own: Mapping[str, Streak]  # this agent's streaks for the diagnostics that show now
    absent: tuple[Streak, ...] = ()  # anyone's unresolved streaks that this check showed before, but not now
    standing: Collection[str] = ()  # those of `own` that this check was showing already
    inherited: Collection[str] = ()  # diagnostics that another session left open
    dead_anchors: Collection[int] = ()


class Intent(NamedTuple):
    """What the agent's recent changes say that it is doing."""

    aimed: Collection[str] = ()  # background tests that it is after
    intended: Collection[str] = ()  # tests that it wrote, and that failed once and are absent now
    wrote_test: bool = False  # a test that fails for the first time is one that it has just written
    moved_on: Collection[str] = ()  # diagnostics that it has mended in one file, and now meets in the next
    on_detour: bool = False  # this run is of other code than its latest attempt
    not_its_doing: Collection[str] = ()  # diagnostics that show with its changes put away, to compare


class Verdict(NamedTuple):
    shown: tuple[Streak, ...]  # brought up to date
    counted: tuple[Streak, ...]  # those of them for which this step counts
    gone: tuple[Streak, ...]  # newly resolved or replaced, with the status to store
    settled: tuple[Streak, ...]  # replaced earlier, and now resolved for good


def judge(past: Past, reading: Reading, keys: list[str], moment: Moment, intent: Intent) -> Verdict:
    """`keys` name the reading's diagnostics."""
    failure = reading.failure
    arrivals = [key for key in keys if key not in past.standing]
    gone, settled = _departures(past, reading, bool(arrivals))
    if failure is None:
        return Verdict((), (), gone, settled)
    busy_elsewhere = bool(arrivals) and (intent.wrote_test or any(each.status == "open" for each in past.absent))
    shrinking = not arrivals and any(streak.status == "resolved" for streak in gone)
    red_green = any(streak.key in intent.intended for streak in gone)
    shown, counted = [], []
    for key, diagnostic in zip(keys, failure.diagnostics, strict=True):
        old = _continued(past, key, diagnostic, moment)
        if _starts_again(old, failure, moment) or (red_green and diagnostic.nature is Nature.TEST):
            old = old._replace(repeats=0, fewest=failure.total, first_change=moment.change)
        counts = not old.repeats or not (
            intent.on_detour
            or key in intent.moved_on
            or (old.captured and not moment.captured)  # the model reports what the hook has just seen
            or (busy_elsewhere and key not in arrivals)
            or (shrinking and failure.total > old.fewest)  # it is clearing up what a wide change broke
            or _is_polling(old, moment)
            or (is_background(old, reading) and key not in intent.aimed)
        )
        shown.append(
            old._replace(
                diagnostic=diagnostic,
                status="open",
                repeats=old.repeats + counts,
                showings=old.showings + 1,
                floor=_floor(failure),
                fingerprint=failure.fingerprint,
                last_step=moment.step,
                last_change=moment.change,
                habit=moment.habit,
                captured=moment.captured,
                fix=None,
                inherited=old.inherited or key in intent.not_its_doing,
                returned=old.returned or old.status == "replaced",
            )
        )
        if counts:
            counted.append(shown[-1])
    return Verdict(tuple(shown), tuple(counted), gone, settled)


def is_background(streak: Streak, reading: Reading) -> bool:
    return streak.inherited and reading.passing and streak.diagnostic.nature is Nature.TEST


def only_narrows(check: str, arguments: str) -> bool:
    """Whether adding the arguments picks some of the check's tests. `-m slow` or `--ignored` may run others."""
    words = arguments.split()
    if check.endswith("go test") and words and not words[0].startswith("-"):
        return False  # bare, it tests only the package in its folder
    return all(word.partition("=")[0] in _SELECTORS for word in words if word.startswith("-"))


def is_due(repeats: int, threshold: int) -> bool:
    """Whether a notice goes out at this count: the 3rd, 6th, 12th and so on."""
    doublings, rest = divmod(repeats, threshold)
    return doublings > 0 and rest == 0 and doublings & (doublings - 1) == 0


def with_log(streak: Streak, log: int) -> Streak:
    return streak._replace(logs=(*streak.logs[1 - _LOGS_KEPT :], log))


def _departures(past: Past, reading: Reading, arrivals: bool) -> tuple[tuple[Streak, ...], tuple[Streak, ...]]:
    gone, settled = [], []
    for streak in past.absent if reading.complete else ():
        if reading.failure and _floor(reading.failure) < streak.floor:
            continue  # the run ended before it could show
        if streak.status == "replaced":
            if reading.failure is None:
                settled.append(streak._replace(status="resolved"))
        elif streak.returned:  # it came back once, so only a shorter list of diagnostics shows it gone
            if reading.failure is None or reading.failure.total < streak.fewest:
                gone.append(streak._replace(status="resolved"))
        else:
            gone.append(streak._replace(status="replaced" if arrivals else "resolved"))
    return tuple(gone), tuple(settled)


def _continued(past: Past, key: str, diagnostic: Diagnostic, moment: Moment) -> Streak:
    """The streak that this showing goes on from. Evidence behind an anchor that has ended is spent."""
    old = past.own.get(key)
    if old and old.status != "resolved" and old.anchor not in past.dead_anchors:
        return old
    inherited = key in past.inherited if old is None else old.inherited and old.status != "resolved"
    return Streak(key, moment.session, moment.agent, diagnostic, inherited=inherited, hinted=bool(old and old.hinted))


def _starts_again(streak: Streak, failure: Failure, moment: Moment) -> bool:
    return (
        not streak.repeats
        or failure.total < streak.fewest
        or moment.step - streak.last_step - 1 > MAX_STEPS_BETWEEN
        or streak.last_step < moment.woke
    )


def _is_polling(streak: Streak, moment: Moment) -> bool:
    return (
        streak.diagnostic.nature in _CAN_PASS_BY_WAITING
        and moment.waited >= streak.last_step
        and moment.change == streak.last_change
    )


def _floor(failure: Failure) -> int:
    return int(min(diagnostic.stage for diagnostic in failure.diagnostics))
