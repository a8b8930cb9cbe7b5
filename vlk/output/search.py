"""Complaint a log's diagnostics: which toolchains to ask, in what order, and when the fallback is believed."""

from vlk.commands.action import action_of
from vlk.model import Diagnostic, Step
from vlk.output.diagnostics import diagnostic, failed_request, is_transient, status_in
from vlk.output.log import Log
from vlk.output.masks import subject_of
from vlk.output.tally import Tally
from vlk.output.toolchains import BARE_STATUS, BUILDS, CRASHES, MAX_FOUND, OTHERS, SHELL, TESTS, ask
from vlk.output.verdicts import is_aside, is_verdict, says_failed, says_success, says_waiting
from vlk.tuples import NamedTuple

_PYTEST_HEADINGS = ("= test session starts =", "= FAILURES =", "= PASSES =", "- Captured std")
_ALARMING = ("err", "fail", "fatal", "exception", "panic", "abort", "critical", "\ne: ", "❌", "✗", "✖", "×")
_COMPLAINTS = (
    *("not found", "no such", "cannot ", "can't ", "could not ", "unable to ", "failed to ", "denied", "refused"),
    *(" failed with ", " failed because ", "out of memory", " is missing", " is not set", " is not configured"),
    *(" must be set", "hunk failed", "hunks failed"),
)
_WORRYING = (
    *("not ", "n't", "no such", "unable", "denied", "refused", "invalid", "unknown", "undefined", "unexpected"),
    *("illegal", "unterminated", "missing", "no module", "attempt to", "unrecognized", "timed out", "unbound", "must"),
    *("requires", "bad ", "wrong", "out of ", "unmatched", "sh: line ", "\tfrom "),
)


class Found(NamedTuple):
    diagnostics: list[Diagnostic]
    guessed: bool = False  # the run failed, and nothing in view says plainly why
    troubled: bool = False  # the guess rests on a line's words, not only on its being last


def search(log: Log, tally: Tally, failed: bool, succeeded: bool) -> Found:
    """`failed` and `succeeded` are what the exit code proves; often it proves neither."""
    if found := builds_and_tests(log):
        return Found(found)
    if tally.clean_at >= 0:  # passing tests may log any error that they like
        after = _search_rest(Log(log.lines[tally.clean_at + 1 :], log.command), tally, failed, succeeded)
        if not failed or (after.diagnostics and not after.guessed):
            return after
    return _search_rest(log, tally, failed, succeeded)


def builds_and_tests(log: Log) -> list[Diagnostic]:
    """A failing test explains the tracebacks and messages around it, so they are not asked for."""
    tests = next(filter(None, (ask((finder,), log) for finder in TESTS)), [])
    return ask(BUILDS, _outside_pytest(log)) + tests


def _outside_pytest(log: Log) -> Log:
    """The log less pytest's report, where a compiler's error is only something that a test printed."""
    start = next((index for index, _ in log.holding(*_PYTEST_HEADINGS)), None)
    if start is None:
        return log
    ends = [
        index for index, line in log.holding(" passed", " failed") if " in " in line and line.rstrip("= ")[-1] in "s)"
    ]
    return Log(log.lines[:start] + log.lines[ends[-1] :], log.command) if ends and ends[-1] > start else log


def bad_verdict(log: Log) -> str:
    """The first of the closing lines that says that the run failed, or an empty string."""
    lines = [line for line in log.lines[-300:] if line and not is_aside(line)][-15:]
    return next((line for line in lines if says_failed(line)), "")


def _search_rest(log: Log, tally: Tally, failed: bool, succeeded: bool) -> Found:
    if not failed and _shows_json_file(log):
        return Found([])
    shell = () if succeeded and says_success(log) else SHELL  # a script may shrug off a missing file
    others = OTHERS + BARE_STATUS if "http_code}" in log.command else OTHERS
    if found := ask(CRASHES, log) or ask(others, log) + ask(shell, log):
        return Found(found)
    if not succeeded and (found := _passing_fault(log)):
        return Found(found)
    verdict = "" if succeeded else bad_verdict(log)
    failed = failed or bool(verdict) or (tally.failed_tests and tally.failed > 0)
    if not failed and not _may_complain(log, succeeded):
        return Found([])
    if (believed := _believed(log, tally, failed, succeeded)).diagnostics:
        return believed
    if not failed or says_waiting(log):
        return Found([])
    return Found(_guess(log, tally, verdict), guessed=True)


