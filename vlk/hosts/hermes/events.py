"""The events that the Hermes plugin forwards, and a tool call as a shell hook is given it."""

from vlk.hosts.events import Event, TaskEnd, before
from vlk.hosts.hermes import transcript
from vlk.hosts.records import Call, Json, integer, said, string, table, tables, text_of
from vlk.text.digest import digest


def read(payload: Json) -> Event | None:
    if payload.get("hook_event_name") == "post_tool_call":
        return _from_shell_hook(payload)
    session, folder, agent, home, request = (
        string(payload.get(name)) for name in ("session_id", "cwd", "agent", "home", "api_request_id")
    )
    event = Event("step", session, folder, agent, home=home, ended_tasks=[*map(_ended, tables(payload.get("ended")))])
    match name := payload.get("event"):
        case "start" | "prompt":
            text = text_of(payload.get("user_message"))
            records = said(digest(string(payload.get("turn_id")), text), "user", text)
            return event._replace(kind="start" if name == "start" else "prompt", records=records, speaks=True)
        case "said":
            text = text_of(payload.get("text"))
            return event._replace(kind="pause", records=said(digest(request, text), "assistant", text))
        case "compacted":
            return event._replace(kind="compacted")
        case "end" if not agent:
            return event._replace(kind="end")
        case "before":
            return before(event, _call(payload))
        case "after" | "blocked":
            records = transcript.result(_call(payload), payload.get("result"), string(payload.get("status")))
            return event._replace(records=records, speaks=name == "after") if records else None
    return None


def reply(payload: Json, text: str) -> Json:
    return {"context": text}


def deny(payload: Json, reason: str) -> Json:
    return {"deny": reason}


def _call(payload: Json) -> Call:
    request = string(payload.get("api_request_id"))
    # Some providers number their calls afresh in each response, so the id alone is not enough.
    id = f"{payload.get('tool_call_id')}@{digest(request)}"
    name, folder = string(payload.get("tool_name")), string(payload.get("cwd"))
    seconds = (integer(payload.get("duration_ms")) or 0) / 1000
    return Call(id, name, table(payload.get("args")), folder, request, seconds)


def _ended(fields: Json) -> TaskEnd:
    return TaskEnd(string(fields.get("id")), integer(fields.get("exit_code")), string(fields.get("output")))


def _from_shell_hook(payload: Json) -> Event | None:
    """Hermes ignores what such a hook prints, so a notice waits for the plugin's next event."""
    call = {name: payload.get(name) for name in ("session_id", "cwd", "tool_name")}
    call |= {"event": "after", "args": payload.get("tool_input")}
    event = read({**table(payload.get("extra")), **call})
    return event and event._replace(speaks=False)
