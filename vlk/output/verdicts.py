"""Lines that say how a run ended and not why: wrappers' last words, summaries, success and waiting."""

from functools import lru_cache

from vlk.commands.wrappers import names
from vlk.output.languages import in_english
from vlk.output.log import Log

_BLANKS = str.maketrans(dict.fromkeys("0123456789:;,.!?()[]{}<>=*#-–—_|/\\'\"`%✖✗×✘❌⚠━─═│╰▶\ufe0f", " "))
_BAD = names("fail failed failing fails failure failures error errors aborted aborting halted err fatal")
_ENDED = names("failed failure aborted aborting halted unsuccessful canceled cancelled")
# What tools do. That one of these failed tells nothing of why.
_STEPS = names(
    "build building compile compiling compilation install installing installation deploy deploying deployment "
    "setup upgrade migration migrations migrate release publish bundle bundling link linking lint generation "
    "generate generating restore task job step stage goal target script hook command subcommand subprocess "
    "pipeline workflow operation execute execution run process buildvorgang vorgang befehl aborted"
)
_EMPTY_WORDS = (_BAD | _ENDED | _STEPS) | names(
    "a above after all an and are at be been builds built but check checks checked code "
    "compiler complete completed configuration configuring could details detected did due during "
    "encountered example examples exit exited exiting file files finished for found from generated had "
    "has have in incomplete info inspected is issue issues last linting log m making more most ms no not "
    "occurred of offense offenses on one or out output passed previous problem problems recent result "
    "running runs s sec seconds see skipped some stack status stopped suite suites summary "
    "terminated test tests the there time to total trace traceback unhandled exception call backtrace "
    "stacktrace warning warnings was were with assertions following now recoverable type checking emitted while "
    "again below end lines logs please fix try this later successfully something went wrong giving up stopping "
    "strict mode treated as produced module modules "
    "information stdout stderr caused by validation continue cannot unable project help elapsed applying fixes "
    "aufgrund beim bei der die das ein es ist mit sind wurde wird wegen vorheriger aufgetreten siehe oben en"
)
_FILLERS = names("custom package metadata requirements getting wheel preparing pre commit push post child external")
_WRAPPERS = (
    *("npm error", "npm err!", "error command failed", "elifecycle", "err_pnpm_recursive_run_first", "collect2"),
    *("ninja: build stopped", "error: could not compile", "error: test failed, to rerun", "error: recipe", "fail\t"),
    *("execution failed for task", "failure: build failed", "error: script ", "task: failed to run", "error: target"),
    *("execution of ", "begin failed", "== compilation error in", "error: failed to push some", "automatic merge f"),
    *("error conda.cli.main_run", "cmake error: cmake_", "error: failed to solve: process", "command failed: "),
)
_ENDINGS = (
    *("exit code", "exit status", "exit value", "with exit", "with status", "with code", "non-zero", "exited with"),
    *("fail code", "return code", "exec returned"),
)
_POINTERS = (
    *("see previous error", "see above", "see below", "see the compiler", "errors above", "error above"),
    *(
        "output above",
        "see logs",
        "see the log",
        "check the log",
        "for full logs",
        "have been logged",
        "a complete log of",
        "originates from a subprocess",
        "is available at: file:",
    ),
)
_ENDED_BADLY = ("completed with error", "finished with error", "finished with problem", "detected problems")
_NEGATIONS = (" could not ", " unable to ", " did not ", " error while ")
_CAUSES = ("not found", "no such", "denied", "missing", "timed out", "refused", "not find", "invalid", "connection")
# Only a crash prints these.
_TRACES = ("stack traceback:", "while executing", "execution halted", "node.js v")
_DEATHS = {"segmentation fault": "SIGSEGV", "bus error": "SIGBUS", "floating point exception": "SIGFPE"}
_ASIDES = (
    *("real\t", "user\t", "sys\t", "> ", "$ ", "+ ", "at ", "from ", "note:", "hint:", "help:", "for more inf", "try "),
    *("see ", "run ", "info ", "usage:", "use ", "npm notice", "npm warn", "done in ", "(see ", "total time", "time:"),
    *("https://", "did you mean", "finished in", "warning", "warn ", "[warn", "[info", "debug ", "[debug", "-- "),
    *("you can ", "you may ", "consider ", "learn more", "re-run ", "rerun ", "* try:", "visit ", "time elapsed"),
    *("shell cwd was reset", "tip:", "所在位置", "発生場所", "in zeile:"),
)
_COMPLAINTS = (
    *("not found", "no such", "cannot ", "can't ", "could not ", "unable to ", "failed to ", "denied", "refused"),
    *(" failed with ", " failed because ", "out of memory", " is missing", " is not set", " is not configured"),
    *(
        " must be set",
        "hunk failed",
        "hunks failed",
        " failed.",
        "does not exist",
        "does not contain",
        "not authorized",
        " in use",
    ),
    *("already exists", "no longer supported", "_failed "),
)
_EXCUSES = ("expected", "warn", "note:", "deprecat", "retry", "skip", "correctly")
_SUCCESS = names("success successful successfully succeeded passed finished done ok complete completed built")
_PLAIN_SUCCESS = ("up to date", "no issues", "nothing to be done", " 200 ok", "build success", "build succeeded")
_WAITING = (
    *(" pending ", " in progress ", " queued ", " waiting ", " still running ", " not ready ", " not yet "),
    *(" containercreating ", " provisioning ", " activating ", " status running ", " state running ", " inprogress "),
)


