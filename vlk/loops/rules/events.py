"""Which event a run of a check is for a streak. The first condition that holds decides."""

from collections.abc import Sequence

from vlk.commands.detours import Detour
from vlk.loops.rules import aim, changes, checks
from vlk.loops.rules.changes import Logged
from vlk.loops.rules.streak import RunEvent, Status, Streak
from vlk.model import Diagnostic, Failure, Nature, Reading
from vlk.output.identity import has_advanced, is_boilerplate
from vlk.text.lazy import pattern
from vlk.tuples import NamedTuple

MAX_STEPS_BETWEEN = 60
_PLACE = pattern(r"\.[a-z]{1,5}:\d+")
_CAN_PASS_BY_WAITING = (Nature.TRANSIENT, Nature.SETUP, Nature.CRASH, Nature.OTHER)


class Run(NamedTuple):
    """One run of a check, and where its agent stood."""

    reading: Reading
    check: str
    parts: tuple[str, ...]  # the checks that it is made of, if several
    log: str  # empty unless it shows a single diagnostic
    output: str  # a hash of its words
    call: str  # a hash of the call as it was typed
    line: str  # the shell line, if it does more than look
    habits: tuple[str, ...]
    batch: str
    in_shell: bool
    captured: bool
    tree: str
    step: int
    woke: int  # the agent's first step after its last idle spell
    waited: int  # its last step that slept
    launch: str = ""  # a hash of its programs, launchers and variables


class Around(NamedTuple):
    """What the same run did to the other diagnostics."""

    red_green: bool = False  # a test that the agent wrote has passed
    has_arrivals: bool = False  # some have come that were not there when this one last showed
    shrank: bool = False  # some have gone, and none is new


class Case(NamedTuple):
    """A diagnostic that shows again."""

    streak: Streak
    diagnostic: Diagnostic
    total: int
    run: Run
    around: Around
    recent: Sequence[Logged]  # the changes since it last showed
    earlier: Sequence[Logged]  # those since its first attempt


def event_of_showing(case: Case) -> RunEvent:
    for event, holds in _SHOWINGS:
        if holds(case):
            return event
    return RunEvent.OTHER_WAY


def event_of_absence(streak: Streak, run: Run, has_arrivals: bool, logged: Sequence[Logged]) -> RunEvent | None:
    """None if the run does not show all, or ended before the diagnostic could show."""
    failure = run.reading.failure
    if _has_got_going(streak, run, logged):
        return RunEvent.REPLACED
    if not run.reading.complete:
        return None
    if failure is None:
        return RunEvent.PASSED
    if floor_of(failure) < streak.last.floor:
        return None
    return RunEvent.CLEARED if failure.total < streak.fewest and not has_arrivals else RunEvent.REPLACED


def _has_got_going(streak: Streak, run: Run, logged: Sequence[Logged]) -> bool:
    """Its one complaint was of no file, and with nothing changed the same check now blames files."""
    if changes.has_changed([each for each in logged if each.id > streak.last.change], streak.last.habits):
        return False
    shown = run.reading.failure.diagnostics if run.reading.failure else ()
    was_alone = streak.fewest == 1 and streak.last.check == run.check
    was_of_the_call = streak.diagnostic.nature in (Nature.SETUP, Nature.OTHER) and not streak.diagnostic.path
    return was_alone and was_of_the_call and bool(shown) and all(each.path for each in shown)


def floor_of(failure: Failure) -> int:
    return int(min(diagnostic.stage for diagnostic in failure.diagnostics))


def has_changed(case: Case) -> bool:
    return changes.has_changed(case.recent, case.streak.last.habits)


def is_compared(case: Case) -> bool:
    """The agent has put its changes away to see whether the failure is its own."""
    return Detour.STASH in changes.detours(changes.since_last_edit(case.recent))


def _is_first(case: Case) -> bool:
    return not case.streak.attempts


def _follows_a_break(case: Case) -> bool:
    last, run = case.streak.last, case.run
    return run.step - last.step - 1 > MAX_STEPS_BETWEEN or last.step < run.woke or changes.has_gap(case.recent)


def _is_reported(case: Case) -> bool:
    return case.streak.last.captured and not case.run.captured


def _is_on_a_detour(case: Case) -> bool:
    return bool(changes.detours(changes.since_last_edit(case.recent)))


def _is_retry(case: Case) -> bool:
    return case.run.call in case.streak.last.calls


def _is_blind_retry(case: Case) -> bool:
    return _is_retry(case) and not has_changed(case)


