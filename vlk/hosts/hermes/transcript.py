"""Hermes's tool results, and the rows of its `messages` table."""

import json

from vlk.hosts.calls import answered, answered_in_part, decoded, refused, tool_of
from vlk.hosts.records import Call, Json, Record, Task, integer, string, table, tables

_REFUSALS = ("blocked", "disabled", "pending_approval")
_INTERRUPTED, _NOT_STARTED = 130, -1
_TIMED_OUT = "Command timed out after "
_CUT = "... [OUTPUT TRUNCATED - "


def parse(row: Json, calls: dict[str, Call]) -> list[Record] | None:
    if row.get("role") not in ("user", "assistant", "tool", "system", "session_meta"):
        return None
    listed, batch = row.get("tool_calls"), str(row.get("id", ""))
    for each in tables(decoded(f'{{"calls": {listed}}}').get("calls") if isinstance(listed, str) else listed):
        id, function = string(each.get("id")), table(each.get("function"))
        calls[id] = Call(id, string(function.get("name")), decoded(function.get("arguments")), batch=batch)
    if not (call := calls.pop(string(row.get("tool_call_id")), None)):
        return []
    at = row.get("timestamp")
    content = string(row.get("content"))
    if content.startswith("<untrusted_tool_result"):
        content = content.partition("\n\n")[2]
    return [record._replace(at=at if isinstance(at, float) else 0.0) for record in result(call, content)]


def result(call: Call, content: object, status: str = "") -> list[Record]:
    fields = {name: value for name, value in decoded(content).items() if name != "vlk"}
    error = string(fields.get("error"))
    if status == "blocked":  # by a plugin or a hook, where the result's own status is the user's approval
        return refused(call, error, "policy")
    if fields.get("status") in _REFUSALS:
        return refused(call, error, "person")
    if tool_of(call.name) == "shell":
        return _command(call, fields)
    failed = status == "error" or bool(error) or fields.get("success") is False
    text = error or string(fields.get("content") or fields.get("result"))
    if not text and tool_of(call.name) != "edit":
        text = json.dumps(fields, ensure_ascii=False) if fields else string(content)
    return answered(call, text, int(failed), diff=string(fields.get("diff")))


def _command(call: Call, fields: Json) -> list[Record]:
    exit_code = integer(fields.get("exit_code"))
    output = "\n".join(filter(None, (string(fields.get("output")), string(fields.get("error")))))
    if exit_code in (None, _NOT_STARTED):
        return answered(call, output, None, ran=False)
    if call.arguments.get("background"):
        return answered(call, output, None, task=Task(string(fields.get("session_id"))))
    if exit_code == 124 and _TIMED_OUT in output[-200:]:
        return answered(call, output, None, timed_out=True)
    if _CUT in output:
        return answered_in_part(call, output, exit_code)
    return answered(call, output, exit_code, unfinished=exit_code == _INTERRUPTED)