def _shows_json_file(log: Log) -> bool:
    """An error in a document that came from the disk is old news."""
    fetched = any(sign in log.command for sign in ("://", "localhost", "curl"))
    return ".json" in log.command and not fetched and log.text[:1] == "{" and log.text.rstrip().endswith("}")


def _passing_fault(log: Log) -> list[Diagnostic]:
    """One bare line, as an agent would report it, about a request that failed."""
    line = log.text.strip()
    if log.command or "\n" in line or not (status_in(line) or is_transient(line.lower())) or says_success(log):
        return []
    rule = "general: failed request"
    return [failed_request(line, line, rule) or diagnostic("general:error", line, line, rule)]


def _guess(log: Log, tally: Tally, verdict: str) -> list[Diagnostic]:
    """The last line that says anything. A verdict fits any failure, so there the command is the subject too."""
    last = next((line for line in reversed(log.lines[-60:]) if not is_verdict(line) and not is_aside(line)), "")
    if last and not tally.failed_tests and not says_success(Log([last])):
        return [diagnostic("general:error", last, last, "general: last line")]
    line = log.lines[tally.failed_at] if tally.failed else verdict
    check = action_of(Step(log.command, "")).check.partition("\n")[2]
    subject = f"{subject_of(line)} {check}".strip()
    return [diagnostic("general:verdict", line, line, "general: verdict", subject=subject)] if line else []


def _may_complain(log: Log, succeeded: bool) -> bool:
    """A test by literals, which spares most passing commands the fallback's patterns."""
    lower = f"\n{log.lower}"
    present = [word for word in _ALARMING if word in lower]
    if succeeded:  # only a label can overrule the exit code
        lines = lower.split("\n") if present else []
        return any(":" in line.partition(word)[2] or "error  " in line for line in lines for word in present)
    return bool(present) or any(word in lower[-3000:] for word in _WORRYING)


def _believed(log: Log, tally: Tally, failed: bool, succeeded: bool) -> Found:
    from vlk.output.general import complaints, diagnostic_of
    from vlk.output.peel import Rank

    found = complaints(log)
    if not found:
        return Found([])
    rank = found[0].rank
    prose = rank is Rank.MENTION and not found[0].path
    if failed:
        believed = rank >= Rank.STATED or not (says_waiting(log) or (prose and tally.failed_tests))
        found = found[-3:] if prose else found
    elif any(complaint.labelled for complaint in found):
        believed = not (succeeded and _recovers(log, found[-1].at))
    elif succeeded or _recovers(log, found[-1].at):
        believed = False
    elif rank >= Rank.LOCATED and tally.failed:
        believed = True
    else:
        ends_there = sum(1 for line in log.lines[found[-1].at + 1 :] if not (is_aside(line) or is_verdict(line))) < 4
        plain = found[-1].troubled if rank is Rank.LOCATED else rank >= Rank.STATED or _is_short_complaint(log)
        believed = ends_there and plain
    return Found([diagnostic_of(log, complaint) for complaint in found[:MAX_FOUND] if believed], prose, prose)


def _is_short_complaint(log: Log) -> bool:
    """A few lines that end in one of the phrases that only errors use."""
    lines = [line for line in log.lines if not (is_aside(line) or is_verdict(line))]
    if not 0 < len(lines) <= 10 or lines[-1][0].isspace():
        return False
    last = lines[-1].lower()
    excused = any(word in last for word in ("expected", "warn", "note:", "deprecat", "retry", "skip", "correctly"))
    return not excused and any(phrase in last for phrase in _COMPLAINTS)


def _recovers(log: Log, index: int) -> bool:
    return says_success(Log(log.lines[index + 1 :]))