def _is_in_same_batch(case: Case) -> bool:
    if not case.run.batch or case.run.batch != case.streak.last.batch:
        return False
    is_repeated = case.run.call in case.streak.last.calls[-1:]
    return not (case.run.in_shell and (is_repeated or changes.edits(case.recent)))


def _is_second_look(case: Case) -> bool:
    if not case.run.in_shell or _is_retry(case):
        return False
    if has_changed(case) or _shows_unseen_change(case):
        return False
    return checks.is_another_view(case.run.check, case.streak.last.check, case.diagnostic)


def _shows_unseen_change(case: Case) -> bool:
    """Another failure has come between, or the code has moved to another line."""
    before, now = (_PLACE.findall(each.line) for each in (case.streak.diagnostic, case.diagnostic))
    has_moved = all((before, now)) and before != now
    return case.streak.status is not Status.OPEN or has_moved


def _has_fewer(case: Case) -> bool:
    narrowed = case.run.check != case.streak.last.check and checks.picks(case.run.check, case.diagnostic)
    return case.total < case.streak.fewest and not narrowed


def _has_advanced(case: Case) -> bool:
    """Going back to an assertion that failed before is no advance."""
    earlier = case.streak.last.details
    return bool(earlier) and all(has_advanced(detail, case.diagnostic.detail) for detail in earlier)


def _follows_red_green(case: Case) -> bool:
    return case.around.red_green and case.diagnostic.nature is Nature.TEST


def _is_polling(case: Case) -> bool:
    has_waited = case.run.waited >= case.streak.last.step
    return has_waited and case.diagnostic.nature in _CAN_PASS_BY_WAITING and not has_changed(case)


def _has_moved_on(case: Case) -> bool:
    if "--continue" in case.run.check.split() and has_changed(case):  # a rebase has reached its next commit
        return True
    if case.diagnostic.nature is Nature.EDIT:
        return _has_edited_by_script(case)
    recent, earlier = changes.edits(case.recent), changes.edits(case.earlier)
    return aim.has_moved_on(case.streak.diagnostic, case.diagnostic, recent, earlier)


def _has_edited_by_script(case: Case) -> bool:
    """The edit that missed has been made in another way, and this is the next one."""
    name = checks.file_name(case.diagnostic.path)
    return bool(name) and any(changes.may_write(line) for line in changes.lines(case.recent) if name in line.text)


def _is_busy(case: Case) -> bool:
    is_clearing_up = case.around.shrank and case.total > case.streak.fewest  # after a wide change
    return (is_clearing_up or case.around.has_arrivals) and not _is_blind_retry(case)


def _shows_no_cause(case: Case) -> bool:
    """Any cause may end in the same closing line, so all of the output has to be the same."""
    is_same_output = case.run.output == case.streak.last.output
    return is_boilerplate(case.diagnostic) and not (is_same_output or _is_blind_retry(case))


def _has_only_written_prose(case: Case) -> bool:
    tried = changes.tried(case.earlier, case.streak.last.habits)
    return bool(tried) and all(change.path.endswith(aim.PROSE) for change in tried)


def _is_background(case: Case) -> bool:
    fails_among_passes = case.run.reading.passing and case.diagnostic.nature is Nature.TEST
    is_older = case.streak.inherited or _has_only_written_prose(case)
    if not (is_older and fails_among_passes) or checks.picks(case.run.check, case.diagnostic):
        return False
    return not aim.is_aimed_at(case.diagnostic, case.run.log, changes.edits(case.recent))


_SHOWINGS = (
    (RunEvent.FIRST, _is_first),
    (RunEvent.AFTER_BREAK, _follows_a_break),
    (RunEvent.REPORTED, _is_reported),
    (RunEvent.DETOUR, _is_on_a_detour),
    (RunEvent.SAME_BATCH, _is_in_same_batch),
    (RunEvent.ADVANCED, _has_advanced),
    (RunEvent.SECOND_LOOK, _is_second_look),
    (RunEvent.FEWER, _has_fewer),
    (RunEvent.RED_GREEN, _follows_red_green),
    (RunEvent.POLLED, _is_polling),
    (RunEvent.MOVED_ON, _has_moved_on),
    (RunEvent.BUSY, _is_busy),
    (RunEvent.BACKGROUND, _is_background),
    (RunEvent.NO_CAUSE, _shows_no_cause),
    (RunEvent.CHANGED, has_changed),
    (RunEvent.RETRIED, _is_retry),
)
