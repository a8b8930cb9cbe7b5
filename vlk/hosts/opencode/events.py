"""The events that the OpenCode plugin forwards."""

from vlk.hosts.events import Event
from vlk.hosts.opencode import transcript
from vlk.hosts.records import Call, Json, string, table, tables


def read(payload: Json) -> Event | None:
    about, part = table(payload.get("input")), table(payload.get("part"))
    session = string(payload.get("session") or about.get("sessionID") or part.get("sessionID"))
    event = Event("step", session, string(payload.get("cwd")), string(payload.get("agent")), speaks=True)
    match payload.get("event"):
        case "start":
            return event._replace(kind="start")
        case "prompt":
            records = [record for each in tables(payload.get("parts")) for record in transcript.message(each, "user")]
            return event._replace(kind="prompt", records=records, speaks=False)
        case "said":
            return event._replace(kind="pause", records=transcript.message(part, "assistant"), speaks=False)
        case "end":
            return event._replace(kind="end", speaks=False)
        case "after":
            # Some providers number their calls afresh in each response, so the id alone is not enough.
            id = f"{about.get('callID')}@{payload.get('time', '')}"
            call = Call(id, string(about.get("tool")), table(about.get("args")), event.folder)
            records = transcript.result(call, table(payload.get("output")))
        case "failed":
            records = transcript.tool_part(part, event.folder)
        case _:
            return None
    return event._replace(records=records) if records else None


def reply(payload: Json, text: str) -> Json:
    return {"context": text}
