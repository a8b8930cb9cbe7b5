"""A call's result, from the host's details of it or from the text that the model was shown."""

import os

from vlk.hosts.calls import answered, refused, saved_output, tool_of
from vlk.hosts.records import Call, Json, Record, Task, integer, string, table, tables, text_of, without_tag

MAX_OUTPUT = 30_000  # characters. Of a passing command the rest is in a file; of a failing one it is lost

_REJECTED = "<tool_use_error>"
_NO_OUTPUT = "completed with no output)"
_TIMED_OUT = "Command timed out"
_SAVED = "<persisted-output>"
_BY_A_PERSON = (
    "The user doesn't want",
    "Permission to read ",
    "Permission to edit ",
    "Permission for this ",
    "Claude requested permissions",
    "This command requires approval",
    "This Bash command contains multiple operations",
    "This PowerShell command contains multiple operations",
    "File is in a directory that is denied by your permission",
)
_CANCELLED = ("[Request interrupted", "Sibling tool call", "Cancelled: parallel", "Not started: ")
_MOVED = (
    *("Command running in background with ID: ", "Command did not complete within its "),
    *("Command was manually backgrounded", "Command was moved to the background"),
)
_FILE_TOOLS = ("Read", "Grep", "Glob", "LS")
_FILE_ERRORS = (
    *("File does not exist", "Path does not exist", "Directory does not exist", "Path is not a", "File content ("),
    *("Search failed", "Ripgrep search timed out", "This tool cannot read", "Cannot read '", "File has been unexpect"),
    *("EISDIR: ", "ENOENT: ", "ENOTDIR: ", "EACCES: ", "EPERM: ", "ELOOP: ", "ENAMETOOLONG: ", "EROFS: ", "ENOSPC: "),
)
_EDITED = ("The file ", "File created successfully", "Updated cell", "Inserted cell", "Deleted cell", "Applied ")


def passed(call: Call, result: object, shown: str = "") -> list[Record]:
    """A call that the host took for a success. `result` has its details, and `shown` is what the model got."""
    details = table(result)
    if tool_of(call.name) != "shell":
        return answered(call, without_tag(shown, "system-reminder"), 0, diff=_diff(details))
    return _ended(call, details or _details_in(call, shown or string(result)))


def failed(call: Call, error: str, *, interrupted: bool = False, denied: bool = False) -> list[Record]:
    """A call that the host reported as an error. It may have been `denied` in any words."""
    if error.startswith(_REJECTED):
        error = error.removeprefix(_REJECTED).rpartition("</tool_use_error>")[0]
    if (reason := _policy_reason(call, error)) is not None:
        return refused(call, reason, "policy")
    if denied or _is_by_a_person(call, error):
        return refused(call, error, "person")
    if tool_of(call.name) != "shell":
        return answered(call, error, 1, ran=not (interrupted or error.startswith(_CANCELLED)))
    exit_code, output = _exit_code_and_output(error)
    timed_out = output.startswith(_TIMED_OUT)
    if exit_code is None:
        return answered(call, error, None, unfinished=True, timed_out=timed_out, ran=timed_out)
    unfinished = interrupted or "[Request interrupted" in output or _lacks_its_end(output)
    return answered(call, output, exit_code, unfinished=unfinished, timed_out=timed_out)


def in_transcript(call: Call, line: Json, block: Json) -> list[Record]:
    """A call whose result is a `tool_result` block in a line of the transcript."""
    text = text_of(block.get("content"))
    if block.get("is_error"):
        return failed(call, text, denied="toolDenialKind" in line)
    return passed(call, line.get("toolUseResult"), text)


def as_shown(call: Call, text: str) -> list[Record]:
    """A call of which only the model's text is known. Nothing but its words say whether it failed."""
    tool = tool_of(call.name)
    if _is_error(call, text):
        return failed(call, text)
    if tool == "shell":
        return passed(call, None, text)
    if tool == "edit" and text and not text.startswith(_EDITED):
        return answered(call, text, None)
    return passed(call, None)


