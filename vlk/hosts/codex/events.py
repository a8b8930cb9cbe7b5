"""Codex's hook payloads, and the replies that it accepts."""

from vlk.hosts.calls import answered, decoded, is_own, tool_of
from vlk.hosts.codex import transcript
from vlk.hosts.events import (
    Event,
    before,
    call_in,
    command_hook_event,
    context_reply,
    denial_reply,
    lines_naming,
    opening,
    part_of,
    specific_reply,
)
from vlk.hosts.records import Call, Json, Record, seconds, string, table, text_of
from vlk.hosts.tails import lines_in, records_in, refusals_in

_OWN_TOOLS = "mcp__(vlk|vlk2|vlk[-_]core)__.*"
EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "SubagentStart": None,
    "UserPromptSubmit": None,
    # A failed patch has no event of its own, so the next patch is the first chance to speak of it.
    "PreToolUse": f"^(apply_patch$|{_OWN_TOOLS})",
    "PostToolUse": None,
    "Stop": None,
    "SessionEnd": None,
}
GUARD_EVENTS: dict[str, str | None] = {"PreToolUse": f"^(Bash$|apply_patch$|{_OWN_TOOLS})"}

_HEAD = 128 * 1024
_TAIL = 1024 * 1024
_CALLS, _OUTPUT = (b'"custom_tool_call"', b'"function_call"'), b'_call_output"'

reply, deny = context_reply, denial_reply


def read(payload: Json) -> Event | None:
    event = command_hook_event(payload)
    about = _about(event.transcript)
    event = event._replace(home=string(about.get("cwd")))
    call = call_in(payload, event.folder)
    match payload.get("hook_event_name"):
        case "SessionStart":
            return opening(event, payload)._replace(parent=string(about.get("forked_from_id")))
        case "SubagentStart":
            return event._replace(kind="start", speaks=True)
        case "UserPromptSubmit":
            return event._replace(kind="prompt", speaks=True)
        case "PreToolUse" if call.name == "apply_patch" and _has_failed_patch(part_of(event.transcript, -_TAIL)):
            return event._replace(speaks=True)
        case "PreToolUse":
            return before(event, call)
        case "PostToolUse" if not is_own(call.name):
            return _after(event, call, payload.get("tool_response"))
        case "Stop" | "SubagentStop" | "PreCompact" | "PostCompact":
            return event
        case "SessionEnd":
            return event._replace(kind="end")
    return None


def rewrite(payload: Json, arguments: Json) -> Json:
    # Codex takes new input only together with "allow", which does not skip the user's approval of the tool.
    return specific_reply(payload, permissionDecision="allow", updatedInput=arguments)


def _about(path: str) -> Json:
    return table(decoded(part_of(path, _HEAD).partition(b"\n")[0].decode("utf-8", "replace")).get("payload"))


def _has_failed_patch(tail: bytes) -> bool:
    """Whether the transcript must be read now, because it holds a step that no event showed."""
    return transcript.PATCH_FAILED.encode() in tail


def _after(event: Event, call: Call, response: object) -> Event:
    """The call as the transcript has it, which is the only place that gives an exit code."""
    tail = part_of(event.transcript, -_TAIL)
    lines = lines_in(_last_responses(tail, 1))
    records = records_in(lines, transcript.parse)
    own = [record for record in records if record.id == call.id] or _earlier(call, tail) or _in_payload(call, response)
    outlived = _outlived(lines) - {call.id}
    unseen = [*_refusals(tail, event.folder), *(record for record in records if record.id in outlived)]
    return event._replace(kind="pause" if _has_failed_patch(tail) else "step", records=unseen + own, speaks=True)


def _last_responses(tail: bytes, count: int) -> bytes:
    """The tail from the last output of the response before these."""
    start = len(tail)
    for _ in range(count):
        last_call = max(0, *(tail.rfind(mark, 0, start) for mark in _CALLS))
        start = max(0, tail.rfind(_OUTPUT, 0, last_call))
    return tail[tail.rfind(b"\n", 0, start) + 1 :]


def _outlived(lines: list[Json]) -> set[str]:
    """The commands that began before these lines. One that the model does not poll has no event when it ends."""
    began = seconds(lines[0].get("timestamp")) * 1000 if lines else 0
    payloads = (table(line.get("payload")) for line in lines)
    return {
        string(table(payload.get("item")).get("id"))
        for payload in payloads
        if isinstance(started := payload.get("started_at_ms"), int) and started < began
    }


def _refusals(tail: bytes, folder: str) -> list[Record]:
    recent = _last_responses(tail, 2)
    return refusals_in(lines_in(recent), transcript.parse, folder) if transcript.BLOCKED.encode() in recent else []


def _earlier(call: Call, tail: bytes) -> list[Record]:
    """A command may have ended some responses before the model polls it."""
    records = (record for line in lines_naming(tail, call.id) for record in transcript.parse(line, {}) or ())
    return next(([record] for record in records if record.id == call.id), [])


def _in_payload(call: Call, response: object) -> list[Record]:
    tool = tool_of(call.name)
    if tool == "shell":
        return transcript.command_result(call, string(response), None)
    if tool == "edit":
        return transcript.result(call, string(response))
    return answered(call, text_of(table(response).get("content")), int(bool(table(response).get("isError"))))
