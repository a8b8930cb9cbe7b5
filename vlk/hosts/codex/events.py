"""Codex's hook payloads, and the replies that it accepts."""

import json

from vlk.hosts.calls import answered, decoded, is_own, tool_of
from vlk.hosts.codex import transcript
from vlk.hosts.events import Event, call_in, command_hook_event, context_reply, opening, part_of, specific_reply
from vlk.hosts.records import Call, Json, Record, string, table, text_of

EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    # A failed patch has no event of its own, so the next patch is the first chance to speak of it.
    "PreToolUse": "^(apply_patch$|mcp__(vlk|vlk2|vlk[-_]core)__.*)",
    "PostToolUse": None,
    "Stop": None,
    "SessionEnd": None,
}

_HEAD = 128 * 1024
_TAIL = 1024 * 1024

reply = context_reply


def read(payload: Json) -> Event | None:
    event = command_hook_event(payload)
    event = event._replace(home=_home(event.transcript))
    call = call_in(payload, event.folder)
    match payload.get("hook_event_name"):
        case "SessionStart":
            return opening(event, payload)
        case "UserPromptSubmit":
            return event._replace(kind="prompt", speaks=True)
        case "PreToolUse" if is_own(call.name):
            return event._replace(own_call=True)
        case "PreToolUse":
            return event._replace(speaks=True) if _has_failed_patch(part_of(event.transcript, -_TAIL)) else None
        case "PostToolUse" if not is_own(call.name):
            tail = part_of(event.transcript, -_TAIL)
            records = _in_transcript(call, tail) or _in_payload(call, payload.get("tool_response"))
            return event._replace(kind="pause" if _has_failed_patch(tail) else "step", records=records, speaks=True)
        case "Stop" | "SubagentStop" | "PreCompact" | "PostCompact":
            return event
        case "SessionEnd":
            return event._replace(kind="end")
    return None


def rewrite(payload: Json, arguments: Json) -> Json:
    # Codex takes new input only together with "allow", which does not skip the user's approval of the tool.
    return specific_reply(payload, permissionDecision="allow", updatedInput=arguments)


def _home(path: str) -> str:
    first = part_of(path, _HEAD).partition(b"\n")[0].decode("utf-8", "replace")
    return string(table(decoded(first).get("payload")).get("cwd"))


def _has_failed_patch(tail: bytes) -> bool:
    """Whether the transcript must be read now, because it holds a step that no event showed."""
    return transcript.PATCH_FAILED.encode() in tail


def _in_transcript(call: Call, tail: bytes) -> list[Record]:
    """The call as the transcript has it, which is the only place that gives an exit code."""
    id, end = json.dumps(call.id).encode(), len(tail)
    while call.id and (found := tail.rfind(id, 0, end)) >= 0:
        end = tail.rfind(b"\n", 0, found) + 1
        try:
            records = transcript.parse(table(json.loads(tail[end:].partition(b"\n")[0])), {})
        except ValueError:
            continue
        if records and records[0].id == call.id:
            return records
    return []


def _in_payload(call: Call, response: object) -> list[Record]:
    tool = tool_of(call.name)
    if tool == "shell":
        return answered(call, string(response), None)
    if tool == "edit":
        return transcript.result(call, string(response))
    return answered(call, text_of(table(response).get("content")), int(bool(table(response).get("isError"))))
