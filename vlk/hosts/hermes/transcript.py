"""Hermes's tool results, and the rows of its `messages` table."""

import json

from vlk.hosts.calls import answered, decoded, tool_of
from vlk.hosts.records import Call, Json, Record, integer, string, table, tables

_REFUSALS = ("blocked", "disabled", "pending_approval")
_STOPPED = (124, 130)  # what the host reports for a command that it timed out or interrupted


def parse(row: Json, calls: dict[str, Call]) -> list[Record] | None:
    if row.get("role") not in ("user", "assistant", "tool", "system", "session_meta"):
        return None
    listed = row.get("tool_calls")
    for each in tables(decoded(f'{{"calls": {listed}}}').get("calls") if isinstance(listed, str) else listed):
        id, function = string(each.get("id")), table(each.get("function"))
        calls[id] = Call(
            id, string(function.get("name")), decoded(function.get("arguments")), batch=str(row.get("id", ""))
        )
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
    ran = status not in _REFUSALS and fields.get("status") not in _REFUSALS
    if tool_of(call.name) == "shell":
        exit_code = integer(fields.get("exit_code"))
        output = "\n".join(filter(None, (string(fields.get("output")), error)))
        unfinished = exit_code in _STOPPED or bool(call.arguments.get("background"))
        return answered(call, output, exit_code, unfinished=unfinished, ran=ran and exit_code not in (None, -1))
    failed = status == "error" or bool(error) or fields.get("success") is False
    text = error or string(fields.get("content") or fields.get("result"))
    if not text and tool_of(call.name) != "edit":
        text = json.dumps(fields, ensure_ascii=False) if fields else string(content)
    return answered(call, text, int(failed), diff=string(fields.get("diff")), ran=ran)
