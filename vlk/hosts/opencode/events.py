"""The events that the OpenCode plugin forwards."""

from vlk.hosts.events import Event, before
from vlk.hosts.opencode import messages, transcript
from vlk.hosts.records import Call, Json, string, table, tables


def read(payload: Json) -> Event | None:
    about, part = table(payload.get("input")), table(payload.get("part"))
    session = string(payload.get("session") or about.get("sessionID") or part.get("sessionID"))
    event = Event("step", session, string(payload.get("cwd")), string(payload.get("agent")))
    batch = string(payload.get("message"))
    # Some providers number their calls afresh in each response, so the id alone is not enough.
    id = f"{about.get('callID')}@{batch or payload.get('time', '')}"
    call = Call(id, string(about.get("tool")), table(about.get("args")), event.folder, batch)
    match payload.get("event"):
        case "start":
            # The briefing is in the system prompt alone, so a session that goes on needs all of it again.
            return event._replace(kind="start" if payload.get("fresh") else "compacted", speaks=True)
        case "prompt":
            records = [record for each in tables(payload.get("parts")) for record in transcript.message(each, "user")]
            return event._replace(kind="prompt", records=records)
        case "said":
            return event._replace(kind="pause", records=transcript.message(part, "assistant"))
        case "ended":
            return event._replace(ended_tasks=[messages.ended(table(payload.get("metadata")))])
        case "end":
            return event._replace(kind="end")
        case "before":
            return before(event, call)
        case "after":
            records = transcript.result(call, table(payload.get("output")))
        case "failed":
            records = transcript.tool_part(part, event.folder)
        case "executed":
            records = messages.result(messages.call_of(part, batch, event.folder), table(part.get("state")))
        case _:
            return None
    return event._replace(records=records, speaks=not payload.get("unheard")) if records else None


def reply(payload: Json, text: str) -> Json:
    return {"context": text}


deny = reply  # the plugin knows which event it asked about
