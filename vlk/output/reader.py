"""What a step shows: whether it failed, with which diagnostics, and whether its output tells the whole story."""

from vlk.commands.action import action_of, backgrounded, filter_of, only_looks, programs
from vlk.commands.pipelines import pipelines_of
from vlk.commands.programs import Effect
from vlk.commands.wrappers import names
from vlk.model import Diagnostic, Failure, Nature, Reading, Step
from vlk.output.diagnostics import diagnostic
from vlk.output.identity import MAX_DIAGNOSTICS, by_kind, diagnostic_key, failure_of
from vlk.output.log import Log, clean
from vlk.output.masks import base_name, subject_of
from vlk.output.search import Found, bad_verdict, builds_and_tests, search
from vlk.output.tally import Tally
from vlk.output.verdicts import hints_at_failure, says_success, says_waiting, signal_in
from vlk.text.digest import digest

__all__ = ["by_kind", "diagnostic_key", "fingerprint_anything", "read"]

# For these an exit code of 1 is an answer.
_QUESTIONS = names("grep egrep fgrep rg ag diff cmp test [ [[ which type command pgrep pkill pidof lsof false findstr")
_STOPPED_CODES = (124, 130, 137, 141, 143, -1, -2, -9, -13, -15)
_SIGNALS = {132: "SIGILL", 134: "SIGABRT", 135: "SIGBUS", 136: "SIGFPE", 139: "SIGSEGV", -6: "SIGABRT", -11: "SIGSEGV"}
_STOPPED = (
    *("keyboardinterrupt", "\n^c", "\nkilled\n", "\nterminated\n", "command timed out", "interrupted by user"),
    *("running in background", "running in the background", "process running with session"),
)
_STOPPED_EARLY = ("stopping after ", "too many errors", "bail out!", "error limit reached", "due to -fmax-errors")
_EARLY_FLAGS = (
    *("-x", "-xv", "-xq", "-xs", "-xvs", "-xvv", "-vx", "-qx", "-sx", "--exitfirst", "--maxfail", "--bail"),
    *("--failfast", "-failfast", "--fail-fast", "--stop-on-failure"),
)
_CLIENTS = names("git gh docker podman kubectl helm")  # they complain without giving their name
_SHELLS = ("bash", "sh", "zsh", "dash", "-bash", "fish")


def read(step: Step) -> Reading:
    if step.tool == "edit" and step.exit_code == 0:
        return Reading(None, not step.unfinished, benign=True, rule="the edit was applied")
    log = clean(step.output, step.command)
    if step.tool != "shell":
        return _read_tool(step, log)
    if only_looks(step.command):
        return _read_look(step, log)
    return _read_run(step, log)


def fingerprint_anything(text: str) -> Failure:
    """A fingerprint for a log in which `read` found no failure: its text, less times, ids, numbers and folders."""
    lines = [line.strip() for line in clean(text).lines if line]
    split = (line.split() for line in lines[:200] + lines[200:][-200:])
    pieces = (" ".join(words[start : start + 20]) for words in split for start in range(0, len(words), 20))
    masked = list(filter(None, map(subject_of, pieces)))  # in pieces, because a subject is clipped
    subject = " ".join(masked)
    if len(subject) > 180:
        subject = f"{subject[:180]} #{digest(*masked)}"
    opening = "".join(lines[:1])
    return failure_of([diagnostic("general:text", opening, opening, "masked text", subject=subject)])


def _read_tool(step: Step, log: Log) -> Reading:
    from vlk.output.tools import echoes_source, failed_call, failed_edit

    action = action_of(step)
    if step.tool != "edit":
        found = failed_call(step, log, action.check.partition(" ")[2] if step.tool == "read" else "")
        return _single(found, not step.unfinished, "the tool only fetched this text")
    found = failed_edit(step, log, action.edits[0].path if action.edits else "")
    if found or echoes_source(log):
        return _single(found, not step.unfinished, "the edit was applied")
    # Some edit tools run the tests and answer with the result.
    tally = Tally(log)
    if results := builds_and_tests(log):
        return Reading(failure_of(results, tally.failed), not log.clipped, tally.passing, rule=results[0].rule)
    verdict = bad_verdict(log)
    found = diagnostic("general:error", verdict, verdict, "general: verdict") if verdict else None
    return _single(found, not step.unfinished and not found, "the edit was applied")


def _single(found: Diagnostic | None, complete: bool, otherwise: str) -> Reading:
    return Reading(failure_of([found]) if found else None, complete, rule=found.rule if found else otherwise)


def _read_look(step: Step, log: Log) -> Reading:
    """Only the reader's own complaints count; the rest is the text that it was asked to show."""
    speakers = (*programs(step.command), *_SHELLS)
    own = [line for line in log.lines if ": " in line and base_name(line.partition(": ")[0]) in speakers]
    if not _CLIENTS.isdisjoint(speakers) and (step.exit_code or " logs" not in step.command):
        own += [line for line in log.lines[:1] if line.lower().startswith(("fatal: ", "error", "the connection "))]
    shown = sum(1 for line in log.lines if line) - len(own)
    if not step.exit_code and shown:  # without the exit code's word, only a complaint about this command counts
        own = [line for line in own if _names_argument(line, step.command)]
    if own and not _succeeded(step):
        complaints = Log(own, step.command)
        found = search(complaints, Tally(Log([])), bool(step.exit_code), succeeded=False)
        if found.diagnostics and not found.guessed:
            failure = failure_of(found.diagnostics)
            return Reading(failure, not step.unfinished, rule=failure.diagnostics[0].rule)
    return Reading(None, not step.unfinished and not step.exit_code, rule="the command only shows text")


