"""What a step's output shows."""

from vlk.fingerprint.diagnostics import diagnostic
from vlk.fingerprint.identity import by_kind, diagnostic_key, failure_of
from vlk.fingerprint.log import clean
from vlk.fingerprint.tally import Tally
from vlk.model import Diagnostic, Failure, Nature, Reading, Step

__all__ = ["by_kind", "diagnostic_key", "fingerprint_anything", "read"]


def read(step: Step) -> Reading:
    if step.tool == "edit" and step.exit_code:
        path = step.edits[0].path if step.edits else ""
        return Reading(failure_of([Diagnostic("edit:failed", path, step.output[:200], "edit", Nature.EDIT)]), True)
    if step.tool != "shell":
        return Reading(None, True)
    log = clean(step.output, step.command)
    tally = Tally(log)
    lines = log.holding("Error: ", "error: ", "error[", "FAILED ", "command not found")
    found = [diagnostic("general:error", line, line, "error line") for _, line in lines]
    complete = not step.unfinished and not log.clipped and bool(found or not step.exit_code)
    return Reading(failure_of(found, tally.failed) if found else None, complete, tally.passing)


def fingerprint_anything(text: str) -> Failure:
    return failure_of([diagnostic("general:text", text, text, "masked text")])
