"""Lines that say how a run ended and not why: wrappers' last words, summaries, success and waiting."""

from vlk.commands.wrappers import names
from vlk.output.log import Log

_BLANKS = str.maketrans(dict.fromkeys("0123456789:;,.!?()[]{}<>=*#-–—_|/\\'\"`%✖✗×❌⚠", " "))
_BAD = names("fail failed failing fails failure failures error errors aborted aborting halted err fatal")
_EMPTY_WORDS = _BAD | names(
    "a above after all an and are at be been build builds built but check checks checked code command compilation "
    "compile compiler complete completed configuration configuring could details detected did due during "
    "encountered example examples execution exit exited exiting file files finished for found from generated had "
    "has have in incomplete info inspected is issue issues job last linting log m making more most ms no not "
    "occurred of offense offenses on one or out output passed previous problem problems process recent result run "
    "running runs s script sec seconds see skipped some stack status step stopped subcommand suite suites summary "
    "task terminated test tests the there time to total trace traceback unhandled exception call backtrace "
    "stacktrace warning warnings was were with assertions following now recoverable type checking emitted while"
)
_WRAPPERS = (
    *("npm error", "npm err!", "error command failed", "elifecycle", "err_pnpm_recursive", "rake aborted", "collect2"),
    *("ninja: build stopped", "error: could not compile", "error: test failed, to rerun", "error: recipe", "fail\t"),
    *("execution failed for task", "failure: build failed", "error: script ", "task: failed to run", "error: target"),
    *("execution of ", "begin failed", "== compilation error in", "error: failed to push some", "automatic merge f"),
    *("error conda.cli.main_run", "cmake error: cmake_", "error: failed to solve: process"),
)
_ENDINGS = ("exit code", "exit status", "with status", "with code", "non-zero", "exited with", "fail code")
# Only a crash prints these.
_TRACES = ("stack traceback:", "while executing", "execution halted", "node.js v")
_DEATHS = {"segmentation fault": "SIGSEGV", "bus error": "SIGBUS", "floating point exception": "SIGFPE"}
_ASIDES = (
    *("real\t", "user\t", "sys\t", "> ", "$ ", "+ ", "at ", "from ", "note:", "hint:", "help:", "for more inf", "try "),
    *("see ", "run ", "info ", "usage:", "use ", "npm notice", "npm warn", "done in ", "(see ", "total time", "time:"),
    *("https://", "did you mean", "finished in", "warning", "warn ", "[warn", "[info", "debug ", "[debug", "-- "),
)
_SUCCESS = names("success successful successfully succeeded passed finished done ok complete completed built")
_WAITING = (
    *(" pending ", " in progress ", " queued ", " waiting ", " still running ", " not ready ", " not yet "),
    *(" containercreating ", " provisioning ", " activating ", " status running ", " state running ", " inprogress "),
)


def words_of(line: str) -> list[str]:
    return line.lower().translate(_BLANKS).split()


def is_verdict(line: str) -> bool:
    """The line says at most that something failed or ended."""
    lower = line.lower().strip()
    if lower.startswith(_WRAPPERS) or _is_trace(lower) or _is_makes(lower):
        return True
    if _exit_code_in(lower) is not None or signal_in(line) or "(see previous error" in lower:
        return True
    return all(word in _EMPTY_WORDS for word in words_of(lower))


def says_failed(line: str) -> bool:
    """Whether the line is a verdict, and a bad one."""
    lower = line.lower().strip()
    if _is_trace(lower):
        return True
    if line.startswith(("    ", "  -")) or line.endswith((",", ";", "{", "(")) or not is_verdict(line):
        return False
    if _is_makes(lower):
        return "***" in lower
    if (code := _exit_code_in(lower)) is not None:
        return code > 0 and not {"expected", "if", "when", "otherwise"} & set(words_of(lower))
    if lower.startswith(_WRAPPERS):
        return not lower.startswith("execution of ") or "aborted" in lower
    words = words_of(lower)
    counted = any(character.isdigit() for character in lower) and not lower.startswith(("build f", "failed ("))
    denied = "no" in words or "not" in words or "if" in words
    return not counted and not denied and any(word in ("failed", "aborted", "fail", "occurred") for word in words)


def signal_in(line: str) -> str:
    """The signal in a shell's report that a program died."""
    report = line.rpartition(": ")[2].lstrip(" 0123456789").lower() if ": line " in line else line.lower()
    report = report.removeprefix("zsh: ").rpartition("] ")[2]
    return next((signal for words, signal in _DEATHS.items() if report.startswith(words)), "")


def is_aside(line: str) -> bool:
    """An echo, a frame, a hint or a timing."""
    return line.lower().lstrip().startswith(_ASIDES)


def says_success(log: Log) -> bool:
    for line in _last_lines(log, 2):
        words = set(words_of(line))
        if words & _SUCCESS and not words & _BAD and "not" not in words and not any(e in line for e in _ENDINGS):
            return True
    return any(phrase in log.lower[-300:] for phrase in ("up to date", "no issues", "nothing to be done", " 200 ok"))


def hints_at_failure(log: Log, succeeded: bool) -> bool:
    """One of the last lines could report a failure in words that no rule knows."""
    last = _last_lines(log, 15)
    if any("FAIL" in line or "failed" in line.lower() or "Traceback (" in line for line in last):
        return True
    return not succeeded and any({"error", "errors"} & set(words_of(line)) for line in last[-3:])


def says_waiting(log: Log) -> bool:
    lines = (f" {' '.join(words_of(line))} " for line in _last_lines(log, 15) if " 0 pending" not in line)
    return any(phrase in line or line == " running " for line in lines for phrase in _WAITING)


def _last_lines(log: Log, count: int) -> list[str]:
    return [line for line in log.lines[-40:] if line and not line.startswith(("real\t", "user\t", "sys\t"))][-count:]


def _exit_code_in(lower: str) -> int | None:
    for ending in _ENDINGS:
        for word in lower.partition(ending)[2].replace(":", " ").split()[:2]:
            digits = word.strip("().,`'")
            if digits.isascii() and digits.isdigit() and len(digits) < 4 and int(digits) < 256:
                return int(digits)
    return None


def _is_trace(lower: str) -> bool:
    return lower.rstrip(".0123456789") in _TRACES


def _is_makes(lower: str) -> bool:
    return lower.startswith(("make: ", "make[", "gmake: ", "gmake[")) and "no such file" not in lower
