"""Gemini CLI's hook payloads, and the replies that it accepts."""

from vlk.hosts.events import Event, call_in, command_hook_event, context_reply, opening, specific_reply
from vlk.transcripts import gemini
from vlk.transcripts.calls import is_own
from vlk.transcripts.records import Json, table, text_of

EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "BeforeAgent": None,
    "BeforeTool": "^mcp_(vlk|vlk2|vlk-core)_.*",
    "AfterTool": None,
    "AfterAgent": None,
    "SessionEnd": None,
}

reply = context_reply


def read(payload: Json) -> Event | None:
    event = command_hook_event(payload)
    call = call_in(payload, event.folder)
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
            records = gemini.result(call, text_of(response.get("llmContent")), error, response.get("returnDisplay"))
            # The host drops a hook's text when the result is an error.
            return event._replace(kind="step", records=records, speaks=not error)
        case "AfterAgent":
            return event
        case "SessionEnd":
            return event._replace(kind="end")
    return None


def rewrite(payload: Json, arguments: Json) -> Json:
    return specific_reply(payload, tool_input=arguments)
