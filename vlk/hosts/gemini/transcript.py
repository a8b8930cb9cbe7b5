"""Gemini CLI's chat files. A message is written again each time that it changes, so records repeat under one id."""

from vlk.hosts.calls import answered, tool_of
from vlk.hosts.records import Call, Json, Record, integer, said, seconds, string, table, tables, text_of, without_tag
from vlk.text.digest import digest

_TRAILER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
_UNFINISHED = ("Command was cancelled", "Command was automatically cancelled", "Command moved to background")
_REFUSALS = ("policy_violation", "execution_denied", "stop_execution")


def parse(line: Json, calls: dict[str, Call]) -> list[Record] | None:
    if "type" in line:
        return _message(line)
    if not line.keys() & {"$set", "$rewindTo", "sessionId"}:
        return None
    messages = tables(table(line.get("$set", line)).get("messages"))
    return [record for message in messages for record in _message(message) or ()]


def result(call: Call, content: str, error: Json, display: object) -> list[Record]:
    """A call's result: the text that the model got, the host's error if any, and what the user was shown."""
    text = without_tag(content, "hook_context").strip()
    text = text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip("\n")
    if tool_of(call.name) != "shell":
        diff = string(table(display).get("fileDiff"))
        return answered(call, text, int(bool(error)), diff=diff, ran=error.get("type") not in _REFUSALS)
    if text.startswith(_UNFINISHED) or call.arguments.get("is_background"):
        return answered(call, text, None, unfinished=True)
    lines, trailer = text.split("\n"), {}
    # Read from the end, and each name once, so that the command's own last lines are not taken for the host's.
    for name in reversed(_TRAILER):
        if lines and lines[-1].startswith(name):
            trailer[name] = lines.pop().removeprefix(name)
    output = "\n".join(lines).removeprefix("Output: ")
    killed = trailer.get("Signal: ", "(none)") != "(none)"
    exit_code = integer(trailer.get("Exit Code: ", None if killed or error else 0))
    return answered(call, "" if output == "(empty)" else output, exit_code, ran=bool(trailer) or not error)


def _message(message: Json) -> list[Record] | None:
    kind, at = message.get("type"), seconds(message.get("timestamp"))
    if kind not in ("user", "gemini"):
        return [] if kind in ("info", "warning", "error") else None
    text = without_tag(without_tag(text_of(message.get("content")), "hook_context"), "session_context")
    records = said(digest(string(message.get("id")), text), "user" if kind == "user" else "assistant", text, at)
    for each in tables(message.get("toolCalls")):
        if each.get("status") in ("success", "error"):
            call = Call(
                string(each.get("id")),
                string(each.get("name")),
                table(each.get("args")),
                batch=string(message.get("id")),
            )
            parts = [table(table(part.get("functionResponse")).get("response")) for part in tables(each.get("result"))]
            content = "\n".join(string(part.get("output") or part.get("error")) for part in parts)
            error = {"type": "error"} if each["status"] == "error" else {}
            records += [record._replace(at=at) for record in result(call, content, error, each.get("resultDisplay"))]
    return records
