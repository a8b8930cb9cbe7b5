"""Cursor's hook payloads, and the replies that it accepts."""

import os

from vlk.hosts.calls import answered, decoded, refused, tool_of
from vlk.hosts.events import Event, before
from vlk.hosts.records import Call, Json, Record, integer, string, tables

# None of these can block a call or a prompt.
EVENTS: dict[str, str | None] = {
    "sessionStart": None,
    "postToolUse": "Shell|Read|Grep",
    "postToolUseFailure": None,
    "afterFileEdit": None,  # it has the edit, where postToolUse has the whole file
    "preCompact": None,
    "stop": None,
    "sessionEnd": None,
}
GUARD_EVENTS: dict[str, str | None] = {"preToolUse": "Shell|Read"}


def read(payload: Json) -> Event | None:
    home = _first_root(payload)
    session, transcript = string(payload.get("conversation_id")), string(payload.get("transcript_path"))
    event = Event("pause", session or string(payload.get("session_id")), string(payload.get("cwd")) or home, home=home)
    if not event.folder:
        return None  # a window with no folder, whose hooks run in Cursor's own
    event = event._replace(transcript=os.path.abspath(transcript) if transcript else "")
    call = _call(payload, event.folder)
    match payload.get("hook_event_name"):
        case "sessionStart":
            return event._replace(kind="start", speaks=True)
        case "preToolUse":
            return before(event, call)
        case "postToolUse" if tool_of(call.name) != "edit":
            return event._replace(kind="step", records=_passed(call, payload.get("tool_output")), speaks=True)
        case "postToolUseFailure":
            return event._replace(kind="step", records=_failed(call, payload), speaks=True)
        case "afterFileEdit":
            edit = {"file_path": payload.get("file_path"), "edits": tables(payload.get("edits"))}
            return event._replace(kind="step", records=answered(Call("", "Write", edit, event.folder), "", 0))
        case "preCompact":
            return event._replace(kind="compacted")
        case "stop":
            return event
        case "sessionEnd":
            return event._replace(kind="end")
    return None


def reply(payload: Json, text: str) -> Json:
    return {"additional_context": text}


def deny(payload: Json, reason: str) -> Json:
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


def _first_root(payload: Json) -> str:
    roots = payload.get("workspace_roots")
    root = string(roots[0]) if isinstance(roots, list) and roots else ""
    return root[1:] if root[:1] == "/" and root[2:3] == ":" else root  # on Windows it is written /c:/work


def _call(payload: Json, folder: str) -> Call:
    name, duration = string(payload.get("tool_name")).removeprefix("MCP:"), payload.get("duration")
    seconds = duration / 1000 if isinstance(duration, int | float) and 0 < duration < 2**32 else 0.0
    return Call(string(payload.get("tool_use_id")), name, decoded(payload.get("tool_input")), folder, seconds=seconds)


def _passed(call: Call, result: object) -> list[Record]:
    if tool_of(call.name) != "shell":
        return answered(call, "", 0)
    fields = decoded(result)
    output = "\n".join(filter(None, (string(fields.get(name)) for name in ("output", "stdout", "stderr"))))
    exit_code = integer(fields.get("exitCode"))
    return answered(call, output, exit_code, unfinished=exit_code is None)  # without one it is in the background


def _failed(call: Call, payload: Json) -> list[Record]:
    error, kind = string(payload.get("error_message")), payload.get("failure_type")
    if kind == "permission_denied":  # it does not say whether by a person or by a hook
        return refused(call, error, "person")
    if payload.get("is_interrupt"):
        return answered(call, error, None, ran=False)
    if kind == "timeout" and tool_of(call.name) == "shell":
        return answered(call, error, None, timed_out=True)
    return answered(call, error, 1)