def _names_argument(line: str, command: str) -> bool:
    arguments = set(map(base_name, command[:2000].replace('"', " ").replace("'", " ").replace(")", " ").split()))
    return any(base_name(word.partition(":")[0].strip("'‘’\"")) in arguments for word in line.split()[1:])


def _read_run(step: Step, log: Log) -> Reading:
    if log.has("Exception ignored", "Remainder of file ignored") or (log.has("WARN") and log.has("Traceback")):
        from vlk.output.toolchains.python import without_ignored

        log = without_ignored(log, bool(step.exit_code))
    tally = Tally(log)
    stopped = step.unfinished or step.exit_code in _STOPPED_CODES or backgrounded(step.command)
    stopped = stopped or any(phrase in f"\n{log.lower[-400:]}\n" for phrase in _STOPPED)
    failed = bool(step.exit_code) and not stopped and not _is_answer(step, log) and not tally.no_tests
    succeeded = _succeeded(step)
    found = search(log, tally, failed, succeeded)
    if (found.guessed or not found.diagnostics) and (ending := _ending(step, log)):
        said_why = ending.kind == "signal:SIGABRT" and found.troubled  # a program aborts by its own choice
        found = found if said_why else Found([ending], guessed=True)
    if found.diagnostics:
        failure = failure_of(found.diagnostics, max(tally.failed, len(found.diagnostics)))
        complete = not (stopped or found.guessed or _stops_early(log, tally)) and _shows_all(step, log, tally, failure)
        return Reading(failure, complete, tally.passing, rule=failure.diagnostics[0].rule)
    passed = tally.clean_at >= 0
    success = passed or tally.says_zero or says_success(log)
    if not passed and says_waiting(log) and not (success and succeeded):
        return Reading(None, False, tally.passing, benign=True, rule="still waiting")
    if stopped or step.exit_code or tally.no_tests or (tally.failed and not succeeded):
        rule = "stopped before its end" if stopped else "no tests ran" if tally.no_tests else "no error recognised"
        return Reading(None, False, tally.passing, rule=rule)
    hidden = _hidden(step, log)
    complete = not hidden or succeeded or (hidden != "head" and passed) or (hidden in ("tail", "clip") and success)
    if not success and hints_at_failure(log, succeeded):
        return Reading(None, False, tally.passing, rule="no error recognised, but no plain pass either")
    rule = "it reports success" if success else "no error in the output"
    return Reading(None, complete, tally.passing, success, rule)


def _shows_all(step: Step, log: Log, tally: Tally, failure: Failure) -> bool:
    """Whether a diagnostic that is not among these did not happen."""
    seen = len(failure.diagnostics)
    if seen == MAX_DIAGNOSTICS < failure.total:
        return False
    if failure.diagnostics[-1].nature is Nature.TEST:
        if log.has("\npanic: ", "Fatal Python error"):
            return False  # the runner died with tests still to run
        if 0 < 2 * seen < tally.failed:
            return False  # more are missing than tests of one name explain
    return 0 < tally.failed <= seen or not _hidden(step, log)


def _succeeded(step: Step) -> bool:
    """The exit code is 0, and is the check's own."""
    if step.exit_code != 0:
        return False
    pipelines = pipelines_of(step.command)
    if (
        any(len(each) > 1 and each[-1].effect is not Effect.RUN for each in pipelines)
        and "pipefail" not in step.command
    ):
        return False
    working = [index for index, each in enumerate(pipelines) if any(call.effect is Effect.RUN for call in each)]
    return all(each[-1].joiner == "&&" for each in pipelines[working[-1] if working else 0 : -1])


def _is_answer(step: Step, log: Log) -> bool:
    if step.exit_code != 1:
        return False
    pipelines = pipelines_of(step.command)
    last = pipelines[-1][-1] if pipelines else None
    asked = last is not None and (last.name in _QUESTIONS or last.effect is Effect.LOOK)
    return asked or (log.has("\n+++ ") and log.has("\n@@ ") and not step.command)


def _ending(step: Step, log: Log) -> Diagnostic | None:
    """A program that died or hung without a word of its own."""
    reported = next(filter(None, map(signal_in, log.lines[-10:])), "")
    if signal := reported or _SIGNALS.get(step.exit_code or 0):
        return diagnostic(f"signal:{signal}", "", f"The program died of {signal}", "fatal signal", Nature.CRASH)
    if step.exit_code != 124 and "command timed out" not in log.lower[-400:]:
        return None
    action = action_of(step)
    check = action.check.partition("\n")[2]
    # A limit that the agent set itself is how it stops a server.
    if not check or action.waits or "timeout " in step.command or says_waiting(log) or says_success(log):
        return None
    return diagnostic("shell:timeout", check, f"Timed out: {check}", "time limit", Nature.TRANSIENT, subject=check)


def _stops_early(log: Log, tally: Tally) -> bool:
    flagged = any(word.partition("=")[0] in _EARLY_FLAGS for word in log.command[:2000].split())
    return (flagged and (tally.failed_tests or "test" in log.command)) or any(
        each in log.lower for each in _STOPPED_EARLY
    )


def _hidden(step: Step, log: Log) -> str:
    """What hides part of the output, or an empty string."""
    hider = filter_of(step.command)
    if hider and not (hider.lines and len(step.output.splitlines()) < hider.lines):
        return hider.name
    return "clip" if log.clipped else ""