def words_of(line: str) -> list[str]:
    return in_english(line.lower()).translate(_BLANKS).split()


@lru_cache(maxsize=256)
def is_verdict(line: str) -> bool:
    """The line says at most that something failed or ended."""
    lower = line.lower().strip()
    if _is_trace(lower) or _is_makes(lower) or signal_in(line):
        return True
    plain = _unquoted(lower)
    is_empty = _EMPTY_WORDS.issuperset(words_of(lower))
    if any(cause in plain for cause in _CAUSES):
        return is_empty and plain == lower  # a bare `not found` names nothing
    if is_empty:
        return True
    return _is_wrapper(lower) or _exit_code_in(lower) is not None or _says_step_failed(lower)


def says_failed(line: str) -> bool:
    """Whether the line is a verdict, and a bad one."""
    lower = line.lower().strip()
    if _is_trace(lower):
        return True
    is_source = line.startswith(("    ", "  -")) or line.endswith((",", ";", "{", "("))
    if is_source or not is_verdict(line):
        return False
    if _is_makes(lower):
        return "***" in lower
    words = set(_claims(lower))
    if words & {"expected", "if", "when", "otherwise"}:
        return False
    if (code := _exit_code_in(lower)) is not None:
        return code > 0
    if lower.startswith(_WRAPPERS):
        return not lower.startswith("execution of ") or "aborted" in lower
    if _says_step_failed(lower) or any(phrase in " ".join(_claims(lower)) for phrase in _ENDED_BADLY):
        return True
    if lower.startswith("[error] ") and _BAD.intersection(_claims(lower)[1:]):
        return True
    counted = any(character.isdigit() for character in lower) and not lower.startswith(("failed (", "aborted "))
    is_denied = "no" in words or "not" in words
    return not counted and not is_denied and bool(words & {"failed", "aborted", "fail", "occurred", "wrong", "cannot"})


def signal_in(line: str) -> str:
    """The signal in a shell's report that a program died."""
    report = line.rpartition(": ")[2].lstrip(" 0123456789").lower() if ": line " in line else line.lower()
    report = report.removeprefix("zsh: ").rpartition("] ")[2]
    return next((signal for words, signal in _DEATHS.items() if report.startswith(words)), "")


def is_aside(line: str) -> bool:
    """An echo, a frame, a hint or a timing."""
    return line.lower().lstrip().startswith(_ASIDES)


def is_plain_complaint(line: str) -> bool:
    """It holds one of the phrases that only errors use."""
    lower = in_english(line.lower())
    return any(phrase in lower for phrase in _COMPLAINTS) and not any(word in lower for word in _EXCUSES)


def is_telling(line: str) -> bool:
    return not is_aside(line) and not is_verdict(line)


def says_success(log: Log) -> bool:
    for line in _last_lines(log, 2):
        words = set(_claims(line))
        if words & _SUCCESS and not words & {*_BAD, "not", "cannot"} and not any(ending in line for ending in _ENDINGS):
            return True
    return any(phrase in log.lower[-300:] for phrase in _PLAIN_SUCCESS)


