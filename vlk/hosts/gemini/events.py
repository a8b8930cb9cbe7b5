"""Gemini CLI's hook payloads, and the replies that it accepts."""

from vlk.hosts.calls import decoded, is_own
from vlk.hosts.events import Event, call_in, command_hook_event, context_reply, opening, part_of, specific_reply
from vlk.hosts.gemini import transcript
from vlk.hosts.records import Call, Json, string, table, tables, text_of

EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "BeforeAgent": None,
    "BeforeTool": "^mcp_(vlk|vlk2|vlk-core)_.*",
    "AfterTool": None,
    "AfterAgent": None,
    "SessionEnd": None,
}

_TAIL = 256 * 1024
_FINISHED = ("success", "error", "cancelled")

reply = context_reply


def read(payload: Json) -> Event | None:
    event = command_hook_event(payload)
    call = call_in(payload, event.folder)
    if call.name and (agent := _subagent(call, event.transcript)):
        event = event._replace(agent=agent, transcript="")
    match payload.get("hook_event_name"):
        case "SessionStart":
            return opening(event, payload)
        case "BeforeAgent":
            return event._replace(kind="prompt", speaks=True)
        case "BeforeTool" if is_own(call.name):
            return event._replace(own_call=True)
        case "AfterTool" if not is_own(call.name):
            response = table(payload.get("tool_response"))
            error = table(response.get("error"))
            records = transcript.result(call, text_of(response.get("llmContent")), error, response.get("returnDisplay"))
            # The host drops a hook's text when the result is an error.
            return event._replace(kind="step", records=records, speaks=not error)
        case "AfterAgent":
            return event
        case "SessionEnd":
            return event._replace(kind="end")
    return None


def rewrite(payload: Json, arguments: Json) -> Json:
    return specific_reply(payload, tool_input=arguments)


def _subagent(call: Call, path: str) -> str:
    """Payloads name no subagent. A call is one's if the main agent awaits a subagent, and not this call."""
    tail = part_of(path, -_TAIL)
    if b"invoke_agent" not in tail or (found := tail.rfind(b'"toolCalls"')) < 0:
        return ""
    message = decoded(tail[tail.rfind(b"\n", 0, found) + 1 :].decode("utf-8", "replace"))
    awaited = [each for each in tables(message.get("toolCalls")) if each.get("status") not in _FINISHED]
    if call.name == "invoke_agent" or any(each.get("args") == call.arguments for each in awaited):
        return ""
    return next((string(each.get("id")) for each in awaited if each.get("name") == "invoke_agent"), "")
