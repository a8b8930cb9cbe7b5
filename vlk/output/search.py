"""Finding a log's diagnostics: which toolchains to ask, in what order, and when the general reader is believed."""

from vlk.commands.action import action_of, programs
from vlk.lean import TYPE_CHECKING, Enum
from vlk.model import Diagnostic, Nature, Step
from vlk.output import toolchains
from vlk.output.diagnostics import diagnostic, failed_request, is_transient, status_in
from vlk.output.identity import is_boilerplate
from vlk.output.languages import SHORT_LABELS
from vlk.output.log import Log
from vlk.output.masks import subject_of
from vlk.output.tally import Tally
from vlk.output.verdicts import (
    is_aside,
    is_plain_complaint,
    is_telling,
    is_verdict,
    says_failed,
    says_success,
    says_waiting,
    words_of,
)
from vlk.tuples import NamedTuple

if TYPE_CHECKING:
    from vlk.output.peel import Complaint

_PYTEST_HEADINGS = ("= test session starts =", "= FAILURES =", "= PASSES =", "- Captured std")
_ALARMING = ("err", "fail", "fatal", "exception", "panic", "abort", "critical", "\ne: ", "❌", "✗", "✖", "×")
_FOREIGN = tuple(f"\n{label}" for label in SHORT_LABELS)
_STRICT = ("strict", "as errors", "too many", "max")
_LAUNCHERS = ("sh", "bash", "python", "python3", "node", "npm", "npx", "cargo", "go", "gcc", "cc", "docker")
_WORRYING = (
    *("not ", "n't", "no such", "unable", "denied", "refused", "invalid", "unknown", "undefined", "unexpected"),
    *("illegal", "unterminated", "missing", "no module", "attempt to", "unrecognized", "timed out", "unbound", "must"),
    *("requires", "bad ", "wrong", "out of ", "unmatched", "sh: line ", "\tfrom ", "(eval):", "zsh:", " in use"),
)


class Exit(Enum):
    """What the exit code proves. Behind a pipe it proves nothing."""

    FAILED = "failed"
    SUCCEEDED = "succeeded"
    UNKNOWN = "unknown"


class Found(NamedTuple):
    diagnostics: list[Diagnostic]
    guessed: bool = False  # the run failed, and nothing in view says plainly why
    troubled: bool = False  # the guess rests on a line's words, not only on its being last


def search(log: Log, tally: Tally, proven: Exit) -> Found:
    if found := builds_and_tests(log):
        return Found(found)
    if relayed := toolchains.relayed(log):
        return search(relayed, Tally(relayed), Exit.FAILED)
    if tally.clean_at >= 0:  # passing tests may log any error that they like
        after = _search_rest(log.only(log.lines[tally.clean_at + 1 :]), tally, proven)
        if proven is not Exit.FAILED or (after.diagnostics and not after.guessed):
            return after
    return _search_rest(log, tally, proven)


def builds_and_tests(log: Log) -> list[Diagnostic]:
    """A failing test explains the tracebacks and messages around it, so they are not asked for."""
    tests = next(filter(None, (toolchains.ask((finder,), log) for finder in toolchains.TESTS)), [])
    return toolchains.ask(toolchains.BUILDS, _outside_pytest(log)) + tests


def bad_verdict(log: Log) -> str:
    """The first of the closing lines that says that the run failed, or an empty string."""
    lines = [line for line in log.lines[-300:] if line and not is_aside(line)][-15:]
    return next(filter(says_failed, lines), "")


def _outside_pytest(log: Log) -> Log:
    """The log less pytest's report, where a compiler's error is only something that a test printed."""
    start = next((index for index, _ in log.holding(*_PYTEST_HEADINGS)), None)
    if start is None:
        return log
    summaries = log.holding(" passed", " failed")
    end = max((index for index, line in summaries if " in " in line and line.rstrip("= ")[-1] in "s)"), default=0)
    return log.only(log.lines[:start] + log.lines[end:]) if end > start else log


