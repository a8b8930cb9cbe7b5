"""The hosts' own tools: failed edits, reads and other calls. Only the opening of a reply is the tool's own voice."""

from vlk.model import Diagnostic, Nature, Stage, Step
from vlk.output.diagnostics import diagnostic
from vlk.output.log import Log
from vlk.output.masks import MAX_SUBJECT

_REFUSALS = (
    *(" error ", " errors ", " failed ", " failure ", " could not ", " couldn't ", " cannot ", " can't ", " did not "),
    *(" does not ", " not found ", " unable to ", " invalid ", " no match ", " no replacement ", " no changes "),
    *(" not been ", " not applied ", " is empty ", " already exists ", " must ", " denied ", " no such ", " rejected "),
    *(" matches of ", " multiple matches ", " multiple occurrences ", " modified since ", " success false "),
)
_ECHOES = ("has been edited", "has been updated", "cat -n", "snippet", "applied edit", "successfully modified")
_MISSING = ("no such file", "does not exist", "file not found", "enoent", "file was found")
_TOO_LARGE = ("exceeds maximum", "too large", "too big")
_FLAGS = ("<tool_use_error>", '{"error": "', '{"error":"', '{"success": false', '{"success":false')
_LABELS = ("error:", "failure:", "failed:", "fatal:", "mcp error", "error executing", "error calling")
_PUNCTUATION = str.maketrans(dict.fromkeys(':,!<>{}"()', " "))


def failed_edit(step: Step, log: Log, path: str) -> Diagnostic | None:
    opening = _opening(log)
    words = " ".join(word.rstrip(".") for word in opening.lower().translate(_PUNCTUATION).split())
    refused = any(phrase in f" {words} ".replace(" error null ", " ") for phrase in _REFUSALS)
    succeeded = echoes_source(log) or " success true " in f" {words} "
    says_so = not succeeded and (refused or opening.startswith(_FLAGS))
    if not step.exit_code and not says_so:
        return None
    path = (path or _path_in(log)).replace("\\", "/").removeprefix("./")
    line = opening.replace("<tool_use_error>", "").replace("</tool_use_error>", "")[:MAX_SUBJECT] or "The edit failed."
    return Diagnostic("edit:failed", path[-MAX_SUBJECT:], line, "failed edit", Nature.EDIT, Stage.START, path=path)


def echoes_source(log: Log) -> bool:
    opening = _opening(log).lower()
    return any(phrase in opening for phrase in _ECHOES) and not opening.startswith(_LABELS)


def failed_call(step: Step, log: Log, path: str) -> Diagnostic | None:
    """A read or another call that failed itself, as against one that fetched some text about a failure."""
    opening = _opening(log)
    lower = opening.lower()
    missing = any(phrase in lower for phrase in _MISSING)
    if not step.exit_code and not _complains(step, log, lower, missing):
        return None
    if missing and step.tool == "read":
        path = (path or _path_in(log)).replace("\\", "/")
        return diagnostic("file:missing", "", opening, "failed read", Nature.SETUP, Stage.START, path, path)
    if step.tool == "read" and any(phrase in lower for phrase in _TOO_LARGE):
        return diagnostic("file:too-large", "", opening, "failed read", path=path, subject=path)
    # The same words from two tools are two failures.
    return diagnostic("tool:error", f"{_tool_name(step)} {opening}", opening or "The call failed.", "failed tool call")


def _complains(step: Step, log: Log, lower: str, missing: bool) -> bool:
    if step.exit_code == 0 and step.tool == "read":
        return False
    if lower.startswith(_FLAGS):
        return step.tool != "read" or lower.startswith("<") or missing
    if sum(1 for line in log.lines if line) > 4:
        return False
    name = _tool_name(step).lower()
    names_itself = len(name) > 4 and name in lower
    labelled = lower.startswith(_LABELS) or (names_itself and lower.partition(": ")[2].startswith(_LABELS))
    if step.tool != "read":
        return labelled
    if missing:
        return labelled or lower.startswith("file ")
    return labelled and names_itself


def _tool_name(step: Step) -> str:
    return step.command[:80].strip().partition(" ")[0]


def _opening(log: Log) -> str:
    first, second, *_ = [*log.after(-1, 6), "", ""]
    is_only_a_label = first.endswith(":") and len(first) < 12
    return f"{first} {second}".strip() if is_only_a_label else first


def _path_in(log: Log) -> str:
    for word in " ".join(log.lines[:8]).split():
        word = word.strip("'\"`.,:;()")
        stem, _, suffix = word.rpartition(".")
        is_a_suffix = suffix.isalnum() and suffix.islower() and len(suffix) < 7
        if is_a_suffix and len(stem) > 1 and "://" not in word:
            return word
    return ""
