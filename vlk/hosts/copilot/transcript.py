"""Copilot's `events.jsonl`, which holds a session and its subagents."""

from vlk.hosts.calls import refused
from vlk.hosts.copilot import results
from vlk.hosts.events import TaskEnd
from vlk.hosts.records import Call, Json, Record, said, seconds, string, table, tables

_BY_A_HOOK = "Denied by preToolUse hook: "
_ADDED = '\n\nTool "{}" succeeded. Additional guidance from postToolUse hooks:'


def parse(line: Json, calls: dict[str, Call]) -> list[Record] | None:
    kind, data, id = string(line.get("type")), table(line.get("data")), string(line.get("id"))
    if kind == "user.message":
        records = said(id, "user", string(data.get("content")))
    elif kind == "assistant.message":
        calls.update({call.id: call for call in calls_in(line)})
        records = said(id, "assistant", string(data.get("content")))
    elif call := calls.pop(answered_in(line), None):
        records = _result(call, data)
    else:
        return [] if "." in kind or kind == "abort" else None
    return [record._replace(at=seconds(line.get("timestamp"))) for record in records]


def calls_in(line: Json) -> list[Call]:
    data = table(line.get("data"))
    batch = string(data.get("messageId"))
    return [
        results.call_of(string(each.get("toolCallId")), string(each.get("name")), each.get("arguments"), batch=batch)
        for each in tables(data.get("toolRequests"))
    ]


def answered_in(line: Json) -> str:
    """The id of the call whose result the line holds."""
    return string(table(line.get("data")).get("toolCallId")) if line.get("type") == "tool.execution_complete" else ""


def ended(line: Json, calls: dict[str, Call]) -> list[TaskEnd]:
    """The background command whose end the line shows. Ask before `parse` takes the line's call."""
    call = calls.get(answered_in(line))
    return results.ended(call, _text(call, table(line.get("data")))) if call else []


def _result(call: Call, data: Json) -> list[Record]:
    if data.get("success"):
        return results.passed(call, _text(call, data))
    error = table(data.get("error"))
    text = string(error.get("message"))
    if text.startswith(_BY_A_HOOK):
        return refused(call, text.removeprefix(_BY_A_HOOK), "policy")
    if error.get("code") in ("denied", "rejected"):
        return refused(call, text, "person")
    return results.failed(call, text)


def _text(call: Call, data: Json) -> str:
    """Without what hooks have added."""
    return string(table(data.get("result")).get("content")).partition(_ADDED.format(call.name))[0]