def _search_rest(log: Log, tally: Tally, proven: Exit) -> Found:
    if proven is not Exit.FAILED and _shows_json_file(log):
        return Found([])
    known = toolchains.ask(toolchains.CRASHES, log) or _other_known(log, proven)
    if causes := [each for each in known if not is_boilerplate(each)]:
        return Found(causes)
    if not known:
        return _by_general_rules(log, tally, proven)
    # A program only says that another one failed, and that one has spoken around its report.
    if known[0].nature is Nature.CRASH:
        log = log.only([line for line in log.lines if line[:1].strip() not in ("", "}")])
    causes = [each for each in _other_known(log, Exit.FAILED) if not is_boilerplate(each)]
    found = Found(causes) if causes else _by_general_rules(log, tally, Exit.FAILED)
    return Found(known) if all(map(is_boilerplate, found.diagnostics)) else found


def _other_known(log: Log, proven: Exit) -> list[Diagnostic]:
    finders = toolchains.OTHERS
    if "http_code}" in log.command:
        finders += toolchains.BARE_STATUS
    if proven is not Exit.SUCCEEDED or not says_success(log):  # a script may shrug off a missing file
        finders += toolchains.SHELL
    return toolchains.ask(finders, log)


def _by_general_rules(log: Log, tally: Tally, proven: Exit) -> Found:
    verdict = ""
    if proven is not Exit.SUCCEEDED:
        if found := _passing_fault(log):
            return Found(found)
        verdict = bad_verdict(log)
    failed = proven is Exit.FAILED or bool(verdict) or tally.failed_tests
    if not failed and not _may_complain(log, proven):
        return Found([])
    believed = _believed(log, tally, Exit.FAILED if failed else proven)
    if believed.diagnostics or not failed or says_waiting(log):
        return believed
    return Found(_guess(log, tally, verdict), guessed=True)


def _shows_json_file(log: Log) -> bool:
    """An error in a document that came from the disk is old news."""
    if ".json" not in log.command or any(sign in log.command for sign in ("://", "localhost", "curl")):
        return False
    return log.text.startswith("{") and log.text.rstrip().endswith("}")


def _passing_fault(log: Log) -> list[Diagnostic]:
    """One bare line, as an agent would report it, about a request that failed."""
    line = log.text.strip()
    if log.command or "\n" in line or says_success(log):
        return []
    if not status_in(line) and not is_transient(line.lower()):
        return []
    rule = "general: failed request"
    return [failed_request(line, line, rule) or diagnostic("general:error", line, line, rule)]


def _guess(log: Log, tally: Tally, verdict: str) -> list[Diagnostic]:
    """The last line that could be a reason. A verdict fits any failure, so there the command is the subject too."""
    last = next((line for line in reversed(log.lines[-60:]) if is_telling(line) and not _is_echo(line)), "")
    if not _ran_tests(tally):
        if warnings := _fatal_warnings(log):
            return [diagnostic("general:error", line, line, "general: fatal warning") for line in warnings]
        reason = next(filter(_may_be_reason, (last, _hinted_at(log))), "")
        if reason:
            reason = _with_what_precedes(log, reason)
            return [diagnostic("general:error", reason, reason, "general: last line")]
    line = next(filter(None, (tally.summary, verdict, last)), "")
    check = action_of(Step(log.command, "")).check.partition("\n")[2]
    subject = f"{subject_of(line)} {check}".strip()
    return [diagnostic("general:verdict", line, line, "general: verdict", subject=subject)] if line else []


def _with_what_precedes(log: Log, last: str) -> str:
    """A few words that name nothing may be a closing line in an unknown language, under the reason."""
    from vlk.output.details import names_something, with_lines_above

    index = len(log.lines) - 1 - log.lines[::-1].index(last)
    above = log.lines[index - 1] if index else ""
    is_bare = last.count(" ") < 4 and not names_something(last.rstrip(".")) and not is_plain_complaint(last)
    if is_bare and names_something(above.rstrip(".")) and is_telling(above) and _may_be_reason(above):
        return last if _is_echo(above) else f"{above.strip()} | {last}"
    return with_lines_above(log, index, last)


def _fatal_warnings(log: Log) -> list[str]:
    """Where the last words put the failure down to warnings, those are the cause."""
    *before, closing = [line for line in log.lines[-200:] if line] or [""]
    if "warnings" not in closing.lower() or not any(word in closing.lower() for word in _STRICT):
        return []
    return [line for line in before if "warning" in words_of(line)[:8] and not is_verdict(line)]


