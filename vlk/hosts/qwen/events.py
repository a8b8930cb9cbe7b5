"""Qwen Code's hook payloads, and the replies that it accepts."""

import os

from vlk.hosts.calls import answered, is_own
from vlk.hosts.events import Event, before, call_in, command_hook_event, context_reply, denial_reply, lines_naming
from vlk.hosts.qwen import results, transcript
from vlk.hosts.records import Call, Json, Record, string, table, text_of
from vlk.hosts.tails import lines_in, refusals_in, since, tail_of

# Not UserPromptSubmit, which also follows every tool result, nor SubagentStart, whose text reaches no subagent.
EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "PostToolUse": None,
    "PostToolUseFailure": None,
    "Stop": None,
    "SessionEnd": None,
}
GUARD_EVENTS: dict[str, str | None] = {"PreToolUse": "^(run_shell_command|read_file)$"}

reply, deny = context_reply, denial_reply


def read(payload: Json) -> Event | None:
    event = command_hook_event(payload)._replace(home=os.environ.get("QWEN_PROJECT_DIR", ""))
    if event.agent and event.transcript:
        event = event._replace(transcript=_subagents_file(event))
    call = call_in(payload, event.folder)
    match payload.get("hook_event_name"):
        case "SessionStart":
            # The briefing is in the system prompt alone, so a session that goes on needs all of it again.
            goes_on = payload.get("source") in ("resume", "branch", "compact")
            return event._replace(kind="compacted" if goes_on else "start", speaks=True)
        case "PreToolUse" if not is_own(call.name):
            return before(event, call)
        case "PostToolUse" | "PostToolUseFailure" if not is_own(call.name):
            return _after(event, call._replace(id=string(payload.get("tool_call_id")) or call.id), payload)
        case "Stop":
            return event
        case "SessionEnd":
            return event._replace(kind="end")
    return None


def _subagents_file(event: Event) -> str:
    project = os.path.dirname(os.path.dirname(event.transcript))
    return os.path.join(project, "subagents", *map(os.path.basename, (event.session, f"agent-{event.agent}.jsonl")))


def _after(event: Event, call: Call, payload: Json) -> Event:
    recent = since(tail_of(event.transcript), b'"functionCall"', 2)  # from the response before this one
    batch = next((each.batch for line in lines_naming(recent, call.id) for each in transcript.calls_in(line)), "")
    # A denied call and the end of a background command have no event.
    has_news = transcript.DENIED.encode() in recent or transcript.NOTIFICATION.encode() in recent
    lines = lines_in(recent) if has_news else []
    records = refusals_in(lines, transcript.parse, event.folder) + _result(call._replace(batch=batch), payload)
    ends = [end for line in lines for end in transcript.ended(line, {})]
    return event._replace(kind="step", records=records, ended_tasks=ends, speaks=True)


def _result(call: Call, payload: Json) -> list[Record]:
    if payload.get("is_interrupt"):
        return answered(call, "", None, ran=False)
    if "error" in payload:
        return results.result(call, string(payload["error"]), failed=True)
    response = table(payload.get("tool_response"))
    return results.result(call, text_of(response.get("llmContent")), False, response.get("returnDisplay"))
