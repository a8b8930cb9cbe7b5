"""What a step shows: whether it failed, with which diagnostics, and whether its output tells the whole story."""

from vlk.commands.action import action_of, backgrounded, filter_of, only_looks, programs
from vlk.commands.pipelines import pipelines_of
from vlk.commands.programs import Effect
from vlk.commands.wrappers import names
from vlk.model import Diagnostic, Failure, Nature, Reading, Step
from vlk.output.diagnostics import diagnostic
from vlk.output.identity import MAX_DIAGNOSTICS, by_kind, diagnostic_key, failure_of, is_boilerplate
from vlk.output.languages import in_english
from vlk.output.log import Log, clean
from vlk.output.masks import base_name, subject_of
from vlk.output.search import Exit, Found, bad_verdict, builds_and_tests, search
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
_OPENING = 1000


def read(step: Step) -> Reading:
    if step.tool == "edit" and step.exit_code == 0:
        return Reading(None, not step.unfinished, benign=True, rule="the edit was applied")
    only_fetched = step.tool != "shell" and step.exit_code == 0  # then a complaint is at the start, or nowhere
    log = clean(step.output[:_OPENING] if only_fetched else step.output, step.command)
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
    own = _own_lines(step, log)
    if own and not _succeeded(step):
        found = search(Log(own, step.command), Tally(Log([])), Exit.FAILED if step.exit_code else Exit.UNKNOWN)
        if found.diagnostics and not found.guessed:
            failure = failure_of(found.diagnostics)
            return Reading(failure, not step.unfinished, rule=failure.diagnostics[0].rule)
    if step.timed_out and (late := _timeout(step, log)):
        return _single(late, False, "")
    return Reading(None, not step.unfinished and not step.exit_code, rule="the command only shows text")


def _own_lines(step: Step, log: Log) -> list[str]:
    speakers = (*programs(step.command), *_SHELLS)
    own = [line for line in log.lines if ": " in line and _speaker(line) in speakers]
    if not _CLIENTS.isdisjoint(speakers) and (step.exit_code or " logs" not in step.command):
        opening = in_english("".join(log.lines[:1]).lower()).replace(" :", ":").lstrip()
        own += log.lines[:1] if opening.startswith(("fatal: ", "fatal  error", "error", "the connection ")) else []
    shows_more = sum(1 for line in log.lines if line) > len(own)
    if shows_more and not step.exit_code:  # without the exit code's word, only a complaint about this command counts
        return [line for line in own if _names_argument(line, step.command)]
    return own


def _speaker(line: str) -> str:
    name = line.partition(": ")[0]
    return "zsh" if name.startswith(("zsh:", "(eval):")) else base_name(name)


def _names_argument(line: str, command: str) -> bool:
    arguments = set(map(base_name, command[:2000].replace('"', " ").replace("'", " ").replace(")", " ").split()))
    return any(base_name(word.partition(":")[0].strip("'‘’\"")) in arguments for word in line.split()[1:])


def _read_run(step: Step, log: Log) -> Reading:
    if log.has("Exception ignored", "Remainder of file ignored") or (log.has("WARN") and log.has("Traceback")):
        from vlk.output.toolchains.python import without_ignored

        log = without_ignored(log, bool(step.exit_code))
    tally, stopped = Tally(log), _was_stopped(step, log)
    proven = _exit_of(step, log, stopped or tally.no_tests)
    found = _with_ending(search(log, tally, proven), step, log)
    if not found.diagnostics:
        return _read_pass(step, log, tally, stopped, proven is Exit.SUCCEEDED)
    failure = failure_of(found.diagnostics, tally.failed)
    ran_to_its_end = not stopped and not _stops_early(log, tally)
    complete = ran_to_its_end and not found.guessed and _shows_all(step, log, tally, failure)
    return Reading(failure, complete, tally.passing, rule=failure.diagnostics[0].rule)