def _ran_tests(tally: Tally) -> bool:
    return tally.failed_tests or (tally.failed > 0 and tally.passing)


def _hinted_at(log: Log) -> str:
    """The first line, if a hint follows close on it. A host may put all of stderr before stdout."""
    return log.lines[0] if any(line.startswith("hint: ") for line in log.lines[1:6]) else ""


def _is_echo(line: str) -> bool:
    first = line.strip().partition(" ")[0]
    return first.startswith("./") or first in _LAUNCHERS or " $ " in line


def _may_be_reason(line: str) -> bool:
    """It is more than a word, and is no progress, result or listing."""
    text, words = line.strip(" \t│"), words_of(line)
    if any(mark in text for mark in ("\t", "│", "=== ")) or _is_progress(line):
        return False
    if "pass" in words or says_success(Log([line])):
        return False
    if text.isascii():
        return len(words) > 1 and " " in text
    return any(map(str.isalpha, text))


def _is_progress(line: str) -> bool:
    first = "".join(words_of(line)[:1])
    is_a_verb = first.endswith("ing") and first not in ("missing", "nothing", "something", "string", "warning")
    return is_a_verb or first in ("checked", "ran", "installed", "created", "loaded") or line.endswith(("...", "…"))


def _may_complain(log: Log, proven: Exit) -> bool:
    """A test by literals, which spares most passing commands the general reader's patterns."""
    lower = f"\n{log.lower}"
    if any(label in lower for label in _FOREIGN):
        return True
    present = [word for word in _ALARMING if word in lower]
    if proven is Exit.SUCCEEDED:  # only a label can overrule the exit code
        lines = lower.split("\n") if present else []
        return any(":" in line.partition(word)[2] or "error  " in line for line in lines for word in present)
    return bool(present) or any(word in lower[-3000:] for word in _WORRYING)


def _believed(log: Log, tally: Tally, proven: Exit) -> Found:
    from vlk.output.general import complaints, diagnostics_of

    found = complaints(log)[: toolchains.MAX_FOUND]
    if not found or not _is_believed(found, log, tally, proven):
        return Found([])
    if found[0].is_prose:
        return Found(diagnostics_of(log, found[-3:]), guessed=True, troubled=True)
    return Found(diagnostics_of(log, found))


def _is_believed(found: "list[Complaint]", log: Log, tally: Tally, proven: Exit) -> bool:
    """The less the exit code says for a failure, the plainer its words must be."""
    from vlk.output.peel import Rank

    rank, last = found[0].rank, found[-1]
    if proven is Exit.FAILED:
        is_logged_by_a_test = found[0].is_prose and tally.failed_tests
        return rank >= Rank.STATED or not (is_logged_by_a_test or says_waiting(log))
    after = log.only(log.lines[last.at + 1 :])
    if any(complaint.labelled for complaint in found):
        recovers = says_success if proven is Exit.SUCCEEDED else _ends_in_success
        return not recovers(after)
    if proven is Exit.SUCCEEDED or says_success(after):
        return False
    if rank >= Rank.LOCATED and tally.failed:
        return True
    if sum(map(is_telling, after.lines)) > 3:
        return False
    if rank is Rank.LOCATED:
        return last.troubled
    return rank >= Rank.STATED or _is_short_complaint(log)


def _ends_in_success(log: Log) -> bool:
    """The program that complained went on to say that it succeeded. Of several programs, it could be another."""
    last = "".join([line for line in log.lines if line and not is_aside(line)][-1:]).lower()
    if "succe" not in last or last.startswith("success:"):  # that is the result of one check among others
        return False
    return says_success(log) and _is_one_program(log)


def _is_short_complaint(log: Log) -> bool:
    """A few lines, besides those that report progress, open or end with one of the phrases that only errors use."""
    lines = [line for line in log.lines[-100:] if is_telling(line)]
    said = [line for line in lines if not _is_progress(line)]
    if not 0 < len(said) <= 10:
        return False
    ends = [said[0], lines[-1]] if "| tail" in log.command and _is_one_program(log) else lines[-1:]
    return any(is_plain_complaint(line) and not line[0].isspace() for line in ends)


def _is_one_program(log: Log) -> bool:
    return len(set(programs(log.command)) - {"tail", "tee"}) == 1