def hints_at_failure(log: Log, succeeded: bool) -> bool:
    """One of the last lines could report a failure in words that no rule knows.

    Where the exit code says that all went well, a probe or a retry that failed on the way is no such line.
    """
    last = [line for line in _last_lines(log, 15) if not line.startswith(("$ ", "> ", "-- "))]
    if any("Traceback (" in line or ("FAIL" in line and _BAD.intersection(_claims(line))) for line in last):
        return True
    if succeeded:
        return any("failed" in _claims(line) for line in last[-2:] if not is_aside(line))
    return any("failed" in _claims(line) for line in last) or any(_BAD.intersection(_claims(x)) for x in last[-3:])


def says_waiting(log: Log) -> bool:
    """Something has yet to end. A wait that the program announced is over once it goes on."""
    last = _last_lines(log, 15)
    states = [line for line in last[:-1] if not line.lstrip().lower().startswith("waiting")] + last[-1:]
    lines = (f" {' '.join(_claims(line))} " for line in states if not is_aside(line))
    return any(phrase in line or line == " running " for line in lines for phrase in _WAITING)


def _last_lines(log: Log, count: int) -> list[str]:
    return [line for line in log.lines[-40:] if line and not line.startswith(("real\t", "user\t", "sys\t"))][-count:]


def _claims(line: str) -> list[str]:
    """The line's words, less those that it counts as none: `0 errors`, `no failures`, `failed: 0`."""
    english = in_english(line.lower())
    if "0" not in english and "no " not in english:
        return english.translate(_BLANKS).split()
    words = [word.strip(".()[]") for word in english.replace(":", " ").replace("=", " ").replace(",", " , ").split()]
    words = ["", *(word for word in words if word != "the"), ""]
    kept = [word for at, word in enumerate(words[1:-1], 1) if not _counts_none(*words[at - 1 : at + 2])]
    return " ".join(kept).translate(_BLANKS).split()


def _counts_none(before: str, word: str, after: str) -> bool:
    if before.isdigit() or before == "no":
        return before in ("0", "no")
    return after == "0" and word in _BAD


def _is_wrapper(lower: str) -> bool:
    return lower.removeprefix("error: ").startswith(_WRAPPERS) or lower.startswith(_WRAPPERS) or _points_away(lower)


def _points_away(lower: str) -> bool:
    """It sends the reader elsewhere, and is too short to hold a reason as well."""
    return any(pointer in lower for pointer in _POINTERS) and len(_strange_words(lower)) < 4


def _says_step_failed(lower: str) -> bool:
    """As in `Deploy of web failed` and ``failed to run custom build command for `x` ``, with no reason after it."""
    clauses = _unquoted(in_english(lower)).replace("failed (", "failed: ").split(": ")
    first = next((at for at, clause in enumerate(clauses[:3]) if not _STEPS.isdisjoint(words_of(clause))), None)
    if first is None or "\t" in lower:
        return False
    words = _claims(" ".join(clauses))
    negated = any(phrase in f" {' '.join(words)} " for phrase in _NEGATIONS)
    ending = in_english(lower).replace("failed (", "failed: ").split(": ")[first + 1 :]
    gives_reason = not _EMPTY_WORDS.issuperset(words_of(" ".join(ending))) or len(_strange_words(clauses[first])) > 1
    return not gives_reason and (negated or not _ENDED.isdisjoint(words))


def _strange_words(lower: str) -> list[str]:
    """The words that might give a reason. Those in quotes, paths and versions only name what failed."""
    plain = (word for word in _unquoted(lower).split() if not any(mark in word.rstrip(".") for mark in "/.@[_"))
    return [word for word in words_of(" ".join(plain)) if word not in _EMPTY_WORDS and word not in _FILLERS]


def _unquoted(text: str) -> str:
    return " ".join(text.replace("`", "'").replace('"', "'").replace("n't", " not").split("'")[::2])


def _exit_code_in(lower: str) -> int | None:
    """The code, if the line reports one and does not go on to give a reason."""
    for ending in _ENDINGS:
        rest = lower.partition(ending)[2]
        for word in rest.replace(":", " ").split()[:2]:
            digits = word.strip("().,;`'")
            digits = digits.removeprefix("0x").lstrip("0") if digits.startswith("0x0") else digits
            if digits.isascii() and digits.isdigit() and int(digits[:4]) < 256:
                reason = rest.partition(digits)[2].partition(": ")[2]
                return int(digits[:4]) if len(_strange_words(reason)) < 2 or reason.startswith("[") else None
    return None


def _is_trace(lower: str) -> bool:
    return lower.rstrip(".0123456789") in _TRACES


def _is_makes(lower: str) -> bool:
    return lower.startswith(("make: ", "make[", "gmake: ", "gmake[")) and "no such file" not in lower
