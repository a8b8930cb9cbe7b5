"""Qwen Code's chat files."""

from vlk.hosts.calls import refused
from vlk.hosts.events import TaskEnd
from vlk.hosts.qwen import results
from vlk.hosts.records import Call, Json, Record, integer, said, seconds, string, table, tables, text_of, without_tag
from vlk.model import Refusal

DENIED, NOTIFICATION = "execution_denied", "<task-notification>"

# The host gives a hook's reason as it is, so a hook's denial is one that has none of the host's own words.
_HOSTS_WORDS = ("permission", 'tool "', "plan mode", "auto mode", "classifier", "approv")


def parse(line: Json, calls: dict[str, Call]) -> list[Record] | None:
    kind, id, message = line.get("type"), string(line.get("uuid")), table(line.get("message"))
    if kind not in ("user", "assistant", "tool_result", "system"):
        return None
    if "forkedFrom" in line or line.get("provenance") == "system":
        return []
    text = without_tag(text_of(message.get("parts")), "qwen:user-prompt-submit-context")
    records = said(id, "user" if kind == "user" else "assistant", text)
    calls.update({call.id: call for call in calls_in(line)})
    for part in tables(message.get("parts")):
        answer = table(part.get("functionResponse"))
        if call := calls.pop(string(answer.get("id")), None):
            records += _result(call, table(answer.get("response")), table(line.get("toolCallResult")))
    return [record._replace(at=seconds(line.get("timestamp"))) for record in records]


def calls_in(line: Json) -> list[Call]:
    parts = tables(table(line.get("message")).get("parts"))
    folder, batch = string(line.get("cwd")), string(line.get("uuid"))
    asked = (table(part["functionCall"]) for part in parts if "functionCall" in part)
    return [_call(each)._replace(folder=folder, batch=batch) for each in asked]


def ended(line: Json, calls: dict[str, Call]) -> list[TaskEnd]:
    """The background commands whose end the host tells the model of in this line."""
    if line.get("subtype") != "notification" or "forkedFrom" in line:
        return []
    notes = text_of(table(line.get("message")).get("parts")).split(NOTIFICATION)[1:]
    return [TaskEnd(_tagged(note, "task-id"), _exit_code(note)) for note in notes if _tagged(note, "kind") == "shell"]


def _call(fields: Json) -> Call:
    name, arguments = string(fields.get("name")), table(fields.get("args"))
    if name == "tool_call":  # the way to a tool that is not loaded, such as a server's
        name, arguments = string(arguments.get("name")), table(arguments.get("arguments"))
    return Call(string(fields.get("id")), name, arguments)


def _result(call: Call, response: Json, details: Json) -> list[Record]:
    display = details.get("resultDisplay")
    if details.get("errorType") == DENIED:
        return refused(call, string(display), _refuser(string(display)))
    if details.get("status") == "cancelled":
        return refused(call, string(response.get("error")), "person")
    text = string(response.get("error") or response.get("output"))
    return results.result(call, text, "error" in response, display)


def _refuser(reason: str) -> Refusal:
    return "person" if any(words in reason.lower() for words in _HOSTS_WORDS) else "policy"


def _exit_code(note: str) -> int | None:
    """Of a command that failed, the note gives it in words."""
    return integer(_tagged(note, "exit-code") or _tagged(note, "result").removeprefix("exited with code "))


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
