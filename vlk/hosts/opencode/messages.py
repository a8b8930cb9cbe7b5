"""OpenCode 2's tool calls, which its plugin events and its database hold in one shape."""

import json

from vlk.hosts.calls import answered, refused, tool_of
from vlk.hosts.events import TaskEnd
from vlk.hosts.opencode.transcript import cut_command
from vlk.hosts.records import Call, Json, Record, Task, integer, string, table, tables, text_of
from vlk.text.digest import digest

_SCRIPT = "execute"  # each call that it makes is reported by itself


def call_of(part: Json, message: str, folder: str) -> Call:
    name, arguments = string(part.get("name")), table(table(part.get("state")).get("input"))
    # The calls of a script share one id.
    id = f"{message}:{part.get('id')}:{digest(name, json.dumps(arguments, sort_keys=True))}"
    return Call(id, name, arguments, folder, message)


def result(call: Call, state: Json) -> list[Record]:
    if call.name == _SCRIPT:
        return []
    if state.get("status") == "error":
        return _failed(call, table(state.get("error")))
    if state.get("status") != "completed":
        return []
    content, metadata = state.get("content"), table(state.get("metadata"))
    if tool_of(call.name) == "shell":
        return _command(call, text_of(tables(content)[:1] or content), metadata)  # later parts are notes on it
    diff = "".join(string(file.get("patch")) for file in tables(metadata.get("files"))[:1])
    return answered(call, text_of(content), 0, diff=diff)


def ended(metadata: Json) -> TaskEnd:
    """From the message that tells the model of a background command's end."""
    return TaskEnd(string(metadata.get("shellID")), integer(metadata.get("exit")))


def _failed(call: Call, error: Json) -> list[Record]:
    kind, text = string(error.get("type")), string(error.get("message"))
    if kind.startswith("permission."):
        return refused(call, text, "person")
    return answered(call, text, 1, ran=kind == "tool.execution" and tool_of(call.name) != "shell")


def _command(call: Call, output: str, metadata: Json) -> list[Record]:
    last_line, exit_code = output.rpartition("\n")[2], integer(metadata.get("exit"))
    if metadata.get("status") == "running":
        file = last_line.partition("Output is streaming to: ")[2]
        return answered(call, "", None, task=Task(string(metadata.get("shellID")), file))
    if exit_code is None:
        return answered(call, output, None, unfinished=True, timed_out=bool(metadata.get("timeout")))
    if metadata.get("truncated"):
        return cut_command(call, output, exit_code, last_line.partition("full output saved to ")[2].removesuffix("]"))
    return answered(call, "" if output == "(no output)" else output, exit_code)
