"""Gemini CLI's chat files. A message is written again each time that it changes, so records repeat under one id."""

from vlk.hosts.calls import answered, answered_in_part, refused, saved_output, tool_of
from vlk.hosts.records import Call, Json, Record, integer, said, seconds, string, table, tables, text_of, without_tag
from vlk.text.digest import digest

BLOCKED = "Tool execution blocked: "
SUMMARY_TAKEN = "Got it. Thanks for the additional context!"

_TRAILER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
_UNFINISHED = ("Command was cancelled", "Command moved to background")
_TIMED_OUT = "Command was automatically cancelled"
_CUT = "Output too large. Showing first"
_DENIED = ("Tool execution denied by policy", "[Operation Cancelled] Reason: User denied")
_DENIAL_TYPES = ("policy_violation", "execution_denied", "stop_execution")


def parse(line: Json, calls: dict[str, Call]) -> list[Record] | None:
    if "type" in line:
        return _message(line)
    if not line.keys() & {"$set", "$patch", "$rewindTo", "sessionId"}:
        return None
    messages = tables(table(line.get("$set", line)).get("messages"))
    return [record for message in messages for record in _message(message) or ()]


def is_compaction(line: Json) -> bool:
    """The host follows its summary with these words, as if from the model."""
    return line.get("type") == "gemini" and text_of(line.get("content")) == SUMMARY_TAKEN


def call_of(fields: Json, message: Json) -> Call:
    name, arguments = string(fields.get("name")), table(fields.get("args"))
    return Call(string(fields.get("id")), name, arguments, batch=string(message.get("id")))


def result(call: Call, content: str, error: Json, display: object) -> list[Record]:
    """A call's result: the text that the model got, the host's error if any, and what the user was shown."""
    text = _unwrapped(content)
    if error and text.startswith(BLOCKED):
        return refused(call, text.removeprefix(BLOCKED), "policy")
    if error and (text.startswith(_DENIED) or error.get("type") in _DENIAL_TYPES):
        return refused(call, text, "person")
    if tool_of(call.name) != "shell":
        return answered(call, text, int(bool(error)), diff=string(table(display).get("fileDiff")))
    if text.startswith(_TIMED_OUT):
        return answered(call, text, None, timed_out=True)
    if text.startswith(_UNFINISHED) or call.arguments.get("is_background"):
        return answered(call, text, None, unfinished=True)
    if text.startswith(_CUT):
        return _cut_command(call, text)
    output, exit_code, has_trailer = _command(text)
    if error and not has_trailer:
        return answered(call, output, None, ran=False)
    return answered(call, output, exit_code)


def _unwrapped(content: str) -> str:
    text = without_tag(content, "hook_context").strip()
    return text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip("\n")


def _cut_command(call: Call, text: str) -> list[Record]:
    """A hook is given the whole output, but the transcript has only its ends, and the name of a file."""
    note, _, ends = text.partition("\n")
    if whole := saved_output(note.partition("For full output see: ")[2]):
        return answered(call, *_command(_unwrapped(whole))[:2])
    return answered_in_part(call, *_command(_unwrapped(ends))[:2])


def _command(text: str) -> tuple[str, int | None, bool]:
    """The output, the exit code, and whether the host's own last lines were there."""
    lines, trailer = text.split("\n"), {}
    # Read from the end, and each name once, so that the command's own last lines are not taken for the host's.
    for name in reversed(_TRAILER):
        if lines and lines[-1].startswith(name):
            trailer[name] = lines.pop().removeprefix(name)
    output = "\n".join(lines).removeprefix("Output: ")
    killed = trailer.get("Signal: ", "(none)") != "(none)"
    exit_code = integer(trailer.get("Exit Code: ", None if killed else 0))
    return "" if output == "(empty)" else output, exit_code, bool(trailer)


def _message(message: Json) -> list[Record] | None:
    kind, at = message.get("type"), seconds(message.get("timestamp"))
    if is_compaction(message):
        return []
    if kind not in ("user", "gemini"):
        return [] if kind in ("info", "warning", "error") else None
    text = without_tag(without_tag(text_of(message.get("content")), "hook_context"), "session_context")
    records = said(digest(string(message.get("id")), text), "user" if kind == "user" else "assistant", text, at)
    for each in tables(message.get("toolCalls")):
        if each.get("status") in ("success", "error"):
            call = call_of(each, message)
            parts = [table(table(part.get("functionResponse")).get("response")) for part in tables(each.get("result"))]
            content = "\n".join(string(part.get("output") or part.get("error")) for part in parts)
            error = {"type": "error"} if each["status"] == "error" else {}
            records += [record._replace(at=at) for record in result(call, content, error, each.get("resultDisplay"))]
    return records