def _is_error(call: Call, text: str) -> bool:
    if text.startswith((_REJECTED, *_CANCELLED)):
        return True
    if _is_by_a_person(call, text) or _policy_reason(call, text) is not None:
        return True
    tool = tool_of(call.name)
    if tool == "shell":
        return _exit_code_and_output(text)[0] is not None or text.startswith(_TIMED_OUT)
    return (tool == "edit" or call.name in _FILE_TOOLS) and text.startswith(_FILE_ERRORS)


def _exit_code_and_output(error: str) -> tuple[int | None, str]:
    first, _, output = error.partition("\n")
    exit_code = integer(first.removeprefix("Exit code ")) if first.startswith("Exit code ") else None
    return exit_code, (error if exit_code is None else output)


def _is_by_a_person(call: Call, text: str) -> bool:
    """A licence and `ssh` also begin with the word "Permission"."""
    return text == "Permission denied" or text.startswith((*_BY_A_PERSON, f"Permission to use {call.name} "))


def _policy_reason(call: Call, error: str) -> str | None:
    """The words of a hook that denied the call, less the host's own and the hook's command."""
    for lead in (f"PreToolUse:{call.name} hook error: ", f"{call.name} operation blocked by hook:\n- "):
        if error.startswith(lead):
            reason = error.removeprefix(lead).strip()
            return (reason.partition("]: ")[2] or reason) if reason.startswith("[") else reason
    return None


def _lacks_its_end(output: str) -> bool:
    """A failure keeps the two ends of its first MAX_OUTPUT characters, with a count of those left out between."""
    head, mark, tail = output.partition(" characters truncated] ...")
    left_out = integer(head.rpartition("[")[2]) if mark else None
    return left_out is not None and len(head) + left_out + len(tail) >= MAX_OUTPUT


def _ended(call: Call, details: Json) -> list[Record]:
    """A command that the host did not report as an error."""
    output = "\n".join(filter(None, (string(details.get("stdout")), string(details.get("stderr")))))
    if details.get("backgroundTaskId") or call.arguments.get("run_in_background"):
        task = Task(call.id, string(details.get("backgroundOutputPath")))
        return answered(call, output, None, timed_out=bool(details.get("timedOutAfterMs")), task=task)
    if "persistedOutputPath" in details:
        if (whole := saved_output(string(details["persistedOutputPath"]))) is None:
            return answered(call, output, None, unfinished=True)
        output = whole
    if details.get("interrupted"):
        return answered(call, output, None, unfinished=True)
    # The host passes some non-zero exits off as successes, such as that of a `grep` that found nothing.
    return answered(call, output, None if details.get("returnCodeInterpretation") else 0)


def _details_in(call: Call, shown: str) -> Json:
    """What the host's details would say of a command. Its output could pose as these words, so only files of the
    host's own naming are believed."""
    if shown.startswith(_SAVED):
        heading, _, preview = shown.removesuffix("</persisted-output>").partition("\n\n")
        path = heading.partition(" saved to: ")[2].strip()
        is_the_hosts = os.path.basename(os.path.dirname(path)) == "tool-results"
        return {"stdout": preview.partition("\n")[2], "persistedOutputPath": path if is_the_hosts else ""}
    output, _, last = shown.rpartition("\n")
    if last.startswith(_MOVED):
        path, suffix, _ = last.partition(" written to: ")[2].partition(".output")
        # Older versions word a command that met its time limit like one that asked for the background.
        timed_out = last.startswith(_MOVED[:2]) and not call.arguments.get("run_in_background")
        details = {"stdout": output, "backgroundTaskId": True, "timedOutAfterMs": timed_out}
        return details | {"backgroundOutputPath": path + suffix if suffix else ""}
    if shown.startswith("(") and shown.endswith(_NO_OUTPUT):
        return {}
    return {"stdout": shown, "interrupted": last.endswith("Command was aborted before completion</error>")}


def _diff(details: Json) -> str:
    hunks = (hunk.get("lines") for hunk in tables(details.get("structuredPatch")))
    return "\n".join(string(line) for lines in hunks if isinstance(lines, list) for line in lines)