def _read_pass(step: Step, log: Log, tally: Tally, stopped: bool, succeeded: bool) -> Reading:
    """No diagnostic shows. Whether that proves anything depends on how the run ended, and on what hides its output."""
    passed = tally.clean_at >= 0
    success = passed or tally.says_zero or says_success(log)
    is_over = passed or (success and succeeded)
    if not is_over and says_waiting(log):
        return Reading(None, False, tally.passing, benign=True, rule="still waiting")
    if doubt := _doubt(step, tally, stopped, succeeded):
        return Reading(None, False, tally.passing, rule=doubt)
    if not success and hints_at_failure(log, succeeded):
        return Reading(None, False, tally.passing, rule="no error recognised, but no plain pass either")
    proof = {"": True, "head": False, "tail": success, "clip": success}.get(_hidden(step, log), passed)
    rule = "it reports success" if success else "no error in the output"
    return Reading(None, succeeded or proof, tally.passing, success, rule)


def _doubt(step: Step, tally: Tally, stopped: bool, succeeded: bool) -> str:
    if stopped:
        return "stopped before its end"
    if tally.no_tests:
        return "no tests ran"
    counts_failures = tally.failed and not succeeded
    return "no error recognised" if step.exit_code or counts_failures else ""


def _was_stopped(step: Step, log: Log) -> bool:
    if step.unfinished or step.timed_out or step.exit_code in _STOPPED_CODES:
        return True
    return backgrounded(step.command) or any(phrase in f"\n{log.lower[-400:]}\n" for phrase in _STOPPED)


def _exit_of(step: Step, log: Log, excused: bool) -> Exit:
    if _succeeded(step):
        return Exit.SUCCEEDED
    if not step.exit_code or excused or _is_answer(step, log):
        return Exit.UNKNOWN
    return Exit.FAILED


def _shows_all(step: Step, log: Log, tally: Tally, failure: Failure) -> bool:
    """Whether a diagnostic that is not among these did not happen."""
    seen = len(failure.diagnostics)
    if seen == MAX_DIAGNOSTICS < failure.total or all(map(is_boilerplate, failure.diagnostics)):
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
    is_filtered = any(len(each) > 1 and each[-1].effect is not Effect.RUN for each in pipelines)
    if is_filtered and "pipefail" not in step.command:
        return False
    working = [index for index, each in enumerate(pipelines) if any(call.effect is Effect.RUN for call in each)]
    return all(each[-1].joiner == "&&" for each in pipelines[working[-1] if working else 0 : -1])


def _is_answer(step: Step, log: Log) -> bool:
    if step.exit_code != 1:
        return False
    pipelines = pipelines_of(step.command)
    if not pipelines:
        return log.has("\n+++ ") and log.has("\n@@ ")  # it is a diff
    last = pipelines[-1][-1]
    return last.name in _QUESTIONS or last.effect is Effect.LOOK


def _with_ending(found: Found, step: Step, log: Log) -> Found:
    """A program that died or hung is known by that, unless it had a word of its own."""
    if found.diagnostics and not found.guessed:
        return found
    reported = next(filter(None, map(signal_in, log.lines[-10:])), "")
    signal = reported or _SIGNALS.get(step.exit_code or 0)
    if signal == "SIGABRT" and found.troubled:
        return found  # a program aborts by its own choice, and has said why
    if signal:
        death = diagnostic(f"signal:{signal}", "", f"The program died of {signal}", "fatal signal", Nature.CRASH)
        return Found([death], guessed=True)
    ran_out = step.timed_out or step.exit_code == 124 or "command timed out" in log.lower[-400:]
    return Found([late], guessed=True) if ran_out and (late := _timeout(step, log)) else found


def _timeout(step: Step, log: Log) -> Diagnostic | None:
    action = action_of(step)
    check = action.check.partition("\n")[2]
    is_meant = action.waits or "timeout " in step.command  # the agent's own limit is how it stops a server
    if not check or is_meant:
        return None
    if not step.timed_out and (says_waiting(log) or says_success(log)):
        return None
    return diagnostic("shell:timeout", check, f"Timed out: {check}", "time limit", Nature.TRANSIENT, subject=check)


def _stops_early(log: Log, tally: Tally) -> bool:
    if any(phrase in log.lower for phrase in _STOPPED_EARLY):
        return True
    flagged = any(word.partition("=")[0] in _EARLY_FLAGS for word in log.command[:2000].split())
    return flagged and (tally.failed_tests or "test" in log.command)


def _hidden(step: Step, log: Log) -> str:
    """What hides part of the output, or an empty string."""
    hider = filter_of(step.command)
    if hider and not (hider.lines and len(step.output.splitlines()) < hider.lines):
        return hider.name
    return "clip" if log.clipped else ""
